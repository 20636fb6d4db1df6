//! The wildcards that must be expanded, since only what exists can be mounted.

use std::sync::Arc;

use crate::backend::Access;
use crate::backend::lowering::Lowering;
use crate::pattern::Glob;
use crate::policy::{Origin, Rule};

pub struct Expansion<'a> {
    pub glob: &'a Glob,
    /// The access that it leaves. None where its matches can only gain access.
    pub closes: Option<Access>,
    pub origin: &'a Arc<Origin>,
}

/// Those of the rules that can make a difference.
pub fn expansions<'a>(cx: &Lowering<'a>) -> Vec<Expansion<'a>> {
    let mut all = Vec::new();
    for rule in cx.read_denies() {
        add(&mut all, rule, Some(Access::Hidden), None);
    }
    for rule in cx.write_denies() {
        let has_wildcard = !rule.pattern.is_plain() || !rule.except.iter().all(Glob::is_plain);
        if has_wildcard && cx.lies_in_writable(rule) {
            add(&mut all, rule, Some(Access::Read), None);
        }
    }
    for rule in cx.bound.reads.list().iter().filter(|rule| rule.allows()) {
        add(&mut all, rule, None, Some(Access::Hidden));
    }
    all
}

fn add<'a>(
    all: &mut Vec<Expansion<'a>>,
    rule: &'a Rule<Glob>,
    pattern_closes: Option<Access>,
    exception_closes: Option<Access>,
) {
    let exceptions = rule.except.iter().map(|except| (except, exception_closes));
    for (glob, closes) in std::iter::once((&rule.pattern, pattern_closes)).chain(exceptions) {
        if !glob.is_plain() {
            all.push(Expansion {
                glob,
                closes,
                origin: &rule.origin,
            });
        }
    }
}
