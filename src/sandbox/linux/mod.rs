//! Linux: the bubblewrap backend's plan, with an init inside and a supervisor and a watcher beside it.
//!
//! ```text
//! run ─┬─ bwrap ── init ── command
//!      ├─ supervisor, or where there can be none a janitor of the placeholders
//!      └─ watcher ── searcher
//! ```

mod bubblewrap;
mod channel;
mod descriptors;
mod git_settings;
mod helper;
mod init;
mod landlock;
mod lone_files;
mod mounts;
mod network;
mod placeholder_list;
mod placeholders;
mod poll;
mod questions;
mod relay;
mod run;
mod searcher;
mod stand_ins;
mod supervisor;
mod sys;
mod terminal;
mod watcher;
mod worker;

pub use self::supervisor::obstacle_on_trial;
use super::ending::Ending;
use super::job::Job;
use super::launcher::Launcher;
use crate::bind::Bound;
use crate::diagnostic::Result;
use crate::host::Layout;

pub struct Linux;

impl Launcher for Linux {
    fn run(&self, job: &Job) -> Result<Ending> {
        run::run(job)
    }

    fn limits(&self, bound: &Bound) -> Vec<&'static str> {
        landlock::limits(bound)
    }

    fn sweep(&self, layout: &Layout) {
        placeholders::sweep(layout);
    }

    fn serve_as_init(&self) -> Option<u8> {
        init::serve_as_init()
    }
}
