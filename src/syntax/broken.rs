//! Says why a piece of text is no statement.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::error::SyntaxError;
use super::strings::hidden_fault;
use super::{Grammar, Rule};
use crate::diagnostic::{Report, Span, closest, is_hidden, one_of};

/// `tokens` are the pieces of `source`, which starts at offset `start`.
pub fn diagnose(source: &str, start: usize, tokens: &[(&str, Span)]) -> Report {
    let is_odd = |c: char| {
        c != '\t' && is_hidden(c)
            || (!c.is_ascii() && c.is_whitespace())
            || matches!(c, '\u{200b}' | '\u{feff}')
    };
    let outside_strings = tokens.iter().filter(|(text, _)| !text.starts_with('"'));
    if let Some(fault) = outside_strings
        .into_iter()
        .find_map(|(text, span)| hidden_fault(text, span.start, is_odd))
    {
        return fault;
    }
    if let Some((_, lone)) = tokens.iter().find(|(text, _)| *text == "\"") {
        // The string that swallowed the next one's opening quote is the one that lacks its own.
        let swallower = tokens
            .iter()
            .find(|(text, _)| text.starts_with('"') && text.ends_with(" \""));
        let error = SyntaxError::MissingQuote {
            which: "closing quote is",
        };
        return match swallower {
            Some((text, span)) => {
                let kept = text.trim_end_matches(['"', ' ', ',']);
                Report::new(error, Span::new(span.start, span.start + kept.len()))
                    .with_fix(format!("{kept}\""))
            }
            None => Report::new(error, Span::new(lone.start, start + source.len())),
        };
    }
    let (at, rules) = match Grammar::parse(Rule::retry, source)
        .map_err(|error| (error.location, error.variant))
    {
        Err((InputLocation::Pos(at), ErrorVariant::ParsingError { positives, .. })) => {
            (at, positives)
        }
        _ => (0, Vec::new()),
    };
    let mut expected: Vec<&str> = rules.into_iter().filter_map(describe).collect();
    expected.sort_by_key(|text| (text.starts_with("the"), *text));
    expected.dedup();
    if at == 0 || expected.is_empty() {
        expected = vec!["a statement"];
    }
    let token = tokens.iter().find(|(_, span)| span.end > start + at);
    let (found, span) = match token {
        Some((text, span)) => (format!("`{text}`"), *span),
        None if source.is_empty() => ("`{`".to_owned(), Span::new(start, start + 1)),
        None => (
            "nothing more".to_owned(),
            Span::new(start + source.len(), start + source.len()),
        ),
    };
    let keywords: Vec<&str> = expected
        .iter()
        .filter_map(|text| text.strip_prefix('`')?.strip_suffix('`'))
        .collect();
    let meant = token
        .filter(|(text, _)| text.len() > 1)
        .and_then(|(text, _)| closest(text, &keywords));
    let help = match meant {
        Some(word) => format!("did you mean `{word}`?"),
        None => usage(tokens.first().map_or("", |(text, _)| text)),
    };
    let expected = one_of(expected.into_iter().map(str::to_owned));
    Report::new(
        SyntaxError::Unexpected {
            expected,
            found,
            help,
        },
        span,
    )
    .with_fix(meant.map(str::to_owned))
}

fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::name | Rule::names => "a name",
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
        "defaults" => "defaults off",
        "agent" => "agent ci { … }",
        "class" | "owner-only" => "owner-only class production { … }",
        "allow" => "allow \"a\", \"b\" because \"…\"",
        "deny" => "deny \"a\", \"b\" except \"c\" because \"…\"",
        "grant" => "grant credentials only \"~/.kube\"",
        "tolerate" => "tolerate narrower host-port on codex because \"…\"",
        "listen" => "listen 3000, 8080",
        "set" => "set \"CI\" = \"1\"",
        "mask" => "mask \"GH_TOKEN\" for \"api.github.com\"",
        "expect" => "expect except deploy { … }",
        "can" | "cannot" => return format!("for example `{keyword} read \"./docs\"`"),
        "hosts" | "reads" | "writes" | "env" | "sockets" | "services" => {
            return format!("for example `{keyword} {{ deny \"…\" }}`");
        }
        _ => {
            return "a statement starts with a keyword and ends at the line's end, a `;` or a `}`"
                .to_owned();
        }
    };
    format!("for example `{example}`")
}
