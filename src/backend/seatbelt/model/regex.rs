//! The regular expressions that stand for patterns, read back. Any other gives none.

use crate::pattern::{AbsPath, Case, Glob, Segment, Token, Wildcard};

const ANY_DEPTH: &str = "(/.*)?";
const SPECIAL: &str = r"^.[]$()|*+?{}\";

/// The longer spellings come first.
type Wildcards = [(&'static str, &'static [Token])];
const IN_PATHS: &Wildcards = &[
    ("[^/]*", &[Token::Many]),
    ("[^/]+", &[Token::One, Token::Many]),
    ("[^/]", &[Token::One]),
];
const IN_SERVICES: &Wildcards = &[(".*", &[Token::Many]), (".", &[Token::One])];

/// Also whether it covers all that lies beneath its matches.
pub fn path(regex: &str, case: Case) -> Option<(Glob, bool)> {
    let whole = between_anchors(regex)?;
    let above = whole.strip_suffix(ANY_DEPTH);
    let mut rest = above.unwrap_or(whole);
    let mut segments = Vec::new();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(ANY_DEPTH) {
            segments.push(Segment::AnyDepth);
            rest = after;
        } else {
            let name;
            (name, rest) = leading_name(rest.strip_prefix('/')?, IN_PATHS)?;
            segments.push(segment(name)?);
        }
    }
    let glob = Glob::new(&AbsPath::root(), &segments, case);
    Some((glob, above.is_some()))
}

pub fn service(regex: &str) -> Option<Wildcard> {
    let (name, rest) = leading_name(between_anchors(regex)?, IN_SERVICES)?;
    rest.is_empty().then_some(name)
}

fn between_anchors(regex: &str) -> Option<&str> {
    regex.strip_prefix('^')?.strip_suffix('$')
}

/// None for a name that no real path has.
fn segment(name: Wildcard) -> Option<Segment> {
    if name.tokens() == [Token::One, Token::Many] {
        return Some(Segment::Wild(Wildcard::any()));
    }
    match Segment::new(name) {
        Segment::Name(name) if ["", ".", ".."].contains(&name.as_str()) => None,
        segment => Some(segment),
    }
}

/// The name up to the next slash or group, and what follows it.
fn leading_name<'a>(mut rest: &'a str, wildcards: &Wildcards) -> Option<(Wildcard, &'a str)> {
    let mut tokens = Vec::new();
    while !rest.is_empty() && !rest.starts_with(['/', '(']) {
        if let Some((spelling, meaning)) = wildcards.iter().find(|own| rest.starts_with(own.0)) {
            tokens.extend_from_slice(meaning);
            rest = rest.strip_prefix(spelling)?;
            continue;
        }
        let escaped = rest.strip_prefix('\\');
        let mut characters = escaped.unwrap_or(rest).chars();
        let c = characters.next()?;
        if SPECIAL.contains(c) != escaped.is_some() {
            return None;
        }
        tokens.push(Token::Char(c));
        rest = characters.as_str();
    }
    Some((Wildcard::new(tokens), rest))
}
