//! srt's rules on requests and addresses. Where a policy cannot say one, it closes each host that
//! the rule limits.

use serde_json::Value;

use super::model::requests::Denial;
use crate::backend::{Import, Model, Remark, RemarkKind, lists};
use crate::bind::Rules;
use crate::host::Layout;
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

/// A setting that limits hosts in a way that a policy cannot.
struct Limit {
    /// The key of its list.
    list: String,
    /// The key of the setting itself: the list, or one entry of it.
    key: String,
    hosts: Vec<HostPattern>,
    /// Ends the sentence "a policy cannot".
    inability: &'static str,
}

pub fn prepare(file: &Value, layout: &Layout, import: &mut Import) {
    close_hosts(file, &mut import.model);
    lists::import::prepare(file, "", false, layout, import);
}

fn close_hosts(file: &Value, source: &mut Model) {
    let rules = &source.commands.hosts;
    let mut limits = limits_on_requests(file);
    limits.extend(limit_on_addresses(file, rules));

    // The comparison's own remarks say that it passes over these lists.
    source.remarks.retain(|remark| {
        !limits
            .iter()
            .any(|limit| [&limit.list, &limit.key].contains(&&remark.key))
    });
    let mut denies = Vec::new();
    for limit in limits {
        source.remarks.push(limit.remark(rules));
        let origin = Origin::built_in(Role::Default, &limit.key);
        for hosts in limit.hosts {
            denies.push(Rule::new(Verdict::Deny, hosts, &origin));
        }
    }
    denies.extend_from_slice(rules.list());
    source.commands.hosts = Rules::new(denies, rules.fallback().clone(), rules.case());
}

impl Limit {
    fn remark(&self, rules: &Rules<HostPattern>) -> Remark {
        let closed: Vec<String> = self
            .hosts
            .iter()
            .filter(|hosts| rules.touching(hosts).any(Rule::allows))
            .map(HostPattern::to_string)
            .collect();
        let mut text = format!("a policy cannot {}", self.inability);
        if !closed.is_empty() {
            text += &format!(", so it closes {}", closed.join(", "));
        }
        Remark {
            key: self.key.clone(),
            text,
            kind: RemarkKind::Note,
        }
    }
}

fn limits_on_requests(file: &Value) -> Vec<Limit> {
    let mut limits = Vec::new();
    for list in LISTS {
        for (index, item) in items(file, list).iter().enumerate() {
            if list.starts_with("deny") && Denial::read(item).is_some() {
                continue;
            }
            let is_unlimited =
                list == "allowWrite" && item.as_str().is_some_and(|text| !text.contains('/'));
            let hosts = if is_unlimited {
                Vec::new()
            } else {
                paths(item).flat_map(hosts_around).collect()
            };
            limits.push(Limit {
                list: format!("network.{list}"),
                key: format!("network.{list}[{index}]"),
                hosts,
                inability: "say this rule on requests",
            });
        }
    }
    limits
}

/// Any allowed name may lead to a denied address.
fn limit_on_addresses(file: &Value, rules: &Rules<HostPattern>) -> Option<Limit> {
    if items(file, ADDRESSES).is_empty() {
        return None;
    }
    let names = rules
        .list()
        .iter()
        .filter(|rule| rule.allows())
        .map(|rule| rule.pattern.clone())
        .filter(|pattern| !matches!(pattern.hosts, Hosts::One(Host::Address(_) | Host::Loopback)));
    let key = format!("network.{ADDRESSES}");
    Some(Limit {
        list: key.clone(),
        key,
        hosts: names.collect(),
        inability: "keep names from leading to certain addresses",
    })
}

fn items<'v>(file: &'v Value, list: &str) -> &'v [Value] {
    file["network"][list].as_array().map_or(&[], Vec::as_slice)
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
fn hosts_around(path: &str) -> Vec<HostPattern> {
    let host = path.split('/').next().unwrap_or(path);
    let widened = match host.rsplit_once(['*', '?', ']']) {
        Some((_, after_wildcards)) if host.contains('*') => match after_wildcards.split_once('.') {
            Some((_, domain)) => format!("*.{domain}"),
            None => "**".to_owned(),
        },
        _ => host.to_owned(),
    };
    HostPattern::parse(&widened).unwrap_or_else(|_| vec![HostPattern::ANY])
}
