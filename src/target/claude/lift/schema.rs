//! The keys and their types. Claude Code ignores an unknown key, and the whole file for one wrong type.

use serde_json::{Map, Value};

use super::file::File;
use crate::diagnostic::{closest, one_of};
use crate::target::Scope;

use Shape::{Block, Flag, List, Number, Object, Text, Variable, Word};

type Keys = &'static [(&'static str, Shape)];

enum Shape {
    Flag,
    Number,
    Text,
    /// The exact name of an environment variable.
    Variable,
    Word(&'static [&'static str]),
    List(&'static Shape),
    /// With any keys.
    Object,
    /// With its keys, of which so many first ones are required.
    Block(Keys, usize),
}

const TEXTS: Shape = List(&Text);
const CREDENTIAL_MODE: Shape = Word(&["deny", "mask"]);

/// Beside the three that confine, some common keys, since a wrong type there is just as fatal.
const TOP: Keys = &[
    ("sandbox", Block(SANDBOX, 0)),
    ("permissions", Block(PERMISSIONS, 0)),
    ("env", Object),
    ("model", Text),
    ("apiKeyHelper", Text),
    ("cleanupPeriodDays", Number),
    ("includeCoAuthoredBy", Flag),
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
    ("filesystem", Block(FILESYSTEM, 0)),
    ("network", Block(NETWORK, 0)),
    ("credentials", Block(CREDENTIALS, 0)),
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

const CREDENTIALS: Keys =
    &[("preset", Text), ("files", List(&Block(CREDENTIAL_FILE, 2))), ("envVars", List(&Block(CREDENTIAL_VARIABLE, 2)))];

const CREDENTIAL_FILE: Keys =
    &[("path", Text), ("mode", CREDENTIAL_MODE), ("injectHosts", TEXTS), ("extract", Text), ("onExtractNoMatch", Text)];

const CREDENTIAL_VARIABLE: Keys = &[
    ("name", Variable),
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
    ("defaultMode", Word(&["default", "acceptEdits", "dontAsk", "plan", "auto", "bypassPermissions"])),
    ("disableBypassPermissionsMode", Word(&["disable"])),
    ("disableAutoMode", Word(&["disable"])),
    ("denyInsteadOfPrompting", Flag),
    ("blockReadsOutsideWorkingDirectories", Flag),
    ("blockWritesOutsideWorkingDirectories", Flag),
];

/// Where a key that stands in the wrong block may belong.
const BLOCKS: [(&str, Keys); 5] = [
    ("sandbox", SANDBOX),
    ("sandbox.filesystem", FILESYSTEM),
    ("sandbox.network", NETWORK),
    ("sandbox.credentials", CREDENTIALS),
    ("permissions", PERMISSIONS),
];

pub fn check(file: &File) -> Result<(), String> {
    check_block(file, "", file.settings.as_object().ok_or("it must hold one object")?, TOP)
}

fn check_block(file: &File, block: &str, object: &Map<String, Value>, keys: Keys) -> Result<(), String> {
    for (name, value) in object {
        let key = if block.is_empty() { name.clone() } else { format!("{block}.{name}") };
        match keys.iter().find(|(known, _)| known == name) {
            Some((_, shape)) => check_value(file, &key, value, shape)?,
            None => report_unknown(file, block, &key, name, keys),
        }
        if file.ignores(&key) {
            let scope = if file.scope == Scope::Project { "a project's" } else { "any but managed" };
            file.remark(&key, format!("this key is ignored in {scope} settings"));
        }
    }
    Ok(())
}

fn check_value(file: &File, key: &str, value: &Value, shape: &Shape) -> Result<(), String> {
    match (shape, value) {
        (Flag, Value::Bool(_)) | (Number, Value::Number(_)) | (Text, Value::String(_)) | (Object, Value::Object(_)) => {
            Ok(())
        }
        (Variable, Value::String(name)) if is_variable(name) => Ok(()),
        (Word(words), Value::String(word)) if words.contains(&word.as_str()) => Ok(()),
        (List(Text), Value::Array(items)) if items.iter().all(Value::is_string) => Ok(()),
        (List(shape), Value::Array(items)) => (items.iter().enumerate())
            .try_for_each(|(index, item)| check_value(file, &format!("{key}[{index}]"), item, shape)),
        (Block(keys, required), Value::Object(object)) => {
            match keys.iter().take(*required).find(|(name, _)| !object.contains_key(*name)) {
                Some((name, _)) => Err(format!("`{key}` needs a `{name}`")),
                None => check_block(file, key, object, keys),
            }
        }
        _ => Err(format!("`{key}` must be {}", describe(shape))),
    }
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn describe(shape: &Shape) -> String {
    match shape {
        Flag => "true or false".to_owned(),
        Number => "a number".to_owned(),
        Text => "a string".to_owned(),
        Variable => "the exact name of one variable".to_owned(),
        Word(words) => one_of(words.iter().map(|word| format!("`{word}`"))),
        List(_) => "a list".to_owned(),
        Object | Block(..) => "an object".to_owned(),
    }
}

fn report_unknown(file: &File, block: &str, key: &str, name: &str, keys: Keys) {
    // This one is valid at the top too.
    let home = BLOCKS.iter().find(|(_, keys)| name != "disableAutoMode" && keys.iter().any(|(own, _)| *own == name));
    // Most keys at the top have nothing to do with confinement.
    let related = keys.iter().filter(|(_, shape)| !block.is_empty() || matches!(shape, Block(..)));
    let meant = closest(name, &related.map(|(name, _)| *name).collect::<Vec<_>>());
    match (home, meant) {
        (Some((home, _)), _) => file.remark(key, format!("this key is ignored here; it belongs in `{home}`")),
        (None, Some(meant)) => file.remark(key, format!("this key is unknown, and ignored; did you mean `{meant}`?")),
        (None, None) if block.is_empty() => {}
        (None, None) => file.remark(key, "this key is unknown, and ignored"),
    }
}
