//! What a program and the supervisor that it starts say to each other: one line of JSON a message.
//!
//! A sandbox needs a process of its own, which forks, takes signals and carries the proxy.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::host::{own_home, own_program};
use crate::pattern::AbsPath;
use crate::session::{Session, Setup, Texts};

/// The first argument of a supervisor. The version and the number of its descriptor follow.
pub const FLAG: &str = "--fencec-supervise";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Holds the very text that the program loaded, so that no file is read a second time.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub words: Vec<OsString>,
    texts: Texts,
    with: Vec<String>,
    agent: Option<String>,
    home: Option<String>,
    workspace: String,
    own_files: Vec<String>,
    is_trusted: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// With the command's process, where it would outlive a killed supervisor.
    Started(Option<u32>),
    Failed(String),
    Ended(Summary),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub refusals: Vec<RefusedHost>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RefusedHost {
    pub endpoint: String,
    pub why: String,
    pub times: usize,
}

impl Order {
    pub(super) fn new(session: &Session, words: Vec<OsString>) -> Result<Self> {
        let own_files = session.files.iter().cloned().chain(own_program());
        Ok(Self {
            words,
            texts: session.texts.clone(),
            with: session.setup.with.clone(),
            agent: session.setup.agent.clone(),
            home: session
                .setup
                .home
                .clone()
                .or_else(own_home)
                .map(|home| home.to_string()),
            workspace: session.workspace()?.to_string(),
            own_files: own_files.map(|file| file.to_string()).collect(),
            is_trusted: session.is_trusted,
        })
    }

    /// The program's session, in the supervisor.
    pub fn session(&self) -> Session {
        let setup = Setup {
            home: self.home.as_deref().map(AbsPath::new),
            workspace: Some(AbsPath::new(&self.workspace)),
            agent: self.agent.clone(),
            with: self.with.clone(),
            ..Setup::default()
        };
        Session {
            resolved: self.texts.resolve(setup.with_documents()),
            texts: self.texts.clone(),
            setup,
            files: self
                .own_files
                .iter()
                .map(|file| AbsPath::new(file))
                .collect(),
            found_in: None,
            is_trusted: self.is_trusted,
        }
    }
}

pub fn send(mut channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    channel.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

pub fn receive<T: DeserializeOwned>(channel: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    channel.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
