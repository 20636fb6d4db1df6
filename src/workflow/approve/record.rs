//! What was approved for one workspace, as it is stored.

use std::fs;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Failure, Result};
use crate::host::{GitFacts, Kind, Layout, Machine, write_private_file};
use crate::pattern::AbsPath;
use crate::session::Texts;

/// Every later version must still read this one.
const FORMAT: u32 = 1;
pub const NOTHING_APPROVED: &str = "No policy is approved for this workspace";
const DAMAGED: &str = "The record of the last approval is damaged";

/// The error says why nothing counts as approved.
pub type Approved = std::result::Result<Record, &'static str>;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    workspace: String,
    pub texts: Texts,
    git: StoredGitFacts,
}

/// A command can change what git says, by spoiling `HEAD` or `.gitmodules` for example.
#[derive(PartialEq, Serialize, Deserialize)]
struct StoredGitFacts {
    folder: Option<String>,
    hooks: Option<String>,
    pointers: Vec<String>,
}

/// What every format has.
#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl Record {
    pub fn of(texts: &Texts, machine: &dyn Machine) -> Self {
        let GitFacts {
            folder,
            hooks,
            pointers,
            ..
        } = machine.git();
        Self {
            format: FORMAT,
            workspace: machine.layout().workspace.to_string(),
            texts: texts.clone(),
            git: StoredGitFacts {
                folder: folder.as_ref().map(AbsPath::to_string),
                hooks: hooks.as_ref().map(AbsPath::to_string),
                pointers: pointers.iter().map(AbsPath::to_string).collect(),
            },
        }
    }

    pub fn load(layout: &Layout) -> Approved {
        let file = file(layout);
        let bytes = match fs::metadata(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Err(NOTHING_APPROVED),
            Ok(found) if found.is_file() => fs::read(&file).map_err(|_| DAMAGED),
            _ => Err(DAMAGED),
        }?;
        if serde_json::from_slice(&bytes).is_ok_and(|Header { format }| format > FORMAT) {
            return Err("The last approval was recorded by a later version of fencec");
        }
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(record)
                if record.format == FORMAT && record.workspace == layout.workspace.as_str() =>
            {
                Ok(record)
            }
            _ => Err(DAMAGED),
        }
    }

    /// Privately, since a policy may `set` a variable to something secret.
    pub fn save(&self, layout: &Layout) -> Result<()> {
        let text =
            serde_json::to_string_pretty(self).map_err(|error| Failure(error.to_string()))?;
        write_private_file(file(layout).as_ref(), &(text + "\n"))
    }

    /// What git said then, without the submodules that are gone.
    pub fn git(&self, machine: &dyn Machine) -> GitFacts {
        let pointers = self.git.pointers.iter().map(|path| AbsPath::new(path));
        GitFacts {
            folder: self.git.folder.as_deref().map(AbsPath::new),
            hooks: self.git.hooks.as_deref().map(AbsPath::new),
            pointers: pointers
                .filter(|path| machine.kind(path) == Some(Kind::File))
                .collect(),
            // The rest comes from files that no command can change, or opens nothing.
            ..machine.git()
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

fn file(layout: &Layout) -> AbsPath {
    layout
        .records()
        .join(&format!("approvals/{}.json", layout.workspace_key()))
}
