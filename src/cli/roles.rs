//! The parts that this program plays for a sandbox, when it is started a second time.

use std::process;

use super::terminal::{Status, fail};
use crate::diagnostic::Failure;
use crate::session::library::note_that_this_program_supervises;
use crate::workflow::supervisor;
use crate::{proxy, sandbox};

/// Lets [`Command::spawn`](crate::Command::spawn) use this program to make its sandboxes, so that no
/// `fencec` has to be installed. Call it first in `main`, before any thread starts.
///
/// If this process was started for that purpose, the call does the work and never returns.
pub fn supervise_if_asked() {
    if let Some(status) = play() {
        process::exit(status.into());
    }
    note_that_this_program_supervises();
}

/// The exit status, if the arguments ask for one of the parts.
pub fn play() -> Option<u8> {
    if let Some(relayed) = proxy::serve_as_relay() {
        return Some(relayed.map_or_else(|why| fail(Failure(why)), |()| Status::Fine) as u8);
    }
    sandbox::serve_as_init().or_else(supervisor::serve_if_asked)
}
