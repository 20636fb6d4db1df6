//! Hosts and Unix sockets. The network is off, open, or behind Codex's proxy.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use toml::Value;

use super::choice::Profile;
use super::section::{Remarks, Section, unset};
use super::{Result, entries, host};
use crate::bind::{Bound, Rules};
use crate::host::{Machine, Os};
use crate::pattern::{AbsPath, Case, Host, HostPattern, Hosts};
use crate::policy::{Origin, Role, Rule, Verdict};

const ALL_SOCKETS: &str = "dangerously_allow_all_unix_sockets";
const KEYS: &[&str] = &[
    "allow_local_binding",
    "allow_upstream_proxy",
    "credentials",
    ALL_SOCKETS,
    "dangerously_allow_non_loopback_proxy",
    "domains",
    "enable_socks5",
    "enable_socks5_udp",
    "enabled",
    "mitm",
    "mode",
    "proxy_url",
    "socks_url",
    "unix_sockets",
];
const MANAGED_KEYS: &[&str] = &[
    "allowed_domains",
    "denied_domains",
    "http_port",
    "managed_allowed_domains_only",
    "socks_port",
];

/// A key of `domains` or `unix_sockets`.
type Listed<'a> = (&'a str, Verdict, Arc<Origin>);

pub fn model(
    file: &Section,
    profile: &Profile,
    is_managed: bool,
    machine: &dyn Machine,
    bound: &mut Bound,
    remarks: &mut Remarks,
) -> Result<()> {
    let layers = profile
        .layers
        .iter()
        .map(|layer| layer.section("network"))
        .collect::<Result<Vec<_>>>()?;
    layers
        .iter()
        .for_each(|layer| layer.report_unknown(KEYS, remarks));
    let (proxy, has_proxy) = proxy(file, is_managed, remarks)?;
    let mut domains = listed(&layers, "domains")?;
    if is_managed && proxy.is_on("managed_allowed_domains_only")? {
        domains.retain(|(_, verdict, _)| *verdict == Verdict::Deny);
    } else if is_managed && has_proxy {
        remarks.bypass(
            &proxy.name,
            "without `managed_allowed_domains_only` a user may allow more hosts",
        );
    }
    domains.extend(listed(std::slice::from_ref(&proxy), "domains")?);
    for (key, verdict) in [
        ("allowed_domains", Verdict::Allow),
        ("denied_domains", Verdict::Deny),
    ] {
        let items = proxy.items(key)?.into_iter().filter(|_| is_managed);
        domains.extend(items.map(|(name, origin)| (name, verdict, origin)));
    }

    let switches = [
        switch(&layers, "enabled")?,
        switch([&profile.legacy], "network_access")?,
        switch([&proxy], "enabled")?.filter(|_| is_managed),
    ];
    let layout = machine.layout();
    let uniform = |bound: &mut Bound, verdict, origin: &Arc<Origin>| {
        bound.hosts = Rules::new(
            Vec::new(),
            Rule::new(verdict, HostPattern::ANY, origin),
            Case::Sensitive,
        );
        bound.sockets = Rules::new(
            Vec::new(),
            Rule::new(verdict, layout.plain(AbsPath::root()), origin),
            layout.case(),
        );
    };
    let Some(enabled) = switches.into_iter().flatten().next() else {
        if let Some((.., origin)) = domains.first() {
            remarks.note(
                &origin.field,
                "the host list has no effect, since the profile's network is not enabled",
            );
        }
        uniform(
            bound,
            Verdict::Deny,
            &unset("network.enabled", "the network is not enabled"),
        );
        return Ok(());
    };
    if !has_proxy {
        let list = if domains.is_empty() {
            ""
        } else {
            "the host list is ignored, and "
        };
        let text = format!(
            "without `{}` {list}every host and Unix socket is open",
            proxy.name
        );
        remarks.bypass(&enabled.field, text);
        uniform(bound, Verdict::Allow, &enabled);
        return Ok(());
    }

    uniform(
        bound,
        Verdict::Deny,
        &unset(
            "network.domains",
            "Codex's proxy lets through only what is listed",
        ),
    );
    let tables: Vec<Section> = layers.into_iter().chain([proxy]).collect();
    let hosts = hosts(
        &domains,
        switch(&tables, "allow_local_binding")?.is_some(),
        remarks,
    )?;
    bound.hosts = Rules::new(hosts, bound.hosts.fallback().clone(), Case::Sensitive);
    sockets(&tables, machine, bound, remarks)
}

/// The proxy's own table, and whether it runs.
fn proxy<'a>(
    file: &Section<'a>,
    is_managed: bool,
    remarks: &mut Remarks,
) -> Result<(Section<'a>, bool)> {
    const FEATURE: &str = "network_proxy";
    let features = file.section("features")?;
    features.report_misspelt(&[FEATURE], remarks);
    let table = match features.get(FEATURE) {
        _ if is_managed => file.section("experimental_network")?,
        Some(Value::Boolean(is_on)) => return Ok((features.empty(FEATURE), *is_on)),
        _ => features.section(FEATURE)?,
    };
    table.report_unknown(
        &[KEYS, if is_managed { MANAGED_KEYS } else { &[] }].concat(),
        remarks,
    );
    let is_on = table.is_on("enabled")?;
    Ok((table, is_on))
}

/// The last of the tables to set `key`, if it turns it on.
fn switch<'a>(
    tables: impl IntoIterator<Item = &'a Section<'a>>,
    key: &str,
) -> Result<Option<Arc<Origin>>> {
    tables.into_iter().try_fold(None, |before, table| {
        Ok(table
            .flag(key)?
            .map_or(before, |is_on| is_on.then(|| table.origin(key))))
    })
}

/// Merges the lists called `name`, in which the later table wins key by key.
fn listed<'a>(tables: &[Section<'a>], name: &str) -> Result<Vec<Listed<'a>>> {
    let mut merged = BTreeMap::new();
    for table in tables {
        let list = table.section(name)?;
        for key in list.keys() {
            let is_allow = list.word(key, &["allow", "deny", "none"])? == Some("allow");
            merged.insert(
                key,
                (
                    key,
                    if is_allow {
                        Verdict::Allow
                    } else {
                        Verdict::Deny
                    },
                    list.origin(key),
                ),
            );
        }
    }
    Ok(merged.into_values().collect())
}

fn hosts(
    domains: &[Listed],
    reaches_private: bool,
    remarks: &mut Remarks,
) -> Result<Vec<Rule<HostPattern>>> {
    let collapsed = |key: &str| key.trim_end_matches('.').to_ascii_lowercase();
    let allows = domains
        .iter()
        .filter(|(_, verdict, _)| *verdict == Verdict::Allow);
    let allowed: HashSet<String> = allows.map(|(key, ..)| collapsed(key)).collect();
    let mut rules = Vec::new();
    for (key, verdict, origin) in domains {
        let patterns = host::patterns(key, *verdict, origin, remarks)?;
        if *verdict == Verdict::Deny && allowed.contains(&collapsed(key)) {
            remarks.bypass(
                &origin.field,
                "Codex merges this key with an allow of the same host, which can win",
            );
        } else {
            rules.extend(
                patterns
                    .into_iter()
                    .map(|pattern| Rule::new(*verdict, pattern, origin)),
            );
        }
    }
    let loopback = HostPattern {
        hosts: Hosts::One(Host::Loopback),
        port: None,
    };
    let has = |pattern: &HostPattern| rules.iter().any(|rule| rule.pattern == *pattern);
    if has(&HostPattern::ANY) && !has(&loopback) && !reaches_private {
        let origin = Origin::built_in(
            Role::Baseline,
            "Codex's proxy refuses loopback unless it is listed by name",
        );
        rules.push(Rule::new(Verdict::Deny, loopback, &origin));
    }
    rules.sort_by_key(Rule::allows);
    Ok(rules)
}

fn sockets(
    tables: &[Section],
    machine: &dyn Machine,
    bound: &mut Bound,
    remarks: &mut Remarks,
) -> Result<()> {
    let layout = machine.layout();
    let mut rules = Vec::new();
    let mut fallback = bound.sockets.fallback().clone();
    if let Some(origin) = switch(tables, ALL_SOCKETS)? {
        remarks.bypass(
            &origin.field,
            "commands can reach every Unix socket, and what listens there runs outside",
        );
        fallback = Rule::new(Verdict::Allow, fallback.pattern, &origin);
    }
    for (key, verdict, origin) in listed(tables, "unix_sockets")? {
        match entries::absolute(key, layout) {
            _ if layout.os == Os::Linux => {
                remarks.note(&origin.field, "on Linux Codex ignores single sockets")
            }
            None => {
                return Err(format!(
                    "{}: a socket's path must be absolute",
                    origin.field
                ));
            }
            Some(path) if verdict == Verdict::Allow => {
                rules.push(Rule::new(
                    verdict,
                    layout.plain(machine.resolve(&path).0),
                    &origin,
                ));
            }
            Some(_) => {}
        }
    }
    bound.sockets = Rules::new(rules, fallback, layout.case());
    Ok(())
}
