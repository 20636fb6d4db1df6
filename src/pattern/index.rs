//! Finds the few patterns near a path among many, so that plain rules cost linear time.

use std::collections::BTreeMap;

use super::Pattern;

/// The positions of patterns in a list, by their [`Pattern::prefix`].
#[derive(Clone, Debug, Default)]
pub struct PrefixIndex(BTreeMap<String, Vec<usize>>);

impl PrefixIndex {
    pub fn new<'a, P: Pattern + 'a>(patterns: impl IntoIterator<Item = &'a P>) -> Self {
        let mut index = Self::default();
        for (position, pattern) in patterns.into_iter().enumerate() {
            index.0.entry(pattern.prefix().into_owned()).or_default().push(position);
        }
        index
    }

    /// The patterns whose prefix is `key` or lies above it, in list order.
    pub fn above(&self, key: &str) -> Vec<usize> {
        let ends = key.match_indices('/').map(|(at, _)| at.max(1)).chain([key.len()]);
        sorted(ends.filter_map(|end| self.0.get(key.get(..end)?)))
    }

    /// The patterns whose prefix lies above, at or beneath `key`, in list order.
    pub fn near(&self, key: &str) -> Vec<usize> {
        let inside = format!("{}/", key.trim_end_matches('/'));
        let beneath = self.0.range(inside.clone()..).take_while(|(prefix, _)| prefix.starts_with(&inside));
        sorted(beneath.map(|(_, positions)| positions).chain([&self.above(key)]))
    }
}

fn sorted<'a>(lists: impl Iterator<Item = &'a Vec<usize>>) -> Vec<usize> {
    let mut positions: Vec<usize> = lists.flatten().copied().collect();
    positions.sort_unstable();
    positions.dedup();
    positions
}
