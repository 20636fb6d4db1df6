//! Cabane Companion's `config.json`. It also holds the device's tokens, so only the runners' keys are read.

use serde_json::Value;

use super::draft::{Block, Draft, Entry};
use super::{Result, get, strings, word};
use crate::backend::other_keys;
use crate::compare::Compare;
use crate::host::Layout;
use crate::pattern::Glob;
use crate::policy::{Role, Section, is_uuid};

const KEYS: &[&str] = &[
    "enabled",
    "provider",
    "sandbox",
    "policy.hosts.allow",
    "policy.hosts.deny",
    "policy.hosts.defaults",
    "policy.filesystem.mode",
    "policy.filesystem.denyRead",
    "policy.filesystem.allowRead",
    "policy.filesystem.allowWrite",
];
const SANDBOXES: [&str; 2] = ["os", "none"];

pub fn draft(file: &Value, layout: &Layout) -> Result<Draft> {
    let mut draft = Draft::default();
    let flag = |key| get(file, key, "true or false", Value::as_bool);
    let is_on = word(file, "runners.sandbox", &SANDBOXES)? == Some("os")
        && flag("runners.enabled")? == Some(true);
    if !is_on || file["runners"]["provider"] == "docker" {
        draft.lose(
            "runners.sandbox",
            "the file's sandbox is not in force, and this policy is",
        );
    }
    if word(
        file,
        "runners.policy.filesystem.mode",
        &["blocklist", "strict"],
    )? == Some("strict")
    {
        draft.top.hide_home();
    }
    draft.top.settings.push((None, "use cabane"));
    draft.lose(
        "the agents' own state and providers",
        "add `use claude` or `use codex` to run those agents confined",
    );
    match flag("runners.policy.hosts.defaults")? {
        Some(false) => draft
            .top
            .settings
            .push((Some(Section::Hosts), "defaults off")),
        _ => draft.lose(
            "runners.policy.hosts.defaults",
            "GitHub is kept; allow your package registries by name",
        ),
    }
    for (key, section, keyword) in [
        ("hosts.allow", Section::Hosts, "allow"),
        ("hosts.deny", Section::Hosts, "deny"),
        ("filesystem.denyRead", Section::Reads, "deny"),
        ("filesystem.allowRead", Section::Reads, "allow"),
        ("filesystem.allowWrite", Section::Writes, "allow"),
    ] {
        for text in strings(file, &format!("runners.policy.{key}"))? {
            let has_set = section != Section::Hosts && text.contains('[');
            match keyword {
                "allow" if has_set => draft.lose(
                    &format!("runners.policy.{key} {text}"),
                    "a policy has no `[…]`",
                ),
                _ if section == Section::Hosts && text == "*" => {
                    _ = draft.top.entries.insert(Entry::new(section, keyword, "**"))
                }
                _ => {
                    _ = draft.top.entries.insert(Entry::new(
                        section,
                        keyword,
                        &pattern(text, has_set),
                    ))
                }
            }
        }
    }
    keep_denies_closed(&mut draft, layout)?;
    draft.lose_keys(&other_keys("runners.", &file["runners"], KEYS));

    for (id, agent) in get(file, "agents", "an object", Value::as_object)?
        .into_iter()
        .flatten()
    {
        match word(agent, "sandbox", &SANDBOXES).map_err(|why| format!("agents.{id}: {why}"))? {
            Some(_) if !is_uuid(id) => {
                return Err(format!(
                    "agents.{id}.sandbox: the key of an agent must be a UUID"
                ));
            }
            Some("none") => {
                let block = Block {
                    settings: vec![(None, "sandbox none")],
                    ..Block::default()
                };
                draft.agents.insert(
                    format!("unconfined-{}", draft.agents.len() + 1),
                    (Some(id.clone()), block),
                );
            }
            _ => {}
        }
    }
    Ok(draft)
}

/// There only `allowRead` reopens a denied path. Here whatever is writable is readable too.
fn keep_denies_closed(draft: &mut Draft, layout: &Layout) -> Result<()> {
    let writable = Vec::from_iter(
        draft
            .top
            .entries
            .extract_if(.., |entry| entry.section == Section::Writes),
    );
    let closed = draft.clone().compile(layout)?;
    for entry in writable {
        let mut with = draft.clone();
        with.top.entries.insert(entry.clone());
        let opened = with.clone().compile(layout)?;
        let differences =
            Glob::compare(&closed.reads, &opened.reads).map_err(|error| error.to_string())?;
        match differences
            .iter()
            .find(|found| found.left.denies() && found.left.origin.role == Role::Statement)
        {
            Some(found) => draft.lose(
                &entry.describe(),
                &format!("here it would beat {}", found.left.origin.text),
            ),
            None => *draft = with,
        }
    }
    Ok(())
}

/// A set of characters becomes `*`, which covers it and its plain spelling.
fn pattern(text: &str, has_set: bool) -> String {
    let without_set = |name: &str| match name
        .find('[')
        .zip(name.rfind(']'))
        .filter(|(open, close)| has_set && open < close)
    {
        Some((open, close)) => {
            format!(
                "{}*{}",
                name[..open].trim_end_matches('*'),
                name[close + 1..].trim_start_matches('*')
            )
        }
        None => name.to_owned(),
    };
    Vec::from_iter(text.split('/').map(without_set))
        .join("/")
        .replace('\\', r"\\")
        .replace('"', "\\\"")
}
