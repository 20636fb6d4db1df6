//! The rules on commands and MCP tools: a managed file's own, and those in fencec's hook.

use serde_json::Value;

use crate::backend::Scope;
use crate::backend::copilot::hook;
use crate::backend::keys::UNMODELLED;
use crate::backend::lists::model::file::{Entry, File};
use crate::bind::{GuardRails, Sight, Topic};
use crate::diagnostic::indexed;
use crate::pattern::{CommandPattern, ToolPattern};
use crate::policy::{GuardRail, Ruling};

const HOOKS: &str = "hooks.preToolUse";
const LISTS: [(&str, Ruling); 3] = [
    ("permissions.deny", Ruling::Deny),
    ("permissions.ask", Ruling::Ask),
    ("permissions.allow", Ruling::Allow),
];

pub fn model(file: &File) -> GuardRails {
    if file.scope == Scope::Managed {
        return of_rules(file);
    }
    let mut rails = GuardRails::default();
    for (index, item) in file.items(HOOKS) {
        add_hook(file, &mut rails, &indexed(HOOKS, index), item);
    }
    for entry in file.list("disabledMcpServers") {
        let server = ToolPattern::parse(entry.text).ok();
        let deny = server.map(|server| GuardRail::new(Ruling::Deny, server, &entry.origin));
        rails.tools.extend(deny);
    }
    rails
}

fn add_hook(file: &File, rails: &mut GuardRails, key: &str, item: &Value) {
    let words = item["bash"]
        .as_str()
        .and_then(shlex::split)
        .unwrap_or_default();
    let rules = match words.as_slice() {
        [program, first, second, rules @ ..]
            if program
                .rsplit('/')
                .next()
                .is_some_and(|name| name.starts_with("fencec"))
                && [first, second] == hook::ARGUMENTS =>
        {
            rules
        }
        _ => {
            return file.remark(
                key,
                "this hook may refuse or approve calls, but only inside the sandbox",
            );
        }
    };
    if file.is_on("disableAllHooks") {
        return file.bypass(
            "disableAllHooks",
            "the rules on commands and tools are switched off",
        );
    }
    let sees_servers = match item["matcher"].as_str() {
        None | Some(hook::SHELL_AND_SERVERS) => true,
        Some(hook::SHELL) => false,
        Some(_) => return file.unknown(key, "fencec does not know for which tools this is called"),
    };
    match hook::parse(rules, key) {
        Ok(own) => {
            rails.commands.extend(own.commands);
            rails
                .tools
                .extend(own.tools.into_iter().filter(|_| sees_servers));
        }
        Err(why) => file.unknown(key, why),
    }
}

fn of_rules(file: &File) -> GuardRails {
    let mut rails = GuardRails::default();
    for (key, ruling) in LISTS {
        let all = Vec::from_iter(file.list(key));
        let repeated = Vec::from_iter(all.iter().flat_map(|entry| other_spellings(entry.text)));
        for entry in &all {
            if ruling.lets_pass() || !repeated.iter().any(|own| own == entry.text) {
                add_rule(file, &mut rails, ruling, entry);
            }
        }
    }
    let mut stopped = rails
        .commands
        .iter()
        .filter(|rail| !rail.ruling.lets_pass());
    rails.sight = Sight {
        past_options: stopped.all(|rail| rail.pattern.name() == "git"),
        through_wrappers: false,
        into_shells: false,
    };
    rails
}

/// Beside this rule, they only say the same of more spellings.
fn other_spellings(rule: &str) -> Option<String> {
    match rule.split_once('(')? {
        ("Shell", rest) => Some(format!("Shell(env {rest}")),
        ("Mcp", rest) => {
            let (server, tool) = rest.split_once('/').filter(|(_, own)| own.contains('.'))?;
            Some(format!("Mcp({server}/{}", tool.replace('.', "-")))
        }
        _ => None,
    }
}

fn add_rule(file: &File, rails: &mut GuardRails, ruling: Ruling, Entry { text, origin }: &Entry) {
    let parts = text.strip_suffix(')').and_then(|own| own.split_once('('));
    match parts.unwrap_or((text, "*")) {
        // These spare a question, and the sandbox decides as before.
        ("Shell", "*") | ("Read" | "Edit" | "Domain", _) if ruling.lets_pass() => {}
        ("Shell", command) => {
            let start = command.strip_suffix(" *");
            match start.map(CommandPattern::parse) {
                Some(Ok(start)) => rails.commands.push(GuardRail::new(ruling, start, origin)),
                None if !command.contains('*') => {
                    let exact = (Topic::Run, command.to_owned());
                    rails.foreign.push(GuardRail::new(ruling, exact, origin));
                }
                _ => file.unknown(
                    &origin.field,
                    "Copilot may refuse this rule, and all others with it",
                ),
            }
        }
        ("Mcp", name) if parts.is_some() => match ToolPattern::parse(name) {
            Ok(tool) => rails.tools.push(GuardRail::new(ruling, tool, origin)),
            Err(_) => file.unknown(&origin.field, UNMODELLED),
        },
        _ => file.unknown(&origin.field, UNMODELLED),
    }
}
