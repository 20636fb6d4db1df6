//! Says why a piece of text is no statement.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::error::SyntaxError;
use super::grammar::{Grammar, Rule};
use super::strings::hidden_fault;
use crate::diagnostic::{Report, Span, closest, is_hidden, one_of};

/// A word, a string or a sign of a broken statement.
pub struct Piece<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl Piece<'_> {
    fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }
}

/// `pieces` make up `source`, which starts at offset `start`.
pub fn diagnose(source: &str, start: usize, pieces: &[Piece]) -> Report {
    hidden_character(pieces)
        .or_else(|| missing_quote(pieces, start + source.len()))
        .unwrap_or_else(|| unexpected(source, start, pieces))
}

fn hidden_character(pieces: &[Piece]) -> Option<Report> {
    pieces
        .iter()
        .filter(|piece| !piece.is_string())
        .find_map(|piece| hidden_fault(piece.text, piece.span.start, is_hard_to_see))
}

fn is_hard_to_see(c: char) -> bool {
    (c != '\t' && is_hidden(c))
        || (!c.is_ascii() && c.is_whitespace())
        || matches!(c, '\u{200b}' | '\u{feff}')
}

/// `end` is that of the statement.
fn missing_quote(pieces: &[Piece], end: usize) -> Option<Report> {
    let lone_quote = pieces.iter().find(|piece| piece.text == "\"")?;
    let error = SyntaxError::MissingQuote {
        which: "closing quote is",
    };
    // In `"a, "b"` it is the first string that lacks a quote: it ends at the second's opening one.
    let unclosed = pieces
        .iter()
        .find(|piece| piece.is_string() && piece.text.ends_with(" \""));
    let Some(Piece { text, span }) = unclosed else {
        return Some(Report::new(error, Span::new(lone_quote.span.start, end)));
    };
    let kept = text.trim_end_matches(['"', ' ', ',']);
    let span = Span::new(span.start, span.start + kept.len());
    Some(Report::new(error, span).with_fix(format!("{kept}\"")))
}

fn unexpected(source: &str, start: usize, pieces: &[Piece]) -> Report {
    let (at, expected) = parse_again(source);
    let piece = pieces.iter().find(|piece| piece.span.end > start + at);
    let end = start + source.len();
    let (found, span) = match piece {
        Some(piece) => (format!("`{}`", piece.text), piece.span),
        None if source.is_empty() => ("`{`".to_owned(), Span::new(start, start + 1)),
        None => ("nothing more".to_owned(), Span::new(end, end)),
    };
    let keywords: Vec<&str> = expected
        .iter()
        .filter_map(|text| text.strip_prefix('`')?.strip_suffix('`'))
        .collect();
    let meant = piece
        .filter(|piece| piece.text.len() > 1)
        .and_then(|piece| closest(piece.text, &keywords));
    let help = match meant {
        Some(word) => format!("did you mean `{word}`?"),
        None => usage(pieces.first().map_or("", |first| first.text)),
    };
    let expected = one_of(expected.into_iter().map(str::to_owned));
    let error = SyntaxError::Unexpected {
        expected,
        found,
        help,
    };
    Report::new(error, span).with_fix(meant.map(str::to_owned))
}

/// The byte at which the strict grammar stops, and what it would have taken there.
fn parse_again(source: &str) -> (usize, Vec<&'static str>) {
    let mut at = 0;
    let mut expected = Vec::new();
    if let Err(error) = Grammar::parse(Rule::retry, source)
        && let InputLocation::Pos(position) = error.location
        && let ErrorVariant::ParsingError { positives, .. } = error.variant
    {
        at = position;
        expected.extend(positives.into_iter().filter_map(describe));
    }
    // "The end of the statement" reads best as the last choice.
    expected.sort_by_key(|text| (Some(*text) == describe(Rule::end), *text));
    expected.dedup();
    if at == 0 || expected.is_empty() {
        expected = vec!["a statement"];
    }
    (at, expected)
}

fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::name | Rule::names | Rule::targets => "a name",
        Rule::number => "a number",
        Rule::string | Rule::strings => "a string",
        Rule::comma => "`,`",
        Rule::equals => "`=`",
        Rule::open | Rule::block => "`{`",
        Rule::end => "the end of the statement",
        Rule::any_word => "`any`",
        Rule::because | Rule::because_word => "`because`",
        Rule::class_word => "`class`",
        Rule::except | Rule::except_word => "`except`",
        Rule::for_word => "`for`",
        Rule::id_word => "`id`",
        Rule::on_word => "`on`",
        Rule::only_word => "`only`",
        _ => return None,
    })
}

fn usage(keyword: &str) -> String {
    let example = match keyword {
        "fence" => "fence 1",
        "targets" => "targets seatbelt, bwrap",
        "use" => "use node, rust",
        "delegate" => "delegate credentials",
        "include" => "include \"team.fence\"",
        "mode" => "mode strict",
        "sandbox" => "sandbox os",
        "prompts" => "prompts never",
        "owner" => "owner required",
        "audit" => "audit \"/var/log/fencec\"",
        "defaults" => "defaults off",
        "agent" => "agent ci { … }",
        "class" | "owner-only" => "owner-only class production { … }",
        "allow" => "allow \"a\", \"b\" because \"…\"",
        "ask" => "ask \"npm publish\" because \"…\"",
        "deny" => "deny \"a\", \"b\" except \"c\" because \"…\"",
        "grant" => "grant credentials only \"~/.kube\"",
        "tolerate" => "tolerate narrower host-port on codex because \"…\"",
        "listen" => "listen 3000, 8080",
        "set" => "set \"CI\" = \"1\"",
        "mask" => "mask \"GH_TOKEN\" for \"api.github.com\"",
        "expect" => "expect except deploy { … }",
        "can" | "cannot" => return format!("for example `{keyword} read \"./docs\"`"),
        "hosts" | "reads" | "writes" | "env" | "sockets" | "services" | "requests" | "commands"
        | "tools" => {
            return format!("for example `{keyword} {{ deny \"…\" }}`");
        }
        _ => {
            return "a statement starts with a keyword and ends at the line's end, a `;` or a `}`"
                .to_owned();
        }
    };
    format!("for example `{example}`")
}
