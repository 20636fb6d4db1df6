//! Reports as programs read them: the Language Server Protocol's `PublishDiagnosticsParams`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::Url;

use super::{FileId, Report, Severity, Sources, Span};

pub(super) const USAGE: &str = "usage";

/// One entry for each file, clean ones too. A report without a place goes to `main`.
pub fn publish(reports: &[Report], sources: &Sources, main: FileId) -> Vec<Value> {
    let files = sources.on_disk().map(|(file, _)| file).chain([main]);
    let mut by_file: BTreeMap<FileId, Vec<Value>> = files.map(|file| (file, Vec::new())).collect();
    for report in reports {
        let file = report.span.map_or(main, |span| sources.locate(span).0);
        by_file
            .entry(file)
            .or_default()
            .push(diagnostic(report, sources, &|file| uri(file, sources)));
    }
    let mut files: Vec<_> = by_file.into_iter().collect();
    files.sort_by_key(|(file, _)| *file != main);
    files
        .into_iter()
        .map(|(file, list)| json!({"uri": uri(file, sources), "diagnostics": list}))
        .collect()
}

pub fn diagnostic(report: &Report, sources: &Sources, uri: &dyn Fn(FileId) -> String) -> Value {
    let related = report.related.iter().map(|label| {
        let uri = uri(sources.locate(label.span).0);
        json!({"location": {"uri": uri, "range": range(Some(label.span), sources)}, "message": label.text})
    });
    let mut data = json!({"field": report.field});
    let mut message = report.message.clone();
    if let Some(help) = &report.help {
        data["help"] = json!(help);
        message += &format!("\nhelp: {help}");
    }
    if let Some(fix) = &report.fix {
        data["fix"] = json!({"range": range(Some(fix.span), sources), "newText": fix.text});
    }
    if let Some(gap) = &report.gap {
        data["gap"] = json!(gap);
    }
    json!({
        "range": range(report.span, sources),
        "severity": match report.severity { Severity::Error => 1, Severity::Warning => 2, Severity::Note => 3 },
        "code": report.code,
        "source": "fencec",
        "message": message,
        "relatedInformation": related.collect::<Vec<_>>(),
        "data": data,
    })
}

pub fn uri(file: FileId, sources: &Sources) -> String {
    match sources
        .path(file)
        .and_then(|path| Url::from_file_path(path).ok())
    {
        Some(url) => url.into(),
        None => format!("fencec:{}", sources.name(file).trim_matches(['<', '>'])),
    }
}

pub fn range(span: Option<Span>, sources: &Sources) -> Value {
    let position = |offset: Option<usize>| {
        let (line, character) = offset.map_or((0, 0), |offset| sources.line_and_column(offset));
        json!({"line": line, "character": character})
    };
    json!({"start": position(span.map(|span| span.start)), "end": position(span.map(|span| span.end))})
}

/// The same shape, for a command that stopped before it had a policy to report on.
pub fn failure(message: &str) -> Value {
    let start = json!({"line": 0, "character": 0});
    let range = json!({"start": start, "end": start});
    let diagnostic = json!({"range": range, "severity": 1, "code": USAGE, "source": "fencec", "message": message, "relatedInformation": [], "data": {"field": ""}});
    json!([{"uri": "fencec:command", "diagnostics": [diagnostic]}])
}
