//! What `run` does before and after a command, for the sake of git, the user's tools and the agents.

mod agent;
mod agent_files;
mod checkout;
mod known;
mod private_state;
mod warnings;

use std::ffi::OsString;
use std::time::SystemTime;

pub use self::agent::adapt_setup;
use self::agent_files::AgentFiles;
use super::User;
use crate::diagnostic::Result;
use crate::host::remember_repositories;
use crate::journal::Journal;
use crate::sandbox::PrivateState;
use crate::session::BoundAgent;

pub struct Prepared {
    /// The command, with what an agent needs to work inside.
    pub words: Vec<OsString>,
    pub private: PrivateState,
    agent_files: AgentFiles,
    start: SystemTime,
}

pub fn prepare(agent: &BoundAgent, words: &[OsString], user: &dyn User) -> Result<Prepared> {
    let mut prepared = Prepared {
        words: words.to_vec(),
        private: PrivateState::default(),
        agent_files: AgentFiles::default(),
        start: SystemTime::now(),
    };
    if agent.bound().unconfined.is_some() {
        return Ok(prepared);
    }
    let found = agent.machine.repositories(&agent.layout().workspace);
    let found = found.into_iter().map(|repository| repository.found_as);
    if let Err(why) = remember_repositories(agent.machine, found.collect()) {
        user.warn(&why.0);
    }
    warnings::all(agent).iter().for_each(|line| user.warn(line));
    prepared.words = agent::with_arguments(agent, words, user);
    prepared.private = private_state::prepare(agent)?;
    prepared.agent_files = AgentFiles::read(agent);
    Ok(prepared)
}

impl Prepared {
    /// Names what the command has left behind that the user would not expect.
    pub fn conclude(&self, agent: &BoundAgent, journal: &Journal, user: &dyn User) {
        let mut lines = checkout::unwritten_files(agent.machine, journal, self.start);
        lines.extend(warnings::new_repositories(agent));
        lines.extend(self.agent_files.changes());
        lines.iter().for_each(|line| user.warn(line));
    }
}
