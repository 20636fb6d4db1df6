//! Commands and MCP tools, as permission rules. Among them too a deny beats an ask, and that an allow.

use super::settings::{List, Permissions};
use crate::backend::lowering::Lowering;
use crate::bind::GuardRails;
use crate::pattern::{CommandPattern, ToolPattern};
use crate::policy::Ruling;

const COMMAND_LIMITS: &[&str] = &[
    "a rule on commands misses `sh -c`, `eval`, `find -exec`, scripts and a renamed program",
    "after an option, a denied word counts wherever it stands: a deny of `git push` also stops \
     `git -C x stash push`",
];

pub fn lower(cx: &mut Lowering, rails: &GuardRails, permissions: &mut Permissions) {
    if rails.commands.iter().any(|rail| !rail.ruling.lets_pass()) {
        cx.limits(COMMAND_LIMITS);
    }
    for rail in &rails.commands {
        let spellings = if rail.ruling.lets_pass() {
            vec![format!("{} *", rail.pattern)]
        } else {
            widest_spellings(&rail.pattern)
        };
        let rules = spellings.iter().map(|command| format!("Bash({command})"));
        list_for(rail.ruling, permissions).extend(rules);
    }
    for rail in &rails.tools {
        // In an allow, a wildcard for the server grants nothing.
        if !(rail.ruling.lets_pass() && rail.pattern.server.contains('*')) {
            list_for(rail.ruling, permissions).insert(tool_rule(&rail.pattern));
        }
    }
}

fn list_for(ruling: Ruling, permissions: &mut Permissions) -> &mut List {
    match ruling {
        Ruling::Deny => &mut permissions.deny,
        Ruling::Ask | Ruling::Default => &mut permissions.ask,
        Ruling::Allow => &mut permissions.allow,
    }
}

/// After an inner `*`, a last ` *` needs an argument, so that form takes two rules.
fn widest_spellings(command: &CommandPattern) -> Vec<String> {
    let mut spellings = vec![format!("{} *", command.words().join(" "))];
    if !command.arguments().is_empty() {
        let after_options = format!("{} -* {}", command.name(), command.arguments().join(" "));
        spellings.extend([format!("{after_options} *"), after_options]);
    }
    spellings
}

/// A name with a dot would miss in silence.
fn tool_rule(pattern: &ToolPattern) -> String {
    let ToolPattern { server, tool } = pattern;
    let rule = match (server.as_str(), pattern.is_whole_server()) {
        ("*", true) => "mcp__*".to_owned(),
        _ => format!("mcp__{server}__{tool}"),
    };
    rule.replace('.', "_")
}
