//! Reports as the workflow commands that GitHub Actions turns into annotations.

use std::path::Path;

use super::{FileId, Report, Severity, Sources, printable};

/// One line. `root` is the top of the repository, and a report without a place goes to `main`.
pub fn annotation(report: &Report, sources: &Sources, main: FileId, root: &Path) -> String {
    let level = match report.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let properties = properties(report, sources, main, root).join(",");
    let lines = message_lines(report, sources, main);
    let lines: Vec<String> = lines.iter().map(|line| escape_data(line)).collect();
    format!("::{level} {properties}::{}\n", lines.join("%0A"))
}

fn properties(report: &Report, sources: &Sources, main: FileId, root: &Path) -> Vec<String> {
    let mut properties = Vec::new();
    if let Some(path) = sources.path(report.file(sources, main))
        && let Ok(path) = path.strip_prefix(root)
    {
        properties.push(format!("file={}", escape_property(&path.to_string_lossy())));
        if let Some(span) = report.span {
            let start = sources.line_and_column(span.start);
            let end = sources.line_and_column(span.end);
            properties.push(format!("line={},endLine={}", start.line + 1, end.line + 1));
            // GitHub refuses columns on several lines.
            if start.line == end.line {
                properties.push(format!(
                    "col={},endColumn={}",
                    start.column + 1,
                    end.column + 1
                ));
            }
        }
    }
    let title = format!("{} {}", report.code, report.field);
    properties.push(format!("title={}", escape_property(title.trim_end())));
    properties
}

fn message_lines(report: &Report, sources: &Sources, main: FileId) -> Vec<String> {
    // The job's log shows the message alone, so it names its place too.
    let place = match report.span {
        Some(span) => sources.position(span),
        None => sources.name(main).to_owned(),
    };
    let mut lines = vec![format!("{place}: {}", report.message)];
    for label in &report.related {
        lines.push(format!("{}: {}", sources.position(label.span), label.text));
    }
    if let Some(help) = &report.help {
        lines.push(format!("help: {help}"));
    }
    lines
}

/// The same, for a policy that could not be loaded.
pub fn failure(message: &str) -> String {
    format!("::error::{}\n", escape_data(message))
}

fn escape_data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
