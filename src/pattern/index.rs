//! Finds the few patterns near a path among many, so that plain rules cost linear time.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Pattern;
use super::absolute::names;

/// The positions of patterns in a list, in a trie of their [`Pattern::prefix`].
#[derive(Clone, Debug)]
pub struct PrefixIndex(Vec<Node>);

#[derive(Clone, Debug, Default)]
struct Node {
    parent: Option<usize>,
    children: FxHashMap<Box<str>, usize>,
    own: Vec<usize>,
    /// Those of this node and all above it.
    above: OnceCell<Vec<usize>>,
}

impl PrefixIndex {
    pub fn new<'a, P: Pattern + 'a>(patterns: impl IntoIterator<Item = &'a P>) -> Self {
        let mut nodes = vec![Node::default()];
        for (position, pattern) in patterns.into_iter().enumerate() {
            let mut at = 0;
            for name in names(&pattern.prefix()) {
                let next = nodes.len();
                at = match nodes[at].children.get(name) {
                    Some(child) => *child,
                    None => {
                        nodes[at].children.insert(name.into(), next);
                        nodes.push(Node { parent: Some(at), ..Node::default() });
                        next
                    }
                };
            }
            nodes[at].own.push(position);
        }
        Self(nodes)
    }

    /// The last node on the way to `key`, and whether it is the key's own.
    fn find(&self, key: &str) -> (&Node, bool) {
        let mut node = &self.0[0];
        for name in names(key) {
            match node.children.get(name) {
                Some(child) => node = &self.0[*child],
                None => return (node, false),
            }
        }
        (node, true)
    }

    fn down_to<'a>(&'a self, node: &'a Node) -> &'a [usize] {
        node.above.get_or_init(|| {
            let chain = std::iter::successors(Some(node), |node| node.parent.map(|parent| &self.0[parent]));
            let mut positions: Vec<usize> = chain.flat_map(|node| &node.own).copied().collect();
            positions.sort_unstable();
            positions
        })
    }

    /// The patterns whose prefix is `key` or lies above it, in list order.
    pub fn above(&self, key: &str) -> &[usize] {
        self.down_to(self.find(key).0)
    }

    /// The patterns whose prefix lies above, at or beneath `key`, in list order.
    pub fn near(&self, key: &str) -> Cow<'_, [usize]> {
        let (node, is_own) = self.find(key);
        let mut positions = Cow::from(self.down_to(node));
        if is_own && !node.children.is_empty() {
            let mut open: Vec<usize> = node.children.values().copied().collect();
            while let Some(next) = open.pop() {
                positions.to_mut().extend(&self.0[next].own);
                open.extend(self.0[next].children.values());
            }
            positions.to_mut().sort_unstable();
        }
        positions
    }
}
