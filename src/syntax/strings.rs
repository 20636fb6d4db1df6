//! What may stand inside a string or a comment, and the near misses with quotes.

use super::error::{SyntaxError, limit};
use super::tree::Text;
use crate::diagnostic::{Report, Span, is_hidden};

/// What may follow a backslash.
pub const ESCAPABLE: &str = "\"\\*?{}";
const LONGEST_STRING: usize = 4096;
const QUOTES: [char; 7] = ['"', '\'', '‘', '’', '“', '”', '„'];

pub fn unquote(source: &str) -> &str {
    let source = source.strip_prefix(QUOTES).unwrap_or(source);
    source.strip_suffix(QUOTES).unwrap_or(source)
}

pub fn text(source: &str, span: Span) -> Text {
    let raw = unquote(source);
    let fault = quote_fault(source)
        .map(|error| Report::new(error, span).with_fix(format!("\"{raw}\"")))
        .or_else(|| content_fault(raw, span));
    Text {
        raw: raw.to_owned(),
        span,
        fault: fault.map(Box::new),
    }
}

fn quote_fault(source: &str) -> Option<SyntaxError> {
    let mut chars = source.chars();
    let first = chars.next()?;
    let last = chars.next_back().unwrap_or(' ');
    Some(match (first, last) {
        ('"', '"') => return None,
        _ if !QUOTES.contains(&first) && !QUOTES.contains(&last) => SyntaxError::MissingQuote {
            which: "quotes are",
        },
        _ if !QUOTES.contains(&first) => SyntaxError::MissingQuote {
            which: "opening quote is",
        },
        _ if !QUOTES.contains(&last) => SyntaxError::MissingQuote {
            which: "closing quote is",
        },
        ('\'', _) | (_, '\'') => SyntaxError::WrongQuotes { style: "single" },
        _ => SyntaxError::WrongQuotes { style: "curly" },
    })
}

fn content_fault(raw: &str, span: Span) -> Option<Report> {
    if raw.len() > LONGEST_STRING {
        let what = format!("this string is longer than {LONGEST_STRING} bytes");
        return Some(limit(what, "no path, host or name is that long", span));
    }
    let start = span.start + 1;
    hidden_fault(raw, start, is_hidden)
        .or_else(|| escape_fault(raw, start))
        .or_else(|| outer_space_fault(raw, span))
}

fn escape_fault(raw: &str, start: usize) -> Option<Report> {
    let mut chars = raw.char_indices();
    while let Some((at, _)) = chars.find(|(_, c)| *c == '\\') {
        let character = chars.next().map_or('"', |(_, c)| c);
        if !ESCAPABLE.contains(character) || at + 1 == raw.len() {
            let escape = Span::new(start + at, start + at + 1 + character.len_utf8());
            return Some(Report::new(SyntaxError::BadEscape { character }, escape));
        }
    }
    None
}

fn outer_space_fault(raw: &str, span: Span) -> Option<Report> {
    let trimmed = raw.trim();
    if trimmed == raw {
        return None;
    }
    Some(Report::new(SyntaxError::OuterSpace, span).with_fix(format!("\"{trimmed}\"")))
}

pub fn comment_fault(source: &str, span: Span) -> Option<Report> {
    if source.starts_with("//") {
        let slashes = Span::new(span.start, span.start + 2);
        return Some(Report::new(SyntaxError::SlashComment, slashes).with_fix("#".to_owned()));
    }
    hidden_fault(source, span.start, |c| c != '\t' && is_hidden(c))
}

/// The first character of `source` that is `unwanted`.
pub fn hidden_fault(source: &str, start: usize, unwanted: impl Fn(char) -> bool) -> Option<Report> {
    let (at, character) = source.char_indices().find(|(_, c)| unwanted(*c))?;
    let (kind, fix) = match character {
        '\r' => ("carriage return without a line feed", None),
        _ if character.is_control() => ("control character", Some("")),
        _ if character.is_whitespace() => ("unusual space", Some(" ")),
        _ => ("invisible character", Some("")),
    };
    let span = Span::new(start + at, start + at + character.len_utf8());
    Some(
        Report::new(SyntaxError::Hidden { kind, character }, span).with_fix(fix.map(str::to_owned)),
    )
}
