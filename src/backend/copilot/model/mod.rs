//! What Copilot CLI does with one settings file, in a session that starts in the workspace.
//!
//! This models the tool, and shares no logic with the lowering beside it, so each checks the other.

mod guard_rails;
mod hosts;
mod paths;
mod schema;
mod switches;
mod variables;

use jsonc_parser::ParseOptions;
use serde_json::Value;

pub use self::paths::own_folder;
use crate::backend::lists::model::file::File;
use crate::backend::{Model, Scope};
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::policy::{Origin, Prompts, Role, Verdict};

pub fn model(text: &str, scope: Scope, machine: &dyn Machine) -> Result<Model, String> {
    let settings = parse(text).map_err(|fault| refusal(&fault, scope))?;
    let file = &File::new(&settings, scope, &[], machine);
    schema::check(file).map_err(|fault| refusal(&fault, scope))?;

    let case = file.layout.case();
    let open = Origin::built_in(Role::Default, "Copilot's default, which confines nothing");
    let mut commands = Bound::uniform(Verdict::Allow, &open, case);
    let mut tools = commands.clone();
    // An answer to one of Copilot's questions opens nothing that the lists close.
    tools.prompts = Prompts::Never;
    commands.guard_rails = guard_rails::model(file);
    if file.is_on("sandbox.enabled") {
        switches::report(file);
        paths::model(file, &mut commands, &mut tools);
        commands.hosts = hosts::model(file);
        tools.hosts = commands.hosts.clone();
        variables::model(file, &mut commands);
        let own = Origin::built_in(Role::Baseline, "what Copilot's sandbox always does");
        commands.services = Bound::uniform(Verdict::Deny, &own, case).services;
        commands.nesting = (file.layout.os == Os::Linux).then_some(own);
    } else {
        commands.unconfined = Some(file.origin("sandbox.enabled"));
    }
    Ok(Model {
        commands,
        tools: Some(tools),
        remarks: file.take_remarks(),
        locks: switches::locks(file),
    })
}

/// With comments and trailing commas, and no other liberty.
fn parse(text: &str) -> Result<Value, String> {
    let text = text.trim_start_matches('\u{feff}');
    let text = if text.trim().is_empty() { "{}" } else { text };
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    jsonc_parser::parse_to_serde_value(text, &options)
        .map_err(|error| format!("it is not JSON: see line {}", error.line_display()))
}

fn refusal(fault: &str, scope: Scope) -> String {
    match scope {
        Scope::Managed => format!("Copilot would not load this file: {fault}"),
        _ => format!("Copilot would drop this whole file in silence, and its sandbox too: {fault}"),
    }
}
