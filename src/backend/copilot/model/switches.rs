//! The settings that lead round the lists.

use crate::backend::Scope;
use crate::backend::artifact::Lock;
use crate::backend::lists::model::file::File;
use crate::host::Os;

/// Each with what it does. One that is not set counts as on, since Copilot's help and its schema
/// differ on the defaults.
const SAFE_IF_OFF: [(&str, &str); 4] = [
    (
        "sandbox.allowBypass",
        "a command may ask to run outside the sandbox",
    ),
    (
        "sandbox.allowDevToolAccess",
        "commands read toolchains' settings, such as ~/.npmrc, and write their caches",
    ),
    (
        "sandbox.auth.git",
        "git's requests can carry the user's login",
    ),
    (
        "sandbox.auth.gh",
        "gh's requests can carry the user's login",
    ),
];

pub fn report(file: &File) {
    for (key, effect) in SAFE_IF_OFF {
        if file.flag(key) != Some(false) {
            file.bypass(key, format!("unless this is false, {effect}"));
        }
    }
    for (key, servers) in [
        ("sandbox.sandboxMcpServers", "MCP"),
        ("sandbox.sandboxLspServers", "language"),
    ] {
        if file.flag(key) == Some(false) {
            file.bypass(key, format!("{servers} servers run outside the sandbox"));
        }
    }
    let keychain = "sandbox.userPolicy.seatbelt.keychainAccess";
    if file.is_on(keychain) && file.layout.os == Os::Macos {
        file.bypass(keychain, "commands reach the keychain");
    }
}

pub fn locks(file: &File) -> Vec<Lock> {
    let key = "sandbox.failIfUnavailable";
    let lock = Lock {
        key,
        prevents: "Copilot may go on where it cannot enforce the policy",
        is_set: file.is_on(key),
    };
    Vec::from_iter((file.scope == Scope::Managed).then_some(lock))
}
