//! Cabane Companion's `config.json`. It also holds the device's tokens, so only the runners' keys
//! are read.

use serde_json::Value;

use super::Result;
use super::block::Block;
use super::draft::{Agent, Draft};
use super::entry::{Entry, Keyword};
use super::json::{flag, get, strings, word};
use crate::backend::other_keys;

use crate::host::Layout;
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
    add_settings(file, &mut draft)?;
    add_entries(file, &mut draft)?;
    keep_denies_closed(&mut draft, layout)?;
    draft
        .notes
        .add_keys(&other_keys("runners.", &file["runners"], KEYS));
    add_unconfined_agents(file, &mut draft)?;
    Ok(draft)
}

fn add_settings(file: &Value, draft: &mut Draft) -> Result<()> {
    let is_on = word(file, "runners.sandbox", &SANDBOXES)? == Some("os")
        && flag(file, "runners.enabled")? == Some(true);
    if !is_on || file["runners"]["provider"] == "docker" {
        draft.notes.add(
            "runners.sandbox",
            "the file's sandbox is not in force, and this policy is",
        );
    }
    let mode = word(
        file,
        "runners.policy.filesystem.mode",
        &["blocklist", "strict"],
    )?;
    if mode == Some("strict") {
        draft.top.hide_home();
    }
    draft.top.settings.push("use cabane");
    draft.notes.add(
        "the agents' own state and providers",
        "add `use claude` or `use codex` to run those agents confined",
    );
    if flag(file, "runners.policy.hosts.defaults")? == Some(false) {
        draft
            .top
            .section_settings
            .push((Section::Hosts, "defaults off"));
    } else {
        draft.notes.add(
            "runners.policy.hosts.defaults",
            "GitHub is kept; allow your package registries by name",
        );
    }
    Ok(())
}

fn add_entries(file: &Value, draft: &mut Draft) -> Result<()> {
    for (key, section, keyword) in [
        ("hosts.allow", Section::Hosts, Keyword::Allow),
        ("hosts.deny", Section::Hosts, Keyword::Deny),
        ("filesystem.denyRead", Section::Reads, Keyword::Deny),
        ("filesystem.allowRead", Section::Reads, Keyword::Allow),
        ("filesystem.allowWrite", Section::Writes, Keyword::Allow),
    ] {
        let key = format!("runners.policy.{key}");
        for text in strings(file, &key)? {
            let pattern = match (section, keyword) {
                (Section::Hosts, _) if text == "*" => "**".to_owned(),
                (Section::Hosts, _) => text.to_owned(),
                (_, Keyword::Allow) if text.contains('[') => {
                    draft
                        .notes
                        .add(&format!("{key} {text}"), "a policy has no `[…]`");
                    continue;
                }
                _ => Vec::from_iter(text.split('/').map(without_set)).join("/"),
            };
            let escaped = pattern.replace('\\', r"\\").replace('"', "\\\"");
            draft
                .top
                .entries
                .insert(Entry::new(section, keyword, &escaped));
        }
    }
    Ok(())
}

fn add_unconfined_agents(file: &Value, draft: &mut Draft) -> Result<()> {
    let Some(agents) = get(file, "agents", "an object", Value::as_object)? else {
        return Ok(());
    };
    for (id, agent) in agents {
        let sandbox =
            word(agent, "sandbox", &SANDBOXES).map_err(|why| format!("agents.{id}: {why}"))?;
        if sandbox.is_some() && !is_uuid(id) {
            return Err(format!(
                "agents.{id}.sandbox: the key of an agent must be a UUID"
            ));
        }
        if sandbox == Some("none") {
            let name = format!("unconfined-{}", draft.agents.len() + 1);
            let block = Block {
                settings: vec!["sandbox none"],
                ..Block::default()
            };
            draft.agents.insert(
                name,
                Agent {
                    id: Some(id.clone()),
                    block,
                },
            );
        }
    }
    Ok(())
}

/// In Cabane only `allowRead` reopens a denied path, but in a policy what is writable is readable
/// too. So an `allowWrite` that would beat a deny is left out.
fn keep_denies_closed(draft: &mut Draft, layout: &Layout) -> Result<()> {
    let writable = Vec::from_iter(
        draft
            .top
            .entries
            .extract_if(.., |entry| entry.section == Section::Writes),
    );
    let closed = draft.clone().compile(layout)?.bound;
    for entry in writable {
        let mut with = draft.clone();
        with.top.entries.insert(entry.clone());
        let opened = with.clone().compile(layout)?.bound;
        let differences = closed
            .reads
            .differences(&opened.reads)
            .map_err(|error| error.to_string())?;
        let beaten = differences
            .iter()
            .find(|found| found.left.denies() && found.left.origin.role == Role::Statement);
        match beaten {
            Some(found) => draft.notes.add(
                &entry.describe(),
                &format!("here it would beat {}", found.left.origin.text),
            ),
            None => *draft = with,
        }
    }
    Ok(())
}

/// A set of characters becomes `*`, which covers it and its plain spelling.
fn without_set(name: &str) -> String {
    match (name.find('['), name.rfind(']')) {
        (Some(open), Some(close)) if open < close => {
            let before = name[..open].trim_end_matches('*');
            let after = name[close + 1..].trim_start_matches('*');
            format!("{before}*{after}")
        }
        _ => name.to_owned(),
    }
}
