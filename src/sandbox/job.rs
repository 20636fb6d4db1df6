//! What a launcher is given.

use std::ffi::OsString;
use std::sync::Arc;

use super::context::Context;
use crate::bind::Bound;
use crate::diagnostic::Result;
use crate::host::Machine;
use crate::journal::Journal;
use crate::pattern::AbsPath;
use crate::prove::Proved;
use crate::proxy::Proxy;

/// A command, and the compiled policy that confines it.
pub struct Job<'a> {
    pub words: &'a [OsString],
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has mounts")
    )]
    pub private: &'a PrivateState,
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
    /// The person wants to know how the sandbox is made.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has two ways")
    )]
    pub is_verbose: bool,
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux can be asked")
    )]
    pub oracle: Oracle<'a>,
}

/// Answers a question from inside the sandbox.
pub type Oracle<'a> = &'a (dyn Fn(&str) -> String + Sync);

/// Writable places at which the command finds this workspace's own files, and not the machine's.
/// As with `/tmp`, that changes what is there and not what is allowed.
#[derive(Default)]
pub struct PrivateState {
    /// Each as what is shown, and where. A folder comes before what it holds.
    pub places: Vec<(AbsPath, AbsPath)>,
    /// Holds the files of every workspace, and so is shown empty.
    pub stores: Option<AbsPath>,
    /// They lead a program to such a place.
    pub variables: Vec<(&'static str, AbsPath)>,
}

/// Proves the policy when first asked, so that Linux can do that while bwrap loads.
pub trait Prover {
    /// No command may start before this has passed.
    fn proved(&self) -> Result<&Proved<'_>>;

    /// The same for the plan of a Linux that can have no supervisor.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has two ways")
    )]
    fn proved_without_supervisor(&self) -> Result<&Proved<'_>>;
}

impl Job<'_> {
    pub(super) fn proxy(&self, rules: &Bound) -> Result<Proxy> {
        Proxy::new(rules, Arc::clone(self.journal)).context("prepare the proxy")
    }
}
