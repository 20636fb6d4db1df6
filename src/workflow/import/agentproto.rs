//! agentproto's `command-sandbox.json`.

use serde_json::Value;

use super::draft::{Block, Draft, Entry, literal};
use super::{Result, strings};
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
    draft.top = block(file, "", &mut draft)?;
    if !file["adapterSpawn"].is_null() {
        let mut adapter = block(file, "adapterSpawn.", &mut draft)?;
        // There the adapter inherits nothing, and here an agent inherits the top level's allows.
        let inherited = draft
            .top
            .entries
            .iter()
            .filter(|entry| entry.keyword == "allow");
        let is_own = |entry: &&Entry| adapter.entries.iter().any(|own| own.text == entry.text);
        let closed = Vec::from_iter(inherited.filter(|entry| !is_own(entry)).map(|entry| Entry {
            keyword: "deny",
            ..entry.clone()
        }));
        adapter.entries.extend(closed);
        draft.agents.insert("adapter".to_owned(), (None, adapter));
    }
    draft.lose_keys(&other_keys("", file, KEYS));
    Ok(draft)
}

fn block(file: &Value, prefix: &str, draft: &mut Draft) -> Result<Block> {
    let (mut block, own) = (
        Block::default(),
        if prefix.is_empty() {
            file
        } else {
            &file["adapterSpawn"]
        },
    );
    match own["mode"].as_str() {
        Some("workspace" | "strict") => block.hide_home(),
        _ => draft.lose(
            &format!("{prefix}mode"),
            "the file's sandbox is off, and this policy is on",
        ),
    }
    let is_cut =
        own["mode"] == "strict" || !(own["network"].is_null() || own["network"] == "allow");
    block.settings.push((
        Some(Section::Hosts),
        if is_cut { "mode none" } else { "mode open" },
    ));
    let lists = [
        ("extraReadPaths", Section::Reads),
        ("extraWritePaths", Section::Writes),
    ];
    for (key, section) in lists
        .into_iter()
        .filter(|(_, section)| *section == Section::Reads || !prefix.is_empty())
    {
        // These are plain text, in which `~` is no home.
        let spell = |path: &str| {
            format!(
                "{}{}",
                if path.starts_with(['/', '.']) {
                    ""
                } else {
                    "./"
                },
                literal(path)
            )
        };
        let paths = strings(file, &format!("{prefix}{key}"))?;
        block.entries.extend(
            paths
                .into_iter()
                .map(|path| Entry::new(section, "allow", &spell(path))),
        );
    }
    Ok(block)
}
