//! The denies that get no deny rule, and hold because nothing allows what they cover.

use crate::backend::lowering::Lowering;
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::Rule;

#[derive(Default)]
pub struct Omitted<'a> {
    pub reads: Vec<&'a Rule<Glob>>,
    pub writes: Vec<&'a Rule<Glob>>,
}

impl<'a> Omitted<'a> {
    pub fn all(&self) -> Vec<&'a Rule<Glob>> {
        [self.reads.as_slice(), &self.writes].concat()
    }
}

/// Whether an allow of `path` leaves the omitted denies whole.
pub fn stays_clear(cx: &Lowering, path: &AbsPath, omitted: &[&Rule<Glob>]) -> bool {
    let region = cx.layout.plain(path.clone());
    omitted
        .iter()
        .all(|rule| rule.pattern.matches(path) || !rule.pattern.overlaps(&region))
}
