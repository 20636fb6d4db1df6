//! The choices under which a policy is loaded: what the common flags say, or a program's builder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::source;
use crate::backend::{Scope, Target};
use crate::diagnostic::{Failure, Result};
use crate::host::{Layout, Os, own_home, own_variables};
use crate::pattern::AbsPath;
use crate::policy::resolve::Document;

#[derive(Clone, Default)]
pub struct Setup {
    pub home: Option<AbsPath>,
    pub workspace: Option<AbsPath>,
    /// A name or an id. Never empty.
    pub agent: Option<String>,
    pub os: Option<Os>,
    /// More statements.
    pub with: Vec<String>,
    pub owner: Owner,
    /// Nothing but the policy files is read.
    pub is_portable: bool,
}

/// Which owner file to load.
#[derive(Clone, Default, PartialEq)]
pub enum Owner {
    #[default]
    OfTheMachine,
    Named(PathBuf),
    None,
}

impl Setup {
    pub fn os(&self) -> Os {
        self.os.unwrap_or(Os::CURRENT)
    }

    /// The system to compile for, if the choices fit the target.
    pub fn os_for(&self, target: Option<Target>, scope: Scope) -> Result<Os> {
        let Some(target) = target else {
            return Ok(self.os());
        };
        if !target.backend().scopes().contains(&scope) {
            return Err(Failure(format!("{target} has no {} scope", scope.name())));
        }
        let os = target.os_or(self.os());
        if self.os.is_some_and(|wanted| wanted != os) {
            return Err(Failure(format!("{target} runs only on {os}")));
        }
        Ok(os)
    }

    /// For what cannot do without this machine. `why` says what that is.
    pub fn refuse_portable(&self, why: &str) -> Result<()> {
        if self.is_portable {
            Err(Failure(format!("{why}, so --portable does not fit")))
        } else {
            Ok(())
        }
    }

    pub fn home(&self) -> Option<AbsPath> {
        self.home.clone().or_else(own_home)
    }

    pub fn portable_layout(&self, os: Os) -> Layout {
        Layout::portable(os, self.home.clone(), self.workspace.clone())
    }

    pub fn with_documents(&self) -> Vec<Document> {
        let numbered = self.with.iter().enumerate();
        let documents = numbered.map(|(index, text)| Document {
            key: format!("<with {index}>"),
            ..Document::in_memory("<with>", text)
        });
        documents.collect()
    }

    pub fn owner_file(&self) -> Result<Option<Document>> {
        match &self.owner {
            Owner::OfTheMachine => self.usual_owner_file(),
            Owner::Named(path) => source::read(path).map(Some),
            Owner::None => Ok(None),
        }
    }

    /// An owner file that may be there and cannot be read stops the command, rather than be left out.
    pub(super) fn usual_owner_file(&self) -> Result<Option<Document>> {
        let layout = Layout {
            variables: own_variables(),
            ..Layout::portable(Os::Linux, self.home(), None)
        };
        let paths = layout
            .owner_folders()
            .map(|folder| folder.join("owner.fence"));
        let Some(path) = paths.iter().find(|path| !is_absent(path.as_ref())) else {
            return Ok(None);
        };
        match source::file(path.as_ref()) {
            Ok(document) => Ok(Some(document)),
            Err(why) => Err(Failure(format!("cannot read the owner file {path}: {why}"))),
        }
    }
}

fn is_absent(path: &Path) -> bool {
    let found = path.symlink_metadata();
    found.is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}
