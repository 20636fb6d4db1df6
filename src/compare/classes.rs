//! One name for each way in which a set of wildcards can match, found by a lazy product automaton.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Budget, TooComplex};
use crate::pattern::{Case, Pattern, Token, Wildcard};

/// Wildcards, each with its group. Only whether some member of a group matches is told apart.
pub type Grouped = Vec<(Wildcard, usize)>;

/// The positions that are alive, as (wildcard, token).
type State = Vec<(usize, usize)>;

pub struct Classes {
    known: FxHashMap<Grouped, Rc<[String]>>,
    case: Case,
}

/// Puts wildcards in one group if they serve the same purposes.
pub fn group<T: Ord + Clone>(uses: impl IntoIterator<Item = (Wildcard, T)>) -> Grouped {
    let mut purposes: Vec<(Wildcard, BTreeSet<T>)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (wildcard, purpose) in uses {
        let at = *positions.entry(wildcard.clone()).or_insert(purposes.len());
        purposes.extend((at == purposes.len()).then(|| (wildcard, BTreeSet::new())));
        purposes[at].1.insert(purpose);
    }
    let mut groups = std::collections::BTreeMap::new();
    let mut number = |(wildcard, purposes)| {
        let next = groups.len();
        (wildcard, *groups.entry(purposes).or_insert(next))
    };
    purposes.into_iter().map(&mut number).collect()
}

impl Classes {
    pub fn new(case: Case) -> Self {
        Self {
            known: FxHashMap::default(),
            case,
        }
    }

    /// A name for each class, none of which `is_taken`: the caller deals with those by itself.
    pub fn names(
        &mut self,
        mut wildcards: Grouped,
        is_taken: impl Fn(&str) -> bool,
        budget: &mut Budget,
    ) -> Result<Vec<String>, TooComplex> {
        let is_taken = |name: &str| name == "." || name == ".." || is_taken(name);
        let mut shut_out = FxHashSet::default();
        loop {
            let names = match self.known.get(&wildcards) {
                Some(names) => Rc::clone(names),
                None => Rc::clone(
                    self.known
                        .entry(wildcards.clone())
                        .or_insert(search(&wildcards, self.case, budget)?.into()),
                ),
            };
            budget.spend(names.len())?;
            // A taken name becomes a class of its own, so that the rest of its class gets another.
            let clashes: Vec<_> = names
                .iter()
                .filter(|name| is_taken(name) && shut_out.insert((*name).clone()))
                .collect();
            if clashes.is_empty() {
                return Ok(names
                    .iter()
                    .filter(|name| !is_taken(name))
                    .cloned()
                    .collect());
            }
            wildcards.extend(
                clashes
                    .into_iter()
                    .map(|name| (Wildcard::literal(name), usize::MAX)),
            );
        }
    }
}

fn search(wildcards: &Grouped, case: Case, budget: &mut Budget) -> Result<Vec<String>, TooComplex> {
    let alphabet = alphabet(wildcards, case);
    let start = settle(
        wildcards,
        (0..wildcards.len()).map(|wildcard| (wildcard, 0)).collect(),
    );
    let (mut seen, mut signatures) = (FxHashSet::<Rc<[_]>>::default(), FxHashSet::default());
    // Each state that was met, in order, with the one before it and the character between them.
    let mut met = vec![(Rc::<[_]>::from(start), None::<(usize, char)>)];
    let (mut names, mut steps, mut next, mut previous) =
        (Vec::new(), Vec::new(), State::new(), None::<State>);
    let mut from = 0;
    while let Some((state, _)) = met.get(from) {
        budget.spend(alphabet.len() * (1 + state.len()))?;
        steps.clear();
        steps.extend(state.iter().filter_map(|&(wildcard, at)| {
            let token = wildcards[wildcard].0.tokens().get(at)?;
            Some((
                token,
                (
                    wildcard,
                    if matches!(token, Token::Many) {
                        at
                    } else {
                        at + 1
                    },
                ),
            ))
        }));
        for &c in &alphabet {
            next.clear();
            steps
                .iter()
                .filter(|(token, _)| token.holds(c))
                .for_each(|(_, step)| next.push(*step));
            // Most characters lead where the one before led.
            if previous
                .as_ref()
                .is_some_and(|previous| previous.iter().eq(&next))
            {
                continue;
            }
            previous.get_or_insert_default().clone_from(&next);
            next = settle(wildcards, next);
            if !seen.contains(next.as_slice()) {
                // To keep a state takes far longer than to pass through one.
                budget.spend(2 * next.len())?;
                let state = Rc::from(next.as_slice());
                seen.insert(Rc::clone(&state));
                met.push((state, Some((from, c))));
                let accepted = next
                    .iter()
                    .filter(|(wildcard, at)| *at == wildcards[*wildcard].0.tokens().len());
                if signatures.insert(
                    accepted
                        .map(|(wildcard, _)| wildcards[*wildcard].1)
                        .collect::<BTreeSet<_>>(),
                ) {
                    let backwards =
                        Vec::from_iter(std::iter::successors(Some((from, c)), |(at, _)| {
                            met[*at].1
                        }));
                    names.push(backwards.iter().rev().map(|(_, c)| c).collect::<String>());
                }
            }
        }
        from += 1;
    }
    // A group needs one name, but a reader wants to see each of its members.
    for (wildcard, _) in wildcards {
        let own = wildcard.example();
        if wildcard.matches(&own) && !names.iter().any(|name| wildcard.matches(name)) {
            names.push(own);
        }
    }
    Ok(names)
}

/// Lets each star match nothing. Once a group has reached a last star it matches whatever follows,
/// and its other members no longer matter.
fn settle(wildcards: &Grouped, mut state: State) -> State {
    let token = |(wildcard, at): (usize, usize)| wildcards[wildcard].0.tokens().get(at);
    if !state
        .iter()
        .any(|item| matches!(token(*item), Some(Token::Many)))
    {
        return state;
    }
    let past_stars: State = state
        .iter()
        .filter(|item| token(**item) == Some(&Token::Many))
        .map(|(wildcard, at)| (*wildcard, at + 1))
        .collect();
    let done = past_stars.iter().filter(|item| token(**item).is_none());
    let mut done: Vec<(usize, usize)> = done
        .map(|(wildcard, _)| (wildcards[*wildcard].1, *wildcard))
        .collect();
    done.sort_unstable();
    done.dedup_by_key(|(group, _)| *group);
    state.extend(past_stars);
    state.retain(|(wildcard, _)| {
        !done
            .iter()
            .any(|(group, _)| *group == wildcards[*wildcard].1)
    });
    for (group, _) in done {
        // Any member that ends in a star stands for the group, so take the same one each time.
        let ends_in_star = |(own, own_group): &(Wildcard, usize)| {
            *own_group == group && own.tokens().last() == Some(&Token::Many)
        };
        if let Some(first) = wildcards.iter().position(ends_in_star) {
            let length = wildcards[first].0.tokens().len();
            state.extend([(first, length - 1), (first, length)]);
        }
    }
    state.sort_unstable();
    state.dedup();
    state
}

/// Each character that a pattern names, and one for each way of being none of them.
fn alphabet(wildcards: &Grouped, case: Case) -> Vec<char> {
    let tokens = || wildcards.iter().flat_map(|(wildcard, _)| wildcard.tokens());
    let named: BTreeSet<char> = tokens().filter_map(Token::as_char).collect();
    let sets: FxHashSet<&Token> = tokens()
        .filter(|token| matches!(token, Token::Among(_)))
        .collect();
    let readable_first = ('x'..='z')
        .chain('a'..='w')
        .chain('0'..='9')
        .chain('\u{1}'..='\u{7f}')
        .chain(
            ('\u{4e00}'..='\u{9fff}')
                .filter(|c| !named.contains(c))
                .take(1),
        );
    let (mut kinds, mut kind) = (FxHashSet::default(), Vec::new());
    let is_possible = |c: &char| {
        *c != '/' && !named.contains(c) && (case == Case::Sensitive || !c.is_ascii_uppercase())
    };
    let others = readable_first.filter(is_possible).filter(|c| {
        kind.clear();
        kind.extend(sets.iter().map(|set| set.holds(*c)));
        !kinds.contains(&kind) && kinds.insert(kind.clone())
    });
    others
        .take(if sets.is_empty() { 1 } else { usize::MAX })
        .chain(named.iter().copied())
        .collect()
}
