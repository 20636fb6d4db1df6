//! The environment. Bash inherits all that is neither withheld nor set.

use std::collections::HashSet;

use serde_json::Value;

use crate::backend::lists::model::file::{File, statement};
use crate::bind::{Bound, Rules};
use crate::pattern::{Case, Wildcard};
use crate::policy::{Origin, Role, Rule, Set, Verdict};

pub fn model(file: &File, bound: &mut Bound) {
    let withheld = if file.is_on("sandbox.enabled") {
        file.credentials("sandbox.credentials.envVars", "name")
    } else {
        Vec::new()
    };
    let withheld_names: HashSet<&str> = withheld.iter().map(|entry| entry.text).collect();
    let set = file
        .get("env")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    let set = set
        .filter(|(name, _)| !withheld_names.contains(name.as_str()))
        .map(|(name, value)| Set {
            name: name.clone(),
            value: value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
            // Without the value, which may be a secret.
            origin: statement(format!("env.{name}"), format!("env \"{name}\"")),
        });
    bound.sets = set.collect();

    let names = withheld.iter().map(|entry| (entry.text, &entry.origin));
    let names = names.chain(
        bound
            .sets
            .iter()
            .map(|set| (set.name.as_str(), &set.origin)),
    );
    let denies = names
        .map(|(name, origin)| Rule::new(Verdict::Deny, Wildcard::literal(name), origin))
        .collect();
    let inherited = Origin::built_in(
        Role::Default,
        "Claude Code's default, which passes every variable on",
    );
    bound.env = Rules::new(
        denies,
        Rule::new(Verdict::Allow, Wildcard::any(), &inherited),
        Case::Sensitive,
    );
}
