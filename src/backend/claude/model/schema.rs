//! Every key, with its type. Claude Code ignores the whole file for one wrong type.

use super::harmless;
use crate::backend::Scope;
use crate::backend::lists::model::schema::Shape::{
    self, Anything, Flag, List, Number, Object, Text, TextOr, Unmodelled, Word,
};
use crate::backend::lists::model::schema::{Keys, Schema, TEXTS, VARIABLE, block, block_requiring};

const DISABLE: Shape = Word(&["disable"]);
const ONE_OR_MORE: Shape = TextOr(&TEXTS);
const CREDENTIAL_MODE: Shape = Word(&["deny", "mask"]);

const TOP: Keys = &[
    ("sandbox", block(SANDBOX)),
    ("permissions", block(PERMISSIONS)),
    ("env", Object),
    ("disableAutoMode", DISABLE),
    // It has no effect here, and gets a remark.
    ("disableBypassPermissionsMode", Anything),
    // The settings then come from a program.
    ("policyHelper", Unmodelled(&Anything)),
    // The file tools may write there.
    ("autoMemoryDirectory", Unmodelled(&Text)),
];

const SANDBOX: Keys = &[
    ("enabled", Flag),
    ("failIfUnavailable", Flag),
    ("allowUnsandboxedCommands", Flag),
    ("excludedCommands", TEXTS),
    ("enableWeakerNestedSandbox", Flag),
    ("enableWeakerNetworkIsolation", Flag),
    ("allowAppleEvents", Flag),
    ("allowManagedExcludedCommandsOnly", Flag),
    ("allowNestedUserNamespaces", Flag),
    ("allowNewRepositories", Flag),
    ("limits", Unmodelled(&Word(&["all", "network"]))),
    // Each puts another program in the place of one that the sandbox rests on.
    ("ripgrep", Unmodelled(&Object)),
    ("bwrapPath", Unmodelled(&Text)),
    ("socatPath", Unmodelled(&Text)),
    ("filesystem", block(FILESYSTEM)),
    ("network", block(NETWORK)),
    ("credentials", block(CREDENTIALS)),
    // No bearing on access.
    ("autoAllowBashIfSandboxed", Flag),
    ("ignoreViolations", Object),
];

const FILESYSTEM: Keys = &[
    ("denyRead", TEXTS),
    ("allowRead", TEXTS),
    ("denyWrite", TEXTS),
    ("allowWrite", TEXTS),
    ("disabled", Flag),
    ("allowManagedReadPathsOnly", Flag),
    (
        "allow",
        List(&TextOr(&block_requiring(
            &[("path", ONE_OR_MORE)],
            &["path"],
        ))),
    ),
    ("deny", CLOSED_PATHS),
    ("ask", CLOSED_PATHS),
];

const CLOSED_PATHS: Shape = List(&TextOr(&block_requiring(CLOSED_PATH, &["path"])));

const CLOSED_PATH: Keys = &[
    ("path", ONE_OR_MORE),
    ("access", Word(&["write"])),
    // No bearing on access.
    ("reason", Text),
    ("yesLasts", Text),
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
    ("allowLocalPorts", List(&Number)),
    ("allow", REQUESTS),
    ("ask", REQUESTS),
    ("deny", REQUESTS),
    ("covers", Unmodelled(&Word(&["commands", "everything"]))),
    ("trustGitOverSsh", Unmodelled(&TEXTS)),
    // No bearing on which hosts are reached.
    ("tlsTerminate", Object),
];

const REQUESTS: Shape = List(&TextOr(&block_requiring(REQUEST, &["domain"])));

const REQUEST: Keys = &[
    ("domain", ONE_OR_MORE),
    ("access", Unmodelled(&Text)),
    ("path", Unmodelled(&ONE_OR_MORE)),
    ("when", Unmodelled(&Text)),
    ("unless", Unmodelled(&List(&Anything))),
    // No bearing on access.
    ("reason", Text),
    ("yesLasts", Text),
    ("yesCovers", ONE_OR_MORE),
];

const CREDENTIALS: Keys = &[
    ("preset", Word(&["standard", "none"])),
    ("allowPlaintextInject", Unmodelled(&Flag)),
    ("awsPairs", Unmodelled(&List(&Object))),
    ("sigv4", Unmodelled(&Object)),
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
    ("decode", Text),
    ("maskClaims", TEXTS),
    ("maskDuplicates", Flag),
];

const CREDENTIAL_VARIABLE: Keys = &[
    ("name", VARIABLE),
    ("mode", CREDENTIAL_MODE),
    ("injectHosts", TEXTS),
    ("extract", Text),
    ("onExtractNoMatch", Text),
    ("decode", Text),
    ("maskClaims", TEXTS),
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
            "manual",
            "acceptEdits",
            "dontAsk",
            "plan",
            "auto",
            "bypassPermissions",
        ]),
    ),
    ("disableBypassPermissionsMode", DISABLE),
    ("disableAutoMode", DISABLE),
    ("denyInsteadOfPrompting", Flag),
    ("blockReadsOutsideWorkingDirectories", Flag),
    ("blockFileToolReadsOutsideWorkingDirectories", Flag),
    ("blockWritesOutsideWorkingDirectories", Flag),
    ("blockReadsExemptPaths", Unmodelled(&List(&Anything))),
    ("workingDirectoriesAsGiven", Unmodelled(&List(&Anything))),
    ("workingDirectoriesExclude", Unmodelled(&List(&Anything))),
    ("webFetchAllowRulesSkipAsk", Unmodelled(&Flag)),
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
    harmless: &[
        (harmless::FLAGS, Flag),
        (harmless::TEXTS, Text),
        (harmless::NUMBERS, Number),
        (harmless::OTHERS, Anything),
        (harmless::WITHOUT_EFFECT, Anything),
    ],
};

/// The keys that count for nothing in a scope.
pub fn ignored(scope: Scope) -> Vec<&'static str> {
    let unless_managed = [
        "sandbox.allowManagedExcludedCommandsOnly",
        "sandbox.network.allowManagedDomainsOnly",
        "sandbox.filesystem.allowManagedReadPathsOnly",
    ];
    // A project's own settings are not trusted with these.
    let in_a_project = [
        "sandbox.network.strictAllowlist",
        "sandbox.network.tlsTerminate",
        "sandbox.filesystem.disabled",
        "sandbox.allowAppleEvents",
        "sandbox.allowNestedUserNamespaces",
        "sandbox.allowNewRepositories",
    ];
    match scope {
        Scope::Managed => Vec::new(),
        Scope::Flag | Scope::User => unless_managed.into(),
        Scope::Project => [&unless_managed[..], &in_a_project].concat(),
    }
}
