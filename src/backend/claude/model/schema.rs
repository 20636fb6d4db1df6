//! The keys and their types. Claude Code ignores an unknown key, and the whole file for one wrong
//! type.

use crate::backend::Scope;
use crate::backend::lists::model::schema::Shape::{
    self, Anything, Flag, List, Number, Object, Text, Word,
};
use crate::backend::lists::model::schema::{Keys, Schema, TEXTS, VARIABLE, block, block_requiring};

const CREDENTIAL_MODE: Shape = Word(&["deny", "mask"]);

/// Beside the three that confine, some common keys, since a wrong type there is just as fatal.
const TOP: Keys = &[
    ("sandbox", block(SANDBOX)),
    ("permissions", block(PERMISSIONS)),
    ("env", Object),
    ("model", Text),
    ("apiKeyHelper", Text),
    ("cleanupPeriodDays", Number),
    ("includeCoAuthoredBy", Flag),
    ("disableAutoMode", Anything),
];

const SANDBOX: Keys = &[
    ("enabled", Flag),
    ("failIfUnavailable", Flag),
    ("allowUnsandboxedCommands", Flag),
    ("autoAllowBashIfSandboxed", Flag),
    ("excludedCommands", TEXTS),
    ("enableWeakerNestedSandbox", Flag),
    ("enableWeakerNetworkIsolation", Flag),
    ("allowAppleEvents", Flag),
    ("ignoreViolations", Object),
    ("ripgrep", Object),
    ("bwrapPath", Text),
    ("socatPath", Text),
    ("filesystem", block(FILESYSTEM)),
    ("network", block(NETWORK)),
    ("credentials", block(CREDENTIALS)),
];

const FILESYSTEM: Keys = &[
    ("denyRead", TEXTS),
    ("allowRead", TEXTS),
    ("denyWrite", TEXTS),
    ("allowWrite", TEXTS),
    ("disabled", Flag),
    ("allowManagedReadPathsOnly", Flag),
];

const NETWORK: Keys = &[
    ("allowedDomains", TEXTS),
    ("deniedDomains", TEXTS),
    ("strictAllowlist", Flag),
    ("allowManagedDomainsOnly", Flag),
    ("allowUnixSockets", TEXTS),
    ("allowAllUnixSockets", Flag),
    ("allowMachLookup", TEXTS),
    ("allowLocalBinding", Flag),
    ("httpProxyPort", Number),
    ("socksProxyPort", Number),
    ("tlsTerminate", Object),
];

const CREDENTIALS: Keys = &[
    ("preset", Text),
    (
        "files",
        List(&block_requiring(CREDENTIAL_FILE, &["path", "mode"])),
    ),
    (
        "envVars",
        List(&block_requiring(CREDENTIAL_VARIABLE, &["name", "mode"])),
    ),
];

const CREDENTIAL_FILE: Keys = &[
    ("path", Text),
    ("mode", CREDENTIAL_MODE),
    ("injectHosts", TEXTS),
    ("extract", Text),
    ("onExtractNoMatch", Text),
];

const CREDENTIAL_VARIABLE: Keys = &[
    ("name", VARIABLE),
    ("mode", CREDENTIAL_MODE),
    ("injectHosts", TEXTS),
    ("extract", Text),
    ("onExtractNoMatch", Text),
];

const PERMISSIONS: Keys = &[
    ("allow", TEXTS),
    ("ask", TEXTS),
    ("deny", TEXTS),
    ("additionalDirectories", TEXTS),
    (
        "defaultMode",
        Word(&[
            "default",
            "acceptEdits",
            "dontAsk",
            "plan",
            "auto",
            "bypassPermissions",
        ]),
    ),
    ("disableBypassPermissionsMode", Word(&["disable"])),
    ("disableAutoMode", Word(&["disable"])),
    ("denyInsteadOfPrompting", Flag),
    ("blockReadsOutsideWorkingDirectories", Flag),
    ("blockWritesOutsideWorkingDirectories", Flag),
];

const BLOCKS: [(&str, Keys); 5] = [
    ("sandbox", SANDBOX),
    ("sandbox.filesystem", FILESYSTEM),
    ("sandbox.network", NETWORK),
    ("sandbox.credentials", CREDENTIALS),
    ("permissions", PERMISSIONS),
];

pub const SCHEMA: Schema = Schema {
    top: block(TOP),
    blocks: &BLOCKS,
    has_unrelated_keys: true,
};

/// The keys that count for nothing in a scope.
pub fn ignored(scope: Scope) -> Vec<&'static str> {
    let unless_managed = [
        "sandbox.network.allowManagedDomainsOnly",
        "sandbox.filesystem.allowManagedReadPathsOnly",
    ];
    // A project's own settings are not trusted with these.
    let in_a_project = [
        "sandbox.network.strictAllowlist",
        "sandbox.network.tlsTerminate",
        "sandbox.filesystem.disabled",
        "sandbox.allowAppleEvents",
    ];
    match scope {
        Scope::Managed => Vec::new(),
        Scope::Flag | Scope::User => unless_managed.into(),
        Scope::Project => [&unless_managed[..], &in_a_project].concat(),
    }
}
