//! The text of a first policy.

use super::survey::Survey;
use crate::policy::resolve::Preset;
use crate::syntax;

const HEADING: &str = "\
# What agents may do in this project. `fencec status` shows all that follows from it.
# Credentials are hidden. To hide the rest of home as well, add `mode strict`.
";

pub fn policy(survey: &Survey) -> String {
    let mut text = HEADING.to_owned();
    if !survey.presets.is_empty() {
        text += &format!("use {}\n", survey.presets.join(", "));
    }
    text += "\n# `fencec run --learn -- COMMAND` names what a command misses here.\n";
    text += "hosts {\n  defaults off\n";
    for (host, reason) in &survey.registries.hosts {
        text += &format!("  allow \"{host}\" because \"{reason}\"\n");
    }
    text += "}\n";
    if let Some(url) = &survey.registries.npm_mirror {
        text += "\n# npm cannot read this from ~/.npmrc, which is hidden.\n";
        text += &format!("env {{ set \"npm_config_registry\" = \"{url}\" }}\n");
    }
    if !survey.secrets.is_empty() {
        let patterns: Vec<_> = survey
            .secrets
            .iter()
            .map(|name| format!("\"**/{name}\""))
            .collect();
        // A package may ship such a file, which could then be neither installed nor removed.
        let except = if survey.presets.contains(&"node") {
            " except \"**/node_modules\""
        } else {
            ""
        };
        text += &format!("\nreads {{ deny {}{except} }}\n", patterns.join(", "));
    }
    for Preset { name, .. } in &survey.agents {
        text += &format!("\n# To confine {name} itself: fencec run -- {name}\n");
        text += &format!("agent {name} {{ use {name} }}\n");
    }
    syntax::format(&text, 0).unwrap_or(text)
}
