//! A problem at its place, in the one form that every output is drawn from.

use serde::Serialize;

use super::source::{FileId, Sources, Span};
use super::text::short;

/// The code of a failure that is about no text.
const USAGE: &str = "usage";

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is emitted or run.
    Error,
    /// Valid, and most likely not what was meant.
    Warning,
    /// Worth knowing.
    Note,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// Text to put in place of a span.
#[derive(Clone, Debug)]
pub struct Fix {
    pub span: Span,
    pub text: String,
}

impl Fix {
    /// What to do, in a few words.
    pub fn advice(&self) -> String {
        match self.text.trim() {
            "" if self.text.is_empty() => "remove it".to_owned(),
            "" => "write a plain space".to_owned(),
            text if self.span.start == self.span.end => format!("add `{}`", short(text)),
            text => format!("write `{}`", short(text)),
        }
    }
}

/// What a report about a gap tells programs.
#[derive(Clone, Debug, Serialize)]
pub struct GapTag {
    pub target: &'static str,
    pub kind: &'static str,
    pub direction: &'static str,
    /// The message, up to what differs from rule to rule.
    #[serde(skip)]
    pub heading: String,
    /// Every other rule that has this gap, with its field.
    #[serde(skip)]
    pub others: Vec<(Label, String)>,
    /// The words after `tolerate` with which the policy can settle it.
    #[serde(skip)]
    pub directions: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Report {
    pub code: String,
    pub severity: Severity,
    pub message: String,
    pub span: Option<Span>,
    /// The place in the policy's structure, such as `agents.ci.reads.deny[0]`.
    pub field: String,
    pub related: Vec<Label>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
    pub gap: Option<GapTag>,
}

impl Report {
    pub fn new(problem: impl miette::Diagnostic, span: impl Into<Option<Span>>) -> Self {
        let labels = problem.labels().into_iter().flatten();
        Self {
            code: problem
                .code()
                .map(|code| code.to_string())
                .unwrap_or_default(),
            severity: match problem.severity() {
                Some(miette::Severity::Warning) => Severity::Warning,
                Some(miette::Severity::Advice) => Severity::Note,
                Some(miette::Severity::Error) | None => Severity::Error,
            },
            message: problem.to_string(),
            span: span.into(),
            field: String::new(),
            related: labels
                .map(|label| Label {
                    span: Span::new(label.offset(), label.offset() + label.len()),
                    text: label.label().unwrap_or_default().to_owned(),
                })
                .collect(),
            help: problem.help().map(|help| help.to_string()),
            fix: None,
            gap: None,
        }
    }

    /// Something that kept a policy from being loaded in full.
    pub fn failure(message: String) -> Self {
        Self::new(
            miette::MietteDiagnostic::new(message).with_code(USAGE),
            None,
        )
    }

    pub fn in_field(mut self, field: &str) -> Self {
        field.clone_into(&mut self.field);
        self
    }

    /// Offers `text` in place of the reported span.
    pub fn with_fix(self, text: impl Into<Option<String>>) -> Self {
        let fix = self
            .span
            .zip(text.into())
            .map(|(span, text)| Fix { span, text });
        Self { fix, ..self }
    }

    /// The message, and the help on a line of its own.
    pub(super) fn message_with_help(&self) -> String {
        match &self.help {
            Some(help) => format!("{}\nhelp: {help}", self.message),
            None => self.message.clone(),
        }
    }

    /// The file that it is about. A report without a place goes to `main`.
    pub(super) fn file(&self, sources: &Sources, main: FileId) -> FileId {
        self.span.map_or(main, |span| sources.file_of(span))
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Puts reports in source order and drops repeats, which arise when agents share a rule.
pub fn tidy(reports: &mut Vec<Report>) {
    fn key(report: &Report) -> (bool, Option<Span>, &str, &str) {
        (
            report.span.is_none(),
            report.span,
            &report.code,
            &report.message,
        )
    }
    reports.sort_by(|a, b| key(a).cmp(&key(b)));
    reports.dedup_by(|a, b| key(a) == key(b));
}
