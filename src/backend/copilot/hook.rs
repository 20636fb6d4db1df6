//! `fencec hook`, which Copilot calls before a tool. Its arguments are the rules, so it reads no policy.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::backend::shell::write::quote;
use crate::bind::{GuardRails, Topic};
use crate::pattern::{CommandPattern, ToolPattern};
use crate::policy::{GuardRail, Origin, Role, Ruling, Word};

/// The names of the tools for which the hook is called.
pub const SHELL: &str = "bash";
pub const SHELL_AND_SERVERS: &str = "bash|.*-.*";
/// What stands between the program and the rules.
pub const ARGUMENTS: [&str; 2] = ["hook", "--target=copilot"];

/// Such as `deny run git push; a person pushes`. No pattern holds a semicolon.
pub fn spell(topic: Topic, rail: &GuardRail<impl Display>) -> String {
    let rule = format!("{} {topic} {}", rail.ruling, rail.pattern);
    match &rail.origin.because {
        Some(reason) => format!("{rule}; {reason}"),
        None => rule,
    }
}

pub fn command(program: &str, rules: &[String]) -> String {
    let rules = Vec::from_iter(rules.iter().map(|rule| quote(rule)));
    format!(
        "{} {} {}",
        quote(program),
        ARGUMENTS.join(" "),
        rules.join(" ")
    )
}

/// `field` says where the rules stand.
pub fn parse(rules: &[String], field: &str) -> Result<GuardRails, String> {
    let mut rails = GuardRails::default();
    for text in rules {
        add(&mut rails, text, field).ok_or_else(|| format!("`{text}` is no rule"))?;
    }
    Ok(rails)
}

fn add(rails: &mut GuardRails, text: &str, field: &str) -> Option<()> {
    let (rule, because) = text.split_once("; ").unzip();
    let rule = rule.unwrap_or(text);
    let origin = &Arc::new(Origin {
        field: field.to_owned(),
        text: rule.to_owned(),
        because: because.map(str::to_owned),
        role: Role::Statement,
        is_written: true,
        ..Origin::default()
    });
    let mut words = rule.splitn(3, ' ');
    let ruling = Ruling::parse(words.next()?).filter(|own| *own != Ruling::Default)?;
    match (Topic::parse(words.next()?)?, words.next()?) {
        (Topic::Run, command) => {
            let command = CommandPattern::parse(command).ok()?;
            rails.commands.push(GuardRail::new(ruling, command, origin));
        }
        (Topic::Use, tool) if !ruling.lets_pass() => {
            let tool = ToolPattern::parse(tool).ok()?;
            rails.tools.push(GuardRail::new(ruling, tool, origin));
        }
        _ => return None,
    }
    Some(())
}

/// Empty where no rule speaks. On an error Copilot refuses the call.
pub fn answer(rules: &[String], call: &str) -> Result<String, String> {
    let rails = parse(rules, "")?;
    let call: Value = call.parse().map_err(|_| "the call is not JSON")?;
    let winner = match call["toolName"].as_str().ok_or("the call names no tool")? {
        SHELL => {
            let line = call["toolArgs"]["command"].as_str();
            on_line(&rails, line.ok_or("the call holds no command")?)
        }
        name => on_tool(&rails, name),
    };
    Ok(winner.map_or_else(String::new, |rail| {
        let reason = format!("the policy says: {}", rail.origin.with_reason());
        let decision = rail.ruling.word();
        json!({"permissionDecision": decision, "permissionDecisionReason": reason}).to_string()
    }))
}

fn on_line(rails: &GuardRails, line: &str) -> Option<GuardRail<()>> {
    let (found, is_plain) = match rails.on_line(line) {
        Some(found) => (found, !line.contains(['`', '$', '>'])),
        // An apostrophe in a here-document or a comment looks like an open quote.
        None => {
            let parts = line.split(['\n', '\'', '"']);
            let found = parts.filter_map(|part| rails.on_line(part)).flatten();
            (found.collect(), false)
        }
    };
    let winner = found.into_iter().min_by_key(|rail| rail.ruling);
    winner.filter(|rail| is_plain || !rail.ruling.lets_pass())
}

/// The name is `SERVER-TOOL`, with `-` for each dot too. So a rule counts for every way to read it.
fn on_tool(rails: &GuardRails, name: &str) -> Option<GuardRail<()>> {
    let joined = |name: &str| ToolPattern {
        server: name.replace(['.', '_'], "-"),
        tool: "*".to_owned(),
    };
    let matching = rails.tools.iter().filter(|rail| {
        let ToolPattern { server, tool } = &rail.pattern;
        joined(&format!("{server}-{tool}")).matches(&joined(name))
    });
    let winner = matching.min_by_key(|rail| rail.ruling)?;
    Some(GuardRail::new(winner.ruling, (), &winner.origin))
}
