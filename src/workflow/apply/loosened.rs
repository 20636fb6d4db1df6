//! What a file denied in writing, and would allow after the merge.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt::Display;

use super::merge::Step;
use super::opening::rule_with_key;
use crate::bind::{Bound, Difference, Rules, TooComplex, Topic};
use crate::pattern::AbsPath;
use crate::policy::Role;
use crate::region::Shape;

/// An example for each cause.
pub fn find(
    before: &Bound,
    after: &Bound,
    steps: &[Step],
    workspace: &AbsPath,
) -> Result<BTreeMap<String, String>, TooComplex> {
    let mut found = BTreeMap::new();
    // Where a file lists what is readable, no rule hides the rest. The key that chose the list does.
    for unlisted in reopened(&before.reads, &after.reads)? {
        if std::ptr::eq(unlisted.left, before.reads.fallback()) {
            let cause = format!("replacing {} lets it read", replaced_keys(steps));
            found.entry(cause).or_insert(unlisted.example.to_string());
        } else {
            add(&mut found, Topic::Read, &unlisted);
        }
    }
    for write in reopened(&before.writes, &after.writes)? {
        // Every file keeps the rest of the machine read-only, and an allow is there to open it.
        let is_blanket = write.left.pattern.as_plain().is_some_and(AbsPath::is_root);
        if !is_blanket || write.example.is_within(workspace) {
            add(&mut found, Topic::Write, &write);
        }
    }
    for host in reopened(&before.hosts, &after.hosts)? {
        add(&mut found, Topic::Connect, &host);
    }
    for variable in reopened(&before.env, &after.env)? {
        add(&mut found, Topic::See, &variable);
    }
    Ok(found)
}

fn reopened<'a, P: Shape>(
    before: &'a Rules<P>,
    after: &'a Rules<P>,
) -> Result<Vec<Difference<'a, P>>, TooComplex> {
    before.opened_by(after, |rule| rule.origin.role != Role::Baseline)
}

fn add<P: Shape<Subject: Display>>(
    found: &mut BTreeMap<String, String>,
    topic: Topic,
    difference: &Difference<P>,
) {
    let deny = &difference.left.origin;
    if deny.role == Role::Statement {
        let example: &P::Subject = difference.example.borrow();
        let cause = format!(
            "{} is stricter than the policy, which lets it {topic}",
            rule_with_key(deny)
        );
        found.entry(cause).or_insert(example.to_string());
    }
}

fn replaced_keys(steps: &[Step]) -> String {
    let keys = steps.iter().filter_map(|step| match step {
        Step::Key {
            path, old: Some(_), ..
        } => Some(path.join(".")),
        _ => None,
    });
    Vec::from_iter(keys).join(", ")
}
