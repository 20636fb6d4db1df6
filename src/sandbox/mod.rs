//! Starts a confined command, and stays with it until it ends. Nothing here falls back to running unconfined.

#[cfg(target_os = "linux")]
mod linux;
mod program;
#[cfg(not(target_os = "linux"))]
mod seatbelt;
mod signals;
mod sys;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::sync::Arc;

use nix::sys::resource::{Resource, getrlimit, setrlimit};

#[cfg(target_os = "linux")]
use self::linux as system;
use self::program::Program;
#[cfg(not(target_os = "linux"))]
use self::seatbelt as system;
pub use self::sys::{hand_down, take_over};
pub use self::system::{limits, serve_as_init, sweep};
use crate::bind::Bound;
use crate::host::Machine;
use crate::prove::Proved;
use crate::proxy::{Journal, Listening, Proxy};

/// The exit status when there was no sandbox to run the command in.
pub const NOT_STARTED: u8 = 125;

/// A command, and the compiled policy that confines it.
pub struct Job<'a> {
    pub words: &'a [OsString],
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
    pub prover: &'a dyn Prover,
    /// Tells the person one thing, in one line.
    pub warn: &'a dyn Fn(&str),
    /// Hears that the sandbox stands, with the command's process where that would outlive this one.
    pub started: &'a dyn Fn(Option<u32>),
    pub journal: &'a Arc<Journal>,
}

/// Proves the policy when first asked, so that Linux can do that while bwrap starts.
pub trait Prover {
    /// No command may start before this has passed.
    fn proved(&self) -> Result<&Proved<'_>>;
}

impl Job<'_> {
    fn proxy(&self) -> Result<Proxy> {
        Proxy::new(self.bound, Arc::clone(self.journal)).context("prepare the proxy")
    }
}

/// Call it once the command has inherited its own limits.
fn serve(proxy: Listening) -> Result<()> {
    const MOST_DESCRIPTORS: u64 = 10_240;
    // Each connection takes two. With fewer, connections wait their turn.
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(soft, hard)| {
        setrlimit(
            Resource::RLIMIT_NOFILE,
            soft.max(hard.min(MOST_DESCRIPTORS)),
            hard,
        )
    });
    proxy.serve().context("start the proxy")
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    Exited(u8),
    Killed(u8),
}

/// What kept the sandbox from being made, or from being kept up.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

pub fn run(job: &Job) -> Result<Ending> {
    let program = Program::new(job.words, job.bound);
    if job.bound.unconfined.is_some() {
        job.prover.proved()?;
        (job.started)(None);
        let error = program.command().exec();
        let (status, why) = program.refusal(&error);
        (job.warn)(&why);
        return Ok(Ending::Exited(status));
    }
    sys::keep_descriptors_from_children()?;
    system::run(job, program)
}

impl Ending {
    /// The exit status, as a shell gives it. After a Ctrl-C this may not return.
    pub fn conclude(self) -> u8 {
        match self {
            Self::Exited(status) => status,
            Self::Killed(signal) => {
                signals::share_interrupt(signal);
                signal.saturating_add(128)
            }
        }
    }
}

/// Names what was being tried when the system refused.
trait Context<T> {
    fn context(self, attempt: impl std::fmt::Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl std::fmt::Display) -> Result<T> {
        self.map_err(|error| {
            Error(format!(
                "cannot {attempt}: {}",
                crate::diagnostic::cause(&error.into())
            ))
        })
    }
}
