//! What srt does with a settings file, when it starts in the workspace.
//!
//! This models the tool, and shares no logic with the lowering beside it, so each checks the other.

mod bypasses;
mod entries;
mod files;
mod hosts;
mod protected;
pub mod requests;
mod schema;
#[cfg(test)]
mod tests;
mod variables;

use serde_json::Value;

use self::bypasses::{IPC, NESTING};
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::ipc;
use crate::backend::{Model, Scope};
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::policy::{Origin, Role, Verdict};

pub fn model(text: &str, machine: &dyn Machine) -> Result<Model, String> {
    if text.starts_with('\u{feff}') {
        return Err(refusal("it starts with a byte-order mark"));
    }
    let settings: Value =
        serde_json::from_str(text).map_err(|error| refusal(&format!("it is not JSON: {error}")))?;
    let file = &File::new(&settings, Scope::Flag, &[], machine);
    schema::check(file).map_err(|fault| refusal(&fault))?;
    bypasses::report(file);

    let open = Origin::built_in(Role::Default, "srt's default, which leaves it open");
    let mut commands = Bound::uniform(Verdict::Allow, &open, file.layout.case());
    if file.is_on(NESTING) && file.layout.os == Os::Linux {
        commands.nesting = Some(file.origin(NESTING));
    }
    files::model(file, &mut commands);
    hosts::model(file, &mut commands);
    commands.requests = requests::model(file);
    commands.env = variables::model(file);
    commands.masks = variables::masks(file, &commands.hosts);
    ipc::model(
        file,
        &IPC,
        |entry| Some(entries::literal(file.layout, entry.text)),
        &mut commands,
    );
    Ok(Model {
        remarks: file.take_remarks(),
        ..commands.into()
    })
}

fn refusal(fault: &str) -> String {
    format!("srt would not load this file: {fault}")
}
