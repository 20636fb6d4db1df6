//! What each token is, for an editor to colour.

use super::slots::{Slot, Sort};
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
    file.tokens().into_iter().filter_map(|token| {
        let colour = match token.slot {
            Slot::Comment => Colour::Comment,
            _ if token.is_string() => Colour::String,
            Slot::Statement(_) | Slot::Keyword(_) => {
                keywords::meaning(token.text).and(Some(Colour::Keyword))?
            }
            Slot::Name {
                sort: Sort::Class, ..
            } => Colour::Class,
            Slot::Name {
                sort: Sort::Agent, ..
            } => Colour::Agent,
            Slot::Preset => Colour::Preset,
            Slot::Value(_) | Slot::GapKind => Colour::Value,
            _ => token
                .text
                .bytes()
                .all(|byte| byte.is_ascii_digit())
                .then_some(Colour::Number)?,
        };
        Some((token.span, colour))
    })
}
