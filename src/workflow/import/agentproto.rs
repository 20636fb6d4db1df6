//! agentproto's `command-sandbox.json`.

use serde_json::Value;

use super::Result;
use super::block::Block;
use super::draft::{Agent, Draft};
use super::entry::{Entry, Keyword, literal};
use super::json::strings;
use crate::backend::other_keys;
use crate::policy::Section;

const KEYS: &[&str] = &[
    "mode",
    "network",
    "extraReadPaths",
    "adapterSpawn.mode",
    "adapterSpawn.network",
    "adapterSpawn.extraReadPaths",
    "adapterSpawn.extraWritePaths",
];

pub fn draft(file: &Value) -> Result<Draft> {
    let mut draft = Draft::default();
    draft.top = modes(file, "", &mut draft);
    allow(
        &mut draft.top,
        Section::Reads,
        strings(file, "extraReadPaths")?,
    );
    if !file["adapterSpawn"].is_null() {
        let mut block = modes(&file["adapterSpawn"], "adapterSpawn.", &mut draft);
        let readable = strings(file, "adapterSpawn.extraReadPaths")?;
        let writable = strings(file, "adapterSpawn.extraWritePaths")?;
        allow(&mut block, Section::Reads, readable);
        allow(&mut block, Section::Writes, writable);
        deny_inherited(&mut block, &draft.top);
        draft
            .agents
            .insert("adapter".to_owned(), Agent { id: None, block });
    }
    draft.notes.add_keys(&other_keys("", file, KEYS));
    Ok(draft)
}

/// A block with the `mode` and `network` of an object, whose keys start with `prefix`.
fn modes(object: &Value, prefix: &str, draft: &mut Draft) -> Block {
    let mut block = Block::default();
    match object["mode"].as_str() {
        Some("workspace" | "strict") => block.hide_home(),
        _ => draft.notes.add(
            &format!("{prefix}mode"),
            "the file's sandbox is off, and this policy is on",
        ),
    }
    let network = &object["network"];
    let is_open = object["mode"] != "strict" && (network.is_null() || network == "allow");
    let mode = if is_open { "mode open" } else { "mode none" };
    block.section_settings.push((Section::Hosts, mode));
    block
}

fn allow(block: &mut Block, section: Section, paths: Vec<&str>) {
    for path in paths {
        // These are plain text, in which `~` is no home.
        let start = if path.starts_with(['/', '.']) {
            ""
        } else {
            "./"
        };
        let pattern = format!("{start}{}", literal(path));
        block
            .entries
            .insert(Entry::new(section, Keyword::Allow, &pattern));
    }
}

/// In agentproto the adapter inherits nothing, but an agent inherits the top level's allows.
fn deny_inherited(adapter: &mut Block, top: &Block) {
    for inherited in &top.entries {
        let is_own = adapter
            .entries
            .iter()
            .any(|own| own.pattern == inherited.pattern);
        if inherited.keyword == Keyword::Allow && !is_own {
            adapter.entries.insert(Entry {
                keyword: Keyword::Deny,
                ..inherited.clone()
            });
        }
    }
}
