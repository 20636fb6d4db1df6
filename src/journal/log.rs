//! The lines of JSON that go to the user's `--log`, and to the owner's `audit`.

use std::fs::File;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::diagnostic::{cause, digest};

/// Tells this run's lines from those of others in the same log.
pub fn run_id() -> &'static str {
    static RUN: LazyLock<String> = LazyLock::new(|| {
        let unique = format!("{:?} {}", SystemTime::now(), std::process::id());
        format!("{:.16}", digest(unique))
    });
    &RUN
}

#[derive(Default)]
pub struct Logs {
    pub users: Option<File>,
    pub audit: Option<File>,
    /// The first one.
    pub failure: Option<String>,
}

impl Logs {
    pub fn is_empty(&self) -> bool {
        self.users.is_none() && self.audit.is_none()
    }

    pub fn append_to_both(&mut self, line: &str) {
        for file in self.users.iter_mut().chain(&mut self.audit) {
            if let Err(error) = file.write_all(line.as_bytes()) {
                self.failure.get_or_insert(cause(&error));
            }
        }
    }

    pub fn append_to_audit(&mut self, line: &str) -> io::Result<()> {
        let mut audit = self.audit.iter_mut();
        audit.try_for_each(|file| file.write_all(line.as_bytes()))
    }
}

/// `details` is an object with the other keys.
pub fn line(action: &str, subject: &str, details: Value) -> String {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let mut line = json!({
        "time": since_epoch.as_millis() as f64 / 1e3,
        "run": run_id(),
        "action": action,
        "subject": subject,
    });
    if let (Value::Object(common), Value::Object(details)) = (&mut line, details) {
        common.extend(details);
    }
    format!("{line}\n")
}
