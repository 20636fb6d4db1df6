//! What one agent can do, as data.

use std::collections::BTreeSet;

use serde::Serialize;

use super::places::{self, Place};
use crate::backend::{Lowered, Target};
use crate::bind::{Bound, Rules};
use crate::pattern::Pattern;
use crate::policy::{GuardRail, Listen, Mode, Profile, Rule, Ruling, Word};
use crate::session::{BoundAgent, Gap};

#[derive(Serialize)]
pub struct Posture {
    /// None for the top level.
    pub agent: Option<String>,
    pub modes: Modes,
    /// Each folder before what it holds.
    pub paths: Vec<Place>,
    pub hosts: Lists,
    pub env: Lists,
    pub sockets: Lists,
    pub services: Lists,
    pub requests: Lists,
    pub commands: Rails,
    pub tools: Rails,
    pub listen: Vec<String>,
    pub grants: Vec<String>,
    /// The classes that are closed, wholly or in part.
    pub closed: Vec<String>,
    /// Names only: no value is ever shown.
    pub set: Vec<String>,
    pub masked: Vec<String>,
    /// The file in which `run` lets git record tracking branches and new remotes.
    pub git_settings: Option<String>,
    pub target: Option<Losses>,
    #[serde(skip)]
    pub is_unconfined: bool,
}

/// Each in the language's own word.
#[derive(Serialize)]
pub struct Modes {
    pub env: &'static str,
    pub hosts: &'static str,
    pub mode: &'static str,
    pub prompts: &'static str,
    pub sandbox: &'static str,
}

#[derive(Serialize)]
pub struct Lists {
    pub allow: Vec<String>,
    /// Without the built-in classes' members.
    pub deny: Vec<String>,
}

#[derive(Serialize)]
pub struct Rails {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

#[derive(Serialize)]
pub struct Losses {
    pub name: &'static str,
    pub gaps: Vec<Loss>,
    pub baseline: Vec<String>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss {
    pub rule: String,
    pub direction: &'static str,
    pub kind: &'static str,
    pub detail: String,
    pub tolerated: bool,
    pub example: Option<String>,
}

impl Posture {
    pub fn of(agent: &BoundAgent, target: Option<Losses>) -> Self {
        let bound = agent.bound();
        let set: Vec<_> = bound.sets.iter().map(|set| set.name.clone()).collect();
        let masked: Vec<_> = bound.masks.iter().map(|mask| mask.name.clone()).collect();
        let mut env = Lists::of(&bound.env);
        env.deny
            .retain(|name| !set.contains(name) && !masked.contains(name));
        Self {
            agent: agent.profile.name().map(str::to_owned),
            modes: Modes::of(&agent.profile, bound),
            paths: places::list(bound, agent.machine),
            hosts: Lists::of(&bound.hosts),
            env,
            sockets: Lists::of(&bound.sockets),
            services: Lists::of(&bound.services),
            requests: Lists {
                allow: Vec::new(),
                deny: bound.requests.list().iter().map(spell).collect(),
            },
            commands: Rails::of(&bound.guard_rails.commands),
            tools: Rails::of(&bound.guard_rails.tools),
            listen: bound.listens.iter().map(port).collect(),
            grants: grants(&agent.profile),
            closed: closed_classes(bound),
            set,
            masked,
            git_settings: bound
                .amendable_git_settings(agent.machine)
                .map(|file| agent.layout().abbreviate(&file)),
            target,
            is_unconfined: bound.unconfined.is_some(),
        }
    }
}

impl Modes {
    fn of(profile: &Profile, bound: &Bound) -> Self {
        let hosts = if bound.hosts.fallback().allows() {
            "open"
        } else if bound.hosts.list().iter().any(Rule::allows) {
            "allowlist"
        } else {
            "none"
        };
        Self {
            env: if bound.env.fallback().allows() {
                "blocklist"
            } else {
                "allowlist"
            },
            hosts,
            mode: profile
                .stated(|settings| &settings.mode)
                .map_or(Mode::default(), |mode| mode.value)
                .word(),
            prompts: bound.prompts.word(),
            sandbox: if bound.unconfined.is_some() {
                "none"
            } else {
                "os"
            },
        }
    }
}

impl Lists {
    fn of<P: Pattern>(rules: &Rules<P>) -> Self {
        let mut lists = Self {
            allow: Vec::new(),
            deny: Vec::new(),
        };
        for rule in rules.list().iter().filter(|rule| !rules.is_beaten(rule)) {
            if rule.allows() {
                lists.allow.push(spell(rule));
            } else if rule.origin.is_written {
                lists.deny.push(spell(rule));
            }
        }
        lists
    }
}

impl Rails {
    fn of<P: ToString>(rails: &[GuardRail<P>]) -> Self {
        let with = |ruling| {
            let own = rails.iter().filter(|rail| rail.ruling == ruling);
            own.map(|rail| rail.pattern.to_string()).collect()
        };
        Self {
            allow: with(Ruling::Allow),
            ask: with(Ruling::Ask),
            deny: with(Ruling::Deny),
        }
    }
}

impl Losses {
    pub fn of(target: Target, lowered: &Lowered, bound: &Bound) -> Self {
        let gaps = Gap::list(target, &lowered.gaps, bound)
            .into_iter()
            .map(|gap| Loss {
                rule: gap.rule,
                direction: gap.direction.word(),
                kind: gap.kind,
                detail: gap.detail,
                tolerated: gap.is_tolerated,
                example: gap.example,
            });
        let mut gaps: Vec<Loss> = gaps.collect();
        gaps.sort();
        Self {
            name: target.name(),
            gaps,
            baseline: lowered.baseline(),
        }
    }
}

fn spell<P: Pattern>(rule: &Rule<P>) -> String {
    let except: Vec<String> = rule.except.iter().map(ToString::to_string).collect();
    if except.is_empty() {
        rule.pattern.to_string()
    } else {
        format!("{} (except {})", rule.pattern, except.join(", "))
    }
}

fn port(listen: &Listen) -> String {
    listen
        .port
        .map_or("any".to_owned(), |port| port.to_string())
}

fn grants(profile: &Profile) -> Vec<String> {
    let mut origins = Vec::new();
    for grant in profile.all(|block| &block.grants) {
        if grant.only.is_empty() {
            origins.push(&grant.origin);
        }
        origins.extend(grant.only.iter().map(|entry| &entry.origin));
    }
    origins
        .iter()
        .map(|origin| origin.text.replacen("grant ", "", 1))
        .collect()
}

fn closed_classes(bound: &Bound) -> Vec<String> {
    let mut names = BTreeSet::from_iter(classes_in(&bound.writes));
    names.extend(classes_in(&bound.hosts));
    names.extend(classes_in(&bound.env));
    names.extend(classes_in(&bound.sockets));
    names.extend(classes_in(&bound.services));
    names.into_iter().map(str::to_owned).collect()
}

fn classes_in<P: Pattern>(rules: &Rules<P>) -> impl Iterator<Item = &str> {
    rules
        .list()
        .iter()
        .filter_map(|rule| rule.origin.class.as_deref())
}
