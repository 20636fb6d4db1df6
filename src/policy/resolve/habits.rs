//! Warnings for paths that are written as in an ignore file, and so miss what was meant.

use miette::Diagnostic;
use thiserror::Error;

use super::entries::Entries;
use crate::diagnostic::{Fix, Report, Span};
use crate::pattern::habits::{seems_relative, without_sets, without_spaces_in_braces};
use crate::policy::Verdict;
use crate::syntax::Text;

#[derive(Debug, Error, Diagnostic)]
enum Habit {
    #[error("square brackets are plain text here, not a set of characters")]
    #[diagnostic(
        code("ignore-file-habit"),
        severity(Warning),
        help(
            "`{{a,b}}` is one of several, and `?` any character; for a real bracket, write `{{[}}`"
        )
    )]
    Set,

    #[error("a space in braces is part of the name")]
    #[diagnostic(code("ignore-file-habit"), severity(Warning))]
    Space,

    #[error("`!` makes no exception here; it is part of the name")]
    #[diagnostic(
        code("ignore-file-habit"),
        severity(Warning),
        help("a deny takes `except`; for a name that starts with `!`, put `./` first")
    )]
    Negation,

    #[error("this path starts at the machine's root, not at the workspace")]
    #[diagnostic(
        code("ignore-file-habit"),
        severity(Warning),
        help("the workspace is `.`; if the root is meant, start with two slashes")
    )]
    LeadingSlash,
}

/// Checks one list of paths with its exceptions. `keyword` is the place of its `allow` or `deny`,
/// where it has one.
pub fn in_paths(
    verdict: Verdict,
    keyword: Option<Span>,
    entries: &Entries,
    except: &[Text],
) -> Vec<Report> {
    let Some((_, first)) = entries.first().filter(|(_, origin)| origin.is_written) else {
        return Vec::new();
    };
    let mut reports = Vec::new();
    let mut has_negation = false;
    for (text, origin) in entries {
        if !text.raw.starts_with('!') {
            reports.extend(in_path(text, verdict).map(|found| found.in_field(&origin.field)));
        } else if !std::mem::replace(&mut has_negation, true) {
            // One report, since its fix mends the whole list.
            reports.push(Report {
                fix: keyword.and_then(|keyword| negations_fix(verdict, keyword, entries, except)),
                ..origin.report(Habit::Negation)
            });
        }
    }
    for (index, text) in except.iter().enumerate() {
        let found = match text.raw.strip_prefix('!') {
            Some(path) => {
                Some(Report::new(Habit::Negation, text.span).with_fix(quoted(&exception(path))))
            }
            None => in_path(text, Verdict::Allow),
        };
        let field = format!("{}.except[{index}]", first.field);
        reports.extend(found.map(|found| found.in_field(&field)));
    }
    reports
}

/// `verdict` is what the string does. No fix opens more than was meant.
fn in_path(text: &Text, verdict: Verdict) -> Option<Report> {
    if text.fault.is_some() {
        return None;
    }
    let raw = text.raw.as_str();
    let (habit, fixed) = if let Some(fixed) = without_spaces_in_braces(raw) {
        (Habit::Space, Some(fixed))
    } else if let Some(fixed) = without_sets(raw) {
        let wider = (verdict == Verdict::Deny).then_some(fixed.wider);
        (Habit::Set, fixed.exact.or(wider))
    } else if verdict == Verdict::Deny && seems_relative(raw) {
        (Habit::LeadingSlash, Some(format!(".{raw}")))
    } else {
        return None;
    };
    Some(Report::new(habit, text.span).with_fix(fixed.as_deref().map(quoted)))
}

/// Moves the negated entries of a deny behind `except`. A list of nothing else changes its keyword.
fn negations_fix(
    verdict: Verdict,
    keyword: Span,
    entries: &Entries,
    except: &[Text],
) -> Option<Fix> {
    let texts = || entries.iter().map(|(text, _)| *text);
    let negated = || texts().filter_map(|text| text.raw.strip_prefix('!'));
    let end = except.last().or(texts().next_back())?.span.end;
    if negated().count() == entries.len() {
        let other = match verdict {
            Verdict::Allow => Verdict::Deny,
            Verdict::Deny => Verdict::Allow,
        };
        return except.is_empty().then(|| Fix {
            span: Span::new(keyword.start, end),
            text: format!("{other} {}", list(negated().map(from_the_workspace))),
        });
    }
    if verdict == Verdict::Allow {
        return None;
    }
    // What stands before the first negation stays as it is, with its comments.
    let untouched = texts().take_while(|text| !text.raw.starts_with('!'));
    let from = untouched.count().saturating_sub(1);
    let denied = texts().skip(from).filter(|text| !text.raw.starts_with('!'));
    let excepted = except.iter().map(|text| text.raw.clone());
    Some(Fix {
        span: Span::new(texts().nth(from)?.span.start, end),
        text: format!(
            "{} except {}",
            list(denied.map(|text| text.raw.clone())),
            list(excepted.chain(negated().map(exception)))
        ),
    })
}

/// In an ignore file a lone name matches at any depth.
fn exception(path: &str) -> String {
    if is_lone_name(path) {
        format!("**/{path}")
    } else {
        from_the_workspace(path)
    }
}

fn from_the_workspace(path: &str) -> String {
    if is_lone_name(path) {
        format!("./{path}")
    } else if seems_relative(path) {
        format!(".{path}")
    } else {
        path.to_owned()
    }
}

fn is_lone_name(path: &str) -> bool {
    !path.trim_end_matches('/').contains('/') && !path.starts_with('~')
}

fn list(paths: impl Iterator<Item = String>) -> String {
    Vec::from_iter(paths.map(|path| quoted(&path))).join(", ")
}

fn quoted(raw: &str) -> String {
    format!("\"{raw}\"")
}
