//! One name with `*` and `?`: a file name, a variable or a service.

use std::fmt;
use std::sync::Arc;

use super::matching::{Extent, fits};
use super::{Case, Pattern, PatternError, Route, Token};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wildcard(Arc<[Token]>);

impl Wildcard {
    /// In a run of wildcards each `?` comes first, and one `*` last, so that equal runs look equal.
    pub fn new(tokens: impl IntoIterator<Item = Token>) -> Self {
        let tokens = tokens.into_iter();
        let mut normal = Vec::with_capacity(tokens.size_hint().1.unwrap_or(0));
        for token in tokens {
            match (normal.last(), token) {
                (Some(Token::Many), Token::Many) => {}
                (Some(Token::Many), Token::One) => normal.insert(normal.len() - 1, token),
                _ => normal.push(token),
            }
        }
        Self(normal.into())
    }

    pub fn literal(text: &str) -> Self {
        Self::of_text(text, Token::Char)
    }

    pub(super) fn literal_in_any_case(text: &str) -> Self {
        Self::of_text(text, |c| Token::Char(c).in_any_case())
    }

    fn of_text(text: &str, token: impl Fn(char) -> Token) -> Self {
        // Where the count is known beforehand, the tokens are allocated only once.
        if text.is_ascii() {
            Self(text.bytes().map(|byte| token(byte.into())).collect())
        } else {
            Self(text.chars().map(token).collect())
        }
    }

    pub fn any() -> Self {
        Self([Token::Many].into())
    }

    /// A variable's name, in which `*` stands for any text.
    pub fn variable(text: &str) -> Result<Self, PatternError> {
        if let Some(name) = text.strip_prefix('$') {
            return Err(PatternError::DollarInName {
                fixed: name.trim_matches(['{', '}']).to_owned(),
            });
        }
        Self::name(text, "variable")
    }

    pub fn service(text: &str) -> Result<Self, PatternError> {
        Self::name(text, "service")
    }

    pub(super) fn name(text: &str, noun: &'static str) -> Result<Self, PatternError> {
        match text
            .chars()
            .find(|c| !(c.is_alphanumeric() || "_-.*".contains(*c)))
        {
            Some(character) => Err(PatternError::BadName { noun, character }),
            None if text.is_empty() => Err(PatternError::Empty),
            None => Ok(Self::new(text.chars().map(|c| {
                if c == '*' {
                    Token::Many
                } else {
                    Token::Char(c)
                }
            }))),
        }
    }

    pub fn tokens(&self) -> &[Token] {
        &self.0
    }

    pub fn is_literal(&self) -> bool {
        self.0.iter().all(|token| matches!(token, Token::Char(_)))
    }

    /// The one name that matches, if there is no wildcard.
    pub fn as_literal(&self) -> Option<String> {
        self.is_literal().then(|| self.example())
    }

    /// A name that matches, unless a set lacks every small ASCII letter.
    pub fn example(&self) -> String {
        let mut name = String::with_capacity(self.0.len());
        name.extend(self.0.iter().map(Token::example));
        name
    }

    pub fn in_any_case(&self) -> Self {
        Self(self.0.iter().map(|token| token.in_any_case()).collect())
    }

    /// The pattern in another syntax, given its spelling of `*`, `?` and a plain character. A set
    /// is spelt as `?`.
    pub fn spell(&self, many: &str, one: &str, plain: impl Fn(char) -> String) -> String {
        let mut text = String::with_capacity(self.0.len());
        for token in self.tokens() {
            match token {
                Token::Many => text += many,
                Token::One | Token::Among(_) => text += one,
                Token::Char(c) => text += &plain(*c),
            }
        }
        text
    }

    pub fn folded(&self, case: Case) -> Self {
        let mut characters = self.0.iter().filter_map(Token::as_char);
        if case == Case::Sensitive || characters.all(|c| c.is_ascii() && !c.is_ascii_uppercase()) {
            return self.clone();
        }
        // Neighbouring characters are folded together, since an accent may join its letter.
        let runs = self
            .0
            .chunk_by(|a, b| matches!((a, b), (Token::Char(_), Token::Char(_))));
        let mut tokens = Vec::with_capacity(self.0.len());
        for run in runs {
            match run.iter().map(Token::as_char).collect::<Option<String>>() {
                Some(text) => tokens.extend(case.fold(&text).chars().map(Token::Char)),
                None => tokens.extend(run),
            }
        }
        Self(tokens.into())
    }
}

fn can_meet(a: &Token, b: &Token) -> bool {
    a.meet(*b).is_some()
}

/// Whether two runs of tokens can meet all the way to the first star of either.
fn meet_until_star<'a>(pairs: impl Iterator<Item = (&'a Token, &'a Token)>) -> bool {
    pairs
        .take_while(|(a, b)| !a.is_many() && !b.is_many())
        .all(|(a, b)| can_meet(a, b))
}

fn meets_starless(pattern: &[Token], starless: &[Token]) -> bool {
    fits(
        pattern.iter(),
        starless.iter(),
        Extent::Whole,
        Token::is_many,
        can_meet,
    )
}

fn followed_by(tokens: &[Token], last: Token) -> Vec<Token> {
    [tokens, &[last]].concat()
}

impl Pattern for Wildcard {
    type Subject = str;

    fn matches(&self, name: &str) -> bool {
        // Most names differ at once.
        if let (Some(token), Some(first)) = (self.0.first(), name.chars().next())
            && !token.holds(first)
        {
            return false;
        }
        fits(
            self.0.iter(),
            name.chars(),
            Extent::Whole,
            Token::is_many,
            |token, c| token.holds(c),
        )
    }

    fn contains(&self, other: &Self) -> bool {
        fits(
            self.0.iter(),
            other.0.iter(),
            Extent::Whole,
            Token::is_many,
            |outer, inner| outer.meet(*inner) == Some(*inner),
        )
    }

    fn route(&self) -> Route {
        let mut route = Route::default();
        route.add_wildcard(self);
        route
    }

    fn route_of(name: &str) -> Route {
        Route::of([name])
    }

    fn overlaps(&self, other: &Self) -> bool {
        let own = self.tokens();
        let others = other.tokens();
        if !others.contains(&Token::Many) {
            meets_starless(own, others)
        } else if !own.contains(&Token::Many) {
            meets_starless(others, own)
        } else {
            // Each star can swallow the other's middle, so only the two ends can disagree.
            meet_until_star(own.iter().zip(others))
                && meet_until_star(own.iter().rev().zip(others.iter().rev()))
        }
    }

    fn intersection(&self, other: &Self) -> Vec<Self> {
        const BUDGET: usize = 4096;
        let mut found: Vec<Self> = Vec::new();
        // Each holds what is left of the two patterns, and the tokens that both have matched.
        let mut open = vec![(self.tokens(), other.tokens(), Vec::new())];
        for _ in 0..BUDGET {
            let Some((a, b, done)) = open.pop() else {
                break;
            };
            match (a, b) {
                ([], []) => {
                    let next = Self::new(done);
                    if !found.iter().any(|known| known.contains(&next)) {
                        found.retain(|known| !next.contains(known));
                        found.push(next);
                    }
                }
                ([Token::Many, a_rest @ ..], [Token::Many, b_rest @ ..]) => {
                    open.extend([
                        (a_rest, b, followed_by(&done, Token::Many)),
                        (a, b_rest, followed_by(&done, Token::Many)),
                    ]);
                }
                (starred @ [Token::Many, rest @ ..], plain)
                | (plain, starred @ [Token::Many, rest @ ..]) => {
                    if let [first, more @ ..] = plain {
                        open.push((starred, more, followed_by(&done, *first)));
                    }
                    open.push((rest, plain, done));
                }
                ([x, a_rest @ ..], [y, b_rest @ ..]) => {
                    if let Some(shared) = x.meet(*y) {
                        open.push((a_rest, b_rest, followed_by(&done, shared)));
                    }
                }
                _ => {}
            }
        }
        found
    }
}

/// As it is written in a policy.
impl fmt::Display for Wildcard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell("*", "?", |c| {
            if "*?{}\\\"".contains(c) {
                format!("\\{c}")
            } else {
                c.into()
            }
        }))
    }
}
