//! What each system must provide, and the one step that they share.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::context::Context;
use super::ending::Ending;
use super::job::Job;
use crate::bind::Bound;
use crate::diagnostic::Result;
use crate::host::Layout;
use crate::proxy::Listening;

/// Each of the proxy's connections takes two. With fewer, connections wait their turn.
const PROXY_DESCRIPTORS: u64 = 10_240;

pub trait Launcher {
    /// Starts the job's command confined, once its proof has held, and returns when it has ended.
    fn run(&self, job: &Job) -> Result<Ending>;

    /// What this system leaves open, whatever the policy says.
    fn limits(&self, bound: &Bound) -> Vec<&'static str>;

    /// Removes what killed runs have left on the machine.
    fn sweep(&self, layout: &Layout);

    /// If this process was started as a sandbox's init, does that work and returns the exit status.
    fn serve_as_init(&self) -> Option<u8>;
}

/// Raises this process's limit on descriptors, so call it once the command has inherited its own.
pub fn start_proxy(proxy: Listening) -> Result<()> {
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let raised = soft.max(hard.min(PROXY_DESCRIPTORS));
        let _ = setrlimit(Resource::RLIMIT_NOFILE, raised, hard);
    }
    proxy.serve().context("start the proxy")
}
