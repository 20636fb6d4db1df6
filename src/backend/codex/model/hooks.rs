//! The hooks of Codex's proxy. On a host that has any, a request passes only if one matches it.

use std::collections::BTreeMap;

use super::remarks::Remarks;
use super::section::{Result, Section};
use crate::backend::beneath;
use crate::bind::Rules;
use crate::pattern::{Hosts, RequestPattern};
use crate::policy::{Rule, Verdict};

const KNOWN: [&str; 4] = ["action", "host", "methods", "path_prefixes"];

/// `tables` are the profile's `network` tables, of which the later wins hook by hook.
pub fn model(tables: &[Section], remarks: &mut Remarks) -> Result<Rules<RequestPattern>> {
    let mut hooks = BTreeMap::new();
    for table in tables {
        let interception = table.section("mitm")?;
        report_actions(&interception, remarks)?;
        let all = interception.section("hooks")?;
        for name in all.keys() {
            hooks.insert(name, all.section(name)?);
        }
    }
    let (mut allows, mut denies) = (Vec::new(), Vec::new());
    for hook in hooks.values() {
        let host = hook.string("host")?.unwrap_or("");
        let is_known = hook.keys().all(|key| KNOWN.contains(&key));
        let (methods, paths) = (hook.strings("methods")?, hook.strings("path_prefixes")?);
        match (parse("*", host, ""), allowed(hook, host, &methods, &paths)) {
            (Some(whole), Some(own)) if is_known && !own.is_empty() => {
                allows.extend(own);
                denies.push(Rule::new(Verdict::Deny, whole, &hook.origin("host")));
            }
            _ => remarks.unknown(
                &hook.name,
                "fencec cannot tell which requests this lets through",
            ),
        }
    }
    denies.dedup_by(|a, b| a.pattern == b.pattern);
    Ok(Rules::narrowed_by([allows, denies].concat()))
}

fn report_actions(interception: &Section, remarks: &mut Remarks) -> Result<()> {
    for key in interception
        .keys()
        .filter(|key| !["actions", "hooks"].contains(key))
    {
        remarks.unknown(interception.field(key), "fencec does not know this key");
    }
    let actions = interception.section("actions")?;
    for name in actions.keys() {
        let action = actions.section(name)?;
        for key in action.keys().filter(|key| *key != "strip_request_headers") {
            remarks.unknown(
                action.field(key),
                "this may add a secret to a command's requests",
            );
        }
    }
    Ok(())
}

fn allowed(
    hook: &Section,
    host: &str,
    methods: &[&str],
    paths: &[&str],
) -> Option<Vec<Rule<RequestPattern>>> {
    let origin = hook.origin("path_prefixes");
    let mut rules = Vec::new();
    for method in methods.iter().filter(|method| !method.contains(['*', '{'])) {
        for path in paths {
            let allow = |path: &str| {
                Some(Rule::new(
                    Verdict::Allow,
                    parse(method, host, path)?,
                    &origin,
                ))
            };
            let Some(glob) = path.strip_prefix("pattern:") else {
                // A prefix is text, so `/api` passes `/apix`.
                let prefix =
                    Some(*path).filter(|own| own.starts_with('/') && !own.contains('*'))?;
                let star = if prefix.ends_with('/') { "" } else { "*" };
                rules.push(allow(&format!("{prefix}{star}"))?);
                continue;
            };
            let rule = allow(glob)?;
            if glob.ends_with("/**") || paths.contains(&format!("{path}/**").as_str()) {
                rules.push(rule);
            } else if glob.contains("**") {
                return None;
            } else {
                let own = &rule.pattern;
                let inside = RequestPattern::new(None, own.hosts.clone(), beneath(own.paths()));
                rules.push(rule.excepting([&inside]));
            }
        }
    }
    rules.dedup_by(|a, b| a.pattern == b.pattern && a.except == b.except);
    Some(rules)
}

fn parse(method: &str, host: &str, path: &str) -> Option<RequestPattern> {
    if path.contains(['[', '{', '\\']) || host.contains(['/', ':']) {
        return None;
    }
    let pattern = RequestPattern::parse(&format!("{method} {host}{path}"))
        .ok()?
        .pop()?;
    matches!(pattern.hosts.hosts, Hosts::One(_)).then_some(pattern)
}
