//! The command, with its environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::process::Command;

use crate::bind::Bound;
use crate::diagnostic::cause;
use crate::proxy::{Listening, Variables, place_maven};

const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Program {
    pub name: OsString,
    pub arguments: Vec<OsString>,
    /// Of two with one name, the later counts.
    pub variables: Vec<(OsString, OsString)>,
}

impl Program {
    pub fn new(words: &[OsString], bound: &Bound) -> Self {
        let inherited = std::env::vars_os()
            .filter(|(name, _)| bound.env.decide(&name.to_string_lossy()).allows());
        let set = bound
            .sets
            .iter()
            .map(|set| (set.name.as_str().into(), set.value.as_str().into()));
        Self {
            name: words.first().cloned().unwrap_or_default(),
            arguments: words.iter().skip(1).cloned().collect(),
            variables: inherited.chain(set).collect(),
        }
    }

    /// A `set` beats the proxy's address, but not the files in `kit`.
    pub fn lead_to(&mut self, proxy: &Listening, kit: &str, bound: &Bound) {
        let mut variables = Variables::from_iter(self.variables.drain(..));
        proxy.clients().announce(&mut variables);
        variables.extend(
            bound
                .sets
                .iter()
                .map(|set| (set.name.as_str().into(), set.value.as_str().into())),
        );
        proxy.clients().equip(&mut variables, kit);
        self.variables.extend(variables);
    }

    pub fn command(&self) -> Command {
        let (mut command, mut variables) = (
            Command::new(&self.name),
            Variables::from_iter(self.variables.clone()),
        );
        place_maven(&mut variables);
        command.args(&self.arguments).env_clear().envs(variables);
        command
    }

    fn environment(&self) -> BTreeMap<&OsStr, &OsStr> {
        self.variables
            .iter()
            .map(|(name, value)| (name.as_os_str(), value.as_os_str()))
            .collect()
    }

    /// The exit status and the message for a command that did not start.
    pub fn refusal(&self, error: &io::Error) -> (u8, String) {
        let name = self.name.display();
        // A hidden folder on the PATH makes the search itself fail with "permission denied".
        let is_on_path = || {
            let path = self
                .environment()
                .get(OsStr::new("PATH"))
                .copied()
                .unwrap_or_default();
            std::env::split_paths(path).any(|folder| folder.join(&self.name).exists())
        };
        if !self.name.as_encoded_bytes().contains(&b'/') && !is_on_path() {
            return (NOT_FOUND, format!("cannot run {name}: command not found"));
        }
        let status = if error.kind() == ErrorKind::NotFound {
            NOT_FOUND
        } else {
            NOT_EXECUTABLE
        };
        (status, format!("cannot run {name}: {}", cause(error)))
    }
}
