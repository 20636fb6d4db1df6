//! Any text as a row of tokens, for an editor that must make sense of half a statement.

use super::grammar::{self, Rule};
use super::measure::{MOST_TOKENS, count_tokens};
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
    let Some(file) = grammar::file(text) else {
        return Vec::new();
    };
    let mut tokens = Vec::new();
    let mut starts_statement = false;
    for node in file.into_inner().flatten() {
        let rule = node.as_rule();
        let span = node.as_span();
        match rule {
            Rule::block
            | Rule::strings
            | Rule::names
            | Rule::targets
            | Rule::except
            | Rule::because => {}
            Rule::end | Rule::EOI => {}
            // Any other node with children is a statement.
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
