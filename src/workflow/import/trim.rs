//! Takes out of a draft each entry without which its meaning is the same.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use super::Result;
use super::draft::{Compiled, Draft};
use super::entry::Entry;
use crate::bind::Rules;
use crate::diagnostic::Span;
use crate::host::Layout;
use crate::pattern::Segment;
use crate::region::{Region, Shape};
use crate::workflow::diff::changes::of_commands;

/// Each try compiles the whole draft.
const MOST_TRIES: usize = 300;

pub fn trim(draft: &mut Draft, layout: &Layout) -> Result<()> {
    let mut whole = draft.compile(layout)?;
    let covered = plainly_covered(&whole);
    if !covered.is_empty() {
        draft.top.entries.retain(|entry| !covered.contains(entry));
        whole = draft.compile(layout)?;
    }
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

/// The denies of one path that a deny with `**` covers, which no allow beats.
fn plainly_covered(whole: &Compiled) -> BTreeSet<Entry> {
    let mut covered = BTreeSet::new();
    for rules in [&whole.bound.writes, &whole.bound.reads] {
        for rule in rules.list().iter().filter(|rule| rule.denies()) {
            let (Some(printed), Some(path)) = (
                whole.source_map.entry_at(rule.origin.span),
                rule.pattern.as_plain(),
            ) else {
                continue;
            };
            let is_covered = rules.candidates(path).any(|other| {
                other.denies()
                    && other.except.is_empty()
                    && other.pattern.tail().contains(&Segment::AnyDepth)
            });
            // The list for reading comes last, and has the last word on a deny of reading.
            if is_covered && !printed.entry.pattern.0.contains('{') {
                covered.insert(printed.entry.clone());
            } else {
                covered.remove(&printed.entry);
            }
        }
    }
    covered
}

fn plainly_needed(whole: &Compiled) -> BTreeSet<&Entry> {
    let bound = &whole.bound;
    let spans = [
        turning_an_answer(&bound.reads),
        turning_an_answer(&bound.writes),
        turning_an_answer(&bound.hosts),
        turning_an_answer(&bound.env),
    ];
    let printed = spans
        .into_iter()
        .flatten()
        .filter_map(|span| whole.source_map.entry_at(span));
    printed.map(|printed| &printed.entry).collect()
}

/// The places of the written rules whose plainest subject would get another answer without them.
fn turning_an_answer<P: Shape>(rules: &Rules<P>) -> Vec<Option<Span>> {
    let mut spans = Vec::new();
    for rule in rules.list().iter().filter(|rule| rule.origin.is_written) {
        let Ok(Some(example)) = Region::from(rule).example() else {
            continue;
        };
        let mut matching = rules.candidates(example.borrow());
        let next_best = matching.find(|other| other.origin.span != rule.origin.span);
        if next_best.unwrap_or(rules.fallback()).verdict != rules.decide(example.borrow()).verdict {
            spans.push(rule.origin.span);
        }
    }
    spans
}
