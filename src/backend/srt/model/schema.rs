//! The keys and their types, and what else makes srt refuse a file.

use serde_json::Value;

use super::hosts;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::schema::Shape::{
    self, Anything, Checked, Flag, List, Number, Object, Text, Unmodelled, Word,
};
use crate::backend::lists::model::schema::{Keys, Schema, TEXTS, VARIABLE, block, block_requiring};
use crate::host::Os;

const PATHS: Shape = List(&Checked(
    is_path,
    r#"a path, or {"path": PATH, "literal": true}"#,
));
const DENIED_PATHS: Shape = List(&Checked(
    |entry| is_path(entry) && !entry.as_str().is_some_and(is_folder_pattern),
    r#"a path, a pattern that does not end in `/`, or {"path": PATH, "literal": true}"#,
));
const ALLOWED_HOSTS: Shape = List(&Checked(
    |entry| entry.as_str().is_some_and(hosts::is_valid),
    "a host with a dot, or `*.` before one, with or without a port",
));
const DENIED_HOSTS: Shape = List(&Checked(
    |entry| {
        entry
            .as_str()
            .is_some_and(|text| hosts::is_valid(text) || hosts::without_port(text) == "*")
    },
    "`*`, a host with a dot, or `*.` before one, with or without a port",
));
const VERDICT: Shape = Word(&["deny", "allow"]);
const CREDENTIAL_MODE: Shape = Word(&["deny", "mask"]);
const REQUESTS: Shape = List(&Anything);

const TOP: Keys = &[
    (
        "network",
        block_requiring(NETWORK, &["allowedDomains", "deniedDomains"]),
    ),
    (
        "filesystem",
        block_requiring(FILESYSTEM, &["denyRead", "allowWrite", "denyWrite"]),
    ),
    ("credentials", block(CREDENTIALS)),
    ("default", VERDICT),
    ("allowNestedUserNamespaces", Flag),
    ("enableWeakerNestedSandbox", Flag),
    ("enableWeakerNetworkIsolation", Flag),
    ("allowAppleEvents", Flag),
    ("allowPty", Unmodelled(&Flag)),
    (
        "mandatoryDenySearchDepth",
        Checked(is_search_depth, "a number from 1 to 10"),
    ),
    // Each puts another program in the place of one that the sandbox rests on.
    ("bwrapPath", Unmodelled(&Text)),
    ("socatPath", Unmodelled(&Text)),
    ("javaAgentJarPath", Unmodelled(&Text)),
    ("ripgrep", Unmodelled(&Object)),
    ("seccomp", Unmodelled(&Object)),
    // No bearing on access.
    ("ignoreViolations", Object),
    ("git", Object),
    ("windows", Object),
    ("$schema", Anything),
];

const FILESYSTEM: Keys = &[
    ("denyRead", DENIED_PATHS),
    ("allowWrite", PATHS),
    ("denyWrite", DENIED_PATHS),
    ("allowRead", PATHS),
    ("default", VERDICT),
    ("disabled", Flag),
    ("allowGitConfig", Flag),
];

const NETWORK: Keys = &[
    ("allowedDomains", ALLOWED_HOSTS),
    ("deniedDomains", DENIED_HOSTS),
    ("deniedResolvedAddresses", TEXTS),
    ("default", Word(&["deny"])),
    ("allowRead", REQUESTS),
    ("allowWrite", REQUESTS),
    ("askRead", REQUESTS),
    ("askWrite", REQUESTS),
    ("denyRead", REQUESTS),
    ("denyWrite", REQUESTS),
    ("allowUnixSockets", TEXTS),
    ("allowAllUnixSockets", Flag),
    ("allowMachLookup", TEXTS),
    ("allowLocalBinding", Flag),
    ("allowLocalPorts", List(&Number)),
    ("httpProxyPort", Number),
    ("socksProxyPort", Number),
    ("ruleCallbacks", Unmodelled(&Anything)),
    ("filterRequest", Unmodelled(&Anything)),
    ("refuseOpaqueTunnels", Unmodelled(&Flag)),
    ("requireHostMatch", Unmodelled(&Flag)),
    // No bearing on which hosts are reached. The command `srt` has nobody to ask.
    ("strictAllowlist", Flag),
    ("deniedDomainReasons", Object),
    ("parentProxy", Object),
    ("mitmProxy", Object),
    ("tlsTerminate", Object),
    ("allowPlaintextHeaderSet", Flag),
    ("stripResponseHeaders", TEXTS),
    ("ambiguousRequestTarget", Text),
];

const CREDENTIALS: Keys = &[
    (
        "files",
        List(&block_requiring(CREDENTIAL_FILE, &["path", "mode"])),
    ),
    (
        "envVars",
        List(&block_requiring(CREDENTIAL_VARIABLE, &["name", "mode"])),
    ),
    ("allowPlaintextInject", Unmodelled(&Flag)),
    ("awsPairs", Unmodelled(&List(&Object))),
    ("sigv4", Unmodelled(&Object)),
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

pub const SCHEMA: Schema = Schema {
    top: block_requiring(TOP, &["network", "filesystem"]),
    blocks: &[
        ("filesystem", FILESYSTEM),
        ("network", NETWORK),
        ("credentials", CREDENTIALS),
    ],
    harmless: &[],
};

pub fn check(file: &File) -> Result<(), String> {
    SCHEMA.check(file)?;
    // Only in this block is an unknown key fatal.
    let mut keys = file
        .get("credentials")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|block| block.keys());
    if let Some(key) = keys.find(|key| !CREDENTIALS.iter().any(|(known, _)| known == key)) {
        return Err(format!("`credentials` has no key `{key}`"));
    }
    let mut credentials = file
        .items("credentials.files")
        .chain(file.items("credentials.envVars"));
    let can_mask = file.get("network.tlsTerminate").is_some()
        || file.is_on("credentials.allowPlaintextInject");
    if !can_mask && credentials.any(|(_, item)| item["mode"] == "mask") {
        return Err("a mask needs `network.tlsTerminate`".to_owned());
    }
    match file.word("default") {
        Some("allow") if file.layout.os == Os::Linux => {
            Err("`default` can be `allow` only on macOS".to_owned())
        }
        _ => Ok(()),
    }
}

/// A relative one loses its last slash before srt looks.
fn is_folder_pattern(text: &str) -> bool {
    text.starts_with(['/', '~']) && text.ends_with('/') && text.contains(['*', '?'])
}

fn is_path(entry: &Value) -> bool {
    match entry.as_object() {
        Some(object) => object.len() == 2 && is_text(&entry["path"]) && entry["literal"] == true,
        None => is_text(entry),
    }
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

fn is_search_depth(value: &Value) -> bool {
    matches!(value.as_u64(), Some(1..=10))
}
