//! Reports as a SARIF 2.1.0 log, which code-scanning services read.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use url::Url;

use super::text::short;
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
    let mut text = report.message_with_help();
    // A viewer can open only files, so any other place is said in words.
    let is_a_file = |span: Span| sources.path(sources.file_of(span)).is_some();
    let mut related = Vec::new();
    for label in &report.related {
        match location(sources.file_of(label.span), Some(label.span), sources, root) {
            Some(place) => related.push(json!({
                "id": related.len(),
                "physicalLocation": place,
                "message": message(&label.text),
            })),
            None => text += &format!("\n{}: {}", label.text, in_words(label.span, sources)),
        }
    }
    if let Some(span) = report.span.filter(|span| !is_a_file(*span)) {
        text += &format!("\nat {}", in_words(span, sources));
    }
    let place = location(report.file(sources, main), report.span, sources, root)
        .or_else(|| location(main, None, sources, root));
    let places = place.map(|place| json!({"physicalLocation": place}));
    let fix = report.fix.as_ref().and_then(|own| fix(own, sources, root));
    let mut properties = json!({"field": report.field});
    if let Some(gap) = &report.gap {
        properties["gap"] = json!(gap);
    }
    json!({
        "ruleId": report.code,
        "level": level,
        "message": message(&text),
        "locations": Vec::from_iter(places),
        "relatedLocations": related,
        "fixes": Vec::from_iter(fix),
        "properties": properties,
    })
}

fn in_words(span: Span, sources: &Sources) -> String {
    let (file, bytes) = sources.locate(span);
    let quoted = sources.text(file).get(bytes).unwrap_or("");
    format!("`{}` in {}", short(quoted), sources.name(file))
}

fn fix(fix: &Fix, sources: &Sources, root: &Path) -> Option<Value> {
    Some(json!({
        "description": message(&fix.advice()),
        "artifactChanges": [{
            "artifactLocation": artifact(sources.file_of(fix.span), sources, root)?,
            "replacements": [{
                "deletedRegion": region(Some(fix.span), sources),
                "insertedContent": {"text": fix.text},
            }],
        }],
    }))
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

fn location(file: FileId, span: Option<Span>, sources: &Sources, root: &Path) -> Option<Value> {
    let artifact = artifact(file, sources, root)?;
    Some(json!({"artifactLocation": artifact, "region": region(span, sources)}))
}

/// None for a text that is no file, such as a built-in class.
fn artifact(file: FileId, sources: &Sources, root: &Path) -> Option<Value> {
    let uri = url_to_uri(Url::from_file_path(sources.path(file)?).ok()?.as_str());
    Some(match uri.strip_prefix(&folder_uri(root)) {
        Some(relative) => json!({"uri": relative.replace(':', "%3A"), "uriBaseId": ROOT}),
        None => json!({"uri": uri}),
    })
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
