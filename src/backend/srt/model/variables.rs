//! The environment. A command inherits all that is neither withheld nor replaced.

use serde_json::Value;

use super::hosts;
use crate::backend::lists::model::file::{Entry, File};
use crate::bind::Rules;
use crate::diagnostic::FileId;
use crate::pattern::{Case, HostPattern, Wildcard};
use crate::policy::{Mask, Origin, Role, Rule, Verdict};

const VARIABLES: &str = "credentials.envVars";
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
    for entry in file.credentials(VARIABLES, "name") {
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

/// A mask that names no hosts serves all that are allowed.
pub fn masks(file: &File, hosts: &Rules<HostPattern>) -> Vec<Mask> {
    let mut masks = Vec::new();
    for (index, item) in file.items(VARIABLES) {
        let (Some(name), Some("mask")) = (item["name"].as_str(), item["mode"].as_str()) else {
            continue;
        };
        let hosts = match item["injectHosts"].as_array() {
            Some(named) => {
                let texts = named.iter().filter_map(Value::as_str);
                texts.filter_map(hosts::parse).collect()
            }
            None => {
                let allows = hosts.list().iter().filter(|rule| rule.allows());
                allows.map(|rule| rule.pattern.clone()).collect()
            }
        };
        masks.push(Mask {
            name: name.to_owned(),
            hosts,
            file: FileId::default(),
            origin: Entry::new(VARIABLES, index, name).origin,
        });
    }
    masks
}
