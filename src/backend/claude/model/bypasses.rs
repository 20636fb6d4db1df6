//! The settings that let a command out of the sandbox.

use super::permissions::Mode;
use crate::backend::RemarkKind;
use crate::backend::lists::model::file::File;
use crate::host::Os;

pub const NESTING: &str = "sandbox.allowNestedUserNamespaces";
pub const ALL_SOCKETS: &str = "sandbox.network.allowAllUnixSockets";
const MISPLACED_LOCK: &str = "disableBypassPermissionsMode";

const SWITCHES: [(&str, &str); 5] = [
    (
        "sandbox.filesystem.disabled",
        "commands may read and write everywhere",
    ),
    (
        "sandbox.enableWeakerNestedSandbox",
        "commands see the machine's /proc, and through it other processes",
    ),
    (
        "sandbox.enableWeakerNetworkIsolation",
        "on macOS, commands can send data out through the trust service",
    ),
    (
        "sandbox.allowAppleEvents",
        "on macOS, commands can have other applications act for them",
    ),
    (
        "sandbox.allowNewRepositories",
        "on macOS, commands can write the hooks and settings of a new repository",
    ),
];

pub fn can_nest(file: &File) -> bool {
    file.is_on(NESTING) && file.layout.os == Os::Linux
}

pub fn report(file: &File, mode: Mode) {
    if file.get(MISPLACED_LOCK).is_some() {
        let text = "this key is ignored here; it belongs in `permissions`";
        file.passes_over(MISPLACED_LOCK, text);
    }
    if mode == Mode::Auto {
        file.bypass(
            "permissions.defaultMode",
            "a classifier approves what no rule decides, and the user is not asked",
        );
    }
    if mode == Mode::Bypass {
        file.bypass(
            "permissions.defaultMode",
            "the tools may do whatever no rule denies, and nobody is asked",
        );
    }
    if !file.is_on("sandbox.enabled") {
        return file.bypass(
            "sandbox.enabled",
            "this is not true, so commands run unconfined",
        );
    }
    if !file.is_on("sandbox.failIfUnavailable") {
        let text = "this is not true, so commands run unconfined where the sandbox cannot start";
        file.bypass("sandbox.failIfUnavailable", text);
    }
    if file.flag("sandbox.allowUnsandboxedCommands") != Some(false) {
        let text = "this is not false, so a command may ask to run outside the sandbox";
        file.bypass("sandbox.allowUnsandboxedCommands", text);
    }
    for entry in file.list("sandbox.excludedCommands") {
        file.bypass(
            &entry.origin.field,
            format!("`{}` runs outside the sandbox", entry.text),
        );
    }
    for (key, text) in SWITCHES.into_iter().filter(|(key, _)| file.is_on(key)) {
        file.bypass(key, text);
    }
    if file.is_on(ALL_SOCKETS) {
        let text = "commands reach every Unix socket, and some services run what they get";
        file.report(RemarkKind::Opening, ALL_SOCKETS, text);
    }
    if can_nest(file) {
        let text = "a command with a user namespace of its own can shed the denies in the folders \
            that it may write";
        file.report(RemarkKind::Opening, NESTING, text);
    }
    for key in [
        "sandbox.network.httpProxyPort",
        "sandbox.network.socksProxyPort",
    ] {
        if file.get(key).is_some() {
            file.bypass(
                key,
                "the proxy on this port decides which hosts are reached, and not the lists",
            );
        }
    }
}
