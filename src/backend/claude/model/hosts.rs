//! Hosts. Bash knows ports and takes over WebFetch's rules; WebFetch knows only its own.

use super::domain;
use super::permissions::{Mode, Permissions};
use crate::backend::claude::built_in;
use crate::backend::lists::model::file::{Entry, File};
use crate::backend::lists::model::loopback;
use crate::bind::{Bound, Rules};
use crate::host::Os;
use crate::pattern::{Case, Host, HostPattern, Hosts};
use crate::policy::{Origin, Role, Rule, Verdict};

const LOCAL: loopback::Keys = loopback::Keys {
    binding: "sandbox.network.allowLocalBinding",
    ports: "sandbox.network.allowLocalPorts",
};

/// An item with one of these is about some requests only. The schema reports it as unknown.
const CONDITIONS: [&str; 4] = ["access", "path", "when", "unless"];

pub fn for_bash(file: &File, permissions: &Permissions, bound: &mut Bound) {
    let mut list = from_request_rules(file);
    for (key, verdict) in [
        ("sandbox.network.deniedDomains", Verdict::Deny),
        ("sandbox.network.allowedDomains", Verdict::Allow),
    ] {
        for entry in file.list(key) {
            if let Some(host) = domain::parse(file, entry.text, &entry.origin) {
                list.push(Rule::new(verdict, host, &entry.origin));
            }
        }
    }
    for rule in &permissions.fetches {
        if let Some(verdict) = rule.effect.for_bash()
            && let Some(host) = &rule.subject
        {
            list.push(Rule::new(verdict, host.clone(), &rule.origin));
        }
    }
    // On macOS a file can open it, so there its absence is a choice.
    let role = match file.layout.os {
        Os::Linux => Role::Baseline,
        Os::Macos => Role::Default,
    };
    let loopback = Origin::built_in(
        role,
        "Claude Code's sandbox, which cannot reach the machine's loopback",
    );
    list.push(Rule::new(
        Verdict::Deny,
        HostPattern {
            hosts: Hosts::One(Host::Loopback),
            port: None,
        },
        &loopback,
    ));
    list.sort_by_key(|rule| rule.verdict);
    list.splice(..0, loopback::model(file, &LOCAL, bound));

    let is_strict = file.is_on("sandbox.network.strictAllowlist")
        || file.is_on("sandbox.network.allowManagedDomainsOnly");
    let fallback = if permissions.mode == Mode::Bypass && !is_strict {
        Rule::new(Verdict::Allow, HostPattern::ANY, &permissions.mode_origin)
    } else {
        Rule::new(
            Verdict::Deny,
            HostPattern::ANY,
            &Origin::built_in(Role::Default, "the host being on no list"),
        )
    };
    bound.hosts = Rules::new(list, fallback, Case::Sensitive);
}

/// `deny`, `ask` and `allow`. Where an item is about some requests only, its host counts as open.
fn from_request_rules(file: &File) -> Vec<Rule<HostPattern>> {
    let mut rules = Vec::new();
    for (key, verdict, counts_on_linux) in [
        ("sandbox.network.deny", Verdict::Deny, true),
        ("sandbox.network.ask", Verdict::Deny, false),
        ("sandbox.network.allow", Verdict::Allow, false),
    ] {
        for (Entry { text, origin }, item) in file.spread(key, "domain") {
            let is_whole = CONDITIONS.iter().all(|key| item.get(key).is_none());
            if file.layout.os == Os::Linux && !counts_on_linux {
                file.remark(&origin.field, "on Linux this list is ignored");
            } else if text.rfind('*').is_some_and(|at| at > 0) {
                file.unknown(&origin.field, "fencec cannot follow this wildcard");
            } else if is_whole || verdict == Verdict::Allow {
                let host = domain::parse(file, text, &origin);
                rules.extend(host.map(|host| Rule::new(verdict, host, &origin)));
            }
        }
    }
    rules
}

pub fn for_web_fetch(permissions: &Permissions) -> Rules<HostPattern> {
    let mut list = Vec::new();
    for rule in &permissions.fetches {
        let host = rule.subject.clone().unwrap_or(HostPattern::ANY);
        if host.port.is_none() {
            list.push(Rule::new(rule.effect.for_tools(), host, &rule.origin));
        }
    }
    let origin = Origin::built_in(Role::Baseline, "WebFetch's own list of documentation hosts");
    list.extend(built_in::web_fetch_hosts().map(|host| Rule::new(Verdict::Allow, host, &origin)));
    let fallback = Rule::new(
        permissions.fallback(),
        HostPattern::ANY,
        &permissions.mode_origin,
    );
    Rules::new(list, fallback, Case::Sensitive)
}
