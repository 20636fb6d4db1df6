//! What srt does with a settings file, when it starts in the workspace.
//!
//! This models the tool, and shares no logic with the lowering beside it, so each checks the other.

mod entries;
mod files;
mod hosts;
mod protected;
mod schema;
mod variables;

use serde_json::Value;

use crate::backend::lists::model::file::File;
use crate::backend::lists::model::ipc;
use crate::backend::{Model, Scope};
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::policy::{Origin, Role, Verdict};

const IPC: ipc::Keys = ipc::Keys {
    all_sockets: "network.allowAllUnixSockets",
    sockets: "network.allowUnixSockets",
    services: "network.allowMachLookup",
};
const NESTING: &str = "allowNestedUserNamespaces";

/// The switches that let a command out, each with the one system on which it counts, if there is one.
const SWITCHES: [(&str, Option<Os>, &str); 6] = [
    (
        "filesystem.disabled",
        None,
        "commands may read and write everywhere",
    ),
    (
        IPC.all_sockets,
        None,
        "commands reach every Unix socket, and some services run what they get",
    ),
    (
        NESTING,
        Some(Os::Linux),
        "a command with a user namespace of its own can shed the write denies",
    ),
    (
        "enableWeakerNestedSandbox",
        Some(Os::Linux),
        "commands see the machine's /proc, and through it other processes",
    ),
    (
        "enableWeakerNetworkIsolation",
        Some(Os::Macos),
        "commands can send data out through the trust service",
    ),
    (
        "allowAppleEvents",
        Some(Os::Macos),
        "commands can have other applications act for them",
    ),
];

pub fn model(text: &str, machine: &dyn Machine) -> Result<Model, String> {
    if text.starts_with('\u{feff}') {
        return Err(refusal("it starts with a byte-order mark"));
    }
    lift_value(
        &serde_json::from_str(text)
            .map_err(|error| refusal(&format!("it is not JSON: {error}")))?,
        machine,
    )
}

pub fn lift_value(settings: &Value, machine: &dyn Machine) -> Result<Model, String> {
    let file = &File::new(settings, Scope::Flag, &[], machine);
    schema::check(file).map_err(|fault| refusal(&fault))?;
    for (key, os, text) in SWITCHES.into_iter().filter(|(key, ..)| file.is_on(key)) {
        match os.filter(|os| *os != file.layout.os) {
            Some(os) => file.remark(key, format!("this counts only on {os}, where {text}")),
            None => file.bypass(key, text),
        }
    }
    if file.word("default") == Some("allow") && file.word("filesystem.default") != Some("deny") {
        file.bypass(
            "default",
            "commands may do all that does not reach the network",
        );
    }

    let open = Origin::built_in(Role::Default, "srt's default, which leaves it open");
    let mut commands = Bound::uniform(Verdict::Allow, &open, file.layout.case());
    commands.nesting =
        (file.is_on(NESTING) && file.layout.os == Os::Linux).then(|| file.origin(NESTING));
    files::model(file, &mut commands);
    hosts::model(file, &mut commands);
    commands.env = variables::model(file);
    ipc::model(
        file,
        &IPC,
        |entry| Some(entries::literal(file.layout, entry.text)),
        &mut commands,
    );
    Ok(Model {
        commands,
        tools: None,
        remarks: file.take_remarks(),
    })
}

fn refusal(fault: &str) -> String {
    format!("srt would not load this file: {fault}")
}
