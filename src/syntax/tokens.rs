//! Any text as a row of tokens, for an editor that must make sense of half a statement.

use pest::Parser;

use super::measure::{MOST_TOKENS, count_tokens};
use super::{Grammar, Rule};
use crate::diagnostic::Span;

pub struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    pub is_comment: bool,
    pub starts_statement: bool,
}

/// The tokens of `text`, whose first byte has the offset `start`. None spans two lines.
pub fn tokens(text: &str, start: usize) -> Vec<Token<'_>> {
    if count_tokens(text) > MOST_TOKENS {
        return Vec::new();
    }
    let nodes = Grammar::parse(Rule::file, text)
        .into_iter()
        .flat_map(|file| file.flatten());
    let (mut tokens, mut starts_statement) = (Vec::new(), false);
    for node in nodes {
        let (rule, span) = (node.as_rule(), node.as_span());
        match rule {
            Rule::file
            | Rule::block
            | Rule::strings
            | Rule::names
            | Rule::except
            | Rule::because => {}
            Rule::end | Rule::EOI => {}
            _ if node.into_inner().next().is_some() => starts_statement = true,
            _ => tokens.push(Token {
                text: span.as_str(),
                span: Span::new(start + span.start(), start + span.end()),
                is_comment: rule == Rule::COMMENT,
                starts_statement: std::mem::take(&mut starts_statement),
            }),
        }
    }
    tokens
}
