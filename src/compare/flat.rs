//! Hosts, variables and services, which have no tree to walk.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::classes::{Classes, group};
use super::{Budget, Compared, Difference, patterns, roles};
use crate::bind::Rules;
use crate::pattern::{Case, Endpoint, Host, HostPattern, Hosts, Pattern, Wildcard};

fn differences<P: Pattern>(
    [left, right]: [&Rules<P>; 2],
    subjects: impl Iterator<Item = <P::Subject as ToOwned>::Owned>,
) -> Vec<Difference<'_, P>> {
    let mut pairs = FxHashSet::default();
    let decided = subjects.map(|example| Difference {
        left: left.decide(example.borrow()),
        right: right.decide(example.borrow()),
        example,
    });
    decided
        .filter(|found| {
            found.left.verdict != found.right.verdict
                && pairs.insert((&raw const *found.left, &raw const *found.right))
        })
        .collect()
}

pub fn hosts(sides: [&Rules<HostPattern>; 2]) -> Vec<Difference<'_, HostPattern>> {
    let named: FxHashSet<&Hosts> = patterns(sides).map(|pattern| &pattern.hosts).collect();
    // A name directly beneath `top` that no pattern names, or names anything at or beneath.
    let fresh = |top: &str| {
        let candidates = (0..).map(|number| {
            format!(
                "x{}.{top}",
                if number == 0 {
                    String::new()
                } else {
                    format!("{number}")
                }
            )
        });
        candidates
            .map(Host::Name)
            .find(|host| !named.contains(&Hosts::One(host.clone())))
    };
    let elsewhere = (0..)
        .map(|number| "x".repeat(number) + "example")
        .find(|top| !named.contains(&Hosts::Beneath(top.clone())));
    let mut seen = FxHashSet::default();
    let hosts = patterns(sides)
        .filter(|pattern| seen.insert(&pattern.hosts))
        .filter_map(|pattern| match &pattern.hosts {
            Hosts::One(host) => Some(host.clone()),
            Hosts::Beneath(top) => fresh(top),
            Hosts::Any => None,
        });
    let endpoints = hosts
        .chain(elsewhere.as_deref().and_then(fresh))
        .flat_map(|host| {
            let any_port = Endpoint { host, port: 443 };
            let near = sides
                .into_iter()
                .flat_map(|side| side.above(&any_port))
                .flat_map(|rule| rule.except.iter().chain([&rule.pattern]));
            let ports: BTreeSet<u16> = near.filter_map(|pattern| pattern.port).collect();
            let other = [443, 80]
                .into_iter()
                .chain(1..=u16::MAX)
                .find(|port| !ports.contains(port));
            other.into_iter().chain(ports).map(move |port| Endpoint {
                port,
                ..any_port.clone()
            })
        });
    differences(sides, endpoints)
}

pub fn names(sides: [&Rules<Wildcard>; 2]) -> Compared<'_, Wildcard> {
    let plain: BTreeSet<String> = patterns(sides).filter_map(Wildcard::as_literal).collect();
    let mut uses = Vec::new();
    for (side, rules) in sides.into_iter().enumerate() {
        for (rule, role) in rules.list().iter().zip(roles(rules)) {
            let own = [(&rule.pattern, false)]
                .into_iter()
                .chain(rule.except.iter().map(|except| (except, true)));
            uses.extend(
                own.filter(|(name, _)| !name.is_literal())
                    .map(|(name, is_except)| (name.clone(), (side, role, is_except))),
            );
        }
    }
    let others = Classes::new(Case::Sensitive).names(
        group(uses),
        |name| plain.contains(name),
        &mut Budget::for_lists(sides),
    )?;
    // No path has these names, but a variable might.
    Ok(differences(
        sides,
        plain
            .into_iter()
            .chain(others)
            .chain([".", ".."].map(str::to_owned)),
    ))
}
