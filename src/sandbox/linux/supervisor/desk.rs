//! All that the supervisor has at hand for one call, and the replies that it can give.

use std::cell::RefCell;
use std::collections::HashSet;
use std::os::fd::OwnedFd;

use rustix::fs::FileType;
use rustix::io::Errno;

use super::caller::Caller;
use super::decide::{Denial, Judge};
use super::lookup::Spot;
use super::report::Report;
use super::turns::Turns;
use crate::backend::launch::Supervision;
use crate::bind::Rules;
use crate::pattern::{AbsPath, Glob};
use crate::sandbox::linux::channel::Channel;

pub enum Reply {
    /// The kernel makes the call, and reads the caller's memory anew. So this grants nothing: the
    /// mounts hold as ever, and Landlock lets no name be made.
    LetThrough,
    Done,
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
        spot: Spot,
    },
}

pub type Answer = Result<Reply, Errno>;

/// What lasts from call to call.
pub struct Office<'a> {
    pub plan: &'a Supervision,
    pub judge: Judge<'a>,
    /// The policy's, if refused reads are recorded. They decide nothing here.
    pub reads: Option<&'a Rules<Glob>>,
    pub has_own_network: bool,
    /// The inodes of the sockets that were bound inside. None where the kernel refuses no others.
    pub own_sockets: Option<RefCell<HashSet<u64>>>,
    pub turns: Turns,
    pub run: &'a Channel,
}

pub struct Desk<'a> {
    pub office: &'a Office<'a>,
    pub caller: Caller<'a>,
}

impl Desk<'_> {
    pub fn report(&self, report: Report) {
        // If `run` is dead, the sandbox is about to end.
        let _ = self.office.run.send(&report);
    }

    /// Reports the refusal, and gives the error that a mount would.
    pub fn refuse(&self, denial: &Denial, spot: &Spot, is_folder: bool) -> Errno {
        self.report_write(denial, is_folder && denial.path == spot.path, None);
        // A device stands at each hidden file.
        if spot.is(FileType::CharacterDevice) {
            Errno::ACCESS
        } else {
            Errno::ROFS
        }
    }

    /// For a write to `path` that fails because `needed` is not to be found. It may be hidden.
    pub fn report_if_hidden(&self, path: &AbsPath, needed: Option<AbsPath>, is_folder: bool) {
        if let Some(denial) = self.office.judge.on_writing(path) {
            self.report_write(&denial, is_folder, needed);
        }
    }

    pub fn report_write(&self, denial: &Denial, is_folder: bool, missing: Option<AbsPath>) {
        let mut rules = self.office.judge.rules.list().iter();
        self.report(Report::Write {
            path: denial.path.to_string(),
            is_folder,
            rule: rules.position(|rule| rule.origin.id == denial.rule.origin.id),
            missing: missing.as_ref().map(AbsPath::to_string),
        });
    }
}
