//! Walks the trie of both sides' plain names, and from it the names that only wildcards tell apart.

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::classes::Classes;
use super::matcher::{Matcher, State};
use super::{Budget, Compared, Difference, TooComplex, patterns};
use crate::bind::Rules;
use crate::pattern::{AbsPath, Children, Glob, Groups, Pattern, Trie};
use crate::policy::Rule;

struct Walk<'a> {
    matcher: Matcher<'a>,
    budget: Budget,
    classes: Classes,
    /// The pairs of deciding rules that have an example.
    pairs: FxHashSet<[*const Rule<Glob>; 2]>,
    differences: Vec<Difference<'a, Glob>>,
    /// The states from which every name has been tried.
    seen: FxHashSet<State>,
    off_the_trie: VecDeque<(String, State)>,
}

/// Where a rule that `ignores` picks decides, there is no difference.
pub fn compare<'a>(
    sides: [&'a Rules<Glob>; 2],
    ignores: fn(&Rule<Glob>) -> bool,
) -> Compared<'a, Glob> {
    let (case, globs) = (sides[0].case(), Vec::from_iter(patterns(sides)));
    let keys: Vec<Cow<str>> = globs.iter().map(|glob| glob.prefix()).collect();
    let mut trie = Trie::<&str>::with_capacity(keys.len());
    // Each node's folder and name, as they were first spelt.
    let (mut spelt, mut nodes) = (vec![("", "")], Vec::with_capacity(keys.len()));
    for (key, glob) in keys.iter().zip(&globs) {
        nodes.push(trie.insert(key));
        let known = spelt.len();
        let upwards = std::iter::successors(Some(split(glob.base().as_str())), |(folder, _)| {
            Some(split(folder))
        });
        if trie.len() > known {
            spelt.extend(upwards.take(trie.len() - known));
            spelt[known..].reverse();
        }
    }
    let (children, starts) = (Children::of(&trie), Groups::new(trie.len(), &nodes));

    let mut walk = Walk {
        matcher: Matcher::new(sides, ignores),
        budget: Budget::for_lists(sides),
        classes: Classes::new(case),
        pairs: FxHashSet::default(),
        differences: Vec::new(),
        seen: FxHashSet::default(),
        off_the_trie: VecDeque::new(),
    };
    // Breadth first, so that examples are short.
    let mut open = VecDeque::from([(0, walk.matcher.step(&State::default(), "", starts.get(0)))]);
    while let Some((node, state)) = open.pop_front() {
        let (path, named) = (
            || [spelt[node].0, "/", spelt[node].1].concat(),
            children.get(node),
        );
        let is_child = |name: &str| trie.get(&case.fold(&beneath(&path(), name))).is_some();
        walk.visit(&path, &state, (!named.is_empty()).then_some(&is_child))?;
        open.extend(named.iter().map(|child| {
            (
                *child,
                walk.matcher
                    .step(&state, spelt[*child].1, starts.get(*child)),
            )
        }));
    }
    while let Some((path, state)) = walk.off_the_trie.pop_front() {
        walk.visit(&|| path.clone(), &state, None)?;
    }
    Ok(walk.differences)
}

fn split(path: &str) -> (&str, &str) {
    let (folder, name) = path.split_at(path.bytes().rposition(|byte| byte == b'/').unwrap_or(0));
    (folder, name.strip_prefix('/').unwrap_or(name))
}

fn beneath(folder: &str, name: &str) -> String {
    [folder.trim_end_matches('/'), "/", name].concat()
}

impl Walk<'_> {
    /// Decides a path, and queues a child for each class of the names that the trie lacks.
    fn visit(
        &mut self,
        path: &dyn Fn() -> String,
        state: &State,
        is_child: Option<&dyn Fn(&str) -> bool>,
    ) -> Result<(), TooComplex> {
        self.budget.spend(1 + state.size())?;
        let [left, right] = self.matcher.winners(state);
        let differs = left.verdict != right.verdict;
        if differs
            && !self.matcher.ignores(left)
            && !self.matcher.ignores(right)
            && self.pairs.insert([left, right])
        {
            self.differences.push(Difference {
                example: AbsPath::new(&path()),
                left,
                right,
            });
        }
        let Some((state, is_final)) = self.matcher.prune(state) else {
            return Ok(());
        };
        // Beside named children an unnamed one may be the only example of a pair, so a difference is followed.
        let is_done = match is_child {
            Some(_) => (is_final && !differs) || self.seen.contains(&state),
            None => is_final || !self.seen.insert(state.clone()),
        };
        if !is_done {
            let is_child = is_child.unwrap_or(&|_| false);
            let path = path();
            for name in self
                .matcher
                .names(&state, is_child, &mut self.classes, &mut self.budget)?
            {
                // The path is copied, and each live wildcard is tried on the name.
                self.budget
                    .spend(path.len() / 16 + state.size() * (1 + name.len() / 16))?;
                self.off_the_trie
                    .push_back((beneath(&path, &name), self.matcher.step(&state, &name, &[])));
            }
        }
        Ok(())
    }
}
