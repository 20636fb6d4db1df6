//! The permission rules on Bash commands and MCP tools.

use crate::backend::lists::model::file::{Entry, File};
use crate::bind::{GuardRails, Sight, Topic};
use crate::pattern::{CommandPattern, ToolPattern};
use crate::policy::{GuardRail, Ruling};

const LISTS: [(&str, Ruling); 3] = [
    ("permissions.deny", Ruling::Deny),
    ("permissions.ask", Ruling::Ask),
    ("permissions.allow", Ruling::Allow),
];

pub fn model(file: &File) -> GuardRails {
    let mut rails = GuardRails {
        sight: Sight {
            into_shells: false,
            ..Sight::default()
        },
        ..GuardRails::default()
    };
    for (key, ruling) in LISTS {
        for entry in file.list(key) {
            add(file, &mut rails, ruling, &entry);
        }
    }
    absorb_forms_with_options(&mut rails);
    rails
}

fn add(file: &File, rails: &mut GuardRails, ruling: Ruling, Entry { text, origin }: &Entry) {
    let foreign = |topic, text: &str| GuardRail::new(ruling, (topic, text.to_owned()), origin);
    if let Some(command) = text
        .strip_prefix("Bash(")
        .and_then(|own| own.strip_suffix(')'))
    {
        let start = command.strip_suffix(":*").or(command.strip_suffix(" *"));
        match start.map(CommandPattern::parse) {
            Some(Ok(start)) => rails.commands.push(GuardRail::new(ruling, start, origin)),
            // That is the whole tool.
            _ if command == "*" => {}
            _ => rails.foreign.push(foreign(Topic::Run, command)),
        }
    } else if let Some(name) = text.strip_prefix("mcp__") {
        match ToolPattern::parse(&name.replacen("__", "/", 1)) {
            Ok(_) if name.contains('.') => file.passes_over(
                &origin.field,
                "this rule matches nothing; write `_` for each dot",
            ),
            Ok(tool) if ruling == Ruling::Allow && tool.server.contains('*') => file.passes_over(
                &origin.field,
                "in an allow, a wildcard for the server grants nothing",
            ),
            Ok(tool) => rails.tools.push(GuardRail::new(ruling, tool, origin)),
            Err(_) => rails.foreign.push(foreign(Topic::Use, text)),
        }
    }
}

/// Beside `git push *`, the rules `git -* push` and `git -* push *` only say the same of more spellings.
fn absorb_forms_with_options(rails: &mut GuardRails) {
    let mut absorbed = Vec::new();
    for rail in &rails.commands {
        let arguments = rail.pattern.arguments().join(" ");
        if rail.ruling.lets_pass() || arguments.is_empty() {
            continue;
        }
        for end in ["", " *"] {
            let form = format!("{} -* {arguments}{end}", rail.pattern.name());
            let mut others = rails.foreign.iter();
            rails.sight.past_options &=
                others.any(|own| own.ruling == rail.ruling && own.pattern.1 == form);
            absorbed.push((rail.ruling, form));
        }
    }
    let foreign = &mut rails.foreign;
    foreign.retain(|own| !absorbed.contains(&(own.ruling, own.pattern.1.clone())));
}
