//! What a launcher is given.

use std::ffi::OsString;
use std::sync::Arc;

use super::context::Context;
use crate::bind::Bound;
use crate::diagnostic::Result;
use crate::host::Machine;
use crate::journal::Journal;
use crate::prove::Proved;
use crate::proxy::Proxy;

/// A command, and the compiled policy that confines it.
pub struct Job<'a> {
    pub words: &'a [OsString],
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
    pub prover: &'a dyn Prover,
    /// Tells the person one thing, in one line.
    pub warn: &'a dyn Fn(&str),
    /// Called once the sandbox stands, with the command's process id if it could outlive `run`.
    pub started: &'a dyn Fn(Option<u32>),
    pub journal: &'a Arc<Journal>,
    /// Refused reads are to be recorded too, which may slow the command down.
    pub records_reads: bool,
}

/// Proves the policy when first asked, so that Linux can do that while bwrap loads.
pub trait Prover {
    /// No command may start before this has passed.
    fn proved(&self) -> Result<&Proved<'_>>;
}

impl Job<'_> {
    pub(super) fn proxy(&self, rules: &Bound) -> Result<Proxy> {
        Proxy::new(rules, Arc::clone(self.journal)).context("prepare the proxy")
    }
}
