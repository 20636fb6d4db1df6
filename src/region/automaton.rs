//! Reads a path against a few patterns at once, a character at a time, to find the shortest that lies
//! inside some of them and outside the others.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use unicode_normalization::char::is_combining_mark;

use super::budget::{Budget, Exhausted};
use crate::pattern::{Case, CharSet, Segment, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Inside,
    Outside,
}

#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    Char(char),
    EndOfName,
}

/// What a pattern expects next.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Token(Token),
    EndOfName,
    /// A `**`, between two names.
    AnyDepth,
    /// A `**`, within a name. It follows its `AnyDepth`.
    SkippedName,
    /// The pattern has matched, whatever follows.
    Matched,
}

/// How the name that is being read has begun. A path has no empty name, no `.` and no `..`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Empty,
    Dot,
    TwoDots,
    Proper,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// The steps that the patterns may be at, in order.
    positions: Vec<usize>,
    name: Name,
}

/// A state, and how it was first reached.
struct Visit {
    state: State,
    from: Option<(usize, Symbol)>,
}

pub struct Automaton {
    /// Of all patterns, one after the other.
    steps: Vec<Step>,
    patterns: Vec<Part>,
    case: Case,
    is_for_paths: bool,
}

/// One pattern's steps. The last is its `Matched`.
struct Part {
    first: usize,
    last: usize,
    wanted: Wanted,
}

impl Automaton {
    pub fn for_paths(case: Case) -> Self {
        Self {
            steps: Vec::new(),
            patterns: Vec::new(),
            case,
            is_for_paths: true,
        }
    }

    pub fn for_one_name() -> Self {
        Self {
            is_for_paths: false,
            ..Self::for_paths(Case::Sensitive)
        }
    }

    pub fn add(&mut self, segments: &[Segment], wanted: Wanted) {
        let first = self.steps.len();
        for segment in segments {
            match segment.wildcard() {
                Some(name) => {
                    self.steps.extend(
                        name.folded(self.case)
                            .tokens()
                            .iter()
                            .copied()
                            .map(Step::Token),
                    );
                    self.steps.push(Step::EndOfName);
                }
                None => self.steps.extend([Step::AnyDepth, Step::SkippedName]),
            }
        }
        self.patterns.push(Part {
            first,
            last: self.steps.len(),
            wanted,
        });
        self.steps.push(Step::Matched);
    }

    /// The names that must follow `start`.
    pub fn shortest_after<'a>(
        &self,
        start: impl Iterator<Item = &'a str>,
        budget: &mut Budget,
    ) -> Result<Option<Vec<String>>, Exhausted> {
        budget.spend(self.steps.len())?;
        let Some(state) = self.state_after(start) else {
            return Ok(None);
        };
        let mut alphabet = self.unnamed_characters();
        alphabet.extend(self.named_characters());
        let mut seen = FxHashSet::default();
        let mut visits = vec![Visit { state, from: None }];
        let mut current = 0;
        while let Some(Visit { state, from }) = visits.get(current) {
            let is_after_a_name = from.is_some_and(|(_, symbol)| symbol == Symbol::EndOfName);
            if is_after_a_name && self.is_inside_all(state) {
                return Ok(Some(names_on_the_way(&visits, current)));
            }
            let state = state.clone();
            for symbol in self.symbols(&state, &alphabet) {
                budget.spend(1 + state.positions.len())?;
                if let Some(next) = self.read(&state, symbol)
                    && (self.is_for_paths
                        || symbol != Symbol::EndOfName
                        || self.is_inside_all(&next))
                    && !seen.contains(&next)
                {
                    // To keep a state takes far longer than to pass through one.
                    budget.spend(4 * next.positions.len())?;
                    seen.insert(next.clone());
                    visits.push(Visit {
                        state: next,
                        from: Some((current, symbol)),
                    });
                }
            }
            current += 1;
        }
        Ok(None)
    }

    fn state_after<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<State> {
        let mut positions = Vec::new();
        for pattern in &self.patterns {
            self.arrive(pattern.first, &mut positions);
        }
        let mut state = self.settle(positions, Name::Empty)?;
        for name in names {
            for c in self.case.fold(name).chars() {
                state = self.read(&state, Symbol::Char(c))?;
            }
            state = self.read(&state, Symbol::EndOfName)?;
        }
        Some(state)
    }

    /// None if nothing that starts so will do.
    fn read(&self, state: &State, symbol: Symbol) -> Option<State> {
        let name = match (state.name, symbol) {
            (Name::Proper, Symbol::EndOfName) => Name::Empty,
            (_, Symbol::EndOfName) => return None,
            (Name::Empty, Symbol::Char('.')) if self.is_for_paths => Name::Dot,
            (Name::Dot, Symbol::Char('.')) => Name::TwoDots,
            (_, Symbol::Char(_)) => Name::Proper,
        };
        let mut positions = Vec::with_capacity(state.positions.len() + 4);
        for &at in &state.positions {
            let next = match (self.steps[at], symbol) {
                (Step::Matched, _)
                | (Step::Token(Token::Many) | Step::SkippedName, Symbol::Char(_)) => at,
                (Step::Token(token), Symbol::Char(c)) if token.holds(c) => at + 1,
                (Step::EndOfName, Symbol::EndOfName) | (Step::AnyDepth, Symbol::Char(_)) => at + 1,
                (Step::SkippedName, Symbol::EndOfName) => at - 1,
                _ => continue,
            };
            self.arrive(next, &mut positions);
        }
        self.settle(positions, name)
    }

    /// A `*` or a `**` may match nothing.
    fn arrive(&self, mut at: usize, positions: &mut Vec<usize>) {
        loop {
            positions.push(at);
            match self.steps[at] {
                Step::Token(Token::Many) => at += 1,
                Step::AnyDepth => at += 2,
                _ => return,
            }
        }
    }

    /// Forgets what no longer matters, so that equal futures make equal states.
    fn settle(&self, mut positions: Vec<usize>, name: Name) -> Option<State> {
        positions.sort_unstable();
        positions.dedup();
        for Part {
            first,
            last,
            wanted,
        } in &self.patterns
        {
            let start = positions.partition_point(|at| at < first);
            let end = positions.partition_point(|at| at <= last);
            let has_matched = start < end && positions[end - 1] == *last;
            match wanted {
                Wanted::Outside if has_matched => return None,
                Wanted::Inside if start == end => return None,
                Wanted::Inside if has_matched => drop(positions.drain(start..end - 1)),
                Wanted::Inside | Wanted::Outside => {}
            }
        }
        Some(State { positions, name })
    }

    fn is_inside_all(&self, state: &State) -> bool {
        let mut wanted = self
            .patterns
            .iter()
            .filter(|pattern| pattern.wanted == Wanted::Inside);
        wanted.all(|pattern| state.positions.contains(&pattern.last))
    }

    /// One of each kind that can make a difference here.
    fn symbols(&self, state: &State, alphabet: &[char]) -> Vec<Symbol> {
        // The ASCII characters that no step tells apart so far, as bits. A dot alone makes no name.
        let dot = CharSet::of(['.']).ascii();
        let mut kinds = vec![dot, !dot];
        for at in &state.positions {
            let held = match self.steps[*at] {
                Step::Token(Token::Char(c)) => CharSet::of([c]).ascii(),
                Step::Token(Token::Among(set)) => set.ascii(),
                _ => continue,
            };
            for index in 0..kinds.len() {
                let (within, without) = (kinds[index] & held, kinds[index] & !held);
                if within != 0 && without != 0 {
                    kinds[index] = within;
                    kinds.push(without);
                }
            }
        }
        let mut symbols = vec![Symbol::EndOfName];
        let mut taken = 0_u128;
        for &c in alphabet {
            if !c.is_ascii() {
                symbols.push(Symbol::Char(c));
            } else if taken >> c as u32 & 1 == 0 {
                symbols.push(Symbol::Char(c));
                let kind = kinds.iter().find(|kind| **kind >> c as u32 & 1 == 1);
                taken |= kind.unwrap_or(&0);
            }
        }
        symbols
    }

    /// With the dot, which alone makes no name.
    fn named_characters(&self) -> BTreeSet<char> {
        let mut named = BTreeSet::from(['.']);
        for step in &self.steps {
            match step {
                Step::Token(Token::Among(set)) => named.extend(set.other_letters()),
                _ => named.extend(step.as_char()),
            }
        }
        named
    }

    /// One for each way in which the sets can take a character that no pattern names.
    fn unnamed_characters(&self) -> Vec<char> {
        let named = self.named_characters();
        let sets = self.steps.iter().filter_map(|step| match step {
            Step::Token(Token::Among(set)) => Some(set),
            _ => None,
        });
        let sets = Vec::from_iter(FxHashSet::from_iter(sets));
        let beyond_ascii = ('\u{4e00}'..='\u{9fff}').find(|c| !named.contains(c));
        // An accent may merge with a letter before it, but with no digit.
        let has_accent = named.iter().copied().any(is_combining_mark);
        let readable_first = ('0'..='9')
            .filter(|_| has_accent)
            .chain('x'..='z')
            .chain('a'..='w')
            .chain('0'..='9')
            .chain('A'..='Z')
            .chain(' '..='~')
            .chain('\u{1}'..='\u{7f}')
            .chain(beyond_ascii);
        let mut possible = readable_first.filter(|c| {
            let is_separator = self.is_for_paths && *c == '/';
            let is_folded_away = self.case == Case::Ignored && c.is_ascii_uppercase();
            !(named.contains(c) || is_separator || is_folded_away)
        });
        if sets.is_empty() {
            return Vec::from_iter(possible.next());
        }
        let mut kinds = FxHashSet::default();
        possible
            .filter(|c| kinds.insert(Vec::from_iter(sets.iter().map(|set| set.holds(*c)))))
            .collect()
    }
}

impl Step {
    fn as_char(self) -> Option<char> {
        match self {
            Self::Token(token) => token.as_char(),
            _ => None,
        }
    }
}

fn names_on_the_way(visits: &[Visit], end: usize) -> Vec<String> {
    let backwards = std::iter::successors(visits[end].from, |(before, _)| visits[*before].from);
    let symbols: Vec<Symbol> = backwards.map(|(_, symbol)| symbol).collect();
    let mut names = Vec::new();
    let mut name = String::new();
    for symbol in symbols.into_iter().rev() {
        match symbol {
            Symbol::Char(c) => name.push(c),
            Symbol::EndOfName => names.push(std::mem::take(&mut name)),
        }
    }
    names
}
