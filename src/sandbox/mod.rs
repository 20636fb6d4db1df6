//! Starts a confined command, and stays with it until it ends. Nothing here falls back to running
//! unconfined.

mod context;
mod enclosing;
mod ending;
mod job;
mod launcher;
#[cfg(target_os = "linux")]
mod linux;
mod macos;
mod program;
mod refusal;
mod signals;
mod sys;

use std::os::unix::process::CommandExt;

pub use self::enclosing::ask_enclosing_run;
pub use self::ending::{Ending, NOT_STARTED};
pub use self::job::{Job, PrivateState, Prover};
use self::launcher::Launcher;
pub use self::launcher::start_proxy;
pub use self::macos::UNREADABLE_LOG;
use self::program::Program;
pub use self::sys::{hand_down, take_over};
use crate::bind::Bound;
use crate::diagnostic::Result;
use crate::host::{Layout, Os};

/// The macOS launcher is built everywhere, so that every build checks its types.
fn launcher() -> &'static dyn Launcher {
    match Os::CURRENT {
        #[cfg(target_os = "linux")]
        Os::Linux => &linux::Linux,
        _ => &macos::MACOS,
    }
}

pub fn run(job: &Job) -> Result<Ending> {
    if job.bound.unconfined.is_some() {
        job.prover.proved()?;
        let program = Program::new(job.words, job.bound);
        (job.started)(None);
        let error = program.command().exec();
        let failed = program.why_not_started(&error);
        (job.warn)(&failed.message);
        return Ok(Ending::Exited(failed.status));
    }
    sys::keep_descriptors_from_children()?;
    launcher().run(job)
}

/// See [`Launcher::limits`].
pub fn limits(bound: &Bound) -> Vec<&'static str> {
    launcher().limits(bound)
}

/// Why `run` on this Linux can have no supervisor.
pub fn obstacle_to_supervisor() -> Option<&'static str> {
    #[cfg(target_os = "linux")]
    return linux::obstacle_on_trial();
    #[cfg(not(target_os = "linux"))]
    Some("this is not Linux")
}

/// See [`Launcher::sweep`].
pub fn sweep(layout: &Layout) {
    launcher().sweep(layout);
}

/// See [`Launcher::serve_as_init`].
pub fn serve_as_init() -> Option<u8> {
    launcher().serve_as_init()
}
