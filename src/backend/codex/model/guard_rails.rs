//! Prefix rules, and the tables that switch MCP tools off.

use std::sync::Arc;

use toml::{Table, Value};

use super::section::{Result, Section};
use crate::bind::{GuardRails, Sight, Topic};
use crate::pattern::{CommandPattern, ToolPattern};
use crate::policy::{GuardRail, Origin, Role, Ruling};

pub fn model(file: &Section, is_managed: bool) -> Result<GuardRails> {
    let mut rails = GuardRails {
        sight: Sight {
            past_options: false,
            through_wrappers: false,
            into_shells: false,
        },
        ..GuardRails::default()
    };
    if is_managed {
        add_managed_rules(&file.section("rules")?, &mut rails);
        return Ok(rails);
    }
    let servers = file.section("mcp_servers")?;
    for name in servers.keys() {
        add_server(name, &servers.section(name)?, &mut rails)?;
    }
    Ok(rails)
}

fn add_managed_rules(rules: &Section, rails: &mut GuardRails) {
    let all = rules.get("prefix_rules").and_then(Value::as_array);
    for (index, rule) in all.into_iter().flatten().enumerate() {
        let origin = origin_of(format!("rules.prefix_rules[{index}]"), rule);
        match prefix_rule(rule, |word| word.get("token")?.as_str(), &origin) {
            Some(rail) => rails.commands.push(rail),
            None => {
                let text = (Topic::Run, origin.text.clone());
                rails
                    .foreign
                    .push(GuardRail::new(Ruling::Deny, text, &origin));
            }
        }
    }
}

/// Knows only the lines that fencec writes, each of which is an inline table but for its brackets.
pub fn rules_file(text: &str) -> Result<Vec<GuardRail<CommandPattern>>> {
    let read = |line: &str| {
        let inside = line.strip_prefix("prefix_rule(")?.strip_suffix(')')?;
        let rule = format!("rule = {{{inside}}}")
            .parse::<Table>()
            .ok()?
            .remove("rule")?;
        prefix_rule(
            &rule,
            Value::as_str,
            &origin_of("prefix_rule".to_owned(), &rule),
        )
    };
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines
        .map(|line| {
            read(line).ok_or_else(|| format!("`{line}` is no rule that keeps a command confined"))
        })
        .collect()
}

fn origin_of(field: String, rule: &Value) -> Arc<Origin> {
    Arc::new(Origin {
        field,
        text: format!("prefix_rule {}", rule.get("pattern").unwrap_or(rule)),
        role: Role::Statement,
        ..Origin::default()
    })
}

/// None for an allow too, with which a command leaves the sandbox. So does a rule without a decision.
fn prefix_rule(
    rule: &Value,
    word: fn(&Value) -> Option<&str>,
    origin: &Arc<Origin>,
) -> Option<GuardRail<CommandPattern>> {
    let ruling = match rule.get("decision")?.as_str()? {
        "forbidden" => Ruling::Deny,
        "prompt" => Ruling::Ask,
        _ => return None,
    };
    let words = rule.get("pattern")?.as_array()?.iter().map(word);
    let words = words.collect::<Option<Vec<&str>>>()?;
    let pattern = CommandPattern::parse(&words.join(" ")).ok()?;
    (pattern.words() == words).then(|| GuardRail::new(ruling, pattern, origin))
}

fn add_server(name: &str, server: &Section, rails: &mut GuardRails) -> Result<()> {
    const MODE: &str = "approval_mode";
    const DEFAULT_MODE: &str = "default_tools_approval_mode";
    let mut add = |ruling, tool: Option<&str>, origin: Arc<Origin>| {
        let text = tool.map_or(name.to_owned(), |tool| format!("{name}/{tool}"));
        match ToolPattern::parse(&text) {
            // To Codex a star is plain text, which no name holds.
            _ if text.contains('*') => {}
            Ok(pattern) => rails.tools.push(GuardRail::new(ruling, pattern, &origin)),
            Err(_) => rails
                .foreign
                .push(GuardRail::new(ruling, (Topic::Use, text), &origin)),
        }
    };
    let ruling_of = |mode| match mode {
        Some("prompt") => Some(Ruling::Ask),
        Some("approve") => Some(Ruling::Allow),
        _ => None,
    };
    if server.flag("enabled")? == Some(false) {
        add(Ruling::Deny, None, server.origin("enabled"));
    }
    for (tool, origin) in server.items("disabled_tools")? {
        add(Ruling::Deny, Some(tool), origin);
    }
    if let Some(ruling) = ruling_of(server.string(DEFAULT_MODE)?) {
        add(ruling, None, server.origin(DEFAULT_MODE));
    }
    let tools = server.section("tools")?;
    for tool in tools.keys() {
        let table = tools.section(tool)?;
        if let Some(ruling) = ruling_of(table.string(MODE)?) {
            add(ruling, Some(tool), table.origin(MODE));
        }
    }
    if server.has("enabled_tools") {
        let origin = server.origin("enabled_tools");
        let others = (Topic::Use, format!("{name}, but for {}", origin.text));
        rails
            .foreign
            .push(GuardRail::new(Ruling::Deny, others, &origin));
    }
    Ok(())
}
