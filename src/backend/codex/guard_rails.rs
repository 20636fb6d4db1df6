//! Commands and MCP tools. No allow is ever written: Codex runs an allowed command unconfined.

use std::collections::BTreeMap;

use serde_json::json;

use super::config::{Approval, ManagedRules, PrefixRule, Server, Token};
use super::model::codex_home;
use crate::backend::lowering::Lowering;
use crate::diagnostic::printable;
use crate::pattern::{AbsPath, ToolPattern};
use crate::policy::{GuardRail, Ruling};

const MISSES: &str = "a rule on commands matches plain words only: it misses `git -C x push`, `env`, \
    `sh -c`, a variable before the command, a redirection and scripts";
const SECOND_FILE: &str = "the rules on commands stand in a file of their own, which holds for every \
    profile, and which `--ignore-rules` drops";
const ASK: &str = "prompt";

fn prefix_rules<T>(cx: &mut Lowering, token: fn(String) -> T) -> Vec<PrefixRule<T>> {
    let mut rules = Vec::new();
    for rail in &cx.bound.guard_rails.commands {
        let decision = match rail.ruling {
            Ruling::Deny => "forbidden",
            Ruling::Ask => ASK,
            Ruling::Default | Ruling::Allow => continue,
        };
        rules.push(PrefixRule {
            pattern: rail.pattern.words().into_iter().map(token).collect(),
            decision,
            justification: printable(&rail.origin.with_reason()),
        });
    }
    if !rules.is_empty() {
        cx.limits(&[MISSES]);
    }
    rules
}

pub fn managed_rules(cx: &mut Lowering) -> Option<ManagedRules> {
    let detail = "requirements.toml cannot name an MCP tool";
    cx.report_lost_guard_rails(&cx.bound.guard_rails.tools, detail);
    let prefix_rules = prefix_rules(cx, |token| Token { token });
    (!prefix_rules.is_empty()).then_some(ManagedRules { prefix_rules })
}

/// In Starlark, whose strings and lists are written as JSON's.
pub fn rules_file(cx: &mut Lowering) -> Option<String> {
    let rules = prefix_rules(cx, |word| word);
    if rules.is_empty() {
        return None;
    }
    cx.limits(&[SECOND_FILE]);
    let mut text = cx.header("#", "Use: save as $CODEX_HOME/rules/fence.rules");
    for rule in rules {
        text += &format!(
            "prefix_rule(pattern = {}, decision = {}, justification = {})\n",
            json!(rule.pattern),
            json!(rule.decision),
            json!(rule.justification)
        );
    }
    Some(text)
}

pub fn servers(cx: &mut Lowering) -> BTreeMap<String, Server> {
    let mut servers: BTreeMap<String, Server> = BTreeMap::new();
    for rail in &cx.bound.guard_rails.tools {
        let ToolPattern { server, tool } = &rail.pattern;
        if rail.ruling.lets_pass() {
            continue;
        }
        if let Some(obstacle) = obstacle(cx, rail) {
            cx.report_lost_guard_rails(std::slice::from_ref(rail), obstacle);
            continue;
        }
        cx.limits(&["Codex does not start once a server that a rule on tools names is removed"]);
        let server = servers.entry(server.clone()).or_default();
        match (rail.ruling == Ruling::Deny, rail.pattern.is_whole_server()) {
            (true, true) => server.enabled = Some(false),
            (true, false) => _ = server.disabled_tools.insert(tool.clone()),
            (false, true) => server.default_tools_approval_mode = Some(ASK),
            (false, false) => {
                _ = server
                    .tools
                    .insert(tool.clone(), Approval { approval_mode: ASK })
            }
        }
    }
    servers
}

fn obstacle(
    cx: &Lowering,
    GuardRail { pattern, .. }: &GuardRail<ToolPattern>,
) -> Option<&'static str> {
    if pattern.server.contains('*') || (pattern.tool.contains('*') && !pattern.is_whole_server()) {
        Some("Codex takes only whole names of servers and tools")
    } else if !cx.layout.is_portable && !is_defined(cx, &pattern.server) {
        Some("Codex's own settings have no such server, and it would not start with a rule on one")
    } else {
        None
    }
}

fn is_defined(cx: &Lowering, server: &str) -> bool {
    let folders = [codex_home(cx.layout), AbsPath::new("/etc/codex")];
    folders.iter().any(|folder| {
        let text = cx
            .machine
            .text(&folder.join("config.toml"))
            .unwrap_or_default();
        let file: toml::Table = text
            .trim_start_matches('\u{feff}')
            .parse()
            .unwrap_or_default();
        let table = file.get("mcp_servers").and_then(|all| all.get(server));
        table.is_some_and(|own| own.get("command").or(own.get("url")).is_some())
    })
}
