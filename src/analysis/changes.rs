//! What differs in meaning between two bound policies.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Display;

use crate::bind::{Bound, Rules};
use crate::compare::{Compare, TooComplex};
use crate::policy::{ToleratedDirection, Verdict};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// Whether the new side allows more here.
    pub opens: bool,
    pub action: &'static str,
    pub example: String,
    /// The rules that decide, where there are any.
    pub before: Option<String>,
    pub after: Option<String>,
    /// It is about Claude Code's file and web tools.
    pub via_tools: bool,
}

impl Change {
    /// For a statement that is there or not.
    pub fn of_statement(opens: bool, action: &'static str, example: String) -> Self {
        Self {
            opens,
            action,
            example,
            before: None,
            after: None,
            via_tools: false,
        }
    }

    /// Before and after.
    pub fn verdicts(&self) -> [Verdict; 2] {
        if self.opens {
            [Verdict::Deny, Verdict::Allow]
        } else {
            [Verdict::Allow, Verdict::Deny]
        }
    }
}

/// The changes in what can be read, written and reached.
pub fn of_tools(old: &Bound, new: &Bound) -> Result<Vec<Change>, TooComplex> {
    Ok([
        in_list("read", &old.reads, &new.reads)?,
        in_list("write", &old.writes, &new.writes)?,
        in_list("connect", &old.hosts, &new.hosts)?,
    ]
    .concat())
}

pub fn of_commands(old: &Bound, new: &Bound) -> Result<Vec<Change>, TooComplex> {
    let mut changes = of_tools(old, new)?;
    changes.extend(in_list("see", &old.env, &new.env)?);
    changes.extend(in_list("socket", &old.sockets, &new.sockets)?);
    changes.extend(in_list("service", &old.services, &new.services)?);
    let (before, after) = (statements(old), statements(new));
    let changed = before
        .difference(&after)
        .map(|gone| (false, gone))
        .chain(after.difference(&before).map(|added| (true, added)));
    // Unconfined, a command needs none of these.
    let changed = changed.filter(|(opens, _)| if *opens { old } else { new }.unconfined.is_none());
    changes.extend(
        changed.map(|(opens, (action, text))| Change::of_statement(opens, action, text.clone())),
    );
    Ok(changes)
}

fn in_list<P: Compare<Subject: Display>>(
    action: &'static str,
    old: &Rules<P>,
    new: &Rules<P>,
) -> Result<Vec<Change>, TooComplex> {
    let found = P::compare_beyond_baseline(old, new)?;
    let change = |found: crate::compare::Difference<P>| {
        let example: &P::Subject = found.example.borrow();
        let [before, after] = [found.left, found.right].map(|rule| Some(rule.origin.text.clone()));
        Change {
            before,
            after,
            ..Change::of_statement(found.right.allows(), action, example.to_string())
        }
    };
    Ok(found.into_iter().map(change).collect())
}

/// What opens something without being a rule.
fn statements(bound: &Bound) -> BTreeSet<(&'static str, String)> {
    let sets = bound
        .sets
        .iter()
        .map(|set| ("set", format!("{}={}", set.name, set.value)));
    let masks = bound.masks.iter().flat_map(|mask| {
        mask.hosts
            .iter()
            .map(|host| ("mask", format!("{} for {host}", mask.name)))
    });
    let listens = bound.listens.iter().map(|listen| {
        (
            "listen",
            listen
                .port
                .map_or("any".to_owned(), |port| port.to_string()),
        )
    });
    let wider = bound
        .tolerances
        .iter()
        .filter(|tolerance| tolerance.direction == ToleratedDirection::Wider);
    // The owner's word reaches further than the same line elsewhere.
    let tolerances = wider.map(|t| {
        (
            "tolerate",
            format!(
                "wider {} on {}{}",
                t.kind,
                t.target,
                if t.origin.has_authority {
                    ""
                } else {
                    ", not as the owner"
                }
            ),
        )
    });
    let nesting = bound
        .nesting
        .iter()
        .map(|_| ("grant", "nested-sandbox".to_owned()));
    sets.chain(masks)
        .chain(listens)
        .chain(tolerances)
        .chain(nesting)
        .collect()
}
