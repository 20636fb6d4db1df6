//! Keeps paths protected while the machine changes them. A mount belongs to a file and not to its
//! name, so it is lost when the file is replaced, and a hidden path that was missing has none.
//!
//! The watcher has a process and a session of its own: it goes on while `run` is suspended, and
//! clears up if `run` is killed. It uses no inotify, whose instances are few and slow to close.

use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use rustix::fs::{AtFlags, StatxAttributes, StatxFlags};
use rustix::io::Errno;
use rustix::process::{PidfdFlags, Signal, getpid, pidfd_open, pidfd_send_signal, setsid};

use super::channel::Handles;
use super::placeholders::Placeholders;
use super::poll::wait_for;
use super::searcher::Searcher;
use super::worker::Worker;
use super::{lone_files, mounts};
use crate::backend::Access;
use crate::backend::launch::{LaunchPlan, Setup, Watched};
use crate::diagnostic::{Failure, Result};
use crate::pattern::AbsPath;
use crate::sandbox::context::Context;
use crate::sandbox::job::Job;

/// A lost mount is signalled at once. A path that appears, or is moved aside, is found by looking.
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// With thousands of paths, looking takes long, so the pause after it is this many times as long.
const PAUSE_FACTOR: u32 = 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A program that removes a file in order to write it anew must not find a placeholder in its way.
const GRACE: Duration = Duration::from_millis(40);
const START: &str = "start the watcher";

struct Watcher<'a> {
    job: &'a Job<'a>,
    plan: &'a LaunchPlan,
    handles: Handles,
    placeholders: &'a mut Placeholders,
    watched: Vec<Watched>,
    lone_files: Vec<AbsPath>,
    searcher: Option<Searcher>,
}

#[derive(PartialEq)]
enum State {
    Protected,
    Unprotected,
    Missing,
}

/// What one round of looking came to.
#[derive(Default)]
struct Round {
    /// A path is missing, and is still to get its placeholder.
    wants_placeholder: bool,
    /// The paths that it has hidden again. What lies beneath them needs no more watching.
    hidden: Vec<AbsPath>,
}

pub fn prepare(
    job: &Job,
    plan: &LaunchPlan,
    placeholders: &mut Placeholders,
    setup: &mut Setup,
) -> Result<Worker> {
    let run = pidfd_open(getpid(), PidfdFlags::empty()).context(START)?;
    Worker::prepare(|handles| {
        let mut watcher = Watcher {
            job,
            plan,
            handles,
            placeholders,
            watched: std::mem::take(&mut setup.watched),
            lone_files: std::mem::take(&mut setup.lone_files),
            searcher: None,
        };
        let outcome = setsid().context(START).and_then(|_| watcher.watch(&run));
        watcher.handles.end();
        // Whoever lets go of the mounts last waits for their removal, and `run` has time for that.
        drop(watcher);
        placeholders.release();
        // If `run` is suspended, it has nothing left to wait for. It may also be dead.
        let _ = pidfd_send_signal(&run, Signal::CONT);
        outcome.map_err(|why| Failure(format!("the command was stopped: {why}")))
    })
}

impl Watcher<'_> {
    /// Returns when the sandbox has ended, or must.
    fn watch(&mut self, run: &OwnedFd) -> Result<()> {
        let mut pause = LOOK_EVERY;
        let mut missing_since: Option<Instant> = None;
        loop {
            let events = [
                (self.handles.init.as_fd(), PollFlags::IN),
                (run.as_fd(), PollFlags::IN),
                (self.handles.mount_table.as_fd(), PollFlags::PRI),
            ];
            let [init_has_ended, run_has_ended, _] =
                wait_for(events, Some(pause)).context("watch the protected paths")?;
            if init_has_ended || run_has_ended {
                return Ok(());
            }
            let start = Instant::now();
            // The rules name paths, and would no longer fit.
            if !Path::new(self.job.machine.layout().workspace.as_str()).is_dir() {
                return Err(Failure::new("the workspace was moved or removed"));
            }
            self.take_in_latecomers()?;
            self.keep_lone_files_current();
            let is_grace_over = missing_since.is_some_and(|since| start - since >= GRACE);
            if self.mend_all(is_grace_over)?.wants_placeholder {
                if missing_since.is_none() || is_grace_over {
                    missing_since = Some(start);
                }
                pause = GRACE;
            } else {
                missing_since = None;
                pause = (start.elapsed() * PAUSE_FACTOR).clamp(LOOK_EVERY, LONGEST_PAUSE);
            }
        }
    }

    /// Without a supervisor the command can make matches itself, and would be robbed of them.
    fn take_in_latecomers(&mut self) -> Result<()> {
        let Some(searcher) = &self.searcher else {
            let wildcards = self.plan.supervision.as_ref().map(|plan| &plan.wildcards);
            if let Some(wildcards) = wildcards.filter(|wildcards| !wildcards.is_empty()) {
                self.searcher = Some(Searcher::start(self.job, wildcards)?);
            }
            return Ok(());
        };
        for protection in searcher.news(self.job)? {
            let place = self
                .watched
                .binary_search_by(|own| own.protection.path.cmp(&protection.path));
            if let Err(place) = place {
                let watched = Watched {
                    protection,
                    exists: false,
                    placeholder: None,
                };
                self.watched.insert(place, watched);
            }
        }
        Ok(())
    }

    fn keep_lone_files_current(&mut self) {
        let Self { job, handles, .. } = self;
        self.lone_files.retain(|path| {
            let kept = lone_files::keep_current(handles, path);
            if let Err(Failure(why)) = &kept {
                (job.warn)(&format!("{why}; what is written to it inside is lost"));
            }
            kept.is_ok()
        });
    }

    fn mend_all(&mut self, is_grace_over: bool) -> Result<Round> {
        let mut round = Round::default();
        for watched in &self.watched {
            let path = &watched.protection.path;
            if round.hidden.last().is_some_and(|last| path.is_within(last)) {
                continue;
            }
            let change = match (self.look(watched)?, watched.placeholder) {
                (State::Protected, _) | (State::Missing, None) => continue,
                (State::Missing, Some(_)) if !is_grace_over => {
                    round.wants_placeholder = true;
                    continue;
                }
                (State::Missing, Some(placeholder)) => {
                    self.placeholders.hold(path, placeholder)?;
                    "was removed"
                }
                (State::Unprotected, _) if watched.exists => "was replaced",
                (State::Unprotected, _) => "has appeared",
            };
            self.protect_again(watched, change, &mut round)?;
        }
        self.watched.retain(|watched| {
            let path = &watched.protection.path;
            !round.hidden.iter().any(|folder| path.is_beneath(folder))
        });
        Ok(round)
    }

    /// `change` tells the person what has happened to the path.
    fn protect_again(&self, watched: &Watched, change: &str, round: &mut Round) -> Result<()> {
        let name = self.name(watched);
        if self.plan.rules.nesting.is_some() {
            return Err(Failure(format!(
                "{name} {change}, and cannot be protected again in a nested sandbox"
            )));
        }
        match mounts::renew(&self.handles, &watched.protection) {
            Ok(()) => (self.job.warn)(&format!(
                "{name} {change} and lay open for a moment; it is protected again"
            )),
            // It has changed once more.
            Err(_) if self.look(watched)? == State::Missing => {
                round.wants_placeholder |= watched.placeholder.is_some();
            }
            Err(error) => return Err(error),
        }
        if watched.protection.access == Access::Hidden {
            round.hidden.push(watched.protection.path.clone());
        }
        Ok(())
    }

    fn name(&self, watched: &Watched) -> String {
        let layout = self.job.machine.layout();
        layout.abbreviate(&watched.protection.path)
    }

    /// Looks at a path as the sandbox sees it.
    fn look(&self, watched: &Watched) -> Result<State> {
        let path = &watched.protection.path;
        let found = mounts::locate(&self.handles.root, path.as_str().trim_start_matches('/'))
            .and_then(|place| {
                rustix::fs::statx(place, "", AtFlags::EMPTY_PATH, StatxFlags::empty())
            });
        match found {
            Ok(found) if found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) => {
                Ok(State::Protected)
            }
            Ok(_) => Ok(State::Unprotected),
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(State::Missing),
            Err(Errno::ACCESS) if !watched.exists => Ok(State::Missing),
            Err(Errno::LOOP) => Err(Failure(format!(
                "{} now leads through a link, which no mount can protect",
                self.name(watched)
            ))),
            Err(error) => Err(error).context(format_args!(
                "see whether {} is still protected",
                self.name(watched)
            )),
        }
    }
}
