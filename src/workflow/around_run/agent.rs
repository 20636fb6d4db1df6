//! Starts an agent with one command: chooses its block, and passes it what it needs inside.

use std::ffi::OsString;

use serde_json::{Value, json};

use super::known::{Agent, enables_sandbox, text_of};
use crate::pattern::AbsPath;
use crate::policy::Prompts;
use crate::session::{BoundAgent, Session, Setup};
use crate::workflow::User;

/// The setup under which the policy must be loaded again for this command, if it differs.
pub fn adapt_setup(session: &Session, words: &[OsString], user: &dyn User) -> Option<Setup> {
    let agent = Agent::started_by(words)?;
    let name = agent.name();
    let mut profile = session.selected().ok()?.profile;
    let mut setup = session.setup.clone();
    let mut profiles = session.policy().profiles.iter();
    if setup.agent.is_none()
        && let Some(own) = profiles.find(|own| own.name() == Some(name))
        && agent.is_used_by(own)
        && !agent.is_used_by(profile)
        && !own.is_unconfined()
    {
        user.warn(&format!("the block `agent {name}` applies"));
        setup.agent = Some(name.to_owned());
        profile = own;
    }
    let mut grants = profile.all(|block| &block.grants);
    if agent.is_used_by(profile)
        && !profile.is_unconfined()
        && !grants.any(|grant| grant.class == "nested-sandbox")
        && let Some(file) = agent.demand_for_sandbox()
    {
        user.warn(&format!(
            "{file} makes {name} start its own sandbox, so nested-sandbox is granted for this run"
        ));
        setup.with.push("grant nested-sandbox".to_owned());
    }
    (setup.agent != session.setup.agent || setup.with != session.setup.with).then_some(setup)
}

/// The command, with flags for an agent. The user's own flags come later, and are never repeated.
pub fn with_arguments(bound: &BoundAgent, words: &[OsString], user: &dyn User) -> Vec<OsString> {
    let (Some(agent), Some((_, own))) = (Agent::started_by(words), words.split_first()) else {
        return words.to_vec();
    };
    let name = agent.name();
    if !agent.is_used_by(&bound.profile) {
        if bound
            .bound()
            .writes
            .decide(&agent.folder(bound.layout()))
            .denies()
        {
            user.warn(&format!(
                "{name} cannot reach its login and its state; add `agent {name} {{ use {name} }}`"
            ));
        }
        return words.to_vec();
    }
    let added = match agent {
        Agent::Claude => for_claude(bound, own),
        Agent::Codex => for_codex(bound, own),
        Agent::Copilot => for_copilot(bound, own),
        Agent::Opencode => for_opencode(bound, own),
    };
    if !added.is_empty() {
        user.warn(&format!("passing to {name}: {}", added.join(" ")));
    }
    let has_subcommand = agent == Agent::Opencode && own.first().is_some_and(|word| word == "run");
    let position = if has_subcommand { 2 } else { 1 };
    let mut words = words.to_vec();
    words.splice(position..position, added.into_iter().map(OsString::from));
    words
}

fn has_flag(own: &[OsString], flags: &[&str]) -> bool {
    let mut words = own
        .iter()
        .filter_map(|word| word.to_str()?.split('=').next());
    words.any(|word| flags.contains(&word))
}

fn for_claude(agent: &BoundAgent, own: &[OsString]) -> Vec<String> {
    let layout = agent.layout();
    let mut settings = serde_json::Map::new();
    let files = [
        Agent::Claude.folder(layout).join("settings.json"),
        layout.workspace.join(".claude/settings.json"),
        layout.workspace.join(".claude/settings.local.json"),
    ];
    let has_sandbox = |file: &AbsPath| enables_sandbox(&text_of(file));
    if agent.bound().nesting.is_none() && files.iter().any(has_sandbox) {
        settings.insert("sandbox".to_owned(), json!({"enabled": false}));
    }
    if agent.bound().prompts == Prompts::Never {
        // All of these act inside the sandbox. A search of the web would not.
        let allowed = ["Bash", "Read(//**)", "Edit(//**)", "WebFetch"];
        let permissions = json!({"defaultMode": "dontAsk", "allow": allowed});
        settings.insert("permissions".to_owned(), permissions);
    }
    if settings.is_empty() || has_flag(own, &["--settings"]) {
        return Vec::new();
    }
    vec!["--settings".to_owned(), Value::Object(settings).to_string()]
}

fn for_codex(agent: &BoundAgent, own: &[OsString]) -> Vec<String> {
    const DECIDES_BOTH: [&str; 4] = [
        "--approve-for-me",
        "--dangerously-bypass-approvals-and-sandbox",
        "--full-auto",
        "--yolo",
    ];
    let is_open = |flags: &[&str]| !has_flag(own, flags) && !has_flag(own, &DECIDES_BOTH);
    let mut added = Vec::new();
    // Its background server would be the machine's, or could not be installed.
    if !has_flag(own, &["--no-daemon", "--remote"]) {
        added.push("--no-daemon");
    }
    if agent.bound().nesting.is_none() && is_open(&["--sandbox", "-s"]) {
        added.extend(["--sandbox", "danger-full-access"]);
    }
    if agent.bound().prompts == Prompts::Never && is_open(&["--ask-for-approval", "-a"]) {
        added.extend(["--ask-for-approval", "never"]);
    }
    let mut added = Vec::from_iter(added.into_iter().map(str::to_owned));
    // Its interface asks whether to trust a new folder, and cannot go on without saving the answer.
    if !own.iter().any(|word| word == "exec" || word == "e") && !codex_knows_workspace(agent) {
        let workspace = json!(agent.layout().workspace.as_str());
        let distrust = format!("projects={{{workspace}={{trust_level=\"untrusted\"}}}}");
        added.extend(["--config".to_owned(), distrust]);
    }
    added
}

fn codex_knows_workspace(agent: &BoundAgent) -> bool {
    let layout = agent.layout();
    let settings = text_of(&Agent::Codex.folder(layout).join("config.toml"));
    let settings = settings.parse::<toml::Table>().unwrap_or_default();
    let projects = settings.get("projects").and_then(toml::Value::as_table);
    // Its answer for a repository holds for the worktrees and the folders of that.
    let repository = agent
        .machine
        .git()
        .folder
        .and_then(|folder| folder.parent());
    let mut names = repository.iter().chain([&layout.workspace]);
    projects.is_some_and(|projects| names.any(|name| projects.contains_key(name.as_str())))
}

/// Its own sandbox needs a network device, which no grant gives. Its commands take no such flags.
fn for_copilot(agent: &BoundAgent, own: &[OsString]) -> Vec<String> {
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let mut added = Vec::new();
    if !own.first().is_none_or(is_flag) {
        return added;
    }
    if !has_flag(own, &["--sandbox", "--no-sandbox"]) {
        added.push("--no-sandbox".to_owned());
    }
    if agent.bound().prompts == Prompts::Never && !has_flag(own, &["--allow-all", "--yolo"]) {
        added.push("--allow-all".to_owned());
    }
    added
}

/// Only its interface and `run` take the flag.
fn for_opencode(agent: &BoundAgent, own: &[OsString]) -> Vec<String> {
    let starts_a_session = own
        .first()
        .is_none_or(|first| first == "run" || first.as_encoded_bytes().starts_with(b"-"));
    let never_asks = agent.bound().prompts == Prompts::Never;
    let flag = never_asks && starts_a_session && !has_flag(own, &["--auto"]);
    Vec::from_iter(flag.then(|| "--auto".to_owned()))
}
