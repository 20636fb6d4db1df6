//! Validated path, host and name patterns: matching, containment and intersection. Knows no rules.

mod absolute;
mod error;
mod glob;
mod host;
mod index;
mod path;
mod wildcard;

pub use absolute::{AbsPath, Case};
pub use error::PatternError;
pub use glob::{Glob, Segment};
pub use host::{Endpoint, Host, HostPattern, Hosts};
pub use index::PrefixIndex;
pub use path::{Anchor, PathPattern};
pub use wildcard::{CharSet, Token, Wildcard};

/// A set of paths, endpoints or names.
pub trait Pattern: Clone + std::fmt::Display {
    type Subject: ?Sized;

    fn matches(&self, subject: &Self::Subject) -> bool;

    /// Whether all of `other` lies inside. Between two odd wildcards it may say no where the answer
    /// is yes, never the reverse.
    fn contains(&self, other: &Self) -> bool;

    fn overlaps(&self, other: &Self) -> bool;

    /// Patterns for what both cover. Where that has no short spelling, they cover less.
    fn intersection(&self, other: &Self) -> Vec<Self>;

    /// A path above everything that the pattern covers, for look-ups in a [`PrefixIndex`].
    fn prefix(&self) -> std::borrow::Cow<'_, str> {
        "/".into()
    }

    /// The subject's key in a [`PrefixIndex`].
    fn key(_subject: &Self::Subject, _case: Case) -> std::borrow::Cow<'_, str> {
        "/".into()
    }
}

/// Whether `pattern` accounts for `items`: all of them, or with `open_end` some first ones.
///
/// Only the latest star is ever retried, so the time is at worst the product of the two lengths.
fn fits<P, I>(
    pattern: &[P],
    items: &[I],
    open_end: bool,
    is_star: impl Fn(&P) -> bool,
    accepts: impl Fn(&P, &I) -> bool,
) -> bool {
    let (mut at, mut item, mut retry) = (0, 0, None);
    loop {
        match (pattern.get(at), items.get(item)) {
            (None, None) => return true,
            (None, Some(_)) if open_end => return true,
            (Some(piece), _) if is_star(piece) => {
                at += 1;
                retry = Some((at, item + 1));
            }
            (Some(piece), Some(next)) if accepts(piece, next) => (at, item) = (at + 1, item + 1),
            _ => match retry {
                Some((resume, from)) if from <= items.len() => {
                    (at, item, retry) = (resume, from, Some((resume, from + 1)));
                }
                _ => return false,
            },
        }
    }
}

#[cfg(test)]
mod tests;
