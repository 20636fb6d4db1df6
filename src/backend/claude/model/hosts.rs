//! Hosts. Bash knows ports and takes over WebFetch's rules; WebFetch knows only its own.

use super::domain;
use super::permissions::{Mode, Permissions};
use crate::backend::claude::built_in;
use crate::backend::lists::model::file::File;
use crate::bind::Rules;
use crate::pattern::{Case, Host, HostPattern, Hosts};
use crate::policy::{Origin, Role, Rule, Verdict};

pub fn for_bash(file: &File, permissions: &Permissions) -> Rules<HostPattern> {
    let mut list = Vec::new();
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
    let loopback = Origin::built_in(
        Role::Baseline,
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
    Rules::new(list, fallback, Case::Sensitive)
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
