//! Commands and MCP tools. A user's settings take no rules, but a hook; a managed file takes rules.

use std::collections::BTreeSet;

use super::hook;
use super::settings::Settings;
use crate::backend::Scope;
use crate::backend::lowering::Lowering;
use crate::bind::{GuardRails, Topic};
use crate::pattern::{AbsPath, CommandPattern, ToolPattern};
use crate::policy::{Prompts, Ruling};

const LIMITS_OF_HOOK: &[&str] = &[
    "a rule on commands misses `eval`, `find -exec`, `$(…)` in quotes, scripts, aliases, a renamed \
     program and what is typed into a running shell",
    "the rules on commands and tools are a hook that calls fencec, without which every command is \
     refused; `disableAllHooks` switches them off",
];
const LIMITS_OF_TOOLS: &[&str] = &[
    "Copilot joins a server's name and a tool's with `-`, so a deny of `db` also stops `db-admin`, \
     and an allow of a tool is left out",
];
const LIMITS_OF_RULES: &[&str] = &[
    "a rule on commands misses `sh -c`, `A=1` and most other words before the program, options \
     other than git's, quoted words, scripts and a renamed program",
    "once a managed file has a rule, Copilot asks about all that no rule allows, even under \
     `--allow-all`",
];

fn needs_a_hook(rails: &GuardRails) -> bool {
    !rails.commands.is_empty() || stops_a_tool(rails)
}

fn stops_a_tool(rails: &GuardRails) -> bool {
    rails.tools.iter().any(|rail| !rail.ruling.lets_pass())
}

/// The fencec on the `PATH`, if a hook needs one.
pub fn program_of_hook(cx: &Lowering) -> Option<AbsPath> {
    let is_needed = cx.options.scope != Scope::Managed && needs_a_hook(&cx.bound.guard_rails);
    let program = is_needed.then(|| cx.machine.program("fencec"))??;
    Some(program.real)
}

pub fn as_hook(cx: &mut Lowering, program: Option<&AbsPath>, settings: &mut Settings) {
    let rails = &cx.bound.guard_rails;
    if !needs_a_hook(rails) {
        return;
    }
    cx.limits(LIMITS_OF_HOOK);
    let commands = rails.commands.iter();
    let mut rules = Vec::from_iter(commands.map(|rail| hook::spell(Topic::Run, rail)));
    let tools = rails.tools.iter().filter(|rail| !rail.ruling.lets_pass());
    rules.extend(tools.map(|rail| hook::spell(Topic::Use, rail)));
    // Each call of a hook starts a sandbox, so the file tools are spared it.
    let matcher = if stops_a_tool(rails) {
        cx.limits(LIMITS_OF_TOOLS);
        hook::SHELL_AND_SERVERS
    } else {
        hook::SHELL
    };
    let program = program.map_or("fencec", AbsPath::as_str);
    settings.add_hook(matcher, &hook::command(program, &rules));
}

pub fn as_managed_rules(cx: &mut Lowering, settings: &mut Settings) {
    let rails = &cx.bound.guard_rails;
    if !stops_a_tool(rails) && rails.commands.iter().all(|rail| rail.ruling.lets_pass()) {
        return;
    }
    cx.limits(LIMITS_OF_RULES);
    for ruling in [Ruling::Deny, Ruling::Ask, Ruling::Allow] {
        let mut rules = BTreeSet::new();
        for rail in rails.commands.iter().filter(|rail| rail.ruling == ruling) {
            rules.extend(shell_rules(ruling, &rail.pattern));
        }
        for rail in rails.tools.iter().filter(|rail| rail.ruling == ruling) {
            rules.extend(tool_rules(ruling, &rail.pattern));
        }
        if ruling == Ruling::Allow {
            // The sandbox holds all of these to the policy.
            let unasked: &[&str] = match cx.bound.prompts {
                Prompts::Keep => &["Read"],
                Prompts::Never => &["Read", "Edit", "Shell", "Domain"],
            };
            rules.extend(unasked.iter().map(ToString::to_string));
        }
        settings.add_rules(&ruling.to_string(), rules);
    }
}

/// A wildcard may stand only at the end, so the usual ways to start a program are spelt out.
fn shell_rules(ruling: Ruling, command: &CommandPattern) -> Vec<String> {
    let mut rules = vec![format!("Shell({command} *)")];
    if !ruling.lets_pass() {
        let words = command.words().join(" ");
        let starts = ["", "/bin/", "/usr/bin/", "/usr/local/bin/", "env "];
        rules.extend(starts.map(|start| format!("Shell({start}{words} *)")));
    }
    rules
}

/// In a tool's name Copilot spells a dot as `-`.
fn tool_rules(ruling: Ruling, pattern: &ToolPattern) -> Vec<String> {
    let mut rules = vec![format!("Mcp({pattern})")];
    if !ruling.lets_pass() && pattern.tool.contains('.') {
        let names = ["-", "_"].map(|sign| pattern.tool.replace('.', sign));
        rules.extend(names.map(|tool| format!("Mcp({}/{tool})", pattern.server)));
    }
    rules
}
