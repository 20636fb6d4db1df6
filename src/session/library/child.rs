//! A confined command that is running.

use std::io::{self, BufReader};
use std::os::unix::net::UnixStream;
use std::process::{self, ChildStderr, ChildStdin, ChildStdout, ExitStatus};
use std::thread::{self, JoinHandle};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::protocol::{self, Event, Summary};
use crate::policy::Action;

/// A confined command. As with [`std::process::Child`], dropping it does not end the command.
#[derive(Debug)]
pub struct Child {
    /// Present if the stream was piped.
    pub stdin: Option<ChildStdin>,
    /// Present if the stream was piped.
    pub stdout: Option<ChildStdout>,
    /// Present if the stream was piped.
    pub stderr: Option<ChildStderr>,
    supervisor: process::Child,
    /// Where the command would outlive a killed supervisor.
    command: Option<u32>,
    /// Reads the last message as it comes, so that a long one never holds the supervisor up.
    summary: io::Result<JoinHandle<Summary>>,
}

/// How a confined command ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exit {
    /// The command's. Death by signal N is the code 128+N, unless [`Child::kill`] was the cause.
    pub status: ExitStatus,
    /// The connections that the policy refused. After [`Child::kill`] they are not known.
    pub refusals: Vec<Refusal>,
    /// What `fencec run` would have told the user.
    pub warnings: Vec<String>,
}

/// Something that the command tried and was not let do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refusal {
    /// What it tried.
    pub action: Action,
    /// For a connection, the host and port.
    pub subject: String,
    /// Why, in the words of the deciding rule.
    pub rule: String,
    /// How often it tried.
    pub times: usize,
}

impl Child {
    pub(super) fn new(
        mut supervisor: process::Child,
        command: Option<u32>,
        events: BufReader<UnixStream>,
    ) -> Self {
        Self {
            stdin: supervisor.stdin.take(),
            stdout: supervisor.stdout.take(),
            stderr: supervisor.stderr.take(),
            supervisor,
            command,
            summary: thread::Builder::new().spawn(|| last_word(events)),
        }
    }

    /// The process that stands for the command. It passes signals on.
    pub fn id(&self) -> u32 {
        self.supervisor.id()
    }

    /// Ends the command at once; on Linux, with all that it has started.
    pub fn kill(&mut self) -> io::Result<()> {
        if let Some(command) = self.command
            && self.supervisor.try_wait()?.is_none()
        {
            // It may have ended just now.
            let _ = kill(Pid::from_raw(command.cast_signed()), Signal::SIGKILL);
        }
        self.supervisor.kill()
    }

    /// The status, if the command has ended. Then [`Self::wait`] returns at once.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.supervisor.try_wait()
    }

    /// Closes the command's input, and waits for its end.
    pub fn wait(mut self) -> io::Result<Exit> {
        drop(self.stdin);
        let status = self.supervisor.wait()?;
        let summary = self.summary?.join().unwrap_or_default();
        let refusals = summary.refusals.into_iter().map(|host| Refusal {
            action: Action::Connect,
            subject: host.endpoint,
            rule: host.why,
            times: host.times,
        });
        Ok(Exit {
            status,
            refusals: refusals.collect(),
            warnings: summary.warnings,
        })
    }
}

fn last_word(mut events: BufReader<UnixStream>) -> Summary {
    match protocol::receive(&mut events) {
        Ok(Event::Ended(summary)) => summary,
        Ok(Event::Failed(why)) => Summary {
            warnings: vec![why],
            ..Summary::default()
        },
        Ok(Event::Started(_)) | Err(_) => Summary::default(),
    }
}
