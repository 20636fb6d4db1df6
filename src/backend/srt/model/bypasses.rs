//! The settings that let a command out of the sandbox.

use crate::backend::RemarkKind;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::ipc;
use crate::host::Os;

pub const IPC: ipc::Keys = ipc::Keys {
    all_sockets: "network.allowAllUnixSockets",
    sockets: "network.allowUnixSockets",
    services: "network.allowMachLookup",
};
pub const NESTING: &str = "allowNestedUserNamespaces";

struct Switch {
    key: &'static str,
    /// The one system on which it counts, if there is one.
    only_on: Option<Os>,
    kind: RemarkKind,
    effect: &'static str,
}

const SWITCHES: [Switch; 6] = [
    Switch {
        key: "filesystem.disabled",
        only_on: None,
        kind: RemarkKind::Opening,
        effect: "commands may read and write everywhere",
    },
    Switch {
        key: IPC.all_sockets,
        only_on: None,
        kind: RemarkKind::Opening,
        effect: "commands reach every Unix socket, and some services run what they get",
    },
    Switch {
        key: NESTING,
        only_on: Some(Os::Linux),
        kind: RemarkKind::Opening,
        effect: "a command with a user namespace of its own can shed the write denies",
    },
    Switch {
        key: "enableWeakerNestedSandbox",
        only_on: Some(Os::Linux),
        kind: RemarkKind::Bypass,
        effect: "commands see the machine's /proc, and through it other processes",
    },
    Switch {
        key: "enableWeakerNetworkIsolation",
        only_on: Some(Os::Macos),
        kind: RemarkKind::Bypass,
        effect: "commands can send data out through the trust service",
    },
    Switch {
        key: "allowAppleEvents",
        only_on: Some(Os::Macos),
        kind: RemarkKind::Bypass,
        effect: "commands can have other applications act for them",
    },
];

pub fn report(file: &File) {
    for Switch {
        key,
        only_on,
        kind,
        effect,
    } in SWITCHES
    {
        if !file.is_on(key) {
            continue;
        }
        match only_on {
            Some(os) if os != file.layout.os => {
                file.remark(key, format!("this counts only on {os}, where {effect}"))
            }
            _ => file.report(kind, key, effect),
        }
    }
    if file.word("default") == Some("allow") && file.word("filesystem.default") != Some("deny") {
        file.bypass(
            "default",
            "commands may do all that does not reach the network",
        );
    }
}
