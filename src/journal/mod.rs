//! What one run has refused, and its log. The proxy and the launchers write to it.

mod refusal;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde_json::{Map, Value, json};

pub use self::refusal::{Cause, Refusal, Subject};
use crate::diagnostic::{cause, digest};

/// Of each action, so that a flood of one kind crowds out no other.
const MOST_KEPT: usize = 10_000;

/// Tells this run's lines from those of others in the same log.
static RUN: LazyLock<String> = LazyLock::new(|| {
    let unique = format!("{:?} {}", SystemTime::now(), std::process::id());
    format!("{:.16}", digest(unique))
});

#[derive(Default)]
pub struct Journal(Mutex<State>);

#[derive(Default)]
struct State {
    log: Option<File>,
    /// The first one.
    log_failure: Option<String>,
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
        Self(Mutex::new(State {
            log,
            ..State::default()
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Logs a refusal, and keeps it.
    pub fn record(&self, refusal: Refusal) {
        self.log(
            &refusal.subject,
            json!({"verdict": "deny", "rule": refusal.why}),
        );
        self.keep(refusal);
    }

    /// Keeps a refusal for the end of the run.
    pub fn keep(&self, refusal: Refusal) {
        let state = &mut *self.state();
        state.refusals_so_far += 1;
        let latest = state.refusals_so_far;
        if let Some(entry) = state.refused.get_mut(&refusal.subject) {
            entry.times += 1;
            entry.latest = latest;
            entry.refusal.is_folder |= refusal.is_folder;
            return;
        }
        let action = refusal.subject.action();
        let kept = state.kept_by_action.entry(action).or_default();
        if *kept < MOST_KEPT {
            *kept += 1;
            let subject = refusal.subject.clone();
            let first = Entry {
                refusal,
                times: 1,
                latest,
            };
            state.refused.insert(subject, first);
        }
    }

    /// Appends a line to the log, if there is one. `details` is an object with the other keys.
    pub fn log(&self, subject: &Subject, details: Value) {
        let state = &mut *self.state();
        let Some(file) = &mut state.log else { return };
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let common = json!({
            "time": since_epoch.as_millis() as f64 / 1e3,
            "run": *RUN,
            "action": subject.action(),
            "subject": subject.text(),
        });
        let parts = [&common, &details].into_iter().filter_map(Value::as_object);
        let line = Value::from(Map::from_iter(parts.flat_map(Map::clone)));
        if let Err(error) = file.write_all(format!("{line}\n").as_bytes()) {
            state.log_failure.get_or_insert(cause(&error));
        }
    }

    /// In the order of their subjects.
    pub fn entries(&self) -> Vec<Entry> {
        self.state().refused.values().cloned().collect()
    }

    /// Why the log is incomplete, if it is.
    pub fn log_failure(&self) -> Option<String> {
        self.state().log_failure.clone()
    }
}
