//! Reports as a SARIF 2.1.0 log, which code-scanning services read.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use url::Url;

use super::{FileId, Report, Severity, Sources, Span, manual};

const ROOT: &str = "%SRCROOT%";

/// One run. `root` is the top of the repository, and `failures` say why a policy was not checked.
pub fn log(results: Vec<Value>, failures: &[String], root: &Path) -> Value {
    let codes: BTreeSet<&str> = results
        .iter()
        .filter_map(|result| result["ruleId"].as_str())
        .collect();
    let rules: Vec<Value> = codes.into_iter().map(rule).collect();
    let notifications: Vec<Value> = failures
        .iter()
        .map(|why| json!({"level": "error", "message": message(why)}))
        .collect();
    let driver = json!({"name": "fencec", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run = json!({
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": failures.is_empty(), "toolExecutionNotifications": notifications}],
        "originalUriBaseIds": {ROOT: {"uri": folder_uri(root)}},
        "columnKind": "utf16CodeUnits",
        "results": results,
    });
    json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
}

fn rule(code: &str) -> Value {
    let help = manual::explain(code).unwrap_or_default();
    let description = help
        .split("\n\n")
        .next()
        .unwrap_or("")
        .trim()
        .replace('\n', " ");
    json!({"id": code, "shortDescription": message(code), "fullDescription": message(&description), "help": message(&help)})
}

/// A report without a place goes to `main`.
pub fn result(report: &Report, sources: &Sources, main: FileId, root: &Path) -> Value {
    let artifact = |span: Option<Span>| {
        artifact(
            span.map_or(main, |span| sources.locate(span).0),
            sources,
            root,
        )
    };
    let place = |span| json!({"artifactLocation": artifact(span), "region": region(span, sources)});
    let related = report.related.iter().enumerate().map(
        |(id, label)| json!({"id": id, "physicalLocation": place(Some(label.span)), "message": message(&label.text)}),
    );
    let fixes = report.fix.iter().map(|fix| {
        let replacement =
            json!({"deletedRegion": region(Some(fix.span), sources), "insertedContent": {"text": fix.text}});
        let change = json!({"artifactLocation": artifact(Some(fix.span)), "replacements": [replacement]});
        json!({"description": message(&fix.advice()), "artifactChanges": [change]})
    });
    let help = report
        .help
        .as_ref()
        .map(|help| format!("\nhelp: {help}"))
        .unwrap_or_default();
    let mut properties = json!({"field": report.field});
    if let Some(gap) = &report.gap {
        properties["gap"] = json!(gap);
    }
    json!({
        "ruleId": report.code,
        "level": match report.severity { Severity::Error => "error", Severity::Warning => "warning", Severity::Note => "note" },
        "message": message(&format!("{}{help}", report.message)),
        "locations": [{"physicalLocation": place(report.span)}],
        "relatedLocations": related.collect::<Vec<_>>(),
        "fixes": fixes.collect::<Vec<_>>(),
        "properties": properties,
    })
}

/// In a message, braces would make a placeholder and `[text](place)` a link.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    let unlinked = || {
        text.replace('\\', "\\\\")
            .replace('[', "\\[")
            .replace(']', "\\]")
    };
    json!({"text": if text.contains("](") { unlinked() } else { text }})
}

fn artifact(file: FileId, sources: &Sources, root: &Path) -> Value {
    let uri = strict(&super::json::uri(file, sources));
    match uri.strip_prefix(&folder_uri(root)) {
        Some(relative) => json!({"uri": relative.replace(':', "%3A"), "uriBaseId": ROOT}),
        None => json!({"uri": uri}),
    }
}

fn folder_uri(folder: &Path) -> String {
    Url::from_directory_path(folder)
        .map_or_else(|()| "file:///".to_owned(), |url| strict(url.as_str()))
}

/// A URL may keep these as they are, but a URI may not.
fn strict(url: &str) -> String {
    url.replace('[', "%5B")
        .replace(']', "%5D")
        .replace('^', "%5E")
        .replace('|', "%7C")
        .replace(' ', "%20")
}

fn region(span: Option<Span>, sources: &Sources) -> Value {
    let Some(span) = span else {
        return json!({"startLine": 1});
    };
    let [(line, column), (last_line, last_column)] =
        [span.start, span.end].map(|at| sources.line_and_column(at));
    json!({"startLine": line + 1, "startColumn": column + 1, "endLine": last_line + 1, "endColumn": last_column + 1})
}
