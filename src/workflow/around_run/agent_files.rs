//! What an agent must be able to save, and a later, unconfined session of it would run.

use std::collections::BTreeMap;

use serde_json::Value;

use super::known::{Agent, text_of};
use crate::diagnostic::digest;
use crate::pattern::AbsPath;
use crate::session::BoundAgent;

/// The keys of Claude Code's state file that start a program, or spare the question before one.
const STARTING: [&str; 7] = [
    "allowedTools",
    "apiKeyHelper",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "env",
    "hooks",
    "mcpServers",
];

#[derive(Default)]
pub struct AgentFiles {
    /// Each with its text at the start.
    states: Vec<(AbsPath, String)>,
    /// The writable files that the agents' settings name, such as a status line's script.
    scripts: Vec<(AbsPath, String)>,
}

impl AgentFiles {
    pub fn read(agent: &BoundAgent) -> Self {
        let layout = agent.layout();
        let is_writable = |path: &AbsPath| agent.bound().writes.decide(path).allows();
        let with_text = |path: AbsPath| (path.clone(), text_of(&path));
        let mut files = Self::default();
        for (used, settings) in [
            (Agent::Claude, &["settings.json"][..]),
            (Agent::Codex, &["config.toml", "hooks.json"]),
        ] {
            if !used.is_used_by(&agent.profile) {
                continue;
            }
            let folder = used.folder(layout);
            for name in settings {
                let text = text_of(&folder.join(name)).replace("$HOME", "~");
                let text = text.replace("~/", &format!("{}/", layout.home));
                let words = text.split([' ', '"', '\'', '\\', '\n']);
                let paths = words.filter(|word| word.starts_with('/')).map(AbsPath::new);
                let paths = paths.filter(|path| path.is_beneath(&folder) && is_writable(path));
                files.scripts.extend(paths.map(with_text));
            }
            if used == Agent::Claude {
                let states = [
                    layout.home.join(".claude.json"),
                    folder.join(".claude.json"),
                    folder.join(".config.json"),
                ];
                files
                    .states
                    .extend(states.into_iter().filter(is_writable).map(with_text));
            }
        }
        files
    }

    pub fn changes(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (file, before) in &self.states {
            let now = text_of(file);
            if now == *before {
                continue;
            }
            let known = starting_entries(before).unwrap_or_default();
            let Some(entries) = starting_entries(&now) else {
                lines.push(format!(
                    "{file} cannot be checked; look at it before you start claude"
                ));
                continue;
            };
            for (key, _) in entries
                .iter()
                .filter(|(key, value)| known.get(*key) != Some(value))
            {
                lines.push(format!(
                    "{key} is new or changed in {file}, and takes effect in your next unconfined \
                     claude"
                ));
            }
        }
        for (file, before) in &self.scripts {
            if text_of(file) != *before {
                lines.push(format!(
                    "{file} has changed, and the agent's settings name it; it may run in your \
                     next unconfined session"
                ));
            }
        }
        lines
    }
}

/// A digest of each, by its place in the file. None if the text is no JSON.
fn starting_entries(text: &str) -> Option<BTreeMap<String, String>> {
    let mut entries = BTreeMap::new();
    if text.is_empty() {
        return Some(entries);
    }
    let state: Value = serde_json::from_str(text).ok()?;
    let projects = state["projects"].as_object().into_iter().flatten();
    let projects = projects.map(|(name, project)| (format!(" for {name}"), project));
    for (scope, object) in projects.chain([(String::new(), &state)]) {
        for key in STARTING {
            match &object[key] {
                Value::Null | Value::Bool(false) => {}
                Value::Array(items) if items.is_empty() => {}
                Value::Object(members) => {
                    for (name, value) in members {
                        entries.insert(format!("{key}.{name}{scope}"), digest(value.to_string()));
                    }
                }
                value => drop(entries.insert(format!("{key}{scope}"), digest(value.to_string()))),
            }
        }
    }
    Some(entries)
}
