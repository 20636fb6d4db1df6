//! Work that is meant to overlap needs two processors. In a virtual machine Linux often leaves a
//! new thread queued behind its parent, for longer than all of a start takes.

/// The processor on which a thread has last been seen.
#[derive(Clone, Copy)]
pub struct Processor(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Processor {
    pub fn current() -> Self {
        Self(rustix::thread::sched_getcpu())
    }

    /// Moves this thread to another one. After that it may run where it could before. A failure
    /// only costs time.
    pub fn leave(self) {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
        if self.0 < CpuSet::MAX_CPU
            && let Ok(all) = sched_getaffinity(None)
        {
            let mut others = all;
            others.unset(self.0);
            let _ = sched_setaffinity(None, &others);
            let _ = sched_setaffinity(None, &all);
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Processor {
    pub fn current() -> Self {
        Self()
    }

    pub fn leave(self) {}
}
