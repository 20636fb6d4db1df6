//! The regular expressions that Seatbelt is known to take. A library's dialect would accept more.

use std::collections::BTreeSet;
use std::iter::Peekable;
use std::str::Chars;

/// Alternatives, each a sequence.
#[derive(Clone, Default)]
pub struct Regex(Vec<Vec<Piece>>);

#[derive(Clone)]
enum Piece {
    Start,
    End,
    Text(String),
    Class {
        is_negated: bool,
        ranges: Vec<(char, char)>,
    },
    Group(Regex),
    Optional(Box<Piece>),
    Repeated(Box<Piece>),
}

type Input<'a> = Peekable<Chars<'a>>;
type Offsets = BTreeSet<usize>;

impl Regex {
    pub fn new(pattern: &str) -> Result<Self, String> {
        alternatives(&mut pattern.chars().peekable(), None)
            .map_err(|why| format!("{why} in the regex {pattern}"))
    }

    pub fn is_match(&self, text: &str) -> bool {
        let is_anchored = self
            .0
            .iter()
            .all(|pieces| matches!(pieces.first(), Some(Piece::Start)));
        let starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
        !self
            .advance(
                text,
                &starts.take_while(|at| *at == 0 || !is_anchored).collect(),
            )
            .is_empty()
    }

    /// Where a match can end that starts at one of `from`.
    fn advance(&self, text: &str, from: &Offsets) -> Offsets {
        let mut ends = Offsets::new();
        for alternative in &self.0 {
            let mut at = from.clone();
            for piece in alternative {
                at = piece.advance(text, &at);
                if at.is_empty() {
                    break;
                }
            }
            ends.extend(at);
        }
        ends
    }
}

impl Piece {
    fn advance(&self, text: &str, from: &Offsets) -> Offsets {
        match self {
            Self::Start => from.get(&0).into_iter().copied().collect(),
            Self::End => from.get(&text.len()).into_iter().copied().collect(),
            Self::Text(own) => from
                .iter()
                .filter(|at| text[**at..].starts_with(own))
                .map(|at| at + own.len())
                .collect(),
            Self::Class { is_negated, ranges } => {
                let mut ends = Offsets::new();
                for at in from {
                    if let Some(next) = text[*at..].chars().next()
                        && ranges
                            .iter()
                            .any(|(low, high)| (*low..=*high).contains(&next))
                            != *is_negated
                    {
                        ends.insert(at + next.len_utf8());
                    }
                }
                ends
            }
            Self::Group(regex) => regex.advance(text, from),
            Self::Optional(piece) => from | &piece.advance(text, from),
            Self::Repeated(piece) => {
                let mut all = Offsets::new();
                let mut fresh = from.clone();
                while !fresh.is_empty() {
                    fresh = piece.advance(text, &fresh);
                    fresh.retain(|at| all.insert(*at));
                }
                all
            }
        }
    }
}

fn alternatives(input: &mut Input, end: Option<char>) -> Result<Regex, &'static str> {
    let mut done = Vec::new();
    let mut pieces = Vec::new();
    loop {
        let piece = match input.next() {
            next if next == end => return Ok(Regex([done, vec![pieces]].concat())),
            None | Some(')') => return Err("unbalanced group"),
            Some('|') => {
                done.push(std::mem::take(&mut pieces));
                continue;
            }
            Some('^') => Piece::Start,
            Some('$') => Piece::End,
            Some('.') => Piece::Class {
                is_negated: true,
                ranges: Vec::new(),
            },
            Some('[') => class(input)?,
            Some('(') => Piece::Group(alternatives(input, Some(')'))?),
            Some('{') => return Err("counted repeat"),
            Some('\\') => Piece::Text(
                input
                    .next_if(|c| "^$.*+?|()[]{}\\".contains(*c))
                    .ok_or("unknown escape")?
                    .into(),
            ),
            Some(mark @ ('?' | '+' | '*')) => {
                let piece = Box::new(pieces.pop().ok_or("nothing to repeat")?);
                match mark {
                    '?' => Piece::Optional(piece),
                    '+' => Piece::Repeated(piece),
                    _ => Piece::Optional(Box::new(Piece::Repeated(piece))),
                }
            }
            Some(c) => Piece::Text(c.into()),
        };
        // A run of plain characters is compared at once, but a repeat takes only the last one.
        let is_repeated = matches!(input.peek(), Some('?' | '+' | '*'));
        match (pieces.last_mut(), piece) {
            (Some(Piece::Text(run)), Piece::Text(next)) if !is_repeated => *run += &next,
            (_, piece) => pieces.push(piece),
        }
    }
}

fn plain_character(input: &mut Input) -> Result<char, &'static str> {
    input
        .next_if(|c| !"[]\\".contains(*c))
        .ok_or("unknown class")
}

fn class(input: &mut Input) -> Result<Piece, &'static str> {
    let is_negated = input.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || input.next_if_eq(&']').is_none() {
        let low = plain_character(input)?;
        ranges.push((
            low,
            if input.next_if_eq(&'-').is_some() {
                plain_character(input)?
            } else {
                low
            },
        ));
    }
    Ok(Piece::Class { is_negated, ranges })
}
