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
    // What may be written may be read, and what may not be read may not be written.
    let list = |own: Section, other: Section, borrowed: Verdict| {
        let candidates = rules.iter().filter(|(section, rule)| {
            *section == own || (*section == other && rule.verdict == borrowed)
        });
        ordered(candidates.map(|(_, rule)| rule.clone()).collect(), layout)
    };
    Lists {
        reads: list(Section::Reads, Section::Writes, Verdict::Allow),
        writes: list(Section::Writes, Section::Reads, Verdict::Deny),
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
    let owners = rules
        .iter()
        .filter(|rule| rule.origin.side == Side::Owner && rule.origin.role != Role::Mode);
    let owners = Rules::new(owners.cloned().collect(), fallback.clone(), layout.case());
    for deny in owners.list().iter().filter(|rule| rule.denies()) {
        list.push(deny.excepting(owners.overriders(deny).map(|allow| &allow.pattern)));
    }
    // Where its veto leaves off, an owner's deny has already lost to an allow in this list.
    list.extend(rules.into_iter().filter(|rule| {
        rule.allows() || rule.origin.side != Side::Owner || rule.origin.role == Role::Mode
    }));
    Rules::new(list, fallback, layout.case())
}

fn strength(rule: &Rule<Glob>) -> (bool, usize, Layer, bool, bool) {
    let glob = &rule.pattern;
    let half_steps = 2 * glob.base().names().count()
        + match rule.verdict {
            Verdict::Deny => 2 * glob.tail().len(),
            Verdict::Allow => usize::from(!glob.is_plain()),
        };
    (
        rule.denies() && glob.has_any_depth(),
        half_steps,
        rule.origin.layer,
        glob.is_plain(),
        rule.denies(),
    )
}
