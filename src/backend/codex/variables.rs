//! The environment. Codex excludes, then sets, then keeps only what is included, and ignores case.

use std::collections::BTreeMap;

use super::config::Environment;
use super::gap_kinds::{ENV_CASE, ENV_EXCEPT};
use crate::backend::lowering::{Form, Lowering};
use crate::backend::{Access, Direction, GapKind, Loss};
use crate::bind::{Provision, Rules};
use crate::host::Layout;
use crate::pattern::{Case, CharSet, Pattern, Token, Wildcard};
use crate::policy::{Rule, Set};
use crate::region::Region;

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
    report_dropped_twins(cx, &filters);
    if cx.bound.env.fallback().denies() {
        report_case_in_allowlist(cx, &filters);
    }
    Environment {
        inherit: "all",
        ignore_default_excludes: true,
        exclude: filters.spelt(Action::Exclude),
        include_only: filters.spelt(Action::Include),
        set,
    }
}

/// The policy's own, and `TMPDIR` if the inherited one is not writable.
fn values(cx: &mut Lowering) -> Values {
    let mut values = Values::new();
    for set in &cx.bound.sets {
        values.insert(set.name.clone(), set.value.clone());
    }
    if let Some(temp) = cx.layout.variable("TMPDIR")
        && cx.access(&cx.machine.resolve(&temp).0) != Access::Write
        && !values.contains_key("TMPDIR")
    {
        const TEXT: &str = "TMPDIR is changed, since the folder that it names is not writable";
        let (name, value) = ("TMPDIR".to_owned(), cx.layout.temp().to_string());
        cx.limit(
            Direction::Narrower,
            TEXT,
            Loss::see(&Wildcard::literal(&name)),
        );
        values.insert(name.clone(), value.clone());
        cx.limit(
            Direction::Wider,
            TEXT,
            Loss::provisions([Provision::Set { name, value }]),
        );
    }
    values
}

fn include_allowed(cx: &Lowering, set: &Values, filters: &mut Filters) {
    let env = &cx.bound.env;
    for rule in env.list().iter().filter(|rule| rule.allows()) {
        filters.add(&rule.pattern, Action::Include);
    }
    for name in set.keys() {
        filters.add(&Wildcard::literal(name), Action::Include);
    }
}

fn exclude_denied(cx: &mut Lowering, set: &Values, filters: &mut Filters) {
    let env = &cx.bound.env;
    let unhindered = unhindered_variables(cx);
    for rule in env.list().iter().filter(|rule| rule.denies()) {
        if rule
            .pattern
            .as_literal()
            .is_some_and(|name| set.contains_key(&name))
        {
            continue;
        }
        if has_exceptions(env, rule) && drops_by_name(cx, rule, &unhindered) {
            for name in cx.layout.variables.keys().filter(|name| rule.matches(name)) {
                filters.add(&Wildcard::literal(name), Action::Exclude);
            }
        } else {
            filters.add(&rule.pattern, Action::Exclude);
        }
    }
}

/// Those that would pass if each deny that may do so dropped only the present variables.
fn unhindered_variables(cx: &Lowering) -> Region<Wildcard> {
    let env = &cx.bound.env;
    let allowed = env.allowed_without(|rule| {
        has_exceptions(env, rule) && cx.may_widen(ENV_EXCEPT, &rule.origin)
    });
    allowed.minus(&present(cx.layout))
}

fn has_exceptions(env: &Rules<Wildcard>, rule: &Rule<Wildcard>) -> bool {
    rule.denies()
        && rule
            .except
            .iter()
            .any(|except| is_partly_allowed(env, except))
}

/// Whether a deny with exceptions drops only the present variables, rather than its exceptions too.
fn drops_by_name(cx: &mut Lowering, deny: &Rule<Wildcard>, unhindered: &Region<Wildcard>) -> bool {
    let narrower = Form {
        detail: "Codex cannot make exceptions to a denied variable, so they are dropped too",
        loss: Loss::see(Region::any_of(deny.except.iter()).and(&Region::of(&deny.pattern))),
    };
    let wider = Form {
        detail: "only the variables that were present when the profile was emitted are dropped",
        loss: Loss::see(Region::from(deny).and(unhindered)),
    };
    cx.widens(ENV_EXCEPT, &[&deny.origin], narrower, wider)
}

fn present(layout: &Layout) -> Region<Wildcard> {
    let names = layout.variables.keys().map(|name| Wildcard::literal(name));
    Region::any_of(&Vec::from_iter(names))
}

fn in_any_case(pattern: &Wildcard) -> Wildcard {
    Wildcard::new(pattern.tokens().iter().map(|token| match token {
        Token::Char(c) if c.is_ascii_alphabetic() => Token::Among(CharSet::of([
            c.to_ascii_lowercase(),
            c.to_ascii_uppercase(),
        ])),
        other => *other,
    }))
}

fn report_dropped_twins(cx: &mut Lowering, filters: &Filters) {
    let as_spelt = Region::any_of(filters.patterns(Action::Exclude));
    cx.limit(
        Direction::Narrower,
        "a denied variable is dropped in every letter case",
        Loss::see(filters.matched(Action::Exclude).minus(&as_spelt)),
    );
}

fn report_case_in_allowlist(cx: &mut Lowering, filters: &Filters) {
    let passing = filters
        .matched(Action::Include)
        .minus(&filters.matched(Action::Exclude));
    let as_spelt = Region::any_of(filters.patterns(Action::Include));
    cx.at_launch(
        ENV_CASE,
        &cx.bound.env.fallback().origin,
        "Codex ignores case, so a new variable that differs from an allowed one only by case \
         would pass",
        Loss::see(passing.minus(&as_spelt).minus(&present(cx.layout))),
    );
    for set in &cx.bound.sets {
        if !filters.matches(&set.name, Action::Include) {
            cx.narrower(
                ENV_CASE,
                &set.origin,
                "Codex ignores case, so a set variable is dropped with a denied one of the same \
                 letters",
                Loss::provisions([provision(set)]),
            );
        }
    }
}

fn provision(set: &Set<String>) -> Provision {
    Provision::Set {
        name: set.name.clone(),
        value: set.value.clone(),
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
                Loss::see(&in_any_case(&Wildcard::literal(name))),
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
    const DETAIL: &str = "a managed file cannot drop or set variables";
    if !cx.bound.sets.is_empty() {
        // Each has its gap below, since the inherited value passes.
        let values = Loss::provisions(cx.bound.sets.iter().map(provision));
        cx.limit(Direction::Narrower, DETAIL, values);
    }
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
            DETAIL,
            Loss::see(env.scope_of(rule)),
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
        self.patterns(wanted)
            .any(|pattern| pattern.folded(Case::Ignored).matches(&name))
    }

    fn patterns(&self, wanted: Action) -> impl Iterator<Item = &Wildcard> {
        let chosen = self.0.values().filter(move |(_, action)| *action == wanted);
        chosen.map(|(pattern, _)| pattern)
    }

    /// The names that Codex takes these filters to mean.
    fn matched(&self, wanted: Action) -> Region<Wildcard> {
        Region::any_of(&Vec::from_iter(self.patterns(wanted).map(in_any_case)))
    }

    fn spelt(&self, wanted: Action) -> Vec<String> {
        self.patterns(wanted).map(Wildcard::to_string).collect()
    }
}
