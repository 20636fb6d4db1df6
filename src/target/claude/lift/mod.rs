//! What Claude Code does with a settings file, in a session that starts in the workspace.
//!
//! This models the tool, and shares no logic with the lowering beside it, so each checks the other.

mod bash;
mod hosts;
mod paths;
mod permissions;
mod schema;
mod tools;
mod variables;
mod ways_round;

use serde_json::Value;

use crate::machine::Machine;
use crate::policy::{Bound, Origin, Prompts, Role, Verdict};
use crate::target::lists::lift::file::File;
use crate::target::lists::lift::ipc;
use crate::target::{Lifted, Scope};

const IPC: ipc::Keys = ipc::Keys {
    all_sockets: "sandbox.network.allowAllUnixSockets",
    sockets: "sandbox.network.allowUnixSockets",
    services: "sandbox.network.allowMachLookup",
};

pub fn lift(text: &str, scope: Scope, machine: &dyn Machine) -> Result<Lifted, String> {
    let settings = serde_json::from_str(text.strip_prefix('\u{feff}').unwrap_or(text))
        .map_err(|error| refusal(&format!("it is not JSON: {error}"), scope))?;
    lift_value(&settings, scope, machine)
}

pub fn lift_value(settings: &Value, scope: Scope, machine: &dyn Machine) -> Result<Lifted, String> {
    let ignored = schema::ignored(scope);
    let file = &File::new(settings, scope, &ignored, machine);
    schema::SCHEMA.check(file).map_err(|fault| refusal(&fault, scope))?;
    let permissions = &permissions::read(file);
    ways_round::report(file, permissions.mode);

    let open = Origin::built_in(Role::Default, "Claude Code's default, which confines nothing");
    let mut commands = Bound::uniform(Verdict::Allow, &open, file.site.case());
    if permissions.mode.never_asks() || file.is_on("permissions.denyInsteadOfPrompting") {
        commands.prompts = Prompts::Never;
    }
    let is_sandboxed = file.is_on("sandbox.enabled");
    variables::lift(file, is_sandboxed, &mut commands);
    if is_sandboxed {
        commands.hosts = hosts::for_bash(file, permissions);
        ipc::lift(file, &IPC, |entry| Some(paths::of_list(file, entry)?.literal(file.site)), &mut commands);
    }

    let mut tools = commands.clone();
    tools::lift(file, permissions, &mut tools);
    tools.hosts = hosts::for_web_fetch(permissions);

    if !is_sandboxed {
        commands.unconfined = Some(file.origin("sandbox.enabled"));
    } else if !file.is_on("sandbox.filesystem.disabled") {
        bash::lift(file, permissions, &mut commands);
    }
    Ok(Lifted { commands, tools: Some(tools), remarks: file.take_remarks() })
}

fn refusal(fault: &str, scope: Scope) -> String {
    match scope {
        Scope::Flag | Scope::Managed => format!("Claude Code would not load this file: {fault}"),
        Scope::User | Scope::Project => format!("Claude Code would drop this whole file in silence: {fault}"),
    }
}
