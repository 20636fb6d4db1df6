//! A profile and a machine to a [`Bound`] policy. Precedence is settled here and nowhere else.

mod bound;
mod decide;
mod layers;
mod links;
mod paths;
mod precedence;

pub use bound::{Bound, Question};
pub use decide::Rules;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use self::layers::{granted, setting};
use self::links::{Follower, Unfollowed};
use crate::host::{Kind, Layout, Machine};
use crate::pattern::{AbsPath, Case, HostPattern, Pattern, Wildcard};
use crate::policy::{
    Entry, EnvMode, HostsMode, Mask, Origin, Policy, Profile, Role, Rule, Sandbox, Section,
    Sections, Set, Switch, Value, Verdict,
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

pub struct Binding {
    pub bound: Bound,
    pub unfollowed: Vec<Unfollowed>,
}

pub fn bind(policy: &Policy, profile: &Profile, machine: &dyn Machine) -> Binding {
    let layout = machine.layout();
    let sandbox = setting(profile, |settings| &settings.sandbox, None);
    if sandbox.value == Sandbox::None {
        return Binding {
            bound: unconfined(profile, &sandbox.origin, layout),
            unfollowed: Vec::new(),
        };
    }
    let git = machine.git();
    let path_rules = |profile: &Profile, is_writable: &dyn Fn(&AbsPath) -> bool| {
        let mut rules = paths::collect(policy, profile, layout);
        paths::follow_git(&mut rules, &git, layout);
        let mut follower = Follower {
            machine,
            is_writable,
            followed: Vec::new(),
            unfollowed: Vec::new(),
        };
        let found = follower.follow(&mut rules);
        (rules, found, follower.followed, follower.unfollowed)
    };
    // To be on the safe side, this takes every link at its word.
    let everyones_writes = LazyCell::new(|| {
        let confined = policy
            .profiles
            .iter()
            .filter(|profile| !profile.is_unconfined());
        confined
            .map(|profile| precedence::order(&path_rules(profile, &|_| false).0, layout).writes)
            .collect::<Vec<_>>()
    });
    let (rules, found, mut links, unfollowed) = path_rules(profile, &|folder| {
        everyones_writes
            .iter()
            .any(|writes| writes.decide(folder).allows())
    });
    links.sort();
    links.dedup();
    let lists = precedence::order(&rules, layout);
    let sockets = rules
        .into_iter()
        .filter(|(section, _)| *section == Section::Sockets)
        .map(|(_, rule)| rule);
    let closed = |text| Origin::built_in(Role::Default, text);
    let no_socket = Rule::new(
        Verdict::Deny,
        layout.plain(AbsPath::root()),
        &closed("by default no socket is reachable"),
    );
    let no_service = Rule::new(
        Verdict::Deny,
        Wildcard::any(),
        &closed("by default no service is reachable"),
    );
    let (sets, masks) = (sets(profile, layout), masks(profile));
    let bound = Bound {
        unconfined: None,
        prompts: setting(profile, |settings| &settings.prompts, None).value,
        reads: lists.reads,
        writes: lists.writes,
        sockets: denies_first(sockets.collect(), no_socket, layout.case()),
        hosts: hosts(policy, profile),
        env: env(policy, profile, &sets, &masks),
        services: denies_first(
            named(
                policy,
                profile,
                |rules| &rules.services,
                |entry| entry.names.clone(),
            ),
            no_service,
            Case::Sensitive,
        ),
        listens: profile.all(|block| &block.listens).cloned().collect(),
        sets,
        masks,
        nesting: profile
            .all(|block| &block.grants)
            .find(|grant| grant.class == "nested-sandbox")
            .map(|grant| Arc::clone(&grant.origin)),
        tolerances: profile.all(|block| &block.tolerances).cloned().collect(),
        crossed: found
            .matches
            .iter()
            .filter(|path| matches!(machine.kind(path), Some(Kind::Link(_))))
            .cloned()
            .collect(),
        matches: found.matches,
        unsearched: found.unsearched,
        links,
        folders: paths::folders(policy, profile, layout),
    };
    Binding { bound, unfollowed }
}

/// The rules of a section that names no paths: the classes' first, then the latest layer's.
fn named<P: Pattern>(
    policy: &Policy,
    profile: &Profile,
    pick: fn(&Sections) -> &Vec<Rule<P>>,
    read: fn(&Entry) -> Vec<P>,
) -> Vec<Rule<P>> {
    let members = policy.classes.iter().flat_map(|class| {
        pick(&class.members)
            .iter()
            .flat_map(move |member| granted(profile, class, member, read))
    });
    let written = profile
        .blocks
        .iter()
        .rev()
        .flat_map(|block| pick(&block.rules));
    members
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

fn hosts(policy: &Policy, profile: &Profile) -> Rules<HostPattern> {
    let mode = setting(
        profile,
        |settings| &settings.hosts_mode,
        Some(Section::Hosts),
    );
    let mut rules = named(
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
    let rest = if mode.value == HostsMode::Open {
        Verdict::Allow
    } else {
        Verdict::Deny
    };
    denies_first(
        rules,
        Rule::new(rest, HostPattern::ANY, &mode.origin),
        Case::Sensitive,
    )
}

/// To see a variable is to get its inherited value, so `set` and `mask` count as denies here.
fn env(
    policy: &Policy,
    profile: &Profile,
    sets: &[Set<String>],
    masks: &[Mask],
) -> Rules<Wildcard> {
    let mode = setting(profile, |settings| &settings.env_mode, Some(Section::Env));
    let mut rules = named(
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
    let rest = if mode.value == EnvMode::Blocklist {
        Verdict::Allow
    } else {
        Verdict::Deny
    };
    denies_first(
        rules,
        Rule::new(rest, Wildcard::any(), &mode.origin),
        Case::Sensitive,
    )
}

fn sets(profile: &Profile, layout: &Layout) -> Vec<Set<String>> {
    let latest: BTreeMap<&str, &Set<Value>> = profile
        .all(|block| &block.sets)
        .map(|set| (set.name.as_str(), set))
        .collect();
    let expand = |set: &Set<Value>| {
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
    };
    latest.into_values().map(expand).collect()
}

/// A `deny` or a `set` of the variable beats its mask.
fn masks(profile: &Profile) -> Vec<Mask> {
    let is_denied = |name: &str| {
        profile
            .all(|block| &block.rules.env)
            .any(|rule| rule.denies() && rule.matches(name))
    };
    let is_set = |name: &str| profile.all(|block| &block.sets).any(|set| set.name == name);
    profile
        .all(|block| &block.masks)
        .filter(|mask| !is_denied(&mask.name) && !is_set(&mask.name))
        .cloned()
        .collect()
}

fn unconfined(profile: &Profile, origin: &Arc<Origin>, layout: &Layout) -> Bound {
    Bound {
        unconfined: Some(Arc::clone(origin)),
        prompts: setting(profile, |settings| &settings.prompts, None).value,
        nesting: Some(Arc::clone(origin)),
        ..Bound::uniform(Verdict::Allow, origin, layout.case())
    }
}
