//! What was approved for one workspace, as it is stored.

use std::cell::RefCell;
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::cli::output::write_file;
use crate::cli::{Failure, Result};
use crate::diagnostic::cause;
use crate::host::{Git, Kind, Layout, Machine};
use crate::pattern::AbsPath;
use crate::policy::resolve::{Document, Inputs, Loader, Resolved, resolve};

/// Every later version must still read this one.
const FORMAT: u32 = 1;

/// The error says why nothing counts as approved.
pub type Approved = std::result::Result<Record, &'static str>;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    workspace: String,
    pub texts: Texts,
    git: GitFacts,
}

/// All that a policy was resolved from.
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

/// A command can change what git says, by spoiling `HEAD` or `.gitmodules` for example.
#[derive(PartialEq, Serialize, Deserialize)]
struct GitFacts {
    folder: Option<String>,
    hooks: Option<String>,
    pointers: Vec<String>,
}

impl Record {
    pub fn of(texts: &Texts, machine: &dyn Machine) -> Self {
        let Git {
            folder,
            hooks,
            pointers,
        } = machine.git();
        let text = |path: AbsPath| path.to_string();
        let pointers = pointers.into_iter().map(text).collect();
        Self {
            format: FORMAT,
            workspace: machine.layout().workspace.to_string(),
            texts: texts.clone(),
            git: GitFacts {
                folder: folder.map(text),
                hooks: hooks.map(text),
                pointers,
            },
        }
    }

    pub fn load(layout: &Layout) -> Approved {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        const DAMAGED: &str = "The record of the last approval is damaged";
        let bytes = match fs::metadata(file(layout)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err("No policy is approved for this workspace")
            }
            Ok(found) if found.is_file() => fs::read(file(layout)).map_err(|_| DAMAGED),
            _ => Err(DAMAGED),
        }?;
        if serde_json::from_slice(&bytes).is_ok_and(|Header { format }| format > FORMAT) {
            return Err("The last approval was recorded by a later version of fencec");
        }
        let is_sound = |record: &Self| {
            record.format == FORMAT && record.workspace == layout.workspace.as_str()
        };
        serde_json::from_slice(&bytes)
            .ok()
            .filter(is_sound)
            .ok_or(DAMAGED)
    }

    pub fn save(&self, layout: &Layout) -> Result<()> {
        let folder = folder(layout);
        let made = DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder.as_str());
        made.map_err(|error| Failure(format!("cannot make {folder}: {}", cause(&error))))?;
        let text =
            serde_json::to_string_pretty(self).map_err(|error| Failure(error.to_string()))?;
        // A policy may `set` a variable to something private.
        write_file(&file(layout), &(text + "\n"), 0o600)
    }

    /// What git said then, without the submodules that are gone.
    pub fn git(&self, machine: &dyn Machine) -> Git {
        let pointers = self.git.pointers.iter().map(|path| AbsPath::new(path));
        Git {
            folder: self.git.folder.as_deref().map(AbsPath::new),
            hooks: self.git.hooks.as_deref().map(AbsPath::new),
            pointers: pointers
                .filter(|path| machine.kind(path) == Some(Kind::File))
                .collect(),
        }
    }

    /// None if that changes nothing.
    pub fn with_git_of(self, other: Self) -> Option<Self> {
        (self.git != other.git).then_some(Self {
            git: other.git,
            ..self
        })
    }
}

fn folder(layout: &Layout) -> AbsPath {
    layout.records().join("approvals")
}

fn file(layout: &Layout) -> PathBuf {
    format!("{}/{}.json", folder(layout), layout.workspace_key()).into()
}

impl Texts {
    pub fn resolve(&self, with: Vec<Document>) -> Resolved {
        resolve(
            &Inputs {
                policy: self.policy.document(),
                owner: self.owner.as_ref().map(Text::document),
                with,
            },
            self,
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
    fn include(&self, from: &Document, path: &str) -> std::result::Result<Document, String> {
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

/// Reads includes and keeps them, so that the bytes that are approved are the bytes that were compiled.
pub struct Recorder<'a>(RefCell<Vec<Include>>, &'a dyn Loader);

impl<'a> Recorder<'a> {
    pub fn new(loader: &'a dyn Loader) -> Self {
        Self(RefCell::default(), loader)
    }

    pub fn texts(self, inputs: &Inputs) -> Texts {
        Texts {
            policy: Text::of(&inputs.policy),
            owner: inputs.owner.as_ref().map(Text::of),
            includes: self.0.take(),
        }
    }
}

impl Loader for Recorder<'_> {
    fn include(&self, from: &Document, path: &str) -> std::result::Result<Document, String> {
        self.1.include(from, path).inspect(|found| {
            self.0.borrow_mut().push(Include {
                from: from.key.clone(),
                path: path.to_owned(),
                found: Text::of(found),
            });
        })
    }
}
