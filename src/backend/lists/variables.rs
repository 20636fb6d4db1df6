//! The environment, which can be filtered by exact name only.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::backend::GapKind;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::pattern::Wildcard;
use crate::region::Region;

/// No shell works without these, so one that cannot be set keeps its value.
pub const NEEDED: [&str; 3] = ["PATH", "HOME", "SHELL"];

/// An entry of `credentials.envVars`.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Variable {
    pub name: String,
    mode: &'static str,
}

/// What must be dropped, given the variables that get a new value instead.
pub fn withheld(cx: &mut Lowering, is_set: impl Fn(&str) -> bool) -> BTreeSet<Variable> {
    let env = &cx.bound.env;
    let all = env.list().iter().chain([env.fallback()]);
    let denies = all.filter(|rule| rule.denies());
    let mut names: Vec<String> = cx.layout.variables.keys().cloned().collect();
    names.extend(denies.clone().filter_map(|rule| rule.pattern.as_literal()));
    names.retain(|name| env.decide(name).denies());

    let named = exactly_named(&names);
    for rule in denies.filter(|rule| !rule.pattern.is_literal()) {
        let loss = Loss::see(env.scope_of(rule).minus(&named));
        if cx.layout.is_shared && cx.layout.is_portable {
            let detail = "only exact names can be dropped, and a managed file cannot know which \
                are present";
            cx.wider(GapKind::ENV_GLOB, &rule.origin, detail, loss);
        } else {
            let detail = "only exact names can be dropped, so this covers those that were \
                present when the settings were emitted";
            cx.at_launch(GapKind::ENV_GLOB, &rule.origin, detail, loss);
        }
    }

    names.retain(|name| !is_set(name) && !keeps_its_value(cx, name));
    let mut variables = BTreeSet::new();
    for name in names {
        if is_accepted(&name) {
            variables.insert(Variable { name, mode: "deny" });
        } else {
            cx.wider(
                GapKind::ENV_FILTER,
                &env.decide(&name).origin,
                "a variable whose name holds more than letters, digits and `_` cannot be dropped",
                Loss::see(&Wildcard::literal(&name)),
            );
        }
    }
    variables
}

pub fn exactly_named(names: impl IntoIterator<Item = impl AsRef<str>>) -> Region<Wildcard> {
    let literals = names
        .into_iter()
        .map(|name| Wildcard::literal(name.as_ref()));
    Region::any_of(&Vec::from_iter(literals))
}

fn keeps_its_value(cx: &Lowering, name: &str) -> bool {
    NEEDED.contains(&name) && cx.bound.sets.iter().any(|set| set.name == name)
}

/// One name that the tool does not accept makes it refuse the whole file.
fn is_accepted(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
