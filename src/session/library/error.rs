//! Errors and diagnostics, as plain data.

use std::ops::Range;

use crate::diagnostic::{Failure, Report, Severity, Sources, Span, tidy};
use crate::session::{Outcome, Session};

/// Why a call failed. It displays as the command line would have printed it.
///
/// ```
/// let error = fencec::Session::builder().policy_text("reads { denny \"./a\" }").open().err().unwrap();
/// assert_eq!(error.kind(), fencec::ErrorKind::Policy);
/// let first = &error.diagnostics()[0];
/// assert_eq!((first.code.as_str(), first.field.as_str()), ("unknown-keyword", "reads.deny"));
/// assert_eq!(first.location.as_ref().unwrap().span, 8..13);
/// ```
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    diagnostics: Vec<Diagnostic>,
}

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The policy has errors, or a target cannot keep it. [`Error::diagnostics`] says where.
    Policy,
    /// The question could not be asked: a file is unreadable, say, or there is no such agent.
    Unanswerable,
    /// No sandbox was made, so the command did not run.
    NotStarted,
}

/// An error, a warning or a note about a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Such as `unknown-keyword`. `fencec check --explain CODE` says what it means.
    pub code: String,
    /// Only an error stops anything.
    pub severity: Severity,
    /// One line.
    pub message: String,
    /// The place in the policy's structure, such as `agents.ci.reads.deny[0]`. It may be empty.
    pub field: String,
    /// None where no one place is at fault.
    pub location: Option<Location>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A piece of a policy's text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file as it was named, or something like `<policy>` for a text that has none.
    pub file: String,
    /// In bytes, after any byte-order mark.
    pub span: Range<usize>,
    /// The line on which it starts, from 1.
    pub line: usize,
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// In the order of the text. Empty unless the policy is at fault.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub(super) fn new(kind: ErrorKind, message: String) -> Self {
        Self {
            kind,
            message,
            diagnostics: Vec::new(),
        }
    }

    pub(super) fn unanswerable(Failure(message): Failure) -> Self {
        Self::new(ErrorKind::Unanswerable, message)
    }

    pub(super) fn of_policy(session: &Session, reports: Vec<Report>) -> Self {
        let message = session.render(&reports, false);
        Self {
            kind: ErrorKind::Policy,
            message,
            diagnostics: Diagnostic::list(session, reports),
        }
    }
}

/// The value, or else the reports as an error.
pub(super) fn value_of<T>(
    session: &Session,
    outcome: Result<Outcome<T>, Failure>,
) -> Result<T, Error> {
    let Outcome { reports, value } = outcome.map_err(Error::unanswerable)?;
    value.ok_or_else(|| Error::of_policy(session, reports))
}

impl Diagnostic {
    pub(super) fn list(session: &Session, mut reports: Vec<Report>) -> Vec<Self> {
        tidy(&mut reports);
        let sources = &session.resolved.sources;
        let diagnostics = reports.into_iter().map(|report| Self {
            location: report.span.map(|span| Location::of(span, sources)),
            code: report.code,
            severity: report.severity,
            message: report.message,
            field: report.field,
            help: report.help,
        });
        diagnostics.collect()
    }
}

impl Location {
    pub(super) fn of(span: Span, sources: &Sources) -> Self {
        let (file, range) = sources.locate(span);
        let line = sources.line_and_column(span.start).line + 1;
        Self {
            file: sources.name(file).to_owned(),
            span: range,
            line,
        }
    }
}
