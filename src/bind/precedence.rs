//! Puts path rules in the order in which the first match wins. Nothing else decides who wins.

use std::cmp::Reverse;

use super::decide::Rules;
use crate::host::Layout;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Layer, Origin, Role, Rule, Section, Side, Verdict};

/// A rule of `reads`, `writes` or `sockets`.
pub type PathRule = (Section, Rule<Glob>);

pub struct Lists {
    pub reads: Rules<Glob>,
    pub writes: Rules<Glob>,
}

pub fn order(rules: &[PathRule], layout: &Layout) -> Lists {
    let mut reads = Vec::new();
    let mut writes = Vec::new();
    for (section, rule) in rules {
        // What may be written may be read, and what may not be read may not be written.
        match (section, rule.verdict) {
            (Section::Writes, Verdict::Allow) | (Section::Reads, Verdict::Deny) => {
                reads.push(rule.clone());
                writes.push(rule.clone());
            }
            (Section::Reads, Verdict::Allow) => reads.push(rule.clone()),
            (Section::Writes, Verdict::Deny) => writes.push(rule.clone()),
            _ => {}
        }
    }
    Lists {
        reads: ordered(reads, layout),
        writes: ordered(writes, layout),
    }
}

fn ordered(mut rules: Vec<Rule<Glob>>, layout: &Layout) -> Rules<Glob> {
    let nothing_allows = Origin::built_in(Role::Default, "no rule allows it");
    let fallback = Rule::new(
        Verdict::Deny,
        layout.plain(AbsPath::root()),
        &nothing_allows,
    );
    let mut list: Vec<_> = rules
        .extract_if(.., |rule| {
            matches!(rule.origin.role, Role::OwnFile | Role::Member)
        })
        .collect();
    rules.sort_by_cached_key(|rule| Reverse(strength(rule)));

    // The owner's veto: each of its denies holds wherever none of its own stronger allows does.
    let owners = rules.iter().filter(|rule| is_owners_rule(rule));
    let owners = Rules::new(owners.cloned().collect(), fallback.clone(), layout.case());
    for deny in owners.list().iter().filter(|rule| rule.denies()) {
        list.push(deny.excepting(owners.overriders(deny).map(|allow| &allow.pattern)));
    }
    // Where its veto leaves off, an owner's deny has already lost to an allow in this list.
    list.extend(
        rules
            .into_iter()
            .filter(|rule| rule.allows() || !is_owners_rule(rule)),
    );
    Rules::new(list, fallback, layout.case())
}

fn is_owners_rule(rule: &Rule<Glob>) -> bool {
    rule.origin.side == Side::Owner && rule.origin.role != Role::Mode
}

/// The greater wins. Each field counts only where those before it are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Strength {
    denies_at_any_depth: bool,
    /// Two for each name. The wildcards of an allow count one, all together.
    depth: usize,
    layer: Layer,
    is_plain: bool,
    denies: bool,
}

fn strength(rule: &Rule<Glob>) -> Strength {
    let glob = &rule.pattern;
    let depth_of_wildcards = match rule.verdict {
        Verdict::Deny => 2 * glob.tail().len(),
        Verdict::Allow => usize::from(!glob.is_plain()),
    };
    Strength {
        denies_at_any_depth: rule.denies() && glob.has_any_depth(),
        depth: 2 * glob.base().names().count() + depth_of_wildcards,
        layer: rule.origin.layer,
        is_plain: glob.is_plain(),
        denies: rule.denies(),
    }
}
