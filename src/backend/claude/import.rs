//! What the author of a settings file meant, where Claude Code does something else.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::model;
use crate::backend::keys::{at, without_index};
use crate::backend::lists::import::{can_be_placed, entries, in_home_by_variable, meant_path};
use crate::backend::lists::model::syntax::Syntax;
use crate::backend::{Import, MeantDeny, Remark, RemarkKind, Scope, lists};
use crate::host::{Layout, Machine};
use crate::pattern::habits::seems_relative;
use crate::policy::Section;

const ENABLED: &str = "sandbox.enabled";
const EXCLUDED: &str = "sandbox.excludedCommands";
const READERS: [&str; 3] = ["Read", "Glob", "Grep"];
const WRITERS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];

pub fn prepare(
    file: &Value,
    scope: Scope,
    machine: &dyn Machine,
    import: &mut Import,
) -> Result<(), String> {
    let meant_file = as_meant(file);
    let mut meant = model::model(&meant_file.to_string(), scope, machine)?;
    // A policy settles what the file leaves unset, and so loses nothing there.
    meant.remarks.retain(|remark| {
        let is_set = at(file, without_index(&remark.key)).is_some();
        remark.key != ENABLED && (is_set || !remark.is_bypass())
    });
    let switched_off = import.model.remarks.iter().filter(|own| own.key == ENABLED);
    meant.remarks.extend(switched_off.cloned());
    gather_excluded_commands(file, &mut meant.remarks);
    import.model = meant;

    let layout = machine.layout();
    lists::import::prepare(file, "sandbox.", scope != Scope::Project, layout, import);
    for (key, rule) in entries(&meant_file, "permissions.deny") {
        import.meant_denies.extend(meant_deny(key, rule, layout));
    }
    import.uncarried.extend(rules_on_other_tools(file));
    Ok(())
}

/// The sandbox's lists count though it is off. A question about a whole tool, or the removal of
/// WebFetch, is not meant for commands.
fn as_meant(file: &Value) -> Value {
    let mut file = file.clone();
    if let Some(Value::Object(sandbox)) = file.get_mut("sandbox")
        && sandbox.values().any(Value::is_object)
    {
        sandbox.insert("enabled".to_owned(), true.into());
    }
    for (list, tools) in [
        ("ask", &["Read", "Edit", "WebFetch"][..]),
        ("deny", &["WebFetch"]),
    ] {
        let rules = file.pointer_mut(&format!("/permissions/{list}"));
        for rule in rules.and_then(Value::as_array_mut).into_iter().flatten() {
            if rule
                .as_str()
                .is_some_and(|rule| tools.contains(&rule.trim_end_matches("(*)")))
            {
                // It stands in, so that the later rules keep their numbers.
                *rule = json!("WebSearch");
            }
        }
    }
    let denies = file
        .pointer_mut("/permissions/deny")
        .and_then(Value::as_array_mut);
    for rule in denies.into_iter().flatten() {
        if let Value::String(rule) = rule {
            *rule = without_sets_of_one(rule);
        }
    }
    // With the sandbox off, only a rule lets the policy reach these folders.
    let folders = entries(&file, "permissions.additionalDirectories");
    let rules = Vec::from_iter(folders.iter().map(|(_, folder)| {
        let slash = if folder.starts_with('/') { "/" } else { "" };
        json!(format!("Edit({slash}{}/**)", folder.trim_end_matches('/')))
    }));
    if let Some(Value::Object(permissions)) = file.get_mut("permissions")
        && let Value::Array(allows) = permissions.entry("allow").or_insert(json!([]))
    {
        allows.extend(rules);
    }
    file
}

/// `[e-e]` is just `e`. fencec writes it to keep a rule from Bash.
fn without_sets_of_one(rule: &str) -> String {
    let mut pieces = rule.split('[');
    let mut plain = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        match piece.as_bytes() {
            [first, b'-', last, b']', ..] if first == last && !plain.ends_with('\\') => {
                plain.push(char::from(*first));
                plain += piece.get(4..).unwrap_or("");
            }
            _ => plain.extend(["[", piece]),
        }
    }
    plain
}

fn gather_excluded_commands(file: &Value, remarks: &mut Vec<Remark>) {
    let commands = entries(file, EXCLUDED);
    if commands.len() < 2 {
        return;
    }
    remarks.retain(|remark| without_index(&remark.key) != EXCLUDED);
    let commands = Vec::from_iter(commands.iter().map(|(_, command)| format!("`{command}`")));
    remarks.push(Remark {
        key: EXCLUDED.to_owned(),
        text: format!("{} run outside the sandbox", commands.join(", ")),
        kind: RemarkKind::Bypass,
    });
}

/// None if Claude Code holds the rule as it was meant, or it is about no path.
fn meant_deny(key: String, rule: &str, layout: &Layout) -> Option<MeantDeny> {
    let (tool, path) = rule.strip_suffix(')')?.split_once('(')?;
    let section = match tool {
        _ if path == "*" || !can_be_placed(path) => return None,
        _ if READERS.contains(&tool) => Section::Reads,
        _ if WRITERS.contains(&tool) => Section::Writes,
        _ => return None,
    };
    let pattern = if seems_relative(path) {
        meant_path(&format!(".{path}"), Syntax::Rule, layout)
    } else if path.trim_end_matches('/').contains('/') || path == "~" {
        meant_path(path, Syntax::Rule, layout)
    } else {
        meant_path(&format!("**/{path}"), Syntax::Rule, layout)
    };
    let is_held = (tool == "Read" || (tool == "Edit" && pattern.is_plain()))
        && in_home_by_variable(path).is_none()
        && (path.starts_with("//") || !path.starts_with('/'));
    (!is_held).then_some(MeantDeny {
        key,
        section,
        pattern,
    })
}

/// Such as `WebSearch rules`.
fn rules_on_other_tools(file: &Value) -> BTreeSet<String> {
    let mut tools = BTreeSet::new();
    for list in ["permissions.allow", "permissions.ask", "permissions.deny"] {
        for (_, rule) in entries(file, list) {
            let tool = rule.split('(').next().unwrap_or(rule);
            let is_guard_rail =
                tool.starts_with("mcp__") || (rule.starts_with("Bash(") && rule != "Bash(*)");
            if tool == "Bash" && !is_guard_rail {
                tools.insert("the rule on all of Bash".to_owned());
            } else if !is_guard_rail
                && !READERS.contains(&tool)
                && !WRITERS.contains(&tool)
                && tool != "WebFetch"
            {
                tools.insert(format!("{tool} rules"));
            }
        }
    }
    tools
}
