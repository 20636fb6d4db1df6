//! Splits the generated part of a script into commands. It takes only what means the same in every
//! shell, and keeps quoted words apart from the others, which a general splitter would not.

use crate::pattern::{AbsPath, Case, Glob, Segment, Token, Wildcard};

#[derive(Debug, PartialEq)]
pub enum Word<'a> {
    /// It means something only where it is exactly a known word.
    Bare(&'a str),
    Quoted(String),
}

pub struct Command<'a> {
    pub text: &'a str,
    pub words: Vec<Word<'a>>,
}

pub fn commands(mut rest: &str) -> Result<Vec<Command<'_>>, String> {
    let mut commands = Vec::new();
    loop {
        rest = rest.trim_start_matches([' ', '\n']);
        if rest.is_empty() {
            return Ok(commands);
        }
        if rest.starts_with('#') {
            rest = rest.split_once('\n').ok_or("a comment has no end")?.1;
            continue;
        }
        let start = rest;
        let mut words = Vec::new();
        while !rest.starts_with('\n') {
            words.push(word(&mut rest).ok_or("a word or a line has no end")?);
            rest = rest.trim_start_matches(' ');
        }
        let text = start.strip_suffix(rest).unwrap_or(start);
        commands.push(Command { text, words });
    }
}

/// Takes one word off `rest`. A space or the line's end must follow it.
fn word<'a>(rest: &mut &'a str) -> Option<Word<'a>> {
    if !rest.starts_with('\'') {
        let bare;
        (bare, *rest) = rest.split_at(rest.find([' ', '\n'])?);
        return Some(Word::Bare(bare));
    }
    let mut text = String::new();
    while let Some(inside) = rest.strip_prefix('\'') {
        let piece;
        (piece, *rest) = inside.split_once('\'')?;
        text += piece;
        if let Some(after) = rest.strip_prefix("\\'") {
            text.push('\'');
            *rest = after;
        }
    }
    rest.starts_with([' ', '\n']).then_some(Word::Quoted(text))
}

/// The script compares paths as text, so only one spelling of each will do.
pub fn path(text: &str) -> Option<AbsPath> {
    let path = AbsPath::new(text);
    (path.as_str() == text).then_some(path)
}

/// The first two arguments of `covers`.
pub fn path_pattern(base: &str, steps: &str) -> Option<Glob> {
    let base = match base {
        "" => AbsPath::root(),
        "/" => return None,
        _ => path(base)?,
    };
    let mut tail = Vec::new();
    for step in steps.split_inclusive('/') {
        tail.push(match step.strip_suffix('/')? {
            "" => return None,
            "**" => Segment::AnyDepth,
            name => Segment::new(name_pattern(name)?),
        });
    }
    Some(Glob::new(&base, &tail, Case::Sensitive))
}

/// A pattern of the shell's, in which brackets only escape.
pub fn name_pattern(text: &str) -> Option<Wildcard> {
    let mut tokens = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            '*' => Token::Many,
            '?' => Token::One,
            '[' => match (chars.next()?, chars.next()?, chars.next()?) {
                ('\\', escaped, ']') => Token::Char(escaped),
                _ => return None,
            },
            '\\' => return None,
            _ => Token::Char(c),
        });
    }
    Some(Wildcard::new(tokens))
}
