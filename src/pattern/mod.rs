//! Validated path, host and name patterns: matching, containment and intersection. Knows no rules.

mod absolute;
mod endpoint;
mod error;
mod glob;
mod host;
mod index;
mod path;
mod token;
mod trie;
mod wildcard;

use std::borrow::Cow;

pub use absolute::{AbsPath, Case};
pub use endpoint::{Endpoint, Host};
pub use error::PatternError;
pub use glob::{Glob, Segment};
pub use host::{HostPattern, Hosts};
pub use index::PrefixIndex;
pub use path::{Anchor, PathPattern};
pub use token::{CharSet, Token};
pub use trie::{Children, Groups, Trie};
pub use wildcard::Wildcard;

/// A set of paths, endpoints or names.
pub trait Pattern: Clone + std::fmt::Display {
    type Subject: ?Sized + ToOwned<Owned: std::fmt::Debug>;

    fn matches(&self, subject: &Self::Subject) -> bool;

    /// Whether all of `other` lies inside. Between two odd wildcards it may say no where the answer
    /// is yes, never the reverse.
    fn contains(&self, other: &Self) -> bool;

    fn overlaps(&self, other: &Self) -> bool;

    /// Patterns for what both cover. Where that has no short spelling, they cover less.
    fn intersection(&self, other: &Self) -> Vec<Self>;

    /// A path above everything that the pattern covers, for look-ups in a [`PrefixIndex`].
    fn prefix(&self) -> Cow<'_, str>;

    /// The subject's key in a [`PrefixIndex`].
    fn key(subject: &Self::Subject, case: Case) -> Cow<'_, str>;
}

/// Whether `pattern` accounts for `items`: all of them, or with `open_end` some first ones.
///
/// Only the latest star is ever retried, so the time is at worst the product of the two lengths.
fn fits<P: Copy, I>(
    mut pattern: impl Iterator<Item = P> + Clone,
    mut items: impl Iterator<Item = I> + Clone,
    open_end: bool,
    is_star: impl Fn(P) -> bool,
    accepts: impl Fn(P, I) -> bool,
) -> bool {
    let mut retry = None;
    loop {
        let goes_on = match pattern.next() {
            None if open_end || items.next().is_none() => return true,
            None => false,
            Some(piece) if is_star(piece) => {
                retry = Some((pattern.clone(), items.clone()));
                true
            }
            Some(piece) => items.next().is_some_and(|item| accepts(piece, item)),
        };
        if !goes_on {
            // The star swallows one more.
            let Some((resume, from)) = &mut retry else {
                return false;
            };
            if from.next().is_none() {
                return false;
            }
            (pattern, items) = (resume.clone(), from.clone());
        }
    }
}

#[cfg(test)]
mod tests;
