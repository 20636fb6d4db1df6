//! A profile and a machine to a [`Bound`] policy. Precedence is settled here and nowhere else.

mod bound;
mod command_line;
mod compare;
mod decide;
mod expected;
mod git;
mod git_settings;
mod guard_rails;
mod layers;
mod links;
mod lists;
mod members;
mod paths;
mod precedence;
mod regions;
mod requests;
mod sections;
mod shown;
mod topic;

pub use bound::{Bound, Question};
pub use command_line::Sight;
pub use compare::{Difference, TooComplex};
pub use decide::Rules;
pub use expected::{Claim, Expected};
pub use guard_rails::GuardRails;
pub use lists::{ENV, HOSTS, List, Provision, READS, REQUESTS, SERVICES, SOCKETS, WRITES};
pub use paths::users_temp;
pub use topic::Topic;

use std::cell::LazyCell;
use std::sync::Arc;

use self::layers::setting;
use self::links::{Followed, Unfollowed};
use crate::host::{GitFacts, Kind, Layout, Machine};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Policy, Profile, Sandbox, Verdict};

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
    let everyones_writes = LazyCell::new(|| everyones_writes(policy, machine, &git));
    let Followed {
        rules,
        found,
        mut links,
        unfollowed,
    } = path_rules(policy, profile, machine, &git, &|folder| {
        everyones_writes
            .iter()
            .any(|writes| writes.decide(folder).allows())
    });
    links.sort();
    links.dedup();
    let lists = precedence::order(&rules, layout);
    let sets = sections::sets(profile, machine);
    let masks = sections::masks(profile);
    let prompts = setting(profile, |settings| &settings.prompts, None).value;
    let bound = Bound {
        unconfined: None,
        prompts,
        requests: Rules::of(profile),
        guard_rails: GuardRails::of(profile, prompts),
        reads: lists.reads,
        writes: lists.writes,
        sockets: sections::sockets(rules, layout),
        hosts: sections::hosts(policy, profile),
        env: sections::env(policy, profile, &sets, &masks),
        services: sections::services(policy, profile),
        listens: profile.all(|block| &block.listens).cloned().collect(),
        sets,
        masks,
        nesting: built_in_grant(policy, profile, "nested-sandbox"),
        shared_memory: built_in_grant(policy, profile, "shared-memory"),
        expected: Expected::of(profile, machine),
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

/// The grant of a class that has no members. A user's class of that name is not meant.
fn built_in_grant(policy: &Policy, profile: &Profile, name: &str) -> Option<Arc<Origin>> {
    let mut classes = policy.classes.iter();
    let class = classes.find(|class| class.name == name && !class.origin.is_written)?;
    let grant = profile.grants_of(class).next()?;
    Some(Arc::clone(&grant.origin))
}

/// With the copies that git's folder and links add.
fn path_rules(
    policy: &Policy,
    profile: &Profile,
    machine: &dyn Machine,
    git: &GitFacts,
    is_writable: &dyn Fn(&AbsPath) -> bool,
) -> Followed {
    let shown = || shown::in_hidden_home(policy, profile, machine, git, is_writable);
    let mut rules = paths::collect(policy, profile, machine.layout(), shown);
    git::follow(&mut rules, git, machine);
    links::follow(rules, machine, is_writable)
}

/// What each confined agent may write. Every link is followed here, so that nothing is missed.
fn everyones_writes(policy: &Policy, machine: &dyn Machine, git: &GitFacts) -> Vec<Rules<Glob>> {
    let mut lists = Vec::new();
    for profile in policy
        .profiles
        .iter()
        .filter(|profile| !profile.is_unconfined())
    {
        let mut rules = paths::collect(policy, profile, machine.layout(), || {
            shown::in_hidden_home(policy, profile, machine, git, &|_| false)
        });
        // An agent can make another repository, whose protection must not vouch for a link.
        git::follow_own_repository(&mut rules, git, machine.layout());
        let rules = links::follow(rules, machine, &|_| false).rules;
        lists.push(precedence::order(&rules, machine.layout()).writes);
    }
    lists
}

fn unconfined(profile: &Profile, origin: &Arc<Origin>, layout: &Layout) -> Bound {
    Bound {
        unconfined: Some(Arc::clone(origin)),
        prompts: setting(profile, |settings| &settings.prompts, None).value,
        nesting: Some(Arc::clone(origin)),
        ..Bound::uniform(Verdict::Allow, origin, layout.case())
    }
}
