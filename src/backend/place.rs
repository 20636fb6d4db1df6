//! A path at which the access that a policy gives may change.

use std::sync::OnceLock;

use crate::bind::Bound;
use crate::host::Kind;
use crate::pattern::{AbsPath, Glob};
use crate::policy::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

impl Access {
    pub fn of(bound: &Bound, path: &AbsPath) -> Self {
        if bound.reads.decide(path).denies() {
            Self::Hidden
        } else if bound.writes.decide(path).denies() {
            Self::Read
        } else {
            Self::Write
        }
    }
}

/// A path at which the access may change. It holds for all beneath, down to the next place.
#[derive(Clone, Debug)]
pub struct Place<'a> {
    pub path: AbsPath,
    pub access: Access,
    /// The access of the folder above.
    pub outer: Access,
    /// The rule that gives the place its access.
    pub cause: &'a Rule<Glob>,
    /// None if nothing is there.
    pub kind: Option<Kind>,
}

/// What backends ask of one bound policy again and again, worked out once for all of them.
#[derive(Default)]
pub struct PlaceCache<'a> {
    pub(super) named: OnceLock<Vec<Place<'a>>>,
    pub(super) write_denies: OnceLock<Vec<&'a Rule<Glob>>>,
}
