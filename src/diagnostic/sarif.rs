//! Reports as a SARIF 2.1.0 log, which code-scanning services read.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use url::Url;

use super::{FileId, Fix, Report, Severity, Sources, Span, manual};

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
        "invocations": [{
            "executionSuccessful": failures.is_empty(),
            "toolExecutionNotifications": notifications,
        }],
        "originalUriBaseIds": {ROOT: {"uri": folder_uri(root)}},
        "columnKind": "utf16CodeUnits",
        "results": results,
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    })
}

fn rule(code: &str) -> Value {
    let help = manual::explain(code).unwrap_or_default();
    let description = help
        .split("\n\n")
        .next()
        .unwrap_or("")
        .trim()
        .replace('\n', " ");
    json!({
        "id": code,
        "shortDescription": message(code),
        "fullDescription": message(&description),
        "help": message(&help),
    })
}

/// A report without a place goes to `main`.
pub fn result(report: &Report, sources: &Sources, main: FileId, root: &Path) -> Value {
    let level = match report.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let place = location(report.file(sources, main), report.span, sources, root);
    let mut related = Vec::new();
    for (id, label) in report.related.iter().enumerate() {
        let file = sources.file_of(label.span);
        related.push(json!({
            "id": id,
            "physicalLocation": location(file, Some(label.span), sources, root),
            "message": message(&label.text),
        }));
    }
    let fixes = report.fix.iter().map(|own| fix(own, sources, root));
    let mut properties = json!({"field": report.field});
    if let Some(gap) = &report.gap {
        properties["gap"] = json!(gap);
    }
    json!({
        "ruleId": report.code,
        "level": level,
        "message": message(&report.message_with_help()),
        "locations": [{"physicalLocation": place}],
        "relatedLocations": related,
        "fixes": fixes.collect::<Vec<_>>(),
        "properties": properties,
    })
}

fn fix(fix: &Fix, sources: &Sources, root: &Path) -> Value {
    json!({
        "description": message(&fix.advice()),
        "artifactChanges": [{
            "artifactLocation": artifact(sources.file_of(fix.span), sources, root),
            "replacements": [{
                "deletedRegion": region(Some(fix.span), sources),
                "insertedContent": {"text": fix.text},
            }],
        }],
    })
}

/// In a message, braces would make a placeholder and `[text](place)` a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text
            .replace('\\', "\\\\")
            .replace('[', "\\[")
            .replace(']', "\\]");
    }
    json!({"text": text})
}

fn location(file: FileId, span: Option<Span>, sources: &Sources, root: &Path) -> Value {
    json!({"artifactLocation": artifact(file, sources, root), "region": region(span, sources)})
}

fn artifact(file: FileId, sources: &Sources, root: &Path) -> Value {
    let uri = url_to_uri(&super::json::uri(file, sources));
    match uri.strip_prefix(&folder_uri(root)) {
        Some(relative) => json!({"uri": relative.replace(':', "%3A"), "uriBaseId": ROOT}),
        None => json!({"uri": uri}),
    }
}

fn folder_uri(folder: &Path) -> String {
    Url::from_directory_path(folder)
        .map_or_else(|()| "file:///".to_owned(), |url| url_to_uri(url.as_str()))
}

/// A URL may keep these as they are, but a URI may not.
fn url_to_uri(url: &str) -> String {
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
    let start = sources.line_and_column(span.start);
    let end = sources.line_and_column(span.end);
    json!({
        "startLine": start.line + 1,
        "startColumn": start.column + 1,
        "endLine": end.line + 1,
        "endColumn": end.column + 1,
    })
}
