//! All the text that a policy was resolved from, so that the very same can be resolved again.
//!
//! Approvals store these types, so their fields are a stored format.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use super::source::is_machines_owner_file;
use crate::backend::vocabulary;
use crate::policy::resolve::{Document, Inputs, Loader, Resolved, resolve};

/// What reports call the empty policy of a workspace that has none.
pub const NO_POLICY: &str = "<no policy>";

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

    pub fn is_policy(&self, document: &Document) -> bool {
        self.policy.key == document.key
    }

    pub fn has_machines_owner(&self) -> bool {
        self.owner
            .as_ref()
            .is_some_and(|own| is_machines_owner_file(&own.key))
    }

    /// Whether all that there is comes from the machine's owner file.
    pub fn is_only_the_machines(&self) -> bool {
        self.policy.key == NO_POLICY && self.policy.text.is_empty() && self.has_machines_owner()
    }

    /// The same policy under the owner of `other`.
    pub fn under_owner_of(self, other: &Self) -> Self {
        let (theirs, mine) = (other.owners_files(), self.owners_files());
        let owners = other
            .includes
            .iter()
            .filter(|own| theirs.contains(&own.from));
        let is_replaced = |own: &Include| theirs.contains(&own.from) || mine.contains(&own.from);
        let policys = self.includes.iter().filter(|own| !is_replaced(own));
        Self {
            includes: owners.chain(policys).cloned().collect(),
            owner: other.owner.clone(),
            policy: self.policy,
        }
    }

    /// The keys of the owner file, and of all that it includes.
    fn owners_files(&self) -> Vec<String> {
        let mut keys = Vec::from_iter(self.owner.iter().map(|own| own.key.clone()));
        // A file is recorded before those that it includes.
        for include in &self.includes {
            if keys.contains(&include.from) {
                keys.push(include.found.key.clone());
            }
        }
        keys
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
