//! The supervisor: a process that makes every new name for the command, and names what is refused.
//!
//! Landlock forbids the command to make any name, and a seccomp filter brings each such call here.
//! So a command that deceives the supervisor can only have its call fail. The supervisor sees the
//! sandbox's mounts and has no more right to files than the command, but is outside its processes.

mod attempts;
mod caller;
mod calls;
mod commands;
mod decide;
mod desk;
mod lookup;
mod make;
mod observe;
mod proc;
mod report;
mod serve;
mod sockets;
mod sys;
mod turns;

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Signal;
use rustix::thread::{CapabilitySet, CapabilitySets};

use self::decide::Judge;
use self::desk::Office;
use self::proc::Proc;
use self::report::Report;
use self::sys::Listener;
use self::turns::Turns;
use super::channel::{Channel, Handles, Restrictions};
use super::helper::Helper;
use super::poll::{has_hung_up, has_input};
use super::worker::Outcome;
use super::{landlock, mounts};
use crate::backend::launch::{InnerMounts, LaunchPlan, Supervision};
use crate::diagnostic::{Failure, Result};
use crate::host::Layout;
use crate::sandbox::context::Context;
use crate::sandbox::job::Job;

/// `run`'s side of it.
pub struct Supervisor<'a> {
    helper: Helper,
    plan: &'a Supervision,
}

/// Why this kernel can have no supervisor, as far as that shows without trying.
pub fn obstacle() -> Option<&'static str> {
    let scope = std::fs::read("/proc/sys/kernel/yama/ptrace_scope");
    if !landlock::can_forbid_new_names() {
        Some("this kernel has no Landlock")
    } else if !sys::has_listeners() {
        Some("this kernel lacks the seccomp listeners of Linux 5.19")
    } else if scope.is_ok_and(|scope| scope.starts_with(b"3")) {
        Some("kernel.yama.ptrace_scope is 3")
    } else {
        None
    }
}

/// The same, after a trial in a thread of its own.
pub fn obstacle_on_trial() -> Option<&'static str> {
    let trial = || {
        rustix::thread::set_no_new_privs(true)?;
        Listener::install(&crate::backend::launch::notifying_program(&[])).map(drop)
    };
    obstacle().or_else(|| {
        match std::thread::Builder::new()
            .spawn(trial)
            .map(|thread| thread.join())
        {
            Ok(Ok(Ok(()))) => None,
            _ => Some("another program listens to this one's system calls already"),
        }
    })
}

/// For before the mounts are planned, which must cover the folder of its lock file.
pub fn make_lock_file(layout: &Layout) {
    drop(Turns::open(layout));
}

/// In the init: puts it and all that it starts under the supervisor, and tries that out.
pub fn submit(run: &Channel, restrictions: &Restrictions) -> Result<()> {
    let installed = landlock::forbid_new_names().and_then(|()| {
        Listener::install(&calls::filter(restrictions)).context("install a listener")
    });
    let listener = installed.as_ref().ok().map(AsFd::as_fd);
    run.send_descriptors(listener.as_slice())
        .context("pass the listener on")?;
    drop(installed?);
    // Only a supervisor that can read this process's memory and descriptors gets so far.
    let root =
        rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).context("open /")?;
    match rustix::fs::mkdirat(root, "dev", Mode::empty()) {
        Err(Errno::EXIST) => Ok(()),
        _ => Err(Failure::new("the supervisor cannot reach into the sandbox")),
    }
}

impl<'a> Supervisor<'a> {
    /// Forks, and so is best called while bwrap is busy.
    pub fn prepare(
        job: &Job,
        launch: &LaunchPlan,
        plan: &'a Supervision,
        inner: &InnerMounts,
    ) -> Result<Self> {
        let turns = Turns::open(job.machine.layout());
        let helper = Helper::start(|run| {
            let office = Office {
                plan,
                judge: Judge::new(&plan.writes),
                reads: job.records_reads.then_some(&job.bound.reads),
                has_own_network: !launch.shares_network,
                own_sockets: landlock::closes_sockets(&launch.rules).then(Default::default),
                turns,
                run,
            };
            // Its end shows in the calls, which then fail, and on the channel.
            let _ = supervise(&office, inner);
        })?;
        Ok(Self { helper, plan })
    }

    /// It makes the inner mounts before it gives up its rights, which saves a process.
    pub fn enter_and_mount(&self, handles: &Handles) -> Result<()> {
        self.pass(&handles.mount_namespace);
        let outcome: Outcome = self
            .channel()
            .receive()
            .context("hear from the supervisor")?;
        outcome.map_err(Failure)
    }

    /// Takes the listener from the init, which then says whether all is well.
    pub fn listen(&self, init: &Channel) {
        for listener in init.receive_descriptors().unwrap_or_default() {
            self.pass(&listener);
        }
    }

    /// If the supervisor is dead, the init's trial fails.
    fn pass(&self, descriptor: &OwnedFd) {
        let _ = self.channel().send_descriptors(&[descriptor.as_fd()]);
    }

    /// Turns readable when there is a report, or the supervisor is dead.
    pub fn channel(&self) -> &Channel {
        &self.helper.channel
    }

    pub fn attend(&self, job: &Job) -> Result<()> {
        let dead = |_| Failure::new("the command was stopped: its supervisor has died");
        let report: Report = self.channel().receive().map_err(dead)?;
        let answer = report.attend(job, self.plan);
        answer.map_or(Ok(()), |answer| self.channel().send(&answer).map_err(dead))
    }

    /// For when the sandbox has ended.
    pub fn finish(self, job: &Job) {
        self.helper.kill();
        while has_input(self.channel().as_fd()) && self.attend(job).is_ok() {}
    }
}

fn supervise(office: &Office, inner: &InnerMounts) -> io::Result<()> {
    let next = || {
        office
            .run
            .receive_descriptors()?
            .pop()
            .ok_or(io::Error::from(Errno::PIPE))
    };
    let proc = Proc::open()?;
    let outcome: Outcome = mounts::enter_and_mount(&next()?, inner).map_err(|Failure(why)| why);
    office.run.send(&outcome)?;
    outcome.map_err(io::Error::other)?;
    // This one reads the memory of a process that shields itself, and gives no right to any file.
    let kept = CapabilitySets {
        effective: CapabilitySet::SYS_PTRACE,
        permitted: CapabilitySet::SYS_PTRACE,
        inheritable: CapabilitySet::empty(),
    };
    rustix::thread::set_capabilities(None, kept)?;
    rustix::thread::set_name(c"supervisor")?;
    // Only now, since a change of rights undoes it.
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    let listener = Listener(next()?);
    if has_hung_up(office.run.as_fd()) {
        return Ok(());
    }
    serve::serve(office, &listener, &proc)
}
