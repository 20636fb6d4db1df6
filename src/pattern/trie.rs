//! Paths and the folders above them, numbered so that each comes after its parent. The root is 0.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Keyed by whole paths, since most look-ups then end at the first or second try.
#[derive(Clone, Debug)]
pub struct Trie<K> {
    numbers: FxHashMap<K, usize>,
    parents: Vec<usize>,
}

fn parent(path: &str) -> &str {
    path.get(..path.bytes().rposition(|byte| byte == b'/').unwrap_or(0))
        .unwrap_or("")
}

impl<K: Borrow<str> + Hash + Eq> Trie<K> {
    pub fn with_capacity(paths: usize) -> Self {
        Self {
            numbers: FxHashMap::with_capacity_and_hasher(paths, Default::default()),
            parents: vec![0],
        }
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        if node == 0 {
            return None;
        }
        self.parents.get(node).copied()
    }

    pub fn get(&self, path: &str) -> Option<usize> {
        if matches!(path, "" | "/") {
            Some(0)
        } else {
            self.numbers.get(path).copied()
        }
    }

    /// The last node on the way to `path`, and its own path.
    pub fn find<'p>(&self, mut path: &'p str) -> (usize, &'p str) {
        loop {
            match self.get(path) {
                Some(node) => return (node, path),
                None => path = parent(path),
            }
        }
    }

    pub fn insert<'p>(&mut self, path: &'p str) -> usize
    where
        K: From<&'p str>,
    {
        let (mut node, mut known) = self.find(path);
        while known.len() < path.len() {
            let end = path
                .bytes()
                .skip(known.len() + 1)
                .position(|byte| byte == b'/');
            known = end
                .and_then(|end| path.get(..known.len() + 1 + end))
                .unwrap_or(path);
            self.numbers.insert(known.into(), self.parents.len());
            self.parents.push(node);
            node = self.parents.len() - 1;
        }
        node
    }
}

/// Numbers in numbered groups, all in one allocation.
#[derive(Clone, Debug)]
pub struct Groups {
    starts: Vec<usize>,
    members: Vec<usize>,
}

impl Groups {
    /// `group_of` gives the group of 0, of 1 and so on, each below `groups`.
    pub fn new(groups: usize, group_of: &[usize]) -> Self {
        let mut starts = vec![0; groups + 1];
        for group in group_of {
            starts[*group] += 1;
        }
        // Each group is filled from its end, so these sums become the starts.
        for group in 1..=groups {
            starts[group] += starts[group - 1];
        }
        let mut members = vec![0; group_of.len()];
        for (member, group) in group_of.iter().enumerate().rev() {
            starts[*group] -= 1;
            members[starts[*group]] = member;
        }
        Self { starts, members }
    }

    /// In rising order.
    pub fn get(&self, group: usize) -> &[usize] {
        &self.members[self.starts[group]..self.starts[group + 1]]
    }
}

/// The children of each node of a trie.
#[derive(Clone, Debug)]
pub struct Children(Groups);

impl Children {
    pub fn of<K>(trie: &Trie<K>) -> Self {
        Self(Groups::new(trie.parents.len(), &trie.parents))
    }

    pub fn get(&self, node: usize) -> &[usize] {
        // The root is filed as its own first child.
        let children = self.0.get(node);
        if node == 0 { &children[1..] } else { children }
    }
}
