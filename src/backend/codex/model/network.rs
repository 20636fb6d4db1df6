//! Hosts and Unix sockets. The network is off, open, or behind Codex's proxy.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use toml::Value;

use super::choice::Profile;
use super::remarks::Remarks;
use super::section::{Result, Section, unset};
use super::{entries, hooks, host, schema};
use crate::backend::Scope;
use crate::bind::{Bound, Rules};
use crate::host::{Layout, Machine, Os};
use crate::pattern::{AbsPath, Case, Host, HostPattern, Hosts};
use crate::policy::{Listen, Origin, Role, Rule, Verdict};

const ALL_SOCKETS: &str = "dangerously_allow_all_unix_sockets";

/// A key of `domains` or `unix_sockets`.
struct Listed<'a> {
    key: &'a str,
    verdict: Verdict,
    origin: Arc<Origin>,
}

struct Proxy<'a> {
    table: Section<'a>,
    is_on: bool,
}

pub fn model(
    file: &Section,
    profile: &Profile,
    scope: Scope,
    machine: &dyn Machine,
    bound: &mut Bound,
    remarks: &mut Remarks,
) -> Result<()> {
    let layout = machine.layout();
    let mut tables = Vec::new();
    for layer in &profile.layers {
        let table = layer.section("network")?;
        schema::NETWORK.check(&table, remarks);
        tables.push(table);
    }
    let proxy = proxy(file, scope, remarks)?;
    let domains = domains(&tables, &proxy, scope, remarks)?;

    let mut enabled = switch(&tables, "enabled")?.or(switch([&profile.legacy], "network_access")?);
    if scope == Scope::Managed {
        enabled = enabled.or(switch([&proxy.table], "enabled")?);
    }
    let Some(enabled) = enabled else {
        if let Some(first) = domains.first() {
            remarks.note(
                &first.origin.field,
                "the host list has no effect, since the profile's network is not enabled",
            );
        }
        let origin = unset("network.enabled", "the network is not enabled");
        set_all(bound, Verdict::Deny, &origin, layout);
        return Ok(());
    };
    if !proxy.is_on {
        let list = if domains.is_empty() {
            ""
        } else {
            "the host list is ignored, and "
        };
        let text = format!(
            "without `{}` {list}every host and Unix socket is open",
            proxy.table.name
        );
        remarks.bypass(&enabled.field, text);
        set_all(bound, Verdict::Allow, &enabled, layout);
        // Without the proxy, commands share the machine's network.
        bound.listens.push(Listen {
            port: None,
            origin: enabled,
        });
        return Ok(());
    }

    let unlisted = unset(
        "network.domains",
        "Codex's proxy lets through only what is listed",
    );
    set_all(bound, Verdict::Deny, &unlisted, layout);
    bound.requests = hooks::model(&tables, remarks)?;
    tables.push(proxy.table);
    for table in &tables {
        if table.word("mode", &["full", "limited"])? == Some("limited") {
            let text = "this refuses some requests to allowed hosts, in a way that fencec does \
                not model";
            remarks.unknown(table.field("mode"), text);
        }
    }
    let mut hosts = hosts(&domains, remarks)?;
    match switch(&tables, "allow_local_binding")? {
        Some(origin) => remarks.bypass(
            &origin.field,
            "allowed names may lead to private addresses, and on macOS the loopback is open",
        ),
        None => refuse_unlisted_loopback(&mut hosts),
    }
    hosts.sort_by_key(Rule::allows);
    bound.hosts = Rules::new(hosts, bound.hosts.fallback().clone(), Case::Sensitive);
    sockets(&tables, machine, bound, remarks)
}

/// Gives every host and every socket one verdict.
fn set_all(bound: &mut Bound, verdict: Verdict, origin: &Arc<Origin>, layout: &Layout) {
    let every_host = Rule::new(verdict, HostPattern::ANY, origin);
    let every_socket = Rule::new(verdict, layout.plain(AbsPath::root()), origin);
    bound.hosts = Rules::new(Vec::new(), every_host, Case::Sensitive);
    bound.sockets = Rules::new(Vec::new(), every_socket, layout.case());
}

fn proxy<'a>(file: &Section<'a>, scope: Scope, remarks: &mut Remarks) -> Result<Proxy<'a>> {
    const FEATURE: &str = "network_proxy";
    let features = file.section("features")?;
    let (table, known) = if scope == Scope::Managed {
        let name = if file.has(FEATURE) {
            FEATURE
        } else {
            "experimental_network"
        };
        (file.section(name)?, schema::MANAGED_NETWORK)
    } else if let Some(Value::Boolean(is_on)) = features.get(FEATURE) {
        return Ok(Proxy {
            table: features.empty(FEATURE),
            is_on: *is_on,
        });
    } else {
        (features.section(FEATURE)?, schema::PROXY)
    };
    known.check(&table, remarks);
    let is_on = table.is_on("enabled")?;
    Ok(Proxy { table, is_on })
}

/// The hosts that the profile's `network` tables list, then those of the proxy's own table.
fn domains<'a>(
    tables: &[Section<'a>],
    proxy: &Proxy<'a>,
    scope: Scope,
    remarks: &mut Remarks,
) -> Result<Vec<Listed<'a>>> {
    let is_managed = scope == Scope::Managed;
    let mut domains = listed(tables, "domains")?;
    if is_managed && proxy.table.is_on("managed_allowed_domains_only")? {
        domains.retain(|domain| domain.verdict == Verdict::Deny);
    } else if is_managed && proxy.is_on {
        remarks.bypass(
            &proxy.table.name,
            "without `managed_allowed_domains_only` a user may allow more hosts",
        );
    }
    domains.extend(listed(std::slice::from_ref(&proxy.table), "domains")?);
    for (list, verdict) in [
        ("allowed_domains", Verdict::Allow),
        ("denied_domains", Verdict::Deny),
    ] {
        let items = proxy.table.items(list)?;
        if is_managed {
            domains.extend(items.into_iter().map(|(key, origin)| Listed {
                key,
                verdict,
                origin,
            }));
        }
    }
    Ok(domains)
}

/// The last of the tables to set `key`, if it turns it on.
fn switch<'a>(
    tables: impl IntoIterator<Item = &'a Section<'a>>,
    key: &str,
) -> Result<Option<Arc<Origin>>> {
    let mut origin = None;
    for table in tables {
        if let Some(is_on) = table.flag(key)? {
            origin = is_on.then(|| table.origin(key));
        }
    }
    Ok(origin)
}

/// Merges the lists called `name`, in which the later table wins key by key.
fn listed<'a>(tables: &[Section<'a>], name: &str) -> Result<Vec<Listed<'a>>> {
    let mut merged = BTreeMap::new();
    for table in tables {
        let list = table.section(name)?;
        for key in list.keys() {
            let verdict = match list.word(key, &["allow", "deny", "none"])? {
                Some("allow") => Verdict::Allow,
                _ => Verdict::Deny,
            };
            let origin = list.origin(key);
            merged.insert(
                key,
                Listed {
                    key,
                    verdict,
                    origin,
                },
            );
        }
    }
    Ok(merged.into_values().collect())
}

fn hosts(domains: &[Listed], remarks: &mut Remarks) -> Result<Vec<Rule<HostPattern>>> {
    let allowed: HashSet<String> = domains
        .iter()
        .filter(|domain| domain.verdict == Verdict::Allow)
        .map(|domain| normalized(domain.key))
        .collect();
    let mut rules = Vec::new();
    for Listed {
        key,
        verdict,
        origin,
    } in domains
    {
        let patterns = host::patterns(key, *verdict, origin, remarks)?;
        if *verdict == Verdict::Deny && allowed.contains(&normalized(key)) {
            remarks.bypass(
                &origin.field,
                "Codex merges this key with an allow of the same host, which can win",
            );
            continue;
        }
        for pattern in patterns {
            rules.push(Rule::new(*verdict, pattern, origin));
        }
    }
    Ok(rules)
}

/// The form in which Codex compares two keys.
fn normalized(key: &str) -> String {
    key.trim_end_matches('.').to_ascii_lowercase()
}

fn refuse_unlisted_loopback(rules: &mut Vec<Rule<HostPattern>>) {
    let loopback = HostPattern {
        hosts: Hosts::One(Host::Loopback),
        port: None,
    };
    let lists_any = rules.iter().any(|rule| rule.pattern == HostPattern::ANY);
    let lists_loopback = rules.iter().any(|rule| rule.pattern == loopback);
    if lists_any && !lists_loopback {
        let origin = Origin::built_in(
            Role::Baseline,
            "Codex's proxy refuses loopback unless it is listed by name",
        );
        rules.push(Rule::new(Verdict::Deny, loopback, &origin));
    }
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
        remarks.opening(
            &origin.field,
            "commands can reach every Unix socket, and what listens there runs outside",
        );
        fallback = Rule::new(Verdict::Allow, fallback.pattern, &origin);
    }
    for Listed {
        key,
        verdict,
        origin,
    } in listed(tables, "unix_sockets")?
    {
        if layout.os == Os::Linux {
            remarks.note(&origin.field, "on Linux Codex ignores single sockets");
            continue;
        }
        let Some(path) = entries::absolute(key, layout) else {
            return Err(format!(
                "{}: a socket's path must be absolute",
                origin.field
            ));
        };
        if verdict == Verdict::Allow {
            let (real, _) = machine.resolve(&path);
            rules.push(Rule::new(verdict, layout.plain(real), &origin));
        }
    }
    bound.sockets = Rules::new(rules, fallback, layout.case());
    Ok(())
}
