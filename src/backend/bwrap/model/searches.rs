//! What a script's searches add to its mounts.
//!
//! Each match is mounted with the verdict of a `may_…` function. So a path gets what that function
//! says, provided that something is mounted wherever its verdict changes. That takes a search for
//! each wildcard, and a mount or a match at each plain path. Where one is lacking, or a mount says
//! otherwise, a correction goes ahead of the function's rules.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::parse::Search;
use crate::backend::places::is_fresh;
use crate::bind::Rules;
use crate::pattern::{AbsPath, Case, Glob};
use crate::policy::Rule;

pub struct Searches<'a> {
    opening: FxHashSet<&'a Glob>,
    closing: FxHashSet<&'a Glob>,
}

/// The topmost mount at each path.
type Mounted<'a> = FxHashMap<&'a AbsPath, &'a Rule<Glob>>;

impl<'a> Searches<'a> {
    pub fn new(searches: &'a [Search]) -> Self {
        let mut opening = FxHashSet::default();
        let mut closing = FxHashSet::default();
        for search in searches {
            if search.opens {
                opening.insert(&search.glob);
            } else {
                closing.insert(&search.glob);
            }
        }
        Self { opening, closing }
    }

    /// The rules for what exists at launch. The last one matches everything.
    pub fn over(&self, mounts: &Rules<Glob>, verdicts: &Rules<Glob>) -> Vec<Rule<Glob>> {
        let verdicts = self.in_effect(verdicts);
        // No search enters /dev or /proc.
        let fresh = mounts.list().iter();
        let fresh = fresh.filter(|mount| is_fresh(mount.pattern.base()));
        let mut list = Vec::from_iter(fresh.cloned());
        list.extend(self.corrections(mounts, &verdicts));
        list.extend_from_slice(verdicts.list());
        list.push(verdicts.fallback().clone());
        list
    }

    fn that_open(&self, opens: bool) -> &FxHashSet<&'a Glob> {
        if opens { &self.opening } else { &self.closing }
    }

    /// Without the wildcards for which nothing searches.
    fn in_effect(&self, verdicts: &Rules<Glob>) -> Rules<Glob> {
        let mut list = Vec::new();
        for rule in verdicts.list() {
            if self.is_in_effect(&rule.pattern, rule.allows()) {
                let exceptions = rule.except.iter();
                let exceptions =
                    exceptions.filter(|except| self.is_in_effect(except, rule.denies()));
                list.push(Rule {
                    except: exceptions.cloned().collect(),
                    ..rule.clone()
                });
            }
        }
        Rules::new(list, verdicts.fallback().clone(), Case::Sensitive)
    }

    fn is_in_effect(&self, glob: &Glob, opens: bool) -> bool {
        glob.is_plain() || self.that_open(opens).contains(glob)
    }

    /// The deepest first. Each holds down to the next path at which `verdicts` are right again.
    fn corrections(&self, mounts: &Rules<Glob>, verdicts: &Rules<Glob>) -> Vec<Rule<Glob>> {
        let lowest_first = mounts.list().iter().rev();
        let mounted: Mounted = lowest_first
            .map(|mount| (mount.pattern.base(), mount))
            .collect();
        let mut corrections: Vec<(Rule<Glob>, Vec<&Glob>)> = Vec::new();
        // The positions of those that hold the path at hand.
        let mut enclosing: Vec<(&AbsPath, usize)> = Vec::new();
        for (path, glob) in plain_paths(mounts, verdicts) {
            enclosing.retain(|(top, _)| path.is_within(top));
            let actual = self.deciding(path, &mounted, verdicts);
            let actual = actual.unwrap_or(mounts.fallback());
            if actual.verdict == verdicts.decide(path).verdict {
                for (_, position) in &enclosing {
                    if let Some((_, exceptions)) = corrections.get_mut(*position) {
                        exceptions.push(glob);
                    }
                }
            } else {
                // A search that starts inside still mounts its matches.
                let searches = self.that_open(actual.denies()).iter().copied();
                let inside = searches.filter(|search| search.base().is_within(path));
                enclosing.push((path, corrections.len()));
                let correction = Rule::new(actual.verdict, glob.clone(), &actual.origin);
                corrections.push((correction, inside.collect()));
            }
        }
        let deepest_first = corrections.into_iter().rev();
        deepest_first
            .map(|(rule, exceptions)| rule.excepting(exceptions))
            .collect()
    }

    /// The rule behind the nearest mount or match at or above `path`.
    fn deciding<'r>(
        &self,
        path: &AbsPath,
        mounted: &Mounted<'r>,
        verdicts: &'r Rules<Glob>,
    ) -> Option<&'r Rule<Glob>> {
        for at in std::iter::once(path.clone()).chain(path.ancestors()) {
            let mount = mounted.get(&at).copied();
            let rule = verdicts.decide(&at);
            // At one path, what closes is mounted last.
            if mount.is_some_and(|mount| mount.denies() || rule.allows()) {
                return mount;
            }
            let mut searches = self.that_open(rule.allows()).iter();
            if searches.any(|search| search.starts_at(&at)) {
                return Some(rule);
            }
            if mount.is_some() {
                return mount;
            }
        }
        None
    }
}

/// All that either list names, each folder before what it holds.
fn plain_paths<'r>(
    mounts: &'r Rules<Glob>,
    verdicts: &'r Rules<Glob>,
) -> BTreeMap<&'r AbsPath, &'r Glob> {
    let rules = mounts.list().iter().chain(verdicts.list());
    let rules = rules.chain([verdicts.fallback()]);
    let globs = rules.flat_map(|rule| rule.except.iter().chain([&rule.pattern]));
    globs
        .filter(|glob| glob.is_plain() && !is_fresh(glob.base()))
        .map(|glob| (glob.base(), glob))
        .collect()
}

/// `at_launch` decides for what is there at the start, and the bare `mounts` for what comes later.
pub fn with_launch_layer(mut at_launch: Vec<Rule<Glob>>, mounts: &Rules<Glob>) -> Rules<Glob> {
    for rule in &mut at_launch {
        rule.origin = rule.origin.only_at_launch();
    }
    at_launch.extend_from_slice(mounts.list());
    Rules::new(at_launch, mounts.fallback().clone(), Case::Sensitive)
}
