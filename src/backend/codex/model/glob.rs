//! Codex's glob syntax, which is that of the globset crate.

use std::ops::RangeInclusive;
use std::str::Chars;

use crate::pattern::{AbsPath, Case, CharSet, Segment, Token, Wildcard};

const MOST_CHOICES: usize = 4096;
const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];
const SLASH: Token = Token::Char('/');

type Result<T> = std::result::Result<T, &'static str>;

pub struct FileGlob {
    /// Where Codex starts to search: all before the name with the first wildcard, as plain text.
    pub folder: AbsPath,
    /// One for each choice of its `{a,b}`.
    pub choices: Vec<Vec<Segment>>,
}

pub fn is_glob(text: &str) -> bool {
    text.contains(WILDCARDS)
}

impl FileGlob {
    pub fn parse(start: &AbsPath, text: &str, case: Case) -> Result<Self> {
        let plain = text.split(WILDCARDS).next().unwrap_or("");
        let (folder, pattern) = text.split_at(plain.rfind('/').map_or(0, |slash| slash + 1));
        Ok(Self {
            folder: start.join(folder),
            choices: expand(pattern, case)?
                .iter()
                .map(|choice| segments(choice))
                .collect(),
        })
    }
}

fn segments(tokens: &[Token]) -> Vec<Segment> {
    let mut segments: Vec<Segment> = tokens
        .split(|token| *token == SLASH)
        .filter(|name| !name.is_empty())
        .map(segment)
        .collect();
    segments.dedup_by(|a, b| *a == Segment::AnyDepth && a == b);
    segments
}

/// The tokens of each choice that the pattern's braces give.
fn expand(pattern: &str, case: Case) -> Result<Vec<Vec<Token>>> {
    let mut chars = pattern.chars();
    let mut choices = vec![Vec::new()];
    while let Some(c) = chars.next() {
        if c != '{' {
            let token = token(c, &mut chars, case)?;
            for choice in &mut choices {
                choice.push(token);
            }
            continue;
        }
        let endings = alternatives(&mut chars, case)?;
        if choices.len() * endings.len() > MOST_CHOICES {
            return Err("fencec cannot follow so many choices in braces");
        }
        choices = choices
            .iter()
            .flat_map(|head| endings.iter().map(|end| [&head[..], end].concat()))
            .collect();
    }
    Ok(choices)
}

/// What follows a `{`.
fn alternatives(chars: &mut Chars, case: Case) -> Result<Vec<Vec<Token>>> {
    let mut done = Vec::new();
    let mut current = Vec::new();
    loop {
        match chars.next().ok_or("a `{` is not closed")? {
            '{' => return Err("fencec cannot follow braces inside braces"),
            ',' => done.push(std::mem::take(&mut current)),
            '}' => return Ok([done, vec![current]].concat()),
            c => current.push(token(c, chars, case)?),
        }
    }
}

fn token(c: char, chars: &mut Chars, case: Case) -> Result<Token> {
    Ok(match c {
        '*' => Token::Many,
        '?' => Token::One,
        '[' => class(chars, case)?,
        '\\' => Token::Char(chars.next().ok_or("the glob ends in a backslash")?),
        _ => Token::Char(c),
    })
}

/// What follows a `[`. A `]` that comes first is a member.
fn class(chars: &mut Chars, case: Case) -> Result<Token> {
    let negated = chars.as_str().strip_prefix(['!', '^']);
    let text = negated.unwrap_or(chars.as_str());
    let (end, _) = text
        .char_indices()
        .skip(1)
        .find(|(_, c)| *c == ']')
        .ok_or("a `[` is not closed")?;
    let (members, rest) = text.split_at(end);
    *chars = rest.chars();
    chars.next();

    let ranges = ranges(members);
    Ok(match members.parse::<char>() {
        Ok(only) if negated.is_none() && only.is_ascii() => Token::Char(only),
        _ if negated.is_none() => Token::Among(CharSet::new(|c| is_among(c, &ranges, case), false)),
        _ => Token::Among(CharSet::new(
            |c| !is_among(c, &ranges, case),
            members.is_ascii(),
        )),
    })
}

/// The members of a class. A single character is a range of one.
fn ranges(members: &str) -> Vec<RangeInclusive<char>> {
    let members: Vec<char> = members.chars().collect();
    let mut unread = members.as_slice();
    let mut ranges = Vec::new();
    while let [low, '-', high, rest @ ..] | [low @ high, rest @ ..] = unread {
        ranges.push(*low..=*high);
        unread = rest;
    }
    ranges
}

fn is_among(c: char, ranges: &[RangeInclusive<char>], case: Case) -> bool {
    ranges.iter().any(|range| {
        range.contains(&c) || (case == Case::Ignored && range.contains(&c.to_ascii_uppercase()))
    })
}

/// `?` and a class take one byte, so they take a longer character only where a star takes the rest
/// of it.
fn segment(tokens: &[Token]) -> Segment {
    if tokens == [Token::Many; 2] {
        return Segment::AnyDepth;
    }
    let narrowed = tokens
        .iter()
        .enumerate()
        .map(|(index, token)| match *token {
            Token::Char(_) | Token::Many => *token,
            _ if is_beside_a_star(tokens, index) => *token,
            Token::One => Token::Among(CharSet::new(|_| true, false)),
            Token::Among(set) => Token::Among(CharSet::new(|c| set.holds(c), false)),
        });
    Segment::new(Wildcard::new(narrowed))
}

/// Whether nothing but `?` stands between the token at `index` and a `*`.
fn is_beside_a_star(tokens: &[Token], index: usize) -> bool {
    let before = tokens
        .iter()
        .take(index)
        .rfind(|token| **token != Token::One);
    let after = tokens
        .iter()
        .skip(index + 1)
        .find(|token| **token != Token::One);
    before == Some(&Token::Many) || after == Some(&Token::Many)
}
