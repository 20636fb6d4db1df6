//! Finds the matches of wildcard denies that the machine makes while the command runs. It has a
//! process of its own, so that a long search keeps the watcher from nothing.

use std::collections::BTreeSet;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;

use super::channel::Channel;
use super::helper::Helper;
use super::poll::{has_input, wait_for};
use crate::backend::Access;
use crate::backend::launch::Protection;
use crate::diagnostic::{Failure, Result};
use crate::host::{Kind, Machine, Real};
use crate::pattern::{AbsPath, Glob};
use crate::sandbox::job::Job;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
/// The pause after a search is this many times as long as the search.
const PAUSE_FACTOR: u32 = 30;

pub struct Searcher(Helper);

impl Searcher {
    pub fn start(job: &Job, wildcards: &[Glob]) -> Result<Self> {
        Helper::start(|watcher| _ = search(job, wildcards, watcher)).map(Self)
    }

    /// What has been found since the last call, and needs a mount.
    pub fn news(&self, job: &Job) -> Result<Vec<Protection>> {
        let mut news = Vec::new();
        while has_input(self.0.channel.as_fd()) {
            let received = self.0.channel.receive::<String>();
            let path = received.map_err(|_| Failure::new("the search for wildcards has died"))?;
            let path = AbsPath::new(&path);
            let access = Access::of(job.bound, &path);
            if path
                .parent()
                .is_some_and(|folder| access < Access::of(job.bound, &folder))
            {
                news.push(Protection { path, access });
            }
        }
        Ok(news)
    }
}

fn search(job: &Job, wildcards: &[Glob], watcher: &Channel) -> std::io::Result<()> {
    let mut known = BTreeSet::from_iter(job.bound.matches.iter().cloned());
    let mut pause = SHORTEST_PAUSE;
    while wait_for([(watcher.as_fd(), PollFlags::IN)], Some(pause))? == [false] {
        let start = Instant::now();
        // A machine remembers what it has seen.
        let machine = Real::without_repository(job.machine.layout().clone());
        let mut matches = machine.search(&Vec::from_iter(wildcards)).matches;
        matches.retain(|path| !matches!(machine.kind(path), Some(Kind::Link(_))));
        pause = SHORTEST_PAUSE.max(start.elapsed() * PAUSE_FACTOR);
        for path in matches.iter().filter(|path| !known.contains(path)) {
            watcher.send(&path.as_str())?;
        }
        known = BTreeSet::from_iter(matches);
    }
    Ok(())
}
