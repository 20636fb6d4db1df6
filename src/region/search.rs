//! Finds a subject in a region, guided by the subjects that turn out not to be in it.
//!
//! The search holds a few patterns that the subject must lie inside or outside of, and guesses a
//! subject from those alone. If the guess breaks one of the goals, there are only so many ways to
//! mend that, each of which adds a pattern or a smaller goal. It tries them all.

use std::borrow::Borrow;
use std::cell::Cell;

use super::budget::{Budget, Exhausted, TooHard};
use super::list::Sought;
use super::set::{Entry, Region};
use super::shape::Shape;
use crate::pattern::{Near, Pattern};

/// Keeps the recursion within any stack.
const DEEPEST: usize = 300;

pub type Example<P> = <<P as Pattern>::Subject as ToOwned>::Owned;
type Guess<'g, P> = Sought<'g, <P as Pattern>::Subject>;
type Found<P> = Result<Option<Example<P>>, Exhausted>;

enum Goal<'a, P> {
    /// The list gives this answer.
    Answers(&'a Region<P>, bool),
    /// Before this position, no entry that would give the other answer matches.
    NothingAhead(&'a Region<P>, usize, bool),
    /// Smaller goals have taken its place.
    Replaced,
}

/// How a guess breaks a goal.
enum Fault<'a, P> {
    /// An entry that gives the wrong answer matches, at this position. Without one, none matches.
    WrongAnswer(&'a Region<P>, bool, Option<usize>),
    Ahead(&'a Entry<P>),
}

struct Search<'a, P> {
    inside: Vec<&'a P>,
    outside: Vec<&'a P>,
    goals: Vec<Goal<'a, P>>,
    last_broken: Cell<usize>,
    depth: usize,
    budget: Budget,
}

impl<P: Shape> Region<P> {
    /// None if the region is empty.
    pub fn example(&self) -> Result<Option<Example<P>>, TooHard<P>> {
        let mut search = Search {
            inside: Vec::new(),
            outside: Vec::new(),
            goals: vec![Goal::Answers(self, true)],
            last_broken: Cell::new(0),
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

impl<'a, P: Shape> Search<'a, P> {
    fn guess(&mut self) -> Found<P> {
        match P::example_between(&self.inside, &self.outside, &mut self.budget)? {
            Some(guess) => self.go_on(&Sought::new(guess.borrow(), P::route_of)),
            None => Ok(None),
        }
    }

    /// `guess` lies inside and outside of the patterns as it should.
    fn go_on(&mut self, guess: &Guess<P>) -> Found<P> {
        self.budget.spend(10 + self.goals.len())?;
        // The latest goals are the smallest, and the likeliest to end this branch.
        let mut goals = self.goals.iter().enumerate().rev();
        let Some((at, fault)) = goals.find_map(|(at, goal)| Some((at, self.fault(goal, guess)?)))
        else {
            return Ok(Some(guess.item.to_owned()));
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

    fn fault(&self, goal: &Goal<'a, P>, guess: &Guess<P>) -> Option<Fault<'a, P>> {
        match *goal {
            Goal::Answers(list, wanted) => (list.answer_for(guess) != wanted).then(|| {
                let culprit = self.culprit(list, list.len(), wanted, guess);
                Fault::WrongAnswer(list, wanted, culprit)
            }),
            Goal::NothingAhead(list, position, wanted) => self
                .culprit(list, position, wanted, guess)
                .map(|culprit| Fault::Ahead(list.entry(culprit))),
            Goal::Replaced => None,
        }
    }

    /// Any entry with the wrong answer would do, and the one that is hardest to miss ends the branch
    /// soonest. That is one whose pattern the subject must lie inside, or else a wide one.
    fn culprit(
        &self,
        list: &'a Region<P>,
        end: usize,
        wanted: bool,
        guess: &Guess<P>,
    ) -> Option<usize> {
        let wrong = list
            .list
            .near(guess)
            .before(end)
            .all_around(|position| list.answer(position) == Some(!wanted));
        let mut very_pattern = None;
        let mut widest = None;
        for position in wrong {
            let entry = list.entry(position);
            if !entry.matches(guess) {
                continue;
            }
            let pattern = entry.pattern.as_ref();
            let is_bare = entry.conditions.is_empty();
            if is_bare && pattern.is_some_and(|pattern| self.is_inescapable(pattern)) {
                return Some(position);
            }
            if pattern.is_some_and(|pattern| self.inside.contains(&pattern)) {
                very_pattern.get_or_insert(position);
            }
            if widest.is_none_or(|other| is_bare && entry.is_wider_than(list.entry(other))) {
                widest = Some(position);
            }
        }
        very_pattern.or(widest)
    }

    /// Either the culprit misses, or an entry ahead of it gives the right answer.
    fn mend_answer(
        &mut self,
        goal: usize,
        list: &'a Region<P>,
        wanted: bool,
        culprit: Option<usize>,
        guess: &Guess<P>,
    ) -> Found<P> {
        if let Some(position) = culprit
            && let Some(found) = self.miss(list.entry(position), guess)?
        {
            return Ok(Some(found));
        }
        let inside = self.inside.iter().map(|own| Sought::new(*own, P::route));
        let narrowest = inside.max_by_key(|own| own.route().len());
        let near = narrowest.map_or_else(|| Near::whole(list.len()), |own| list.list.near(&own));
        let end = culprit.unwrap_or(list.len());
        let own = std::mem::replace(&mut self.goals[goal], Goal::Replaced);
        for position in near
            .before(end)
            .all(|position| list.answer(position) == Some(wanted))
        {
            if let Some(found) = self.win_with(list, position, wanted, guess)? {
                return Ok(Some(found));
            }
        }
        self.goals[goal] = own;
        Ok(None)
    }

    /// Seeks a subject that the entry at `position` matches, and no entry of the other answer ahead of it.
    fn win_with(
        &mut self,
        list: &'a Region<P>,
        position: usize,
        answer: bool,
        guess: &Guess<P>,
    ) -> Found<P> {
        let entry = list.entry(position);
        if entry.pattern.as_ref().is_some_and(|pattern| {
            self.is_out_of_reach(&list.list.seek(position, pattern, P::route))
        }) {
            return Ok(None);
        }
        let (goals, inside) = (self.goals.len(), self.inside.len());
        if position > 0 {
            self.goals.push(Goal::NothingAhead(list, position, answer));
        }
        self.goals.extend(
            entry
                .conditions
                .iter()
                .rev()
                .map(|condition| Goal::Answers(condition, true)),
        );
        self.inside.extend(&entry.pattern);
        let still_fits = entry
            .pattern
            .as_ref()
            .is_none_or(|pattern| pattern.matches(guess.item));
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
    fn miss(&mut self, entry: &'a Entry<P>, guess: &Guess<P>) -> Found<P> {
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
            self.goals.push(Goal::Answers(condition, false));
            let found = self.go_on(guess)?;
            self.goals.pop();
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn is_out_of_reach(&self, sought: &Sought<P>) -> bool {
        let pattern = sought.item;
        self.inside.iter().any(|inside| !inside.overlaps(pattern))
            || self
                .outside
                .iter()
                .any(|outside| *outside == pattern || outside.contains(pattern))
            || self.plainly_breaks_a_goal(sought)
    }

    /// Most rules stand in both lists of a comparison, and this settles them without a guess.
    fn plainly_breaks_a_goal(&self, pattern: &Sought<P>) -> bool {
        let breaks = |at: usize| match self.goals.get(at) {
            Some(Goal::Answers(list, wanted)) => list.plainly_answers(pattern, !wanted),
            _ => false,
        };
        // Neighbouring rules mostly break the same goal.
        let latest = self.last_broken.get();
        let others = (0..self.goals.len()).rev().filter(|at| *at != latest);
        let broken = [latest].into_iter().chain(others).find(|at| breaks(*at));
        broken.map(|at| self.last_broken.set(at)).is_some()
    }

    fn is_inescapable(&self, pattern: &P) -> bool {
        self.inside
            .iter()
            .any(|inside| *inside == pattern || pattern.contains(inside))
    }
}
