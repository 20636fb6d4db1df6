//! The sections in which every deny beats every allow: `hosts`, `env`, `sockets` and `services`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::decide::Rules;
use super::expected::Expected;
use super::layers::setting;
use super::members::rules_of_member;
use super::precedence::PathRule;
use crate::host::{Layout, Machine};
use crate::pattern::{AbsPath, Case, Glob, HostPattern, Pattern, Wildcard};
use crate::policy::{
    Entry, EnvMode, HostsMode, Mask, Origin, Policy, Profile, Role, Rule, Section, Sections, Set,
    Switch, Value, Verdict,
};

const DEFAULT_HOSTS: [&str; 3] = ["github.com", "*.github.com", "*.githubusercontent.com"];
const BASIC_VARIABLES: [&str; 11] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "COLORTERM",
    "TMPDIR",
    "TZ",
    "LANG",
    "LC_*",
];

/// The rules of a section that names no paths: the classes' first, then the latest layer's.
fn collect<P: Pattern>(
    policy: &Policy,
    profile: &Profile,
    pick: fn(&Sections) -> &Vec<Rule<P>>,
    read: fn(&Entry) -> Vec<P>,
) -> Vec<Rule<P>> {
    let allows = profile.all(|block| pick(&block.rules));
    let allows: Vec<_> = allows.filter(|rule| rule.is_written_allow()).collect();
    let mut members = Vec::new();
    for class in &policy.classes {
        for member in pick(&class.members) {
            let allows = allows.iter().copied();
            members.extend(rules_of_member(profile, class, member, read, allows));
        }
    }
    let written = profile
        .blocks
        .iter()
        .rev()
        .flat_map(|block| pick(&block.rules));
    members
        .into_iter()
        .chain(written.map(|rule| {
            Rule::new(rule.verdict, rule.pattern.clone(), &rule.origin)
                .excepting(rule.except.iter())
        }))
        .collect()
}

fn denies_first<P: Pattern>(mut rules: Vec<Rule<P>>, fallback: Rule<P>, case: Case) -> Rules<P> {
    rules.sort_by_key(|rule| rule.verdict);
    Rules::new(rules, fallback, case)
}

pub fn sockets(paths: Vec<PathRule>, layout: &Layout) -> Rules<Glob> {
    let rules = paths
        .into_iter()
        .filter(|(section, _)| *section == Section::Sockets)
        .map(|(_, rule)| rule);
    let origin = Origin::built_in(Role::Default, "by default no socket is reachable");
    let fallback = Rule::new(Verdict::Deny, layout.plain(AbsPath::root()), &origin);
    denies_first(rules.collect(), fallback, layout.case())
}

pub fn services(policy: &Policy, profile: &Profile) -> Rules<Wildcard> {
    let mut rules = collect(
        policy,
        profile,
        |rules| &rules.services,
        |entry| entry.names.clone(),
    );
    // Every service is closed by default, so a grant must allow the later members too.
    for class in &policy.classes {
        for grant in profile
            .grants_of(class)
            .filter(|grant| grant.only.is_empty())
        {
            let later = class
                .members
                .services
                .iter()
                .filter(|member| member.origin.is_added_later);
            rules
                .extend(later.map(|member| {
                    Rule::new(Verdict::Allow, member.pattern.clone(), &grant.origin)
                }));
        }
    }
    let origin = Origin::built_in(Role::Default, "by default no service is reachable");
    let fallback = Rule::new(Verdict::Deny, Wildcard::any(), &origin);
    denies_first(rules, fallback, Case::Sensitive)
}

pub fn hosts(policy: &Policy, profile: &Profile) -> Rules<HostPattern> {
    let mode = setting(
        profile,
        |settings| &settings.hosts_mode,
        Some(Section::Hosts),
    );
    let mut rules = collect(
        policy,
        profile,
        |rules| &rules.hosts,
        |entry| entry.hosts.clone(),
    );
    if setting(profile, |settings| &settings.default_hosts, None).value == Switch::On {
        let origin = Origin::built_in(Role::Default, "by default GitHub is reachable");
        let hosts = DEFAULT_HOSTS
            .into_iter()
            .flat_map(HostPattern::parse)
            .flatten();
        rules.extend(hosts.map(|host| Rule::new(Verdict::Allow, host, &origin)));
    }
    rules.retain(|rule| rule.denies() || mode.value != HostsMode::None);
    let otherwise = if mode.value == HostsMode::Open {
        Verdict::Allow
    } else {
        Verdict::Deny
    };
    denies_first(
        rules,
        Rule::new(otherwise, HostPattern::ANY, &mode.origin),
        Case::Sensitive,
    )
}

/// To see a variable is to get its inherited value, so `set` and `mask` count as denies here.
pub fn env(
    policy: &Policy,
    profile: &Profile,
    sets: &[Set<String>],
    masks: &[Mask],
) -> Rules<Wildcard> {
    let mode = setting(profile, |settings| &settings.env_mode, Some(Section::Env));
    let mut rules = collect(
        policy,
        profile,
        |rules| &rules.env,
        |entry| entry.names.clone(),
    );
    let replaced = sets
        .iter()
        .map(|set| (&set.name, &set.origin))
        .chain(masks.iter().map(|mask| (&mask.name, &mask.origin)));
    rules.extend(
        replaced.map(|(name, origin)| Rule::new(Verdict::Deny, Wildcard::literal(name), origin)),
    );
    if mode.value == EnvMode::Allowlist {
        let origin = Origin::built_in(Role::Default, "an allowlist passes the basic variables");
        rules.extend(
            BASIC_VARIABLES
                .into_iter()
                .flat_map(Wildcard::variable)
                .map(|name| Rule::new(Verdict::Allow, name, &origin)),
        );
    }
    let otherwise = if mode.value == EnvMode::Blocklist {
        Verdict::Allow
    } else {
        Verdict::Deny
    };
    denies_first(
        rules,
        Rule::new(otherwise, Wildcard::any(), &mode.origin),
        Case::Sensitive,
    )
}

pub fn sets(profile: &Profile, machine: &dyn Machine) -> Vec<Set<String>> {
    let layout = machine.layout();
    let latest: BTreeMap<&str, &Set<Value>> = profile
        .all(|block| &block.sets)
        .filter(|set| !set.origin.is_added_later || is_welcome(&set.name, profile, machine))
        .map(|set| (set.name.as_str(), set))
        .collect();
    latest
        .into_values()
        .map(|set| expanded(set, layout))
        .collect()
}

/// Whether a preset sets a variable that its first release did not. It leaves alone one that the
/// policy speaks of.
fn is_welcome(name: &str, profile: &Profile, machine: &dyn Machine) -> bool {
    let expected = Expected::of(profile, machine).env;
    let written = profile.all(|block| &block.rules.env);
    let mut rules = written.chain(expected.iter().map(|claim| &claim.rule));
    let is_spoken_of = rules.any(|rule| rule.is_written_allow() && rule.matches(name));
    // pnpm 10 reads only npm's variables, and npm warns of each that it does not know.
    let uses_pnpm = || {
        let npms_lock = machine.layout().workspace.join("package-lock.json");
        machine.kind(&npms_lock).is_none() && !machine.programs("pnpm").is_empty()
    };
    !is_spoken_of && (!name.starts_with("npm_config_") || uses_pnpm())
}

fn expanded(set: &Set<Value>, layout: &Layout) -> Set<String> {
    let value = match &set.value {
        Value::Text(text) => text.clone(),
        Value::InHome(rest) => format!("{}{rest}", layout.home),
        Value::InCache(rest) => format!("{}{rest}", layout.cache()),
    };
    Set {
        name: set.name.clone(),
        value,
        origin: Arc::clone(&set.origin),
    }
}

/// A `deny` or a `set` of the variable beats its mask.
pub fn masks(profile: &Profile) -> Vec<Mask> {
    profile
        .all(|block| &block.masks)
        .filter(|mask| !is_denied_or_set(profile, &mask.name))
        .cloned()
        .collect()
}

fn is_denied_or_set(profile: &Profile, name: &str) -> bool {
    let mut rules = profile.all(|block| &block.rules.env);
    let mut sets = profile.all(|block| &block.sets);
    rules.any(|rule| rule.denies() && rule.matches(name)) || sets.any(|set| set.name == name)
}
