//! Walks both sides' tries of names together. A plain name is a look-up; only the wildcards that are
//! alive at a folder enter the automaton.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::{Classes, group};
use super::{Budget, Compared, Difference, TooComplex, roles};
use crate::pattern::{AbsPath, Case, Glob, Segment};
use crate::policy::{Rule, Rules};

/// A rule's pattern, or one of its exceptions. They are numbered in list order, side by side.
struct Entry<'a> {
    glob: &'a Glob,
    side: usize,
    /// The number of the rule's own pattern, which comes before its exceptions.
    rule: usize,
    position: usize,
    role: usize,
}

#[derive(Default)]
struct Node<'a> {
    /// With the name as it was first spelt.
    children: Vec<(&'a str, usize)>,
    /// The entries whose plain names end here.
    starts: Vec<usize>,
}

/// All that decides what happens at a path and beneath it, apart from the trie.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// The entries that cover the path.
    matched: Rc<[usize]>,
    /// Entries that may still match, with the position reached in their wildcards.
    alive: Vec<(usize, usize)>,
}

struct Walk<'a> {
    sides: [&'a Rules<Glob>; 2],
    entries: Vec<Entry<'a>>,
    nodes: Vec<Node<'a>>,
    edges: FxHashMap<(usize, Cow<'a, str>), usize>,
    case: Case,
}

pub fn compare<'a>(sides: [&'a Rules<Glob>; 2]) -> Compared<'a, Glob> {
    let walk = Walk::new(sides);
    let (mut budget, mut classes) = (Budget::for_lists(sides), Classes::new(walk.case));
    let (mut seen, mut pairs, mut differences) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    // Each step as its parent and its name, so that only an example is ever spelt out.
    let mut steps: Vec<(usize, Cow<str>)> = vec![(0, "".into())];
    let mut open = VecDeque::from([(0, Some(0), walk.arrive(State::default(), Some(0)))]);
    while let Some((step, node, mut state)) = open.pop_front() {
        budget.spend(1 + state.alive.len() + state.matched.len())?;
        let [left, right] = [0, 1].map(|side| walk.winner(&state, side));
        if left.verdict != right.verdict && pairs.insert((&raw const *left, &raw const *right)) {
            let chain = std::iter::successors(Some(step), |step| Some(steps[*step].0).filter(|_| *step != 0));
            let mut names: Vec<&str> = chain.map(|step| steps[step].1.as_ref()).collect();
            names.reverse();
            differences.push(Difference { example: AbsPath::new(&names.join("/")), left, right });
        }
        let children = node.map_or(&[][..], |node| &walk.nodes[node].children);
        if children.is_empty() && (state.alive.is_empty() || walk.prune(&mut state) || !seen.insert(state.clone())) {
            continue;
        }
        let others = walk.other_names(&state, node, &mut classes, &mut budget)?;
        let named = children.iter().map(|(name, child)| ((*name).into(), Some(*child)));
        for (name, child) in named.chain(others.into_iter().map(|name| (name, None))) {
            open.push_back((steps.len(), child, walk.arrive(walk.advance(&state, &name), child)));
            steps.push((step, name));
        }
    }
    Ok(differences)
}

impl<'a> Walk<'a> {
    fn new(sides: [&'a Rules<Glob>; 2]) -> Self {
        let mut walk = Self {
            sides,
            entries: Vec::new(),
            nodes: vec![Node::default()],
            edges: FxHashMap::default(),
            case: sides[0].case(),
        };
        for (side, rules) in sides.into_iter().enumerate() {
            for (position, (rule, role)) in rules.list().iter().zip(roles(rules)).enumerate() {
                let first = walk.entries.len();
                for glob in [&rule.pattern].into_iter().chain(rule.except.iter()) {
                    walk.add(Entry { glob, side, rule: first, position, role });
                }
            }
        }
        walk
    }

    fn add(&mut self, entry: Entry<'a>) {
        let mut at = 0;
        for name in entry.glob.base().names() {
            let fresh = self.nodes.len();
            let child = *self.edges.entry((at, self.case.fold(name))).or_insert(fresh);
            if child == fresh {
                self.nodes[at].children.push((name, child));
                self.nodes.push(Node::default());
            }
            at = child;
        }
        self.nodes[at].starts.push(self.entries.len());
        self.entries.push(entry);
    }

    fn rest(&self, (entry, at): (usize, usize)) -> &'a [Segment] {
        self.entries[entry].glob.tail().get(at..).unwrap_or(&[])
    }

    fn rule(&self, entry: usize) -> &'a Rule<Glob> {
        &self.sides[self.entries[entry].side].list()[self.entries[entry].position]
    }

    fn advance(&self, state: &State, name: &str) -> State {
        let step = |&(entry, at): &(usize, usize)| match self.rest((entry, at)).first()? {
            Segment::AnyDepth => Some((entry, at)),
            segment => segment.matches(name, self.case).then_some((entry, at + 1)),
        };
        let mut alive = Vec::with_capacity(state.alive.len());
        alive.extend(state.alive.iter().filter_map(step));
        State { matched: Rc::clone(&state.matched), alive }
    }

    /// Takes up the entries that start at `node`, lets `**` match nothing, and notes what has matched.
    fn arrive(&self, mut state: State, node: Option<usize>) -> State {
        let (mut matched, mut next) = (Vec::with_capacity(state.matched.len() + 8), 0);
        for &entry in node.iter().flat_map(|node| &self.nodes[*node].starts) {
            match self.entries[entry].glob.is_plain() {
                true => matched.push(entry),
                false => state.alive.push((entry, 0)),
            }
        }
        while let Some(&(entry, at)) = state.alive.get(next) {
            match self.rest((entry, at)).first() {
                Some(Segment::AnyDepth) => state.alive.push((entry, at + 1)),
                Some(_) => {}
                None => matched.push(entry),
            }
            next += 1;
        }
        if !matched.is_empty() {
            matched.extend_from_slice(&state.matched);
            matched.sort_unstable();
            matched.dedup();
            state.alive.retain(|(entry, _)| matched.binary_search(entry).is_err());
            state.matched = matched.into();
        }
        state.alive.sort_unstable();
        state.alive.dedup();
        state
    }

    /// The rules of one side that match, the strongest first.
    fn matching(&self, state: &State, side: usize) -> impl Iterator<Item = usize> {
        let by_rule = state.matched.chunk_by(|a, b| self.entries[*a].rule == self.entries[*b].rule);
        by_rule.filter_map(move |entries| match entries {
            [only] if self.entries[*only].rule == *only && self.entries[*only].side == side => Some(*only),
            _ => None,
        })
    }

    fn winner(&self, state: &State, side: usize) -> &'a Rule<Glob> {
        self.matching(state, side).next().map_or(self.sides[side].fallback(), |entry| self.rule(entry))
    }

    /// Off the trie: forgets what can no longer decide. Returns whether both verdicts are final.
    fn prune(&self, state: &mut State) -> bool {
        let rule_of = |entry: usize| self.entries[entry].rule;
        let is_excepted = |rule: usize| state.matched.iter().any(|entry| *entry != rule && rule_of(*entry) == rule);
        let may_be_excepted =
            |rule: usize| state.alive.iter().any(|(entry, _)| *entry != rule && rule_of(*entry) == rule);
        let sure = [0, 1].map(|side| self.matching(state, side).find(|rule| !may_be_excepted(*rule)));
        let can_decide = |entry: usize| {
            let rule = rule_of(entry);
            let is_possible = || state.matched.contains(&rule) || state.alive.iter().any(|(own, _)| *own == rule);
            sure[self.entries[entry].side].is_none_or(|sure| rule <= sure)
                && !is_excepted(rule)
                && (entry == rule || is_possible())
        };
        let matched: Rc<[usize]> = state.matched.iter().copied().filter(|entry| can_decide(*entry)).collect();
        let alive: Vec<(usize, usize)> = state.alive.iter().copied().filter(|(entry, _)| can_decide(*entry)).collect();
        let verdicts =
            [0, 1].map(|side| sure[side].map_or(self.sides[side].fallback(), |entry| self.rule(entry)).verdict);
        let mut left = matched.iter().chain(alive.iter().map(|(entry, _)| entry));
        let is_final = left.all(|entry| self.rule(*entry).verdict == verdicts[self.entries[*entry].side]);
        *state = State { matched, alive };
        is_final
    }

    /// The names besides the trie's that the live wildcards tell apart.
    fn other_names(
        &self,
        state: &State,
        node: Option<usize>,
        classes: &mut Classes,
        budget: &mut Budget,
    ) -> Result<Vec<Cow<'a, str>>, TooComplex> {
        if state.alive.is_empty() {
            return Ok(Vec::new());
        }
        let is_child = |name: &str| node.is_some_and(|node| self.edges.contains_key(&(node, self.case.fold(name))));
        let (mut names, mut uses) = (Vec::new(), Vec::new());
        for &(entry, at) in &state.alive {
            match self.rest((entry, at)) {
                [Segment::Name(name), ..] => names.push(name.as_str()),
                [Segment::Wild(wildcard), after @ ..] => {
                    let Entry { side, role, rule, .. } = self.entries[entry];
                    // Only last names can stand in for each other.
                    uses.push((
                        wildcard.folded(self.case),
                        (side, role, rule == entry, if after.is_empty() { None } else { Some((entry, at)) }),
                    ));
                }
                _ => {}
            }
        }
        names.sort_unstable();
        names.dedup();
        let is_taken = |name: &str| is_child(name) || names.iter().any(|own| self.case.same(own, name));
        // Without a wildcard, all other names are one class.
        let any_other = || (1..).map(|length| "x".repeat(length)).find(|name| !is_taken(name));
        let others = if uses.is_empty() {
            any_other().into_iter().collect()
        } else {
            classes.names(group(uses), is_taken, budget)?
        };
        Ok(names
            .iter()
            .filter(|name| !is_child(name))
            .map(|name| (*name).into())
            .chain(others.into_iter().map(Into::into))
            .collect())
    }
}
