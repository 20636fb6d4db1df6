//! The environment. Codex excludes, then sets, then keeps only what is included, and ignores case.

use std::collections::BTreeMap;

use super::config::Environment;
use crate::backend::Access;
use crate::backend::GapKind;
use crate::backend::lowering::Lowering;
use crate::pattern::{Case, Pattern, Wildcard};
use crate::policy::Rule;

pub fn lower(cx: &mut Lowering) -> Environment {
    let env = &cx.bound.env;
    let mut set: BTreeMap<String, String> = cx
        .bound
        .sets
        .iter()
        .map(|set| (set.name.clone(), set.value.clone()))
        .collect();
    if cx
        .layout
        .variable("TMPDIR")
        .is_some_and(|path| cx.access(&cx.machine.resolve(&path).0) != Access::Write)
    {
        set.entry("TMPDIR".to_owned())
            .or_insert_with(|| cx.layout.temp().to_string());
    }
    let mut filters = Filters::default();
    let allows = || env.list().iter().filter(|rule| rule.allows());
    let is_allowlist = env.fallback().denies();
    if is_allowlist {
        allows().for_each(|rule| filters.add(&rule.pattern, "include"));
        set.keys()
            .for_each(|name| filters.add(&Wildcard::literal(name), "include"));
        cx.by_name(
            super::gap_kinds::ENV_CASE,
            &env.fallback().origin,
            "Codex ignores case, so a new variable that differs from an allowed one only by case would pass",
        );
    }
    let present = || cx.layout.variables.keys();
    for rule in env.list().iter().filter(|rule| {
        rule.denies()
            && !rule
                .pattern
                .as_literal()
                .is_some_and(|name| set.contains_key(&name))
    }) {
        let spares = |except: &Wildcard| {
            !is_allowlist || allows().any(|allow| allow.pattern.overlaps(except))
        };
        let (narrower, wider) = (
            "Codex cannot make exceptions to a denied variable, so they are dropped too",
            "only the variables that were present when the profile was emitted are dropped",
        );
        if rule.except.iter().any(spares)
            && cx.widens(
                super::gap_kinds::ENV_EXCEPT,
                &[&rule.origin],
                narrower,
                wider,
            )
        {
            present()
                .filter(|name| rule.matches(name))
                .for_each(|name| filters.add(&Wildcard::literal(name), "exclude"));
        } else {
            filters.add(&rule.pattern, "exclude");
        }
    }
    for name in present().filter(|name| !set.contains_key(*name)) {
        let (rule, is_excluded) = (env.decide(name), filters.matches(name, "exclude"));
        let clashes = match rule.allows() {
            true => {
                is_excluded
                    && !env
                        .list()
                        .iter()
                        .any(|deny| deny.denies() && deny.pattern.matches(name))
            }
            false => !is_excluded && filters.matches(name, "include"),
        };
        if clashes {
            filters.add(&Wildcard::literal(name), "exclude");
            let same_but_for_case = |other: &&Rule<Wildcard>| {
                other.verdict != rule.verdict
                    && other
                        .pattern
                        .folded(Case::Ignored)
                        .matches(&Case::Ignored.fold(name))
            };
            let blamed = env
                .list()
                .iter()
                .find(same_but_for_case)
                .filter(|other| other.origin.is_written)
                .unwrap_or(rule);
            cx.narrower(
                super::gap_kinds::ENV_CASE,
                &blamed.origin,
                "Codex ignores case, so an allowed variable is dropped with a denied one of the same letters",
            );
        }
    }
    Environment {
        inherit: "all",
        ignore_default_excludes: true,
        filters: filters
            .0
            .into_values()
            .map(|(name, word)| (name.to_string(), word))
            .collect(),
        set,
    }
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
        );
    }
}

/// By folded name, since two keys that differ only in case are one to Codex. The later one stands.
#[derive(Default)]
struct Filters(BTreeMap<String, (Wildcard, &'static str)>);

impl Filters {
    fn add(&mut self, name: &Wildcard, word: &'static str) {
        self.0
            .insert(name.folded(Case::Ignored).to_string(), (name.clone(), word));
    }

    fn matches(&self, name: &str, wanted: &str) -> bool {
        let name = Case::Ignored.fold(name);
        self.0
            .values()
            .any(|(pattern, word)| *word == wanted && pattern.folded(Case::Ignored).matches(&name))
    }
}
