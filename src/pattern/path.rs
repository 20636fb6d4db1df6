//! A path as a policy writes it, before home and workspace are known.

use super::{PatternError, Segment, Token, Wildcard};

const MOST_EXPANSIONS: usize = 256;
const DEEPEST_BRACES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Anchor {
    Root,
    Home,
    Cache,
    /// The workspace, or so many folders above it.
    Workspace {
        up: usize,
    },
    /// `$NAME`, in built-in text only.
    Variable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathPattern {
    pub anchor: Anchor,
    pub segments: Vec<Segment>,
    /// Written with a trailing `/` or `/**`: where it is missing, a folder is meant.
    pub is_folder: bool,
    /// One name without any `./`, which people often take to match at every depth.
    pub is_bare: bool,
    /// Its string holds a `{`, so it may be one of several that the string stands for.
    pub has_braces: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Token(Token),
    Open,
    Close,
}

const SLASH: Token = Token::Char('/');

impl PathPattern {
    /// Reads a string's text, escapes included, into one pattern for each choice of its `{a,b}`.
    pub fn parse(raw: &str, with_variables: bool) -> Result<Vec<Self>, PatternError> {
        if raw.starts_with('$') && !with_variables {
            return Err(unexpanded_variable(raw));
        }
        if !raw.contains(['\\', '*', '?', '{', '}']) && !raw.is_empty() {
            let names = raw
                .split('/')
                .map(|name| Segment::Name(name.to_owned()))
                .collect();
            return Ok(vec![Self::single(names, with_variables)?]);
        }
        let has_braces = raw.contains('{');
        let mut patterns = Vec::new();
        for tokens in expand(&mut pieces(raw), 0)? {
            if tokens.is_empty() {
                return Err(PatternError::Empty);
            }
            let names = tokens.split(|token| *token == SLASH).map(segment);
            let pattern = Self::single(names.collect::<Result<_, _>>()?, with_variables)?;
            patterns.push(Self {
                has_braces,
                ..pattern
            });
        }
        Ok(patterns)
    }

    fn single(mut names: Vec<Segment>, with_variables: bool) -> Result<Self, PatternError> {
        let mut is_folder = false;
        while let [_, .., last] = names.as_slice()
            && (is(last, "") || *last == Segment::AnyDepth)
        {
            names.pop();
            is_folder = true;
        }
        let is_one_name = names.len() == 1;
        let mut names = names.into_iter().peekable();
        let first = match names.peek() {
            Some(Segment::Name(name)) => name.clone(),
            other => other.map(Segment::to_string).unwrap_or_default(),
        };
        let mut anchor = match (first.as_str(), first.strip_prefix('$')) {
            ("", _) => Anchor::Root,
            ("~", _) => Anchor::Home,
            ("@cache", _) => Anchor::Cache,
            (_, Some(name)) if with_variables => Anchor::Variable(name.to_owned()),
            (_, Some(_)) => return Err(PatternError::Variable),
            _ if first.starts_with('~') => return Err(PatternError::OtherHome),
            _ => Anchor::Workspace { up: 0 },
        };
        if !matches!(anchor, Anchor::Workspace { .. }) {
            names.next();
        }
        let mut segments = Vec::new();
        for name in names.filter(|name| !is(name, "") && !is(name, ".")) {
            match &mut anchor {
                Anchor::Workspace { up } if is(&name, "..") && segments.is_empty() => *up += 1,
                _ if is(&name, "..") => return Err(PatternError::InnerParent),
                _ if name == Segment::AnyDepth && segments.last() == Some(&name) => {}
                _ => segments.push(name),
            }
        }
        let is_bare =
            is_one_name && matches!(segments.as_slice(), [Segment::Name(_) | Segment::Wild(_)]);
        Ok(Self {
            anchor,
            segments,
            is_folder,
            is_bare,
            has_braces: false,
        })
    }

    pub fn has_any_depth(&self) -> bool {
        self.segments.contains(&Segment::AnyDepth)
    }
}

fn unexpanded_variable(raw: &str) -> PatternError {
    match raw.strip_prefix("$HOME").or(raw.strip_prefix("${HOME}")) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => PatternError::HomeVariable {
            fixed: format!("~{rest}"),
        },
        _ => PatternError::Variable,
    }
}

fn pieces(raw: &str) -> impl Iterator<Item = Piece> {
    let mut chars = raw.chars();
    std::iter::from_fn(move || {
        Some(match chars.next()? {
            '\\' => Piece::Token(Token::Char(chars.next()?)),
            '*' => Piece::Token(Token::Many),
            '?' => Piece::Token(Token::One),
            '{' => Piece::Open,
            '}' => Piece::Close,
            c => Piece::Token(Token::Char(c)),
        })
    })
}

fn is(segment: &Segment, text: &str) -> bool {
    matches!(segment, Segment::Name(name) if name == text)
}

fn segment(tokens: &[Token]) -> Result<Segment, PatternError> {
    const DOUBLE: [Token; 2] = [Token::Many; 2];
    match tokens {
        _ if tokens == DOUBLE => Ok(Segment::AnyDepth),
        _ if tokens.windows(2).any(|pair| pair == DOUBLE) => Err(PatternError::PartialAnyDepth),
        _ if tokens.iter().all(|token| matches!(token, Token::Char(_))) => Ok(Segment::Name(
            tokens.iter().filter_map(Token::as_char).collect(),
        )),
        _ => Ok(Segment::Wild(Wildcard::new(tokens.iter().copied()))),
    }
}

/// Every choice of the text up to the brace that closes level `depth`.
fn expand(
    pieces: &mut impl Iterator<Item = Piece>,
    depth: usize,
) -> Result<Vec<Vec<Token>>, PatternError> {
    if depth > DEEPEST_BRACES {
        return Err(PatternError::TooDeep {
            limit: DEEPEST_BRACES,
        });
    }
    // The choices before the last comma, and those since.
    let mut done = Vec::new();
    let mut current = vec![Vec::new()];
    loop {
        let choices = match pieces.next() {
            Some(Piece::Open) => expand(pieces, depth + 1)?,
            Some(Piece::Token(Token::Char(','))) if depth > 0 => {
                done.append(&mut current);
                current.push(Vec::new());
                vec![Vec::new()]
            }
            Some(Piece::Token(token)) => {
                for text in &mut current {
                    text.push(token);
                }
                continue;
            }
            Some(Piece::Close) if depth > 0 => return Ok([done, current].concat()),
            None if depth == 0 => return Ok(current),
            _ => return Err(PatternError::UnmatchedBrace),
        };
        if done.len() + current.len() * choices.len() > MOST_EXPANSIONS {
            return Err(PatternError::TooManyChoices {
                limit: MOST_EXPANSIONS,
            });
        }
        let mut longer = Vec::new();
        for text in &current {
            for choice in &choices {
                longer.push([text.as_slice(), choice].concat());
            }
        }
        current = longer;
    }
}
