//! What each token is, for an editor to colour.

use super::tokens::{NameKind, Token, TokenKind};
use super::{File, keywords};
use crate::diagnostic::Span;

#[derive(Clone, Copy)]
pub enum Colour {
    Keyword,
    String,
    Number,
    Comment,
    Class,
    Agent,
    Preset,
    Value,
}

pub fn colours(file: File) -> impl Iterator<Item = (Span, Colour)> {
    file.tokens()
        .into_iter()
        .filter_map(|token| Some((token.span, colour(&token)?)))
}

fn colour(token: &Token) -> Option<Colour> {
    Some(match token.kind {
        TokenKind::Comment => Colour::Comment,
        _ if token.is_string() => Colour::String,
        TokenKind::Statement(_) | TokenKind::Keyword(_)
            if keywords::meaning(token.text).is_some() =>
        {
            Colour::Keyword
        }
        TokenKind::Declaration(kind) | TokenKind::Reference(kind) => match kind {
            NameKind::Class => Colour::Class,
            NameKind::Agent => Colour::Agent,
        },
        TokenKind::Preset => Colour::Preset,
        TokenKind::Value(_) | TokenKind::GapKind => Colour::Value,
        _ if token.text.bytes().all(|byte| byte.is_ascii_digit()) => Colour::Number,
        _ => return None,
    })
}
