//! Where a pattern or a subject stands in an index: its leading names, each as a hash.
//!
//! The hash ignores letter case, and two names may share one. Either only brings more patterns near.

use super::{Case, Wildcard};

/// Longer routes are cut, which again only brings more patterns near.
const LONGEST: usize = 31;

#[derive(Default)]
pub struct Route {
    names: [u32; LONGEST],
    length: u32,
}

fn hash_more(hash: u32, byte: u8) -> u32 {
    const SMALL_LETTER_BIT: u8 = 0x20;
    const FNV_PRIME: u32 = 0x0100_0193;
    (hash ^ u32::from(byte | SMALL_LETTER_BIT)).wrapping_mul(FNV_PRIME)
}

impl Route {
    pub(super) fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut route = Self::default();
        names.into_iter().for_each(|name| route.add(name));
        route
    }

    /// The same as its names one by one would give, in one pass.
    pub(super) fn of_path(path: &str) -> Self {
        if !path.is_ascii() {
            return Self::of(path.split('/').skip(1));
        }
        let mut route = Self::default();
        let mut hash = 0;
        for byte in path.bytes().skip(1) {
            if byte == b'/' {
                route.push(std::mem::take(&mut hash));
            } else {
                hash = hash_more(hash, byte);
            }
        }
        if path != "/" {
            route.push(hash);
        }
        route
    }

    /// From the top: `a.test` stands beneath `test`.
    pub(super) fn of_host_name(name: &str) -> Self {
        let mut route = Self::default();
        for label in name.as_bytes().rsplit(|byte| *byte == b'.') {
            route.push(label.iter().copied().fold(0, hash_more));
        }
        route
    }

    pub(super) fn add(&mut self, name: &str) {
        if name.is_ascii() {
            self.push(name.bytes().fold(0, hash_more));
        } else {
            self.push(Case::Ignored.fold(name).bytes().fold(0, hash_more));
        }
    }

    /// Adds it if it stands for one name, in one letter case or in any. Says whether it does.
    pub(super) fn add_wildcard(&mut self, name: &Wildcard) -> bool {
        let mut hash = 0;
        for token in name.tokens() {
            match token.in_lower_case() {
                Some(c) if c.is_ascii() => hash = hash_more(hash, c as u8),
                _ => return name.as_literal().map(|name| self.add(&name)).is_some(),
            }
        }
        self.push(hash);
        true
    }

    pub(super) fn push(&mut self, hash: u32) {
        if let Some(slot) = self.names.get_mut(self.length as usize) {
            *slot = hash;
            self.length += 1;
        }
    }

    pub(super) fn reverse(&mut self) {
        self.names[..self.length as usize].reverse();
    }

    pub fn len(&self) -> usize {
        self.length as usize
    }

    pub(super) fn names(&self) -> &[u32] {
        &self.names[..self.length as usize]
    }
}
