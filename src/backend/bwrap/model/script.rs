//! What a script does when it starts.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::stack::{Stack, unconfined};
use crate::backend::Access;
use crate::backend::bwrap::plan::Plan;
use crate::backend::bwrap::script::{Script, Verdicts};
use crate::backend::bwrap::step::{Effect, IfMissing};
use crate::bind::{Bound, Rules};
use crate::host::Machine;
use crate::pattern::{AbsPath, Case, Glob, Pattern, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

pub fn of_script(script: &Script, machine: &dyn Machine) -> Bound {
    let Some(plan) = &script.plan else {
        return unconfined();
    };
    let mounted = mounts(plan, machine);
    let searched: Vec<&Glob> = script.searches.iter().map(|search| search.glob).collect();
    Bound {
        reads: with_searches(&mounted.reads, &script.may_read, &searched),
        writes: with_searches(&mounted.writes, &script.may_write, &searched),
        env: variables(script, &mounted.env),
        sockets: first_match(&script.may_connect, &mounted.sockets),
        links: plan.links.clone(),
        ..mounted
    }
}

/// What the plan's steps give, before any search.
fn mounts(plan: &Plan, machine: &dyn Machine) -> Bound {
    let mut stack = Stack::new(machine.layout());
    let fresh = Origin::built_in(Role::Baseline, "--dev /dev --proc /proc");
    for path in ["/dev", "/proc"] {
        stack.put_under(&AbsPath::new(path), Access::Read, &fresh);
    }

    let mut steps: Vec<_> = plan.steps.iter().collect();
    steps.sort_by_cached_key(|step| Reverse(step.path.names().count()));
    let hidden_run = Origin::built_in(Role::Baseline, "/run is hidden");
    for step in steps {
        let exists = machine.layout().is_portable
            || machine.kind(&step.path).is_some()
            || step.if_missing != IfMissing::Skip;
        let is_default_run = step.origin.role == Role::Default && step.path.as_str() == "/run";
        match step.effect {
            Effect::Close(_) if is_default_run => {
                stack.put_under(&step.path, Access::Hidden, &hidden_run)
            }
            Effect::Open(access) | Effect::Close(access) if exists => {
                stack.put_under(&step.path, access, &step.origin)
            }
            Effect::Private => stack.put_under(&step.path, Access::Write, &step.origin),
            Effect::Open(_) | Effect::Close(_) | Effect::Device => {}
        }
    }
    stack.finish(plan.namespaces.contains(&"--share-net"))
}

/// A variable that the script sets no longer shows the caller's value.
fn variables(script: &Script, otherwise: &Rules<Wildcard>) -> Rules<Wildcard> {
    let passed = first_match(&script.may_see, otherwise);
    let replaced = script
        .sets
        .iter()
        .map(|set| Rule::new(Verdict::Deny, Wildcard::literal(&set.name), &set.origin));
    let list = replaced.chain(passed.list().iter().cloned()).collect();
    Rules::new(list, passed.fallback().clone(), Case::Sensitive)
}

fn first_match<P: Pattern>(verdicts: &Verdicts<P>, otherwise: &Rules<P>) -> Rules<P> {
    let Some((fallback, rules)) = verdicts.split_last() else {
        return otherwise.clone();
    };
    let list = rules.iter().map(|rule| (*rule).clone()).collect();
    Rules::new(list, (*fallback).clone(), Case::Sensitive)
}

/// Each match of a search is mounted with the access that `verdicts` give it. So they go before the
/// mounts that a search touches, as far as a search or a mount puts each of them into effect.
fn with_searches(
    mounts: &Rules<Glob>,
    verdicts: &Verdicts<Glob>,
    searched: &[&Glob],
) -> Rules<Glob> {
    let touched: FxHashSet<_> = searched
        .iter()
        .flat_map(|glob| mounts.touching(glob))
        .map(std::ptr::from_ref)
        .collect();
    let (touched, untouched): (Vec<_>, Vec<_>) = mounts
        .list()
        .iter()
        .partition(|mount| touched.contains(&std::ptr::from_ref(*mount)));

    let mut list: Vec<Rule<Glob>> = untouched.into_iter().cloned().collect();
    let asked = first_match(verdicts, mounts);
    for rule in asked.list() {
        if !is_in_effect(&rule.pattern, &asked, mounts, searched) {
            continue;
        }
        let exceptions = rule.except.iter();
        let in_effect = exceptions.filter(|except| is_in_effect(except, &asked, mounts, searched));
        list.push(Rule {
            except: in_effect.cloned().collect(),
            ..rule.clone()
        });
    }
    list.extend(touched.into_iter().cloned());
    Rules::new(list, mounts.fallback().clone(), Case::Sensitive)
}

/// A wildcard needs a search. A plain path needs a mount, unless it gets what its folder gets.
fn is_in_effect(
    glob: &Glob,
    asked: &Rules<Glob>,
    mounts: &Rules<Glob>,
    searched: &[&Glob],
) -> bool {
    let Some(path) = glob.as_plain() else {
        return searched.contains(&glob);
    };
    let verdict = asked.decide(path).verdict;
    mounts.decide(path).verdict == verdict
        || path
            .parent()
            .is_some_and(|folder| asked.decide(&folder).verdict == verdict)
}
