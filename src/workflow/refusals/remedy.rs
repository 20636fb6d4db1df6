//! What would have allowed a refused thing, and its spelling. The command chose the names, so each
//! is escaped or left out.

use super::folders::Place;
use crate::diagnostic::is_hidden;
use crate::host::Layout;
use crate::journal::Subject;
use crate::pattern::{Endpoint, Host};
use crate::policy::{Origin, Role};
use crate::workflow::import::literal;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    Preset(&'static str),
    /// One line of a section, such as `allow "a.test"`.
    Line {
        section: &'static str,
        text: String,
    },
    /// For the person to weigh. It is never learnt.
    Advice(String),
    None,
}

impl Remedy {
    pub fn allow_host(endpoint: &Endpoint) -> Self {
        let pattern = match (&endpoint.host, endpoint.port) {
            (Host::Name(name), 80 | 443) => name.clone(),
            _ => endpoint.to_string(),
        };
        Self::Line {
            section: "hosts",
            text: format!("allow \"{pattern}\""),
        }
    }

    pub fn listen(port: u16) -> Self {
        Self::Line {
            section: "hosts",
            text: match port {
                // The system was to pick one.
                0 => "listen any".to_owned(),
                _ => format!("listen {port}"),
            },
        }
    }

    pub fn allow_path(section: &'static str, place: &Place, layout: &Layout) -> Self {
        let slash = if place.is_folder { "/" } else { "" };
        match string(&(layout.abbreviate(&place.path) + slash)) {
            Some(path) => Self::Line {
                section,
                text: format!("allow {path}"),
            },
            None => Self::None,
        }
    }

    /// For what a class or a deny has closed.
    pub fn reopen(subject: &Subject, origin: &Origin, layout: &Layout) -> Self {
        let Some(name) = string(&short_name(subject, layout)) else {
            return Self::None;
        };
        match (&origin.class, origin.role) {
            (_, Role::OwnFile) => Self::None,
            // A rule on commands takes no exception.
            _ if matches!(subject, Subject::Command(_)) => Self::None,
            (Some(class), _) if matches!(subject, Subject::System(_)) => {
                Self::Advice(format!("grant {class}"))
            }
            (Some(class), _) => Self::Advice(format!("grant {class} only {name}")),
            (None, _) if origin.is_written => Self::Advice(format!("except {name}, on that deny")),
            (None, _) => Self::None,
        }
    }

    /// The same statement as advice, with a `condition` after it.
    pub fn only_if(self, condition: &str) -> Self {
        match self.text() {
            Some(text) => Self::Advice(format!("{text}, {condition}")),
            None => Self::None,
        }
    }

    /// On one line.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Preset(name) => Some(format!("use {name}")),
            Self::Line { section, text } => Some(format!("{section} {{ {text} }}")),
            Self::Advice(text) => Some(text.clone()),
            Self::None => None,
        }
    }
}

pub fn short_name(subject: &Subject, layout: &Layout) -> String {
    match subject.path() {
        Some(path) => layout.abbreviate(path),
        None => subject.text(),
    }
}

/// A policy's string for exactly this text. None if there is none.
fn string(text: &str) -> Option<String> {
    let is_unspellable = |c| is_hidden(c) || c == char::REPLACEMENT_CHARACTER;
    (!text.contains(is_unspellable)).then(|| format!("\"{}\"", literal(text)))
}
