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
            let rest = raw.strip_prefix("$HOME").or(raw.strip_prefix("${HOME}"));
            return Err(
                match rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                    Some(rest) => PatternError::HomeVariable {
                        fixed: format!("~{rest}"),
                    },
                    None => PatternError::Variable,
                },
            );
        }
        if !raw.contains(['\\', '*', '?', '{', '}']) && !raw.is_empty() {
            let names = raw
                .split('/')
                .map(|name| Segment::Name(name.to_owned()))
                .collect();
            return Ok(vec![Self::single(names, with_variables)?]);
        }
        let mut chars = raw.chars();
        let mut pieces = std::iter::from_fn(|| {
            Some(match chars.next()? {
                '\\' => Piece::Token(Token::Char(chars.next()?)),
                '*' => Piece::Token(Token::Many),
                '?' => Piece::Token(Token::One),
                '{' => Piece::Open,
                '}' => Piece::Close,
                c => Piece::Token(Token::Char(c)),
            })
        });
        let single = |tokens: &Vec<Token>| match tokens.is_empty() {
            true => Err(PatternError::Empty),
            false => Self::single(
                tokens
                    .split(|token| *token == SLASH)
                    .map(segment)
                    .collect::<Result<_, _>>()?,
                with_variables,
            ),
        };
        expand(&mut pieces, 0)?.iter().map(single).collect()
    }

    fn single(mut names: Vec<Segment>, with_variables: bool) -> Result<Self, PatternError> {
        let mut is_folder = false;
        while names.len() > 1
            && names
                .pop_if(|last| is(last, "") || *last == Segment::AnyDepth)
                .is_some()
        {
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
        names.next_if(|_| !matches!(anchor, Anchor::Workspace { .. }));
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
        })
    }

    pub fn has_any_depth(&self) -> bool {
        self.segments.contains(&Segment::AnyDepth)
    }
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
    let (mut done, mut current) = (Vec::new(), vec![Vec::new()]);
    loop {
        let choices = match pieces.next() {
            Some(Piece::Open) => expand(pieces, depth + 1)?,
            Some(Piece::Token(Token::Char(','))) if depth > 0 => {
                done.append(&mut current);
                current.push(Vec::new());
                vec![Vec::new()]
            }
            Some(Piece::Token(token)) => {
                current.iter_mut().for_each(|text| text.push(token));
                continue;
            }
            end if end.is_some() == (depth > 0) => return Ok([done, current].concat()),
            _ => return Err(PatternError::UnmatchedBrace),
        };
        if done.len() + current.len() * choices.len() > MOST_EXPANSIONS {
            return Err(PatternError::TooManyChoices {
                limit: MOST_EXPANSIONS,
            });
        }
        let extend = |text: &Vec<Token>| {
            choices
                .iter()
                .map(|choice| [text.as_slice(), choice].concat())
                .collect::<Vec<_>>()
        };
        current = current.iter().flat_map(extend).collect();
    }
}
