//! On which processor a thread runs. In a virtual machine Linux often chooses badly: it leaves a
//! new thread queued behind its parent, or wakes an idle processor for a moment's work.

#[cfg(target_os = "linux")]
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// The processor on which a thread has last been seen.
#[derive(Clone, Copy)]
pub struct Processor(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Processor {
    pub fn current() -> Self {
        Self(nix::sched::sched_getcpu().unwrap_or(usize::MAX))
    }

    /// Moves this thread to another one. After that it may run where it could before. A failure
    /// only costs time.
    pub fn leave(self) {
        if let Some(all) = self.all_allowed() {
            let mut others = all;
            others.unset(self.0);
            let _ = sched_setaffinity(None, &others);
            let _ = sched_setaffinity(None, &all);
        }
    }

    /// Keeps this thread on it during `work`, which sleeps for a moment.
    pub fn stay<T>(self, work: impl FnOnce() -> T) -> T {
        let Some(all) = self.all_allowed() else {
            return work();
        };
        let mut own = CpuSet::new();
        own.set(self.0);
        let _ = sched_setaffinity(None, &own);
        let result = work();
        let _ = sched_setaffinity(None, &all);
        result
    }

    /// None if this processor has no place in such a set.
    fn all_allowed(self) -> Option<CpuSet> {
        let all = sched_getaffinity(None).ok();
        all.filter(|_| self.0 < CpuSet::MAX_CPU)
    }
}

#[cfg(not(target_os = "linux"))]
impl Processor {
    pub fn current() -> Self {
        Self()
    }

    pub fn leave(self) {}
}
