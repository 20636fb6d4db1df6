//! What one run has refused, and its logs. The proxy and the launchers write to it.

mod log;
mod refusal;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

pub use self::log::run_id;
use self::log::{Logs, line};
pub use self::refusal::{Cause, Refusal, Subject};
use crate::diagnostic::cause;

/// Of each action, so that a flood of one kind crowds out no other.
const MOST_KEPT: usize = 10_000;
/// The first refusal of each subject that is kept is always logged, and so many others.
const MOST_OTHERS_LOGGED: usize = 10_000;

#[derive(Default)]
pub struct Journal(Mutex<State>);

#[derive(Default)]
struct State {
    logs: Logs,
    refused: BTreeMap<Subject, Entry>,
    kept_by_action: BTreeMap<&'static str, usize>,
    refusals_so_far: usize,
}

/// All the refusals of one subject.
#[derive(Clone)]
pub struct Entry {
    pub refusal: Refusal,
    pub times: usize,
    /// The greater, the more recent.
    pub latest: usize,
}

impl Journal {
    pub fn new(log: Option<File>) -> Self {
        let journal = Self::default();
        journal.state().logs.users = log;
        journal
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Logs a refusal, and keeps it for the end of the run.
    pub fn record(&self, refusal: Refusal) {
        let details = json!({"verdict": "deny", "rule": refusal.why});
        self.record_with(refusal, details);
    }

    /// `details` is an object with the line's other keys.
    pub fn record_with(&self, refusal: Refusal, details: Value) {
        let state = &mut *self.state();
        let subject = refusal.subject.clone();
        if state.keep(refusal) || state.unlogged() == 0 {
            state.log(&subject, details);
        }
    }

    /// For what was let through.
    pub fn log(&self, subject: &Subject, details: Value) {
        self.state().log(subject, details);
    }

    pub fn start_audit(&self, file: File, details: Value) -> io::Result<()> {
        let logs = &mut self.state().logs;
        logs.audit = Some(file);
        logs.append_to_audit(&line("start", "", details))
    }

    pub fn end_audit(&self, status: u8) {
        let state = &mut *self.state();
        let details = json!({"status": status, "unlogged": state.unlogged()});
        if let Err(error) = state.logs.append_to_audit(&line("exit", "", details)) {
            state.logs.failure.get_or_insert(cause(&error));
        }
        state.logs.audit = None;
    }

    /// In the order of their subjects.
    pub fn entries(&self) -> Vec<Entry> {
        self.state().refused.values().cloned().collect()
    }

    /// Why a log is incomplete, if it is.
    pub fn log_failure(&self) -> Option<String> {
        let state = self.state();
        let unlogged = Some(state.unlogged()).filter(|own| *own > 0 && !state.logs.is_empty());
        let flood = unlogged.map(|count| format!("of a flood of refusals, {count} are left out"));
        state.logs.failure.clone().or(flood)
    }
}

impl State {
    /// Says whether its subject is new, and has found room.
    fn keep(&mut self, refusal: Refusal) -> bool {
        self.refusals_so_far += 1;
        let latest = self.refusals_so_far;
        if let Some(entry) = self.refused.get_mut(&refusal.subject) {
            entry.times += 1;
            entry.latest = latest;
            entry.refusal.is_folder |= refusal.is_folder;
            return false;
        }
        let kept = self
            .kept_by_action
            .entry(refusal.subject.action())
            .or_default();
        if *kept == MOST_KEPT {
            return false;
        }
        *kept += 1;
        let subject = refusal.subject.clone();
        let first = Entry {
            refusal,
            times: 1,
            latest,
        };
        self.refused.insert(subject, first);
        true
    }

    fn unlogged(&self) -> usize {
        (self.refusals_so_far - self.refused.len()).saturating_sub(MOST_OTHERS_LOGGED)
    }

    fn log(&mut self, subject: &Subject, details: Value) {
        if !self.logs.is_empty() {
            self.logs
                .append_to_both(&line(subject.action(), &subject.text(), details));
        }
    }
}
