//! Takes out of a draft each entry without which its meaning is the same.

use std::collections::BTreeSet;

use super::Result;
use super::draft::{Compiled, Draft};
use super::entry::Entry;
use crate::bind::Rules;
use crate::host::Layout;
use crate::pattern::Glob;
use crate::policy::Rule;
use crate::region::Region;
use crate::workflow::diff::changes::of_commands;

/// Each try compiles the whole draft.
const MOST_TRIES: usize = 300;

pub fn trim(draft: &mut Draft, layout: &Layout) -> Result<()> {
    let whole = draft.compile(layout)?;
    let needed = plainly_needed(&whole);
    let mut doubtful = draft.top.entries.clone();
    doubtful.retain(|entry| !needed.contains(entry));
    for entry in doubtful.into_iter().take(MOST_TRIES) {
        let mut without = draft.clone();
        without.top.entries.remove(&entry);
        if let Ok(own) = without.compile(layout)
            && of_commands(&whole.bound, &own.bound).is_ok_and(|changes| changes.is_empty())
        {
            *draft = without;
        }
    }
    Ok(())
}

fn plainly_needed(whole: &Compiled) -> BTreeSet<&Entry> {
    let mut needed = BTreeSet::new();
    for rules in [&whole.bound.reads, &whole.bound.writes] {
        for rule in rules.list() {
            if let Some(printed) = whole.source_map.entry_at(rule.origin.span)
                && turns_an_answer(rules, rule)
            {
                needed.insert(&printed.entry);
            }
        }
    }
    needed
}

/// Whether the rule's plainest path would get another answer without the rule's entry.
fn turns_an_answer(rules: &Rules<Glob>, rule: &Rule<Glob>) -> bool {
    let Ok(Some(path)) = Region::from(rule).example() else {
        return false;
    };
    let mut matching = rules.candidates(&path);
    let next_best = matching.find(|other| other.origin.span != rule.origin.span);
    next_best.unwrap_or(rules.fallback()).verdict != rules.decide(&path).verdict
}
