//! The environment. A command inherits all that is neither withheld nor replaced.

use serde_json::Value;

use crate::backend::lists::model::file::{Entry, File};
use crate::bind::Rules;
use crate::pattern::{Case, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

const REPLACED: [&str; 9] = [
    "TMPDIR",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

pub fn model(file: &File) -> Rules<Wildcard> {
    let mut denies = Vec::new();
    for entry in credentials(file, "credentials.envVars", "name") {
        let name = Wildcard::literal(entry.text);
        denies.push(Rule::new(Verdict::Deny, name, &entry.origin));
    }
    let own = Origin::built_in(Role::Baseline, "srt's own value for the variable");
    for name in REPLACED {
        denies.push(Rule::new(Verdict::Deny, Wildcard::literal(name), &own));
    }
    let inherited = Origin::built_in(
        Role::Default,
        "srt's default, which passes every variable on",
    );
    Rules::new(
        denies,
        Rule::new(Verdict::Allow, Wildcard::any(), &inherited),
        Case::Sensitive,
    )
}

/// The credentials of a list, each by its `field`. A masked one is withheld too, but can still be
/// used.
pub fn credentials<'a>(
    file: &File<'a>,
    key: &'static str,
    field: &'static str,
) -> impl Iterator<Item = Entry<'a>> {
    file.items(key).filter_map(move |(index, item)| {
        let entry = Entry::new(key, index, item.get(field)?.as_str()?);
        if item["mode"] == "mask" {
            let hosts = item
                .get("injectHosts")
                .map_or("every allowed host".to_owned(), Value::to_string);
            file.bypass(
                &entry.origin.field,
                format!("requests to {hosts} can carry the real `{}`", entry.text),
            );
        }
        Some(entry)
    })
}
