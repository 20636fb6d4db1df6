//! What Claude Code does with a settings file, in a session that starts in the workspace.
//!
//! This models the tool, and shares no logic with the lowering beside it, so each checks the other.

mod bash;
mod bypasses;
mod domain;
mod guard_rails;
mod harmless;
mod hosts;
mod locks;
mod paths;
mod permissions;
mod schema;
#[cfg(test)]
mod tests;
mod tools;
mod variables;

use serde_json::Value;

use crate::backend::lists::model::file::File;
use crate::backend::lists::model::ipc;
use crate::backend::{Model, Scope};
use crate::bind::Bound;
use crate::host::Machine;
use crate::policy::{Origin, Prompts, Role, Verdict};

const IPC: ipc::Keys = ipc::Keys {
    all_sockets: bypasses::ALL_SOCKETS,
    sockets: "sandbox.network.allowUnixSockets",
    services: "sandbox.network.allowMachLookup",
};

pub fn model(text: &str, scope: Scope, machine: &dyn Machine) -> Result<Model, String> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let settings: Value = serde_json::from_str(if text.trim().is_empty() { "{}" } else { text })
        .map_err(|error| refusal(&format!("it is not JSON: {error}"), scope))?;
    let ignored = schema::ignored(scope);
    let file = &File::new(&settings, scope, &ignored, machine);
    schema::SCHEMA
        .check(file)
        .map_err(|fault| refusal(&fault, scope))?;
    Ok(of_file(file))
}

fn of_file(file: &File) -> Model {
    let permissions = &permissions::read(file);
    bypasses::report(file, permissions.mode);

    let open = Origin::built_in(
        Role::Default,
        "Claude Code's default, which confines nothing",
    );
    let mut commands = Bound::uniform(Verdict::Allow, &open, file.layout.case());
    if permissions.mode.never_asks() || file.is_on("permissions.denyInsteadOfPrompting") {
        commands.prompts = Prompts::Never;
    }
    commands.guard_rails = guard_rails::model(file);
    if commands.prompts == Prompts::Never && permissions.mode != permissions::Mode::Bypass {
        commands.guard_rails = commands.guard_rails.without_questions();
    }
    let is_sandboxed = file.is_on("sandbox.enabled");
    variables::model(file, &mut commands);
    if is_sandboxed {
        hosts::for_bash(file, permissions, &mut commands);
        if bypasses::can_nest(file) {
            commands.nesting = Some(file.origin(bypasses::NESTING));
        }
        ipc::model(
            file,
            &IPC,
            |entry| Some(paths::of_list(file, entry)?.literal(file.layout)),
            &mut commands,
        );
    }

    let mut tools = commands.clone();
    tools::model(file, permissions, &mut tools);
    tools.hosts = hosts::for_web_fetch(permissions);

    if !is_sandboxed {
        commands.unconfined = Some(file.origin("sandbox.enabled"));
    } else if !file.is_on("sandbox.filesystem.disabled") {
        bash::model(file, permissions, &mut commands);
    }
    Model {
        commands,
        tools: Some(tools),
        remarks: file.take_remarks(),
        locks: locks::of(file),
    }
}

fn refusal(fault: &str, scope: Scope) -> String {
    match scope {
        Scope::Flag | Scope::Managed => format!("Claude Code would not load this file: {fault}"),
        Scope::User | Scope::Project => {
            format!("Claude Code would drop this whole file in silence: {fault}")
        }
    }
}
