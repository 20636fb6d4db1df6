//! Finds a subject in a region, guided by the subjects that turn out not to be in it.
//!
//! The search holds a few patterns that the subject must lie inside or outside of, and guesses a
//! subject from those alone. If the guess breaks one of the goals, there are only so many ways to
//! mend that, each of which adds a pattern or a smaller goal. It tries them all.

use std::borrow::Borrow;

use super::budget::{Budget, Exhausted, TooHard};
use super::set::{Entry, List, Region};
use super::shape::Shape;
use crate::pattern::Pattern;

/// Keeps the recursion within any stack.
const DEEPEST: usize = 300;

pub type Example<P> = <<P as Pattern>::Subject as ToOwned>::Owned;
type Found<P> = Result<Option<Example<P>>, Exhausted>;

enum Goal<'a, P> {
    /// The list gives this answer.
    Answers(&'a List<P>, bool),
    /// Before this position, no entry that would give the other answer matches.
    NothingAhead(&'a List<P>, usize, bool),
    /// Smaller goals have taken its place.
    Replaced,
}

/// How a guess breaks a goal.
enum Fault<'a, P> {
    /// An entry that gives the wrong answer matches, at this position. Without one, none matches.
    WrongAnswer(&'a List<P>, bool, Option<(usize, &'a Entry<P>)>),
    Ahead(&'a Entry<P>),
}

struct Search<'a, P> {
    inside: Vec<&'a P>,
    outside: Vec<&'a P>,
    goals: Vec<Goal<'a, P>>,
    depth: usize,
    budget: Budget,
}

impl<P: Shape> Region<P> {
    /// None if the region is empty.
    pub fn example(&self) -> Result<Option<Example<P>>, TooHard<P>> {
        let mut search = Search {
            inside: Vec::new(),
            outside: Vec::new(),
            goals: vec![Goal::holds(self, true)],
            depth: 0,
            budget: Budget::for_patterns(self.list.size),
        };
        // Only a branch that finds nothing is undone, so a failure shows where the search was.
        search.guess().map_err(|Exhausted| {
            let patterns = search
                .inside
                .iter()
                .rev()
                .chain(search.outside.iter().rev());
            TooHard(patterns.map(|pattern| (*pattern).clone()).collect())
        })
    }
}

impl<'a, P> Goal<'a, P> {
    fn holds(region: &'a Region<P>, wanted: bool) -> Self {
        Self::Answers(&region.list, wanted != region.is_inverted)
    }
}

impl<'a, P: Shape> Search<'a, P> {
    fn guess(&mut self) -> Found<P> {
        match P::example_between(&self.inside, &self.outside, &mut self.budget)? {
            Some(guess) => self.go_on(guess.borrow()),
            None => Ok(None),
        }
    }

    /// `guess` lies inside and outside of the patterns as it should.
    fn go_on(&mut self, guess: &P::Subject) -> Found<P> {
        self.budget.spend(10 + self.goals.len())?;
        // The latest goals are the smallest, and the likeliest to end this branch.
        let mut goals = self.goals.iter().enumerate().rev();
        let Some((at, fault)) = goals.find_map(|(at, goal)| Some((at, self.fault(goal, guess)?)))
        else {
            return Ok(Some(guess.to_owned()));
        };
        if self.depth == DEEPEST {
            return Err(Exhausted);
        }
        self.depth += 1;
        let found = match fault {
            Fault::WrongAnswer(list, wanted, culprit) => {
                self.mend_answer(at, list, wanted, culprit, guess)?
            }
            Fault::Ahead(entry) => self.miss(entry, guess)?,
        };
        self.depth -= 1;
        Ok(found)
    }

    fn fault(&self, goal: &Goal<'a, P>, guess: &P::Subject) -> Option<Fault<'a, P>> {
        match *goal {
            Goal::Answers(list, wanted) => {
                let mut matching = list.matching(guess).peekable();
                let answer = matching
                    .peek()
                    .map_or(list.otherwise, |(_, entry)| entry.is_inside);
                (answer != wanted)
                    .then(|| Fault::WrongAnswer(list, wanted, self.culprit(matching, wanted)))
            }
            Goal::NothingAhead(list, position, wanted) => {
                let ahead = list.matching(guess).take_while(|(own, _)| *own < position);
                self.culprit(ahead, wanted)
                    .map(|(_, entry)| Fault::Ahead(entry))
            }
            Goal::Replaced => None,
        }
    }

    /// Any entry with the wrong answer would do, and the one that is hardest to miss ends the branch
    /// soonest. That is one whose pattern the subject must lie inside, or else a wide one.
    fn culprit(
        &self,
        matching: impl Iterator<Item = (usize, &'a Entry<P>)>,
        wanted: bool,
    ) -> Option<(usize, &'a Entry<P>)> {
        let mut very_pattern = None;
        let mut widest: Option<(usize, &'a Entry<P>)> = None;
        for (position, entry) in matching.filter(|(_, entry)| entry.is_inside != wanted) {
            let pattern = entry.pattern.as_ref();
            let is_bare = entry.conditions.is_empty();
            if is_bare && pattern.is_some_and(|pattern| self.is_inescapable(pattern)) {
                return Some((position, entry));
            }
            if pattern.is_some_and(|pattern| self.inside.contains(&pattern)) {
                very_pattern.get_or_insert((position, entry));
            }
            if widest.is_none_or(|(_, other)| is_bare && entry.is_wider_than(other)) {
                widest = Some((position, entry));
            }
        }
        very_pattern.or(widest)
    }

    /// Either the culprit misses, or an entry ahead of it gives the right answer.
    fn mend_answer(
        &mut self,
        goal: usize,
        list: &'a List<P>,
        wanted: bool,
        culprit: Option<(usize, &'a Entry<P>)>,
        guess: &P::Subject,
    ) -> Found<P> {
        if let Some((_, entry)) = culprit
            && let Some(found) = self.miss(entry, guess)?
        {
            return Ok(Some(found));
        }
        let end = culprit.map_or(list.entries.len(), |(position, _)| position);
        let prefixes = self.inside.iter().copied().map(P::index_prefix);
        let narrowest = prefixes.max_by_key(|prefix| prefix.len());
        let near = list.near(narrowest.as_deref());
        let own = std::mem::replace(&mut self.goals[goal], Goal::Replaced);
        for &position in near.iter().take_while(|position| **position < end) {
            if let Some(entry) = list
                .entries
                .get(position)
                .filter(|entry| entry.is_inside == wanted)
                && let Some(found) = self.win_with(list, position, entry, guess)?
            {
                return Ok(Some(found));
            }
        }
        self.goals[goal] = own;
        Ok(None)
    }

    /// Seeks a subject that `entry` matches, and no entry of the other answer ahead of it.
    fn win_with(
        &mut self,
        list: &'a List<P>,
        position: usize,
        entry: &'a Entry<P>,
        guess: &P::Subject,
    ) -> Found<P> {
        if entry
            .pattern
            .as_ref()
            .is_some_and(|pattern| self.is_out_of_reach(pattern))
        {
            return Ok(None);
        }
        let (goals, inside) = (self.goals.len(), self.inside.len());
        if position > 0 {
            self.goals
                .push(Goal::NothingAhead(list, position, entry.is_inside));
        }
        self.goals.extend(
            entry
                .conditions
                .iter()
                .rev()
                .map(|condition| Goal::holds(condition, true)),
        );
        self.inside.extend(&entry.pattern);
        let still_fits = entry
            .pattern
            .as_ref()
            .is_none_or(|pattern| pattern.matches(guess));
        let found = if still_fits {
            self.go_on(guess)?
        } else {
            self.guess()?
        };
        self.goals.truncate(goals);
        self.inside.truncate(inside);
        Ok(found)
    }

    /// Seeks a subject outside the entry's pattern, or outside one of its conditions.
    fn miss(&mut self, entry: &'a Entry<P>, guess: &P::Subject) -> Found<P> {
        if let Some(pattern) = entry
            .pattern
            .as_ref()
            .filter(|pattern| !self.is_inescapable(pattern))
        {
            self.outside.push(pattern);
            let found = self.guess()?;
            self.outside.pop();
            if found.is_some() {
                return Ok(found);
            }
        }
        for condition in &entry.conditions {
            self.goals.push(Goal::holds(condition, false));
            let found = self.go_on(guess)?;
            self.goals.pop();
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn is_out_of_reach(&self, pattern: &P) -> bool {
        self.inside.iter().any(|inside| !inside.overlaps(pattern))
            || self
                .outside
                .iter()
                .any(|outside| *outside == pattern || outside.contains(pattern))
            || (pattern.is_plain() && self.plainly_breaks_a_goal(pattern))
    }

    /// Most plain rules stand in both lists of a comparison, and this settles them without a guess.
    fn plainly_breaks_a_goal(&self, pattern: &P) -> bool {
        let prefix = pattern.index_prefix();
        self.goals.iter().rev().any(|goal| match *goal {
            Goal::Answers(list, wanted) => list.plainly_answers(pattern, &prefix, !wanted),
            Goal::NothingAhead(..) | Goal::Replaced => false,
        })
    }

    fn is_inescapable(&self, pattern: &P) -> bool {
        self.inside
            .iter()
            .any(|inside| *inside == pattern || pattern.contains(inside))
    }
}
