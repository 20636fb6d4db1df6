//! Starts a confined command from a program.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use super::child::Child;
use super::error::{Error, ErrorKind};
use super::protocol::{self, Event, Order};
use crate::diagnostic::{Failure, Result};
use crate::host::own_program;
use crate::sandbox;
use crate::session::Session;

static THIS_PROGRAM_SUPERVISES: AtomicBool = AtomicBool::new(false);

pub fn note_that_this_program_supervises() {
    THIS_PROGRAM_SUPERVISES.store(true, Ordering::Relaxed);
}

/// A command that will run as under `fencec run`. It never runs unconfined for want of a sandbox.
///
/// A second process makes the sandbox and stays with the command. That is this program, if its
/// `main` starts with [`supervise_if_asked`](crate::supervise_if_asked), and else the `fencec` on
/// the `PATH`.
/// `examples/two_agents.rs` is a whole program.
#[must_use]
pub struct Command<'a> {
    session: &'a Session,
    words: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    supervisor: Option<PathBuf>,
    stdin: Stdio,
    stdout: Stdio,
    stderr: Stdio,
}

impl Session {
    /// Prepares `program` to run in the workspace, with this process's variables and streams.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command<'_> {
        Command {
            session: self,
            words: vec![program.as_ref().to_owned()],
            variables: Vec::new(),
            folder: None,
            supervisor: None,
            stdin: Stdio::inherit(),
            stdout: Stdio::inherit(),
            stderr: Stdio::inherit(),
        }
    }
}

impl Command<'_> {
    /// Adds an argument.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words
            .extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Adds a variable to those that are inherited. The policy decides whether the command sees it.
    ///
    /// The supervisor has it too, outside the sandbox, so `LD_*` and `DYLD_*` are refused. For the
    /// command alone, use the policy's `env { set "NAME" = "value" }`.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Starts the command in this folder. The workspace stays what it is.
    pub fn current_dir(self, folder: impl AsRef<Path>) -> Self {
        Self {
            folder: Some(folder.as_ref().to_owned()),
            ..self
        }
    }

    /// As [`std::process::Command::stdin`].
    pub fn stdin(self, stream: impl Into<Stdio>) -> Self {
        Self {
            stdin: stream.into(),
            ..self
        }
    }

    /// As [`std::process::Command::stdout`].
    pub fn stdout(self, stream: impl Into<Stdio>) -> Self {
        Self {
            stdout: stream.into(),
            ..self
        }
    }

    /// As [`std::process::Command::stderr`].
    pub fn stderr(self, stream: impl Into<Stdio>) -> Self {
        Self {
            stderr: stream.into(),
            ..self
        }
    }

    /// Has the `fencec` program at this path make the sandbox. It must be of this library's
    /// version.
    pub fn supervisor(self, fencec: impl AsRef<Path>) -> Self {
        Self {
            supervisor: Some(fencec.as_ref().to_owned()),
            ..self
        }
    }

    /// Returns once the sandbox stands. A program that is not found there exits 127, as in a shell.
    pub fn spawn(self) -> std::result::Result<Child, Error> {
        self.start()
            .map_err(|Failure(why)| Error::new(ErrorKind::NotStarted, why))
    }

    fn start(self) -> Result<Child> {
        self.session.insist_on_owner()?;
        let supervisor = self.find_supervisor()?;
        refuse_loader_variables(&self.variables)?;
        let order = Order::new(self.session, self.words)?;
        let folder = match self.folder {
            Some(folder) => folder,
            None => self.session.workspace()?.as_str().into(),
        };
        if !folder.is_dir() {
            return Err(Failure(format!(
                "cannot start in {}: it is no folder",
                folder.display()
            )));
        }
        let mut command = process::Command::new(&supervisor);
        command
            .current_dir(folder)
            .envs(self.variables)
            .stdin(self.stdin)
            .stdout(self.stdout)
            .stderr(self.stderr);
        let (mut process, channel) = connect(command).map_err(|error| {
            Failure::cannot(format_args!("start {}", supervisor.display()), &error)
        })?;

        // If it has given up already, its answer says why.
        let _ = protocol::send(&channel, &order);
        let mut events = BufReader::new(channel);
        let why = match protocol::receive(&mut events) {
            Ok(Event::Started(command)) => return Ok(Child::new(process, command, events)),
            Ok(Event::Failed(why)) => why,
            Ok(Event::Ended(_)) | Err(_) => {
                format!(
                    "{} is not fencec {}, or ended early",
                    supervisor.display(),
                    protocol::VERSION
                )
            }
        };
        let _ = process.wait();
        Err(Failure(why))
    }

    fn find_supervisor(&self) -> Result<PathBuf> {
        if let Some(named) = &self.supervisor {
            return std::path::absolute(named)
                .map_err(|error| Failure::cannot("locate the supervisor", &error));
        }
        let found = if THIS_PROGRAM_SUPERVISES.load(Ordering::Relaxed) {
            own_program()
        } else {
            self.session
                .this_machine()?
                .program("fencec")
                .map(|program| program.real)
        };
        found.map(|path| path.as_str().into()).ok_or_else(|| {
            Failure::new(
                "call `fencec::supervise_if_asked()` first in `main`, or put fencec on the PATH",
            )
        })
    }
}

/// They could load a library that an agent has written into the supervisor, which is not confined.
fn refuse_loader_variables(variables: &[(OsString, OsString)]) -> Result<()> {
    for (name, _) in variables {
        let name = name.to_string_lossy();
        if name.starts_with("LD_") || name.starts_with("DYLD_") {
            return Err(Failure(format!(
                "{name} would also act outside the sandbox; use `set` in the policy's `env` block"
            )));
        }
    }
    Ok(())
}

/// Starts a supervisor, with a channel to it.
fn connect(mut command: process::Command) -> io::Result<(process::Child, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    let descriptor = sandbox::hand_down(&mut command, theirs.into());
    command.args([protocol::FLAG, protocol::VERSION, &descriptor.to_string()]);
    Ok((command.spawn()?, ours))
}
