//! The environment. Codex excludes, then sets, then keeps only what is included, and ignores case.

use std::collections::BTreeMap;

use super::config::Environment;
use super::gap_kinds::{ENV_CASE, ENV_EXCEPT};
use crate::backend::Loss;
use crate::backend::lowering::Form;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, GapKind};
use crate::bind::Rules;
use crate::pattern::{Case, Pattern, Wildcard};
use crate::policy::Rule;

/// The variables that the profile sets, with their values.
type Values = BTreeMap<String, String>;

pub fn lower(cx: &mut Lowering) -> Environment {
    let set = values(cx);
    let mut filters = Filters::default();
    if cx.bound.env.fallback().denies() {
        include_allowed(cx, &set, &mut filters);
    }
    exclude_denied(cx, &set, &mut filters);
    exclude_case_clashes(cx, &set, &mut filters);
    Environment {
        inherit: "all",
        ignore_default_excludes: true,
        filters: filters.finish(),
        set,
    }
}

/// The policy's own, and `TMPDIR` if the inherited one is not writable.
fn values(cx: &Lowering) -> Values {
    let mut values = Values::new();
    for set in &cx.bound.sets {
        values.insert(set.name.clone(), set.value.clone());
    }
    if let Some(temp) = cx.layout.variable("TMPDIR")
        && cx.access(&cx.machine.resolve(&temp).0) != Access::Write
    {
        values
            .entry("TMPDIR".to_owned())
            .or_insert_with(|| cx.layout.temp().to_string());
    }
    values
}

fn include_allowed(cx: &mut Lowering, set: &Values, filters: &mut Filters) {
    let env = &cx.bound.env;
    for rule in env.list().iter().filter(|rule| rule.allows()) {
        filters.add(&rule.pattern, Action::Include);
    }
    for name in set.keys() {
        filters.add(&Wildcard::literal(name), Action::Include);
    }
    cx.by_name(
        ENV_CASE,
        &env.fallback().origin,
        "Codex ignores case, so a new variable that differs from an allowed one only by case \
         would pass",
    );
}

fn exclude_denied(cx: &mut Lowering, set: &Values, filters: &mut Filters) {
    let narrower = "Codex cannot make exceptions to a denied variable, so they are dropped too";
    let wider = "only the variables that were present when the profile was emitted are dropped";
    let env = &cx.bound.env;
    for rule in env.list().iter().filter(|rule| rule.denies()) {
        if rule
            .pattern
            .as_literal()
            .is_some_and(|name| set.contains_key(&name))
        {
            continue;
        }
        let has_exceptions = rule
            .except
            .iter()
            .any(|except| is_partly_allowed(env, except));
        if has_exceptions
            && cx.widens(
                ENV_EXCEPT,
                &[&rule.origin],
                Form {
                    detail: narrower,
                    loss: Loss::unstated(),
                },
                Form {
                    detail: wider,
                    loss: Loss::unstated(),
                },
            )
        {
            for name in cx.layout.variables.keys().filter(|name| rule.matches(name)) {
                filters.add(&Wildcard::literal(name), Action::Exclude);
            }
        } else {
            filters.add(&rule.pattern, Action::Exclude);
        }
    }
}

/// Whether some of `names` would pass if no deny covered them.
fn is_partly_allowed(env: &Rules<Wildcard>, names: &Wildcard) -> bool {
    env.fallback().allows()
        || env
            .list()
            .iter()
            .any(|rule| rule.allows() && rule.pattern.overlaps(names))
}

/// Drops each present variable on which the filters, which ignore case, differ from the policy.
fn exclude_case_clashes(cx: &mut Lowering, set: &Values, filters: &mut Filters) {
    let env = &cx.bound.env;
    for name in cx
        .layout
        .variables
        .keys()
        .filter(|name| !set.contains_key(*name))
    {
        let rule = env.decide(name);
        let is_excluded = filters.matches(name, Action::Exclude);
        let clashes = if rule.allows() {
            is_excluded
                && !env
                    .list()
                    .iter()
                    .any(|other| other.denies() && other.pattern.matches(name))
        } else {
            !is_excluded && filters.matches(name, Action::Include)
        };
        if clashes {
            filters.add(&Wildcard::literal(name), Action::Exclude);
            cx.narrower(
                ENV_CASE,
                &blamed_for_clash(env, rule, name).origin,
                "Codex ignores case, so an allowed variable is dropped with a denied one of the \
                 same letters",
                Loss::unstated(),
            );
        }
    }
}

/// The rule that says the opposite of `winner` about `name` in another case, if a user wrote it.
fn blamed_for_clash<'a>(
    env: &'a Rules<Wildcard>,
    winner: &'a Rule<Wildcard>,
    name: &str,
) -> &'a Rule<Wildcard> {
    let name = Case::Ignored.fold(name);
    let opposite = env.list().iter().find(|rule| {
        rule.verdict != winner.verdict && rule.pattern.folded(Case::Ignored).matches(&name)
    });
    opposite
        .filter(|rule| rule.origin.is_written)
        .unwrap_or(winner)
}

/// `requirements.toml` has no place for the environment.
pub fn report_unmanaged(cx: &mut Lowering) {
    let env = &cx.bound.env;
    for rule in env
        .list()
        .iter()
        .chain([env.fallback()])
        .filter(|rule| rule.denies())
    {
        cx.wider(
            GapKind::ENV_FILTER,
            &rule.origin,
            "a managed file cannot drop or set variables",
            Loss::unstated(),
        );
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Include,
    Exclude,
}

/// By folded name, since two keys that differ only in case are one to Codex. The later one stands.
#[derive(Default)]
struct Filters(BTreeMap<String, (Wildcard, Action)>);

impl Filters {
    fn add(&mut self, pattern: &Wildcard, action: Action) {
        let folded = pattern.folded(Case::Ignored).to_string();
        self.0.insert(folded, (pattern.clone(), action));
    }

    fn matches(&self, name: &str, wanted: Action) -> bool {
        let name = Case::Ignored.fold(name);
        self.0.values().any(|(pattern, action)| {
            *action == wanted && pattern.folded(Case::Ignored).matches(&name)
        })
    }

    fn finish(self) -> BTreeMap<String, &'static str> {
        let mut table = BTreeMap::new();
        for (pattern, action) in self.0.into_values() {
            let word = match action {
                Action::Include => "include",
                Action::Exclude => "exclude",
            };
            table.insert(pattern.to_string(), word);
        }
        table
    }
}
