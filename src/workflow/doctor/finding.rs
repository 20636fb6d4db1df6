//! One thing that `doctor` has found out.

use std::fmt;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;

use crate::diagnostic::{cause, printable};
use crate::host::hear;
use crate::pattern::AbsPath;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Note,
    /// `run` cannot work, a tool is known to fail open, or settings that the owner requires have drifted.
    Fault,
}

#[derive(Serialize)]
pub struct Finding {
    pub health: Health,
    topic: &'static str,
    text: String,
    fix: Option<String>,
}

impl Health {
    pub fn of(self, topic: &'static str, text: impl Into<String>) -> Finding {
        Finding {
            health: self,
            topic,
            text: text.into(),
            fix: None,
        }
    }
}

impl Finding {
    pub fn reword(&mut self, change: impl Fn(&str) -> String) {
        self.text = change(&self.text);
        self.fix = self.fix.as_deref().map(change);
    }

    pub fn mended_by(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..self
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let health = match self.health {
            Health::Ok => "ok",
            Health::Note => "note",
            Health::Fault => "fault",
        };
        writeln!(f, "{health:6}{:12}{}", self.topic, printable(&self.text))?;
        self.fix
            .iter()
            .try_for_each(|fix| writeln!(f, "{:18}fix: {fix}", ""))
    }
}

/// The first line that a program prints: its result, or its complaint.
pub fn ask(program: &AbsPath, arguments: &[&str]) -> Result<String, String> {
    let printed = hear(Command::new(program.as_str()).args(arguments), PATIENCE)
        .map_err(|error| cause(&error))?;
    if printed.status.success() {
        Ok(first_line(&printed.out))
    } else {
        Err(first_line(&printed.err))
    }
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or("it says nothing").to_owned()
}
