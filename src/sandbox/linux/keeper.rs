//! Keeps paths protected while the machine changes them. A mount belongs to a file and not to its name, so
//! it is lost when the file is replaced, and a hidden path that was missing has none.
//!
//! The keeper has a process and a session of its own: it goes on while `run` is suspended, and clears up if
//! `run` is killed. It uses no inotify, whose instances are few and slow to close.

use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use rustix::fs::{AtFlags, StatxAttributes, StatxFlags};
use rustix::io::Errno;
use rustix::process::{PidfdFlags, Signal, getpid, pidfd_open, pidfd_send_signal, setsid};

use super::channel::Handles;
use super::placeholders::Placeholders;
use super::worker::Worker;
use super::{covers, wait_for};
use crate::backend::Access;
use crate::backend::launch::Watched;
use crate::pattern::AbsPath;
use crate::sandbox::{Context, Error, Job, Result};

/// A lost mount is signalled at once. A path that appears, or is moved aside, is found by looking.
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// With thousands of paths, looking takes no more than this share of the time.
const MOST_BUSY: u32 = 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A program that removes a file in order to write it anew must not find a placeholder in its way.
const GRACE: Duration = Duration::from_millis(40);

struct Keeper<'a> {
    job: &'a Job<'a>,
    handles: Handles,
    placeholders: &'a mut Placeholders,
    watched: Vec<Watched>,
}

#[derive(PartialEq)]
enum Sight {
    Protected,
    Bare,
    Missing,
}

pub fn prepare(
    job: &Job,
    placeholders: &mut Placeholders,
    watched: Vec<Watched>,
) -> Result<Worker> {
    let run = pidfd_open(getpid(), PidfdFlags::empty()).context("start the keeper")?;
    Worker::prepare(|handles| {
        let mut keeper = Keeper {
            job,
            handles,
            placeholders,
            watched,
        };
        let kept = setsid()
            .context("start the keeper")
            .and_then(|_| keeper.keep(&run));
        keeper.handles.end();
        // Whoever lets go of the mounts last waits for their removal, and `run` has time for that.
        drop(keeper);
        placeholders.release();
        // If `run` is suspended, it has nothing left to wait for. It may also be dead.
        let _ = pidfd_send_signal(&run, Signal::CONT);
        kept.map_err(|Error(why)| Error(format!("the command was stopped: {why}")))
    })
}

impl Keeper<'_> {
    /// Returns when the sandbox has ended, or must.
    fn keep(&mut self, run: &OwnedFd) -> Result<()> {
        let (mut pause, mut missed_since) = (LOOK_EVERY, None);
        loop {
            let Handles {
                init, mount_table, ..
            } = &self.handles;
            let events = [
                (init.as_fd(), PollFlags::IN),
                (run.as_fd(), PollFlags::IN),
                (mount_table.as_fd(), PollFlags::PRI),
            ];
            if let [true, ..] | [_, true, _] =
                wait_for(events, Some(pause)).context("watch the protected paths")?
            {
                return Ok(());
            }
            let start = Instant::now();
            let may_hold = missed_since.is_some_and(|since| start - since >= GRACE);
            let is_missed = self.mend(may_hold)?;
            missed_since = is_missed.then(|| missed_since.filter(|_| !may_hold).unwrap_or(start));
            pause = if is_missed {
                GRACE
            } else {
                (start.elapsed() * MOST_BUSY).clamp(LOOK_EVERY, LONGEST_PAUSE)
            };
        }
    }

    /// Returns whether a placeholder is still wanted.
    fn mend(&mut self, may_hold: bool) -> Result<bool> {
        let (mut is_wanted, mut hidden_anew) = (false, Vec::<AbsPath>::new());
        for index in 0..self.watched.len() {
            let Some(watched) = self.watched.get(index) else {
                break;
            };
            let path = &watched.protection.path;
            if hidden_anew
                .last()
                .is_some_and(|folder| path.is_within(folder))
            {
                continue;
            }
            let change = match (self.look(watched)?, watched.placeholder) {
                (Sight::Protected, _) | (Sight::Missing, None) => continue,
                (Sight::Missing, Some(_)) if !may_hold => {
                    is_wanted = true;
                    continue;
                }
                (Sight::Missing, Some(_))
                    if !Path::new(self.job.machine.layout().workspace.as_str()).is_dir() =>
                {
                    return Err(Error("the workspace was moved or removed".to_owned()));
                }
                (Sight::Missing, Some(placeholder)) => {
                    self.placeholders.hold(path, placeholder)?;
                    "was removed"
                }
                (Sight::Bare, _) if watched.exists => "was replaced",
                (Sight::Bare, _) => "has appeared",
            };
            let name = self.job.machine.layout().abbreviate(path);
            if self.job.bound.nesting.is_some() {
                return Err(Error(format!(
                    "{name} {change}, and cannot be protected again in a nested sandbox"
                )));
            }
            match covers::renew(&self.handles, &watched.protection) {
                Ok(()) => (self.job.warn)(&format!(
                    "{name} {change} and lay open for a moment; it is protected again"
                )),
                // It has changed once more.
                Err(_) if self.look(watched)? == Sight::Missing => {
                    is_wanted |= watched.placeholder.is_some()
                }
                Err(error) => return Err(error),
            }
            hidden_anew.extend((watched.protection.access == Access::Hidden).then(|| path.clone()));
        }
        let is_out_of_reach =
            |path: &AbsPath| hidden_anew.iter().any(|folder| path.is_beneath(folder));
        self.watched
            .retain(|watched| !is_out_of_reach(&watched.protection.path));
        Ok(is_wanted)
    }

    /// Looks with the sandbox's eyes.
    fn look(&self, watched: &Watched) -> Result<Sight> {
        let path = &watched.protection.path;
        let found = covers::locate(&self.handles.root, path.as_str().trim_start_matches('/'))
            .and_then(|place| {
                rustix::fs::statx(place, "", AtFlags::EMPTY_PATH, StatxFlags::empty())
            });
        let name = || self.job.machine.layout().abbreviate(path);
        match found {
            Ok(found) if found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) => {
                Ok(Sight::Protected)
            }
            Ok(_) => Ok(Sight::Bare),
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(Sight::Missing),
            Err(Errno::ACCESS) if !watched.exists => Ok(Sight::Missing),
            Err(Errno::LOOP) => Err(Error(format!(
                "{} now leads through a link, which no mount can protect",
                name()
            ))),
            Err(error) => {
                Err(error).context(format_args!("see whether {} is still protected", name()))
            }
        }
    }
}
