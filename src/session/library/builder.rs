//! Opens a [`Session`].

use std::path::{Path, PathBuf};

use super::error::{Error, value_of};
use crate::diagnostic::{Failure, Result};
use crate::host::absolute;
use crate::policy::resolve::Document;
use crate::session::{Owner, Session, Setup, source};

/// The choices for a [`Session`]. They mean what the command line's common flags do.
///
/// Without a policy, `policy.fence` is sought from the current folder up to the repository's root.
/// The machine's owner file applies, unless another is named.
#[derive(Clone, Default)]
#[must_use]
pub struct SessionBuilder {
    policy: Option<PolicySource>,
    workspace: Option<PathBuf>,
    home: Option<PathBuf>,
    setup: Setup,
    is_trusted: bool,
}

#[derive(Clone)]
enum PolicySource {
    File(PathBuf),
    Text(String),
}

impl Session {
    /// Starts with the choices of a plain `fencec` command.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }
}

impl SessionBuilder {
    /// Reads the policy from a file. To start a command, it needs `fencec approve` or
    /// [`Self::trust`].
    pub fn policy_file(self, path: impl Into<PathBuf>) -> Self {
        Self {
            policy: Some(PolicySource::File(path.into())),
            ..self
        }
    }

    /// Takes the policy as text. Its includes start at the current folder.
    ///
    /// The text needs no approval, so it must not be something that an agent could have written.
    pub fn policy_text(self, text: impl Into<String>) -> Self {
        Self {
            policy: Some(PolicySource::Text(text.into())),
            ..self
        }
    }

    /// The folder that `.` stands for. By default that of the policy found, else the current one.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            workspace: Some(folder.into()),
            ..self
        }
    }

    /// The folder that `~` stands for. By default `$HOME`.
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            home: Some(folder.into()),
            ..self
        }
    }

    /// Selects an agent's block, by name or id.
    pub fn agent(mut self, name: impl Into<String>) -> Self {
        self.setup.agent = Some(name.into()).filter(|name| !name.is_empty());
        self
    }

    /// Adds statements, as the latest layer.
    pub fn with(mut self, statements: impl Into<String>) -> Self {
        self.setup.with.push(statements.into());
        self
    }

    /// Loads this owner file instead of the machine's.
    pub fn owner_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.setup.owner = Owner::Named(path.into());
        self
    }

    /// Lets commands start under a policy file that nobody has approved, as in CI.
    pub fn trust(self) -> Self {
        Self {
            is_trusted: true,
            ..self
        }
    }

    /// Reads the policy, and fails if it has an error for any agent.
    pub fn open(self) -> std::result::Result<Session, Error> {
        let session = self.load().map_err(Error::unanswerable)?;
        value_of(&session, session.decider(session.setup.os()))?;
        Ok(session)
    }

    fn load(self) -> Result<Session> {
        let setup = Setup {
            home: self.home.as_deref().map(absolute).transpose()?,
            workspace: self.workspace.as_deref().map(absolute).transpose()?,
            ..self.setup
        };
        let mut session = match &self.policy {
            None => Session::load(&setup, None)?,
            Some(PolicySource::File(path)) => {
                Session::new(&setup, read_file(path)?, setup.owner_file()?, &source::Disk)
            }
            Some(PolicySource::Text(text)) => {
                let policy = Document::in_memory("<policy>", text);
                Session::new(&setup, policy, setup.owner_file()?, &source::Disk)
            }
        };
        session.is_trusted = self.is_trusted || matches!(self.policy, Some(PolicySource::Text(_)));
        // The program may change its folder later.
        session.found_in = Some(session.workspace()?);
        Ok(session)
    }
}

fn read_file(path: &Path) -> Result<Document> {
    source::file(path).map_err(|why| Failure(format!("cannot read {}: {why}", path.display())))
}
