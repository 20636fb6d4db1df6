//! Finds the few patterns near a path among many, so that plain rules cost linear time.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::{Children, Groups, Pattern, Trie};

/// The positions of patterns in a list, in a trie of their [`Pattern::prefix`].
#[derive(Clone, Debug)]
pub struct PrefixIndex {
    trie: Trie<Box<str>>,
    children: Children,
    /// For each node, the patterns whose prefix it is.
    own: Groups,
    /// For each node, its own and those of all above it.
    above: Vec<OnceLock<Vec<usize>>>,
}

impl PrefixIndex {
    pub fn new<'a, P: Pattern + 'a>(patterns: impl IntoIterator<Item = &'a P>) -> Self {
        Self::of_prefixes(patterns.into_iter().map(P::prefix))
    }

    pub fn of_prefixes<'a>(prefixes: impl Iterator<Item = Cow<'a, str>>) -> Self {
        let mut trie = Trie::with_capacity(prefixes.size_hint().0);
        let nodes: Vec<usize> = prefixes.map(|prefix| trie.insert(&prefix)).collect();
        Self {
            above: vec![OnceLock::new(); trie.len()],
            children: Children::of(&trie),
            own: Groups::new(trie.len(), &nodes),
            trie,
        }
    }

    fn down_to(&self, node: usize) -> &[usize] {
        self.above[node].get_or_init(|| {
            let chain = std::iter::successors(Some(node), |node| self.trie.parent(*node));
            let mut positions = Vec::with_capacity(8);
            for node in chain {
                positions.extend_from_slice(self.own.get(node));
            }
            positions.sort_unstable();
            positions
        })
    }

    /// The patterns whose prefix is `key` or lies above it, in list order.
    pub fn above(&self, key: &str) -> &[usize] {
        self.down_to(self.trie.find(key).0)
    }

    /// The patterns whose prefix lies above, at or beneath `key`, in list order.
    pub fn near(&self, key: &str) -> Cow<'_, [usize]> {
        let (node, found) = self.trie.find(key);
        let mut positions = Cow::from(self.down_to(node));
        if found.len() == key.len() && !self.children.get(node).is_empty() {
            let mut open = self.children.get(node).to_vec();
            while let Some(next) = open.pop() {
                positions.to_mut().extend_from_slice(self.own.get(next));
                open.extend_from_slice(self.children.get(next));
            }
            positions.to_mut().sort_unstable();
        }
        positions
    }
}
