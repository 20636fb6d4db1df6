//! All the text that a policy was resolved from, so that the very same can be resolved again.
//!
//! Approvals store these types, so their fields are a stored format.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use crate::backend::vocabulary;
use crate::policy::resolve::{Document, Inputs, Loader, Resolved, resolve};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Texts {
    policy: Text,
    owner: Option<Text>,
    includes: Vec<Include>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Text {
    key: String,
    text: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Include {
    from: String,
    path: String,
    found: Text,
}

impl Texts {
    /// Resolves `inputs`, and keeps every text that `loader` finds on the way.
    pub fn record(inputs: &Inputs, loader: &dyn Loader) -> (Resolved, Self) {
        let recorder = Recorder {
            loader,
            includes: RefCell::default(),
        };
        let resolved = resolve(inputs, &recorder, vocabulary());
        let texts = Self {
            policy: Text::of(&inputs.policy),
            owner: inputs.owner.as_ref().map(Text::of),
            includes: recorder.includes.take(),
        };
        (resolved, texts)
    }

    pub fn resolve(&self, with: Vec<Document>) -> Resolved {
        let owner = self.owner.as_ref().map(Text::document);
        resolve(
            &Inputs {
                policy: self.policy.document(),
                owner,
                with,
            },
            self,
            vocabulary(),
        )
    }

    /// An empty policy under the same owner.
    pub fn emptied(&self) -> Self {
        Self {
            policy: Text {
                key: self.policy.key.clone(),
                text: String::new(),
            },
            ..self.clone()
        }
    }
}

impl Loader for Texts {
    fn include(&self, from: &Document, path: &str) -> Result<Document, String> {
        let stored = self
            .includes
            .iter()
            .find(|include| include.from == from.key && include.path == path);
        stored
            .map(|include| include.found.document())
            .ok_or_else(|| "it was not approved".to_owned())
    }
}

impl Text {
    fn of(document: &Document) -> Self {
        Self {
            key: document.key.clone(),
            text: String::from_utf8_lossy(&document.bytes).into_owned(),
        }
    }

    fn document(&self) -> Document {
        Document::in_memory(&self.key, &self.text)
    }
}

struct Recorder<'a> {
    loader: &'a dyn Loader,
    includes: RefCell<Vec<Include>>,
}

impl Loader for Recorder<'_> {
    fn include(&self, from: &Document, path: &str) -> Result<Document, String> {
        let found = self.loader.include(from, path)?;
        let include = Include {
            from: from.key.clone(),
            path: path.to_owned(),
            found: Text::of(&found),
        };
        self.includes.borrow_mut().push(include);
        Ok(found)
    }
}
