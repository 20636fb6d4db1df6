//! Wildcards, as the sandbox's lists and the permission rules spell them.

use std::ops::RangeInclusive;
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
    let mut segments: Vec<Segment> = text
        .split('/')
        .filter(|name| !matches!(*name, "" | "."))
        .map(|name| segment(name, syntax))
        .collect();
    segments.dedup_by(|a, b| *a == Segment::AnyDepth && a == b);
    segments
}

fn segment(name: &str, syntax: Syntax) -> Segment {
    if name == "**" {
        Segment::AnyDepth
    } else if name.contains(['*', '?', '[', '\\']) {
        Segment::new(wildcard(name, syntax))
    } else {
        Segment::Name(name.to_owned())
    }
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
    let mut ranges = Vec::new();
    let mut rest = members.as_slice();
    while let [first, '-', last, more @ ..] | [first @ last, more @ ..] = rest {
        ranges.push(*first..=*last);
        rest = more;
    }
    let has_others = ranges.iter().any(|range| !range.end().is_ascii());
    Token::Among(CharSet::new(|c| is_member(c, &ranges, syntax), has_others))
}

fn is_member(c: char, ranges: &[RangeInclusive<char>], syntax: Syntax) -> bool {
    ranges.iter().any(|range| match syntax {
        Syntax::List => range.contains(&c),
        Syntax::Rule => {
            range.contains(&c.to_ascii_lowercase()) || range.contains(&c.to_ascii_uppercase())
        }
    })
}
