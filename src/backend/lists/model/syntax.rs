//! Wildcards, as the sandbox's lists and the permission rules spell them.

use std::str::Chars;

use crate::pattern::{CharSet, Segment, Token, Wildcard};

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// `[*]` is a plain star.
    List,
    /// `\*` is a plain star, and a set holds both letter cases.
    Rule,
}

pub fn segments(text: &str, syntax: Syntax) -> Vec<Segment> {
    let segment = |name: &str| match name {
        "**" => Segment::AnyDepth,
        _ if name.contains(['*', '?', '[', '\\']) => Segment::new(wildcard(name, syntax)),
        _ => Segment::Name(name.to_owned()),
    };
    let mut segments: Vec<Segment> = text
        .split('/')
        .filter(|name| !matches!(*name, "" | "."))
        .map(segment)
        .collect();
    segments.dedup_by(|a, b| *a == Segment::AnyDepth && a == b);
    segments
}

fn wildcard(name: &str, syntax: Syntax) -> Wildcard {
    // Known beforehand, so that a run of open brackets is not searched again and again.
    let after_last_close = name
        .rsplit_once(']')
        .map_or(name.len(), |(_, after)| after.len());
    let mut chars = name.chars();
    Wildcard::new(std::iter::from_fn(|| {
        Some(match chars.next()? {
            '*' => Token::Many,
            '?' => Token::One,
            '[' if chars.as_str().len() > after_last_close => set(&mut chars, syntax),
            '\\' if syntax == Syntax::Rule => Token::Char(escaped(&mut chars)),
            c => Token::Char(c),
        })
    }))
}

/// A rule is unescaped twice, so one plain backslash takes four.
fn escaped(chars: &mut Chars) -> char {
    if let Some(rest) = chars.as_str().strip_prefix(r"\\\") {
        *chars = rest.chars();
        return '\\';
    }
    chars.next().unwrap_or('\\')
}

/// Reads up to the closing bracket. `!` and `^` are members like any other.
fn set(chars: &mut Chars, syntax: Syntax) -> Token {
    let members: Vec<char> = chars.take_while(|c| *c != ']').collect();
    if let [only] = members.as_slice() {
        return Token::Char(*only);
    }
    let (mut ranges, mut rest) = (Vec::new(), members.as_slice());
    while let [first, '-', last, more @ ..] | [first @ last, more @ ..] = rest {
        ranges.push(*first..=*last);
        rest = more;
    }
    let holds = |c: char| ranges.iter().any(|range| range.contains(&c));
    let has_others = ranges.iter().any(|range| !range.end().is_ascii());
    Token::Among(match syntax {
        Syntax::List => CharSet::new(holds, has_others),
        Syntax::Rule => CharSet::new(
            |c| holds(c.to_ascii_lowercase()) || holds(c.to_ascii_uppercase()),
            has_others,
        ),
    })
}
