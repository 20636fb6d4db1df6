//! Reports as the workflow commands that GitHub Actions turns into annotations.

use std::path::Path;

use super::{FileId, Report, Severity, Sources, printable};

/// One line. `root` is the top of the repository, and a report without a place goes to `main`.
pub fn annotation(report: &Report, sources: &Sources, main: FileId, root: &Path) -> String {
    let file = report.span.map_or(main, |span| sources.locate(span).0);
    let mut properties = Vec::new();
    if let Some(path) = sources
        .path(file)
        .and_then(|path| path.strip_prefix(root).ok())
    {
        properties.push(format!("file={}", property(&path.to_string_lossy())));
        if let Some(span) = report.span {
            let [(line, column), (last_line, last_column)] =
                [span.start, span.end].map(|at| sources.line_and_column(at));
            properties.push(format!("line={},endLine={}", line + 1, last_line + 1));
            // GitHub refuses columns on several lines.
            properties.extend(
                (line == last_line)
                    .then(|| format!("col={},endColumn={}", column + 1, last_column + 1)),
            );
        }
    }
    properties.push(format!(
        "title={}",
        property(format!("{} {}", report.code, report.field).trim_end())
    ));

    // The job's log shows the message alone, so it names its place too.
    let place = report.span.map_or_else(
        || sources.name(main).to_owned(),
        |span| sources.position(span),
    );
    let mut lines = vec![format!("{place}: {}", report.message)];
    lines.extend(
        report
            .related
            .iter()
            .map(|label| format!("{}: {}", sources.position(label.span), label.text)),
    );
    lines.extend(report.help.iter().map(|help| format!("help: {help}")));
    let level = match report.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let lines: Vec<String> = lines.iter().map(|line| data(line)).collect();
    format!(
        "::{level} {}::{}\n",
        properties.join(","),
        lines.join("%0A")
    )
}

/// The same, for a policy that could not be loaded.
pub fn failure(message: &str) -> String {
    format!("::error::{}\n", data(message))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
