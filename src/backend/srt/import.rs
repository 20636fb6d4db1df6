//! srt's rules on requests and addresses. A policy knows only hosts, so it closes each one that such a rule limits.

use serde_json::Value;

use crate::backend::{Model, Remark};
use crate::bind::Rules;
use crate::pattern::{Host, HostPattern, Hosts};
use crate::policy::{Origin, Role, Rule, Verdict};

/// An allow limits its host too: the requests that it leaves out are refused.
const LISTS: [&str; 6] = [
    "denyRead",
    "denyWrite",
    "askRead",
    "askWrite",
    "allowRead",
    "allowWrite",
];
const ADDRESSES: &str = "deniedResolvedAddresses";

pub fn close_hosts(file: &Value, source: &mut Model) {
    let items = |list: &str| {
        file["network"][list]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
    };
    let rules = &source.commands.hosts;
    let mut limits = Vec::new();
    for (list, (index, item)) in LISTS
        .iter()
        .flat_map(|list| items(list).map(move |item| (list, item)))
    {
        let is_unlimited =
            *list == "allowWrite" && item.as_str().is_some_and(|text| !text.contains('/'));
        let hosts = paths(item).filter(|_| !is_unlimited).flat_map(around);
        limits.push((
            format!("network.{list}[{index}]"),
            Vec::from_iter(hosts),
            "tell requests apart",
        ));
    }
    if items(ADDRESSES).next().is_some() {
        let names = rules
            .list()
            .iter()
            .filter(|rule| rule.allows())
            .map(|rule| rule.pattern.clone());
        let names = names.filter(|pattern| {
            !matches!(pattern.hosts, Hosts::One(Host::Address(_) | Host::Loopback))
        });
        limits.push((
            format!("network.{ADDRESSES}"),
            names.collect(),
            "keep names from leading to certain addresses",
        ));
    }

    // The comparison's own remarks say that it passes over these lists.
    source.remarks.retain(|remark| {
        !limits
            .iter()
            .any(|(key, ..)| key.split('[').next() == Some(&remark.key))
    });
    let mut denies = Vec::new();
    for (key, hosts, inability) in limits {
        let is_open = |hosts: &&HostPattern| rules.touching(hosts).any(Rule::allows);
        let closed = Vec::from_iter(hosts.iter().filter(is_open).map(HostPattern::to_string));
        let effect = if closed.is_empty() {
            String::new()
        } else {
            format!(", so it closes {}", closed.join(", "))
        };
        let origin = Origin::built_in(Role::Default, &key);
        denies.extend(
            hosts
                .into_iter()
                .map(|hosts| Rule::new(Verdict::Deny, hosts, &origin)),
        );
        source.remarks.push(Remark {
            key,
            text: format!("a policy cannot {inability}{effect}"),
            is_bypass: false,
        });
    }
    denies.extend_from_slice(rules.list());
    source.commands.hosts = Rules::new(denies, rules.fallback().clone(), rules.case());
}

/// An entry is a path, or an object with one or several. One that is neither may be about any host.
fn paths(item: &Value) -> impl Iterator<Item = &str> {
    let path = item.get("path").unwrap_or(item);
    path.as_array()
        .map_or(std::slice::from_ref(path), Vec::as_slice)
        .iter()
        .map(|path| path.as_str().unwrap_or("*"))
}

/// Patterns that cover the host of `path`, in which a wildcard may stand anywhere.
fn around(path: &str) -> Vec<HostPattern> {
    let host = path.split('/').next().unwrap_or(path);
    let wider = host
        .rsplit_once(['*', '?', ']'])
        .filter(|_| host.contains('*'));
    let wider = wider.map(|(_, rest)| {
        rest.split_once('.')
            .map_or("**".to_owned(), |(_, top)| format!("*.{top}"))
    });
    HostPattern::parse(wider.as_deref().unwrap_or(host)).unwrap_or_else(|_| vec![HostPattern::ANY])
}
