//! What an import takes from the lists, and what it leaves behind.

use serde_json::Value;

use crate::backend::keys::other_keys;

/// The keys of sandbox-runtime, and of Claude Code's `sandbox`, whose meaning the comparison
/// carries.
const CARRIED: &[&str] = &[
    "enabled",
    "failIfUnavailable",
    "allowUnsandboxedCommands",
    "autoAllowBashIfSandboxed",
    "filesystem.allow",
    "filesystem.ask",
    "filesystem.deny",
    "network.allow",
    "network.ask",
    "network.deny",
    "filesystem.denyRead",
    "filesystem.denyWrite",
    "filesystem.allowRead",
    "filesystem.allowWrite",
    "network.allowedDomains",
    "network.deniedDomains",
    "network.strictAllowlist",
    "credentials.files",
    "credentials.envVars",
];

pub fn uncarried_keys(prefix: &str, sandbox: &Value) -> Vec<String> {
    other_keys(prefix, sandbox, CARRIED)
}
