//! Matches a path against two rule lists at once, a name at a time.

use std::borrow::Cow;
use std::rc::Rc;

use super::classes::{Classes, group};
use super::{Budget, TooComplex, roles};
use crate::bind::Rules;
use crate::pattern::{Case, Glob, Segment};
use crate::policy::Rule;

/// A rule's pattern, or one of its exceptions. They are numbered as `patterns` lists them.
struct Entry<'a> {
    tail: &'a [Segment],
    side: usize,
    rule: &'a Rule<Glob>,
    /// The number of the rule's own pattern, which comes before its exceptions.
    first: usize,
    role: usize,
}

/// All that decides what happens at a path and beneath it, apart from the plain names still to come.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    /// For each side, the strongest rule without exceptions that covers the path. No weaker one is kept.
    sure: [usize; 2],
    /// The entries of rules with exceptions that cover the path.
    matched: Rc<[usize]>,
    /// Entries that may still match, with the position reached in their wildcards.
    alive: Rc<[(usize, usize)]>,
}

const FALLBACK: usize = usize::MAX;

impl Default for State {
    fn default() -> Self {
        Self {
            sure: [FALLBACK; 2],
            matched: Rc::default(),
            alive: Rc::default(),
        }
    }
}

impl State {
    pub fn size(&self) -> usize {
        self.matched.len() + self.alive.len()
    }
}

pub struct Matcher<'a> {
    sides: [&'a Rules<Glob>; 2],
    entries: Vec<Entry<'a>>,
    ignores: fn(&Rule<Glob>) -> bool,
    case: Case,
}

impl<'a> Matcher<'a> {
    pub fn new(sides: [&'a Rules<Glob>; 2], ignores: fn(&Rule<Glob>) -> bool) -> Self {
        let mut entries = Vec::with_capacity(sides[0].list().len() + sides[1].list().len());
        for (side, rules) in sides.into_iter().enumerate() {
            for (rule, role) in rules.list().iter().zip(roles(rules)) {
                let (first, globs) = (
                    entries.len(),
                    [&rule.pattern].into_iter().chain(rule.except.iter()),
                );
                globs.for_each(|glob| {
                    entries.push(Entry {
                        tail: glob.tail(),
                        side,
                        rule,
                        first,
                        role,
                    })
                });
            }
        }
        Self {
            sides,
            entries,
            ignores,
            case: sides[0].case(),
        }
    }

    pub fn ignores(&self, rule: &Rule<Glob>) -> bool {
        (self.ignores)(rule)
    }

    fn rest(&self, (entry, at): (usize, usize)) -> &'a [Segment] {
        self.entries[entry].tail.get(at..).unwrap_or(&[])
    }

    /// Goes down to `name`, where the plain names of the entries in `starts` end.
    pub fn step(&self, state: &State, name: &str, starts: &[usize]) -> State {
        let (mut sure, mut matched, mut alive) = (
            state.sure,
            Vec::new(),
            Vec::with_capacity(state.alive.len()),
        );
        let mut arrive = |entry: usize, mut at: usize| {
            let Entry {
                tail, side, rule, ..
            } = self.entries[entry];
            // A `**` may match nothing.
            while let Some(segment) = tail.get(at) {
                alive.push((entry, at));
                if !matches!(segment, Segment::AnyDepth) {
                    return;
                }
                at += 1;
            }
            if rule.except.is_empty() {
                sure[side] = sure[side].min(entry)
            } else {
                matched.push(entry)
            }
        };
        for &(entry, at) in state.alive.iter() {
            match self.rest((entry, at)).first() {
                Some(Segment::AnyDepth) => arrive(entry, at),
                Some(segment) if segment.matches(name, self.case) => arrive(entry, at + 1),
                _ => {}
            }
        }
        starts.iter().for_each(|entry| arrive(*entry, 0));

        let can_win = |entry: &usize| *entry < sure[self.entries[*entry].side];
        let matched = match matched.is_empty() && state.matched.iter().all(can_win) {
            true => Rc::clone(&state.matched),
            false => sorted(
                matched
                    .into_iter()
                    .chain(state.matched.iter().copied())
                    .filter(can_win)
                    .collect(),
            )
            .into(),
        };
        alive.retain(|(entry, _)| can_win(entry) && matched.binary_search(entry).is_err());
        let alive = if *alive == *state.alive {
            Rc::clone(&state.alive)
        } else {
            sorted(alive).into()
        };
        State {
            sure,
            matched,
            alive,
        }
    }

    /// The rules with exceptions that match on one side, the strongest first.
    fn matching(&self, state: &State, side: usize) -> impl Iterator<Item = usize> {
        let by_rule = state
            .matched
            .chunk_by(|a, b| self.entries[*a].first == self.entries[*b].first);
        by_rule.filter_map(move |entries| match entries {
            [only] if self.entries[*only].first == *only && self.entries[*only].side == side => {
                Some(*only)
            }
            _ => None,
        })
    }

    fn rule(&self, entry: usize, side: usize) -> &'a Rule<Glob> {
        self.entries
            .get(entry)
            .map_or(self.sides[side].fallback(), |entry| entry.rule)
    }

    pub fn winners(&self, state: &State) -> [&'a Rule<Glob>; 2] {
        let winner = |side| {
            self.rule(
                self.matching(state, side)
                    .next()
                    .unwrap_or(state.sure[side]),
                side,
            )
        };
        [winner(0), winner(1)]
    }

    /// Off the trie: forgets what can no longer decide, and says whether both verdicts are final.
    /// None if no name can change a winner.
    pub fn prune(&self, state: &State) -> Option<(State, bool)> {
        state.alive.first()?;
        let first = |entry: usize| self.entries[entry].first;
        let is_exception = |entry: usize, rule: usize| entry != rule && first(entry) == rule;
        let may_be_excepted = |rule: usize| {
            state
                .alive
                .iter()
                .any(|(entry, _)| is_exception(*entry, rule))
        };
        let settled = |side| {
            self.matching(state, side)
                .find(|rule| !may_be_excepted(*rule))
        };
        let sure = [0, 1].map(|side| settled(side).unwrap_or(state.sure[side]));
        let can_decide = |entry: &usize| {
            let rule = first(*entry);
            let is_possible =
                || state.matched.contains(&rule) || state.alive.iter().any(|(own, _)| *own == rule);
            rule < sure[self.entries[*entry].side]
                && !state.matched.iter().any(|other| is_exception(*other, rule))
                && (*entry == rule || is_possible())
        };
        let matched: Vec<usize> = state.matched.iter().copied().filter(can_decide).collect();
        let alive = match state.alive.iter().all(|(entry, _)| can_decide(entry)) {
            true => Rc::clone(&state.alive),
            false => state
                .alive
                .iter()
                .copied()
                .filter(|(entry, _)| can_decide(entry))
                .collect(),
        };
        let undecided = || {
            matched
                .iter()
                .chain(alive.iter().map(|(entry, _)| entry))
                .map(|at| &self.entries[*at])
        };
        if matched.is_empty() && undecided().all(|entry| self.ignores(entry.rule)) {
            return None;
        }
        let effect = |rule: &Rule<Glob>| (rule.verdict, self.ignores(rule));
        let is_final = undecided()
            .all(|entry| effect(entry.rule) == effect(self.rule(sure[entry.side], entry.side)));
        Some((
            State {
                sure,
                matched: matched.into(),
                alive,
            },
            is_final,
        ))
    }

    /// One of each class of names that the live wildcards tell apart, leaving out the children on the trie.
    pub fn names(
        &self,
        state: &State,
        is_child: &dyn Fn(&str) -> bool,
        classes: &mut Classes,
        budget: &mut Budget,
    ) -> Result<Vec<Cow<'a, str>>, TooComplex> {
        let (mut names, mut uses) = (Vec::new(), Vec::new());
        for &(entry, at) in state.alive.iter() {
            let Entry {
                side,
                role,
                first,
                rule,
                ..
            } = self.entries[entry];
            match self.rest((entry, at)) {
                [Segment::Name(name), ..] => {
                    names.push((name.as_str(), first == entry && self.ignores(rule)))
                }
                [Segment::Wild(wildcard), after @ ..] => {
                    // Only last names can stand in for each other.
                    let purpose = (
                        side,
                        role,
                        first == entry,
                        (!after.is_empty()).then_some((entry, at)),
                    );
                    uses.push((wildcard.folded(self.case), purpose));
                }
                _ => {}
            }
        }
        names.sort_unstable();
        names.dedup_by_key(|(name, _)| *name);
        let is_taken =
            |name: &str| names.iter().any(|(own, _)| self.case.same(own, name)) || is_child(name);
        // Without a wildcard all other names are one class, which also holds those that only ignored rules know.
        let has_wildcards = !uses.is_empty();
        let others = match has_wildcards {
            true => classes.names(group(uses), is_taken, budget)?,
            false => Vec::from_iter(
                (1..)
                    .map(|length| "x".repeat(length))
                    .find(|name| !is_taken(name)),
            ),
        };
        let named = names
            .iter()
            .filter(|(name, is_ignored)| (has_wildcards || !is_ignored) && !is_child(name));
        Ok(named
            .map(|(name, _)| (*name).into())
            .chain(others.into_iter().map(Into::into))
            .collect())
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
