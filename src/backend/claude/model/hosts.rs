//! Hosts. Bash knows ports and takes over WebFetch's rules; WebFetch knows only its own.

use super::permissions::{Mode, Permissions};
use crate::backend::lists::model::file::File;
use crate::bind::Rules;
use crate::pattern::{Case, Host, HostPattern, Hosts};
use crate::policy::{Origin, Role, Rule, Verdict};

/// Those of WebFetch's own hosts that were seen to load without a rule.
const BUILT_IN: [&str; 7] = [
    "developer.mozilla.org",
    "doc.rust-lang.org",
    "docs.python.org",
    "en.cppreference.com",
    "kubernetes.io",
    "nodejs.org",
    "react.dev",
];

pub fn parse(file: &File, text: &str, origin: &Origin) -> Option<HostPattern> {
    // A policy spells every host with two stars, and Claude Code with one.
    let is_any = text == "*" || text.starts_with("*:");
    let parsed = if is_any {
        HostPattern::parse(&format!("*{text}"))
    } else {
        HostPattern::parse(text)
    };
    let why = match parsed {
        Ok(mut hosts) if !text.starts_with("**") => return hosts.pop(),
        Ok(_) => "a wildcard is one star".to_owned(),
        Err(error) => error.fix().map_or_else(
            || error.to_string(),
            |fixed| format!("{error}; write `{fixed}`"),
        ),
    };
    file.remark(&origin.field, format!("`{text}` matches nothing: {why}"));
    None
}

pub fn for_bash(file: &File, permissions: &Permissions) -> Rules<HostPattern> {
    let mut list = Vec::new();
    for (key, verdict) in [
        ("sandbox.network.deniedDomains", Verdict::Deny),
        ("sandbox.network.allowedDomains", Verdict::Allow),
    ] {
        let hosts = file
            .list(key)
            .filter_map(|entry| Some((parse(file, entry.text, &entry.origin)?, entry.origin)));
        list.extend(hosts.map(|(host, origin)| Rule::new(verdict, host, &origin)));
    }
    let fetches = permissions.fetches.iter();
    list.extend(fetches.filter_map(|rule| {
        Some(Rule::new(
            rule.effect.for_bash()?,
            rule.subject.clone()?,
            &rule.origin,
        ))
    }));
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
    let written = permissions.fetches.iter().map(|rule| {
        Rule::new(
            rule.effect.for_tools(),
            rule.subject.clone().unwrap_or(HostPattern::ANY),
            &rule.origin,
        )
    });
    let origin = Origin::built_in(Role::Baseline, "WebFetch's own list of documentation hosts");
    let built_in = BUILT_IN.map(|name| HostPattern {
        hosts: Hosts::One(Host::Name(name.to_owned())),
        port: None,
    });
    let built_in = built_in.map(|host| Rule::new(Verdict::Allow, host, &origin));
    let list = written
        .filter(|rule| rule.pattern.port.is_none())
        .chain(built_in)
        .collect();
    Rules::new(
        list,
        Rule::new(
            permissions.fallback(),
            HostPattern::ANY,
            &permissions.mode_origin,
        ),
        Case::Sensitive,
    )
}
