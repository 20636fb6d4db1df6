//! Reports as programs read them: the Language Server Protocol's `PublishDiagnosticsParams`.

use std::collections::BTreeMap;

use gen_lsp_types::{
    Code, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position,
    PublishDiagnosticsParams, Range, TextEdit,
};
use serde_json::{Value, json};
use url::Url;

use super::{FileId, Fix, Report, Severity, Sources, Span};

/// One entry for each file, clean ones too, and `main` first.
pub fn publish(reports: &[Report], sources: &Sources, main: FileId) -> Vec<Value> {
    let files = sources.on_disk().map(|(file, _)| file).chain([main]);
    let mut by_file: BTreeMap<FileId, Vec<Diagnostic>> =
        files.map(|file| (file, Vec::new())).collect();
    for report in reports {
        let of_file = by_file.entry(report.file(sources, main)).or_default();
        of_file.push(diagnostic(report, sources, &|file| uri(file, sources)));
    }
    let mut files: Vec<_> = by_file.into_iter().collect();
    files.sort_by_key(|(file, _)| *file != main);
    files
        .into_iter()
        .map(|(file, diagnostics)| entry(uri(file, sources), diagnostics))
        .collect()
}

/// The same shape, for a command that stopped before it had a policy to report on.
pub fn failure(message: &str) -> Value {
    let report = Report::failure(message.to_owned());
    let diagnostic = diagnostic(&report, &Sources::default(), &|_| String::new());
    json!([entry("fencec:command".to_owned(), vec![diagnostic])])
}

fn entry(uri: String, diagnostics: Vec<Diagnostic>) -> Value {
    json!(PublishDiagnosticsParams {
        uri: uri.into(),
        version: None,
        diagnostics
    })
}

pub fn diagnostic(
    report: &Report,
    sources: &Sources,
    uri: &dyn Fn(FileId) -> String,
) -> Diagnostic {
    let related = report
        .related
        .iter()
        .map(|label| DiagnosticRelatedInformation {
            location: Location {
                uri: uri(sources.file_of(label.span)).into(),
                range: range(label.span, sources),
            },
            message: label.text.clone(),
        });
    Diagnostic {
        range: report
            .span
            .map_or_else(Range::default, |span| range(span, sources)),
        severity: Some(match report.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        code: Some(Code::String(report.code.clone())),
        source: Some("fencec".to_owned()),
        message: report.message_with_help().into(),
        related_information: Some(related.collect()),
        data: Some(data(report, sources)),
        ..Default::default()
    }
}

/// What the protocol has no field for.
fn data(report: &Report, sources: &Sources) -> Value {
    let mut data = json!({"field": report.field});
    if let Some(help) = &report.help {
        data["help"] = json!(help);
    }
    if let Some(fix) = &report.fix {
        data["fix"] = json!(text_edit(fix, sources));
    }
    if let Some(gap) = &report.gap {
        data["gap"] = json!(gap);
    }
    data
}

fn uri(file: FileId, sources: &Sources) -> String {
    match sources.path(file).map(Url::from_file_path) {
        Some(Ok(url)) => url.into(),
        _ => format!("fencec:{}", sources.name(file).trim_matches(['<', '>'])),
    }
}

pub fn text_edit(fix: &Fix, sources: &Sources) -> TextEdit {
    TextEdit {
        range: range(fix.span, sources),
        new_text: fix.text.clone(),
    }
}

pub fn range(span: Span, sources: &Sources) -> Range {
    Range {
        start: position(span.start, sources),
        end: position(span.end, sources),
    }
}

fn position(offset: usize, sources: &Sources) -> Position {
    let at = sources.line_and_column(offset);
    Position {
        line: uinteger(at.line),
        character: uinteger(at.column),
    }
}

/// The protocol's type for a count.
pub fn uinteger(count: usize) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}
