//! Reports as people read them, drawn by codespan-reporting.

use codespan_reporting::diagnostic::{self as drawn, Diagnostic, LabelStyle};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{Config, emit_to_write_style};

use super::text::short;
use super::{Report, Severity, Sources, Span, count};

const MOST_REPORTS: usize = 50;
/// A longer line is named by its position instead of being quoted.
const LONGEST_LINE: usize = 400;

pub fn render(reports: &[Report], sources: &Sources, colour: bool) -> String {
    let mut buffer = if colour {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    let mut shown: Vec<&Report> = reports.iter().collect();
    if shown.len() > MOST_REPORTS {
        shown.sort_by_key(|report| report.severity);
        shown.truncate(MOST_REPORTS);
    }
    for report in &shown {
        // Drawing into memory fails only for a span outside its file, and then the heading stands.
        let _ = emit_to_write_style(
            &mut buffer,
            &Config::default(),
            &sources.files,
            &draw(report, sources),
        );
    }
    let mut text = String::from_utf8_lossy(buffer.as_slice()).into_owned();
    if reports.len() > shown.len() {
        let rest = count(reports.len() - shown.len(), "more report");
        text += &format!("{rest} not shown; the JSON form lists them all\n");
    }
    text
}

fn draw(report: &Report, sources: &Sources) -> Diagnostic<usize> {
    let severity = match report.severity {
        Severity::Error => drawn::Severity::Error,
        Severity::Warning => drawn::Severity::Warning,
        Severity::Note => drawn::Severity::Note,
    };
    let mut drawing = Diagnostic::new(severity)
        .with_code(&report.code)
        .with_message(short(&report.message));
    if let Some(span) = report.span {
        mark(
            &mut drawing,
            LabelStyle::Primary,
            span,
            &report.field,
            sources,
        );
    }
    for label in &report.related {
        mark(
            &mut drawing,
            LabelStyle::Secondary,
            label.span,
            &label.text,
            sources,
        );
    }
    if let Some(help) = &report.help {
        drawing.notes.push(format!("help: {}", short(help)));
    }
    if let Some(fix) = &report.fix {
        let help = report.help.as_deref().unwrap_or("");
        let is_said_in_help = help.contains(&format!("`{}`", fix.text));
        if !is_said_in_help {
            drawing.notes.push(format!("fix: {}", fix.advice()));
        }
    }
    drawing
}

fn mark(
    drawing: &mut Diagnostic<usize>,
    style: LabelStyle,
    span: Span,
    text: &str,
    sources: &Sources,
) {
    let (file, range) = sources.locate(span);
    let (_, line) = sources.line(file, range.start);
    let text = short(text);
    if line.len() > LONGEST_LINE {
        drawing
            .notes
            .push(format!("at {}: {text}", sources.position(span)));
    } else {
        drawing
            .labels
            .push(drawn::Label::new(style, file.0, range).with_message(text));
    }
}
