//! Codex's glob syntax, which is that of the globset crate.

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
        let segments = |tokens: &Vec<Token>| {
            let mut segments: Vec<Segment> = tokens
                .split(|token| *token == SLASH)
                .filter(|name| !name.is_empty())
                .map(segment)
                .collect();
            segments.dedup_by(|a, b| *a == Segment::AnyDepth && a == b);
            segments
        };
        Ok(Self {
            folder: start.join(folder),
            choices: expand(pattern, case)?.iter().map(segments).collect(),
        })
    }
}

fn expand(pattern: &str, case: Case) -> Result<Vec<Vec<Token>>> {
    let mut chars = pattern.chars();
    let mut choices = vec![Vec::new()];
    while let Some(c) = chars.next() {
        if c != '{' {
            let token = token(c, &mut chars, case)?;
            choices.iter_mut().for_each(|choice| choice.push(token));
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
    let (mut done, mut current) = (Vec::new(), Vec::new());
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

    let (mut ranges, letters) = (Vec::new(), members.chars().collect::<Vec<_>>());
    let mut letters = letters.as_slice();
    while let [low, '-', high, rest @ ..] | [low @ high, rest @ ..] = letters {
        ranges.push(*low..=*high);
        letters = rest;
    }
    let lists = |c: char| ranges.iter().any(|range| range.contains(&c));
    let holds = |c: char| lists(c) || (case == Case::Ignored && lists(c.to_ascii_uppercase()));
    Ok(match members.parse::<char>() {
        Ok(only) if negated.is_none() && only.is_ascii() => Token::Char(only),
        _ if negated.is_none() => Token::Among(CharSet::new(holds, false)),
        _ => Token::Among(CharSet::new(|c| !holds(c), members.is_ascii())),
    })
}

/// `?` and a class take one byte, so they take a longer character only where a star takes the rest of it.
fn segment(tokens: &[Token]) -> Segment {
    fn reaches_star<'a>(mut side: impl Iterator<Item = &'a Token>) -> bool {
        side.find(|token| **token != Token::One) == Some(&Token::Many)
    }
    if tokens == [Token::Many; 2] {
        return Segment::AnyDepth;
    }
    let narrow = |(index, token): (usize, &Token)| {
        let (before, after) = tokens.split_at(index);
        match *token {
            Token::Char(_) | Token::Many => *token,
            _ if reaches_star(before.iter().rev()) || reaches_star(after.iter().skip(1)) => *token,
            Token::One => Token::Among(CharSet::new(|_| true, false)),
            Token::Among(set) => Token::Among(CharSet::new(|c| set.holds(c), false)),
        }
    };
    Segment::new(Wildcard::new(tokens.iter().enumerate().map(narrow)))
}
