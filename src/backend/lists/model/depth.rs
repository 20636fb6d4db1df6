//! Turns "the deepest entry wins" into a list in which the first match does.

use std::cmp::Reverse;

use super::mounts::List;
use crate::pattern::{AbsPath, Glob, Index, Pattern, Segment};
use crate::policy::Rule;

/// Rules of one depth keep their order.
pub fn deepest_first(mut rules: List) -> List {
    let (allows, denies): (List, List) = copies_beneath_entries(&rules)
        .into_iter()
        .partition(Rule::allows);
    rules.splice(..0, allows);
    rules.extend(denies);
    rules.sort_by_cached_key(|rule| Reverse(depth(&rule.pattern)));
    rules
}

/// `**` has matches at every depth, so it is said again beneath each entry that would outrank it.
fn copies_beneath_entries(rules: &[Rule<Glob>]) -> List {
    let recursive: Vec<&Rule<Glob>> = rules
        .iter()
        .filter(|rule| rule.pattern.has_any_depth())
        .collect();
    if recursive.is_empty() {
        return Vec::new();
    }
    let index = Index::of(recursive.iter().map(|rule| &rule.pattern));
    let mut copies = Vec::new();
    for entry in rules.iter().filter(|entry| entry.pattern.is_plain()) {
        let above = index
            .near(&entry.pattern.route())
            .all_around(|at| recursive[at].pattern.overlaps(&entry.pattern));
        for rule in above.iter().filter_map(|position| recursive.get(*position)) {
            if rule.verdict == entry.verdict || depth(&rule.pattern) > depth(&entry.pattern) {
                continue;
            }
            for pattern in beneath(&rule.pattern, entry.pattern.base()) {
                copies.push(Rule {
                    pattern,
                    ..Rule::clone(rule)
                });
            }
        }
    }
    copies
}

/// The depth of the shallowest match.
fn depth(glob: &Glob) -> usize {
    glob.base().names().count()
        + glob
            .tail()
            .iter()
            .filter(|segment| **segment != Segment::AnyDepth)
            .count()
}

/// The matches that start strictly beneath `folder`.
fn beneath(glob: &Glob, folder: &AbsPath) -> Vec<Glob> {
    if !glob.matches(folder) {
        return glob.moved(folder, folder);
    }
    let last = glob
        .tail()
        .iter()
        .rposition(|segment| *segment == Segment::AnyDepth);
    let rest = last.and_then(|last| glob.tail().get(last..));
    rest.map(|rest| glob.with_base(folder.clone()).with_tail(rest))
        .into_iter()
        .collect()
}
