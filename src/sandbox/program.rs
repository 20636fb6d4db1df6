//! The command, with its environment.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::bind::Bound;
use crate::diagnostic::cause;
use crate::proxy::{Listening, Variables, name_maven_repository};

const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub name: OsString,
    pub arguments: Vec<OsString>,
    /// Of two with one name, the later counts.
    pub variables: Vec<(OsString, OsString)>,
}

/// Why a command did not start.
#[derive(Serialize, Deserialize)]
pub struct NotStarted {
    /// The exit status that a shell would give.
    pub status: u8,
    pub message: String,
}

impl Program {
    pub fn new(words: &[OsString], bound: &Bound) -> Self {
        let inherited = std::env::vars_os()
            .filter(|(name, _)| bound.env.decide(&name.to_string_lossy()).allows());
        Self {
            name: words.first().cloned().unwrap_or_default(),
            arguments: words.iter().skip(1).cloned().collect(),
            variables: inherited.chain(set_by_policy(bound)).collect(),
        }
    }

    /// A policy's `set` beats the proxy's address, but not the pointers into `client_folder`.
    pub fn use_proxy(&mut self, proxy: &Listening, client_folder: &str, bound: &Bound) {
        let mut variables = Variables::from_iter(self.variables.drain(..));
        proxy.clients().point_to_proxy(&mut variables);
        variables.extend(set_by_policy(bound));
        proxy
            .clients()
            .point_to_files(&mut variables, client_folder);
        self.variables.extend(variables);
    }

    pub fn command(&self) -> Command {
        let mut variables = Variables::from_iter(self.variables.clone());
        name_maven_repository(&mut variables);
        let mut command = Command::new(&self.name);
        command.args(&self.arguments).env_clear().envs(variables);
        command
    }

    pub fn why_not_started(&self, error: &io::Error) -> NotStarted {
        let name = self.name.display();
        // A hidden folder on the PATH makes the search itself fail with "permission denied".
        if !self.name.as_encoded_bytes().contains(&b'/') && !self.is_on_path() {
            return NotStarted {
                status: NOT_FOUND,
                message: format!("cannot run {name}: command not found"),
            };
        }
        let status = match error.kind() {
            ErrorKind::NotFound => NOT_FOUND,
            _ => NOT_EXECUTABLE,
        };
        NotStarted {
            status,
            message: format!("cannot run {name}: {}", cause(error)),
        }
    }

    fn is_on_path(&self) -> bool {
        let variable = self.variables.iter().rfind(|(name, _)| name == "PATH");
        let path = variable.map(|(_, value)| value.as_os_str());
        let mut folders = std::env::split_paths(path.unwrap_or_default());
        folders.any(|folder| folder.join(&self.name).exists())
    }
}

fn set_by_policy(bound: &Bound) -> impl Iterator<Item = (OsString, OsString)> {
    let sets = bound.sets.iter();
    sets.map(|set| (set.name.as_str().into(), set.value.as_str().into()))
}
