//! Claude Code's settings, as far as fencec writes them. One wrong type or `null` drops the whole
//! file.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use crate::backend::Artifact;
use crate::backend::lists::variables::Variable;
use crate::policy::Prompts;

/// The order of a list means nothing to Claude Code.
pub type List = BTreeSet<String>;

#[derive(Default, Serialize)]
pub struct Settings {
    pub sandbox: Sandbox,
    pub permissions: Permissions,
    pub env: BTreeMap<String, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sandbox {
    enabled: bool,
    fail_if_unavailable: bool,
    allow_unsandboxed_commands: bool,
    auto_allow_bash_if_sandboxed: bool,
    pub allow_managed_excluded_commands_only: Option<bool>,
    pub allow_nested_user_namespaces: Option<bool>,
    pub filesystem: Filesystem,
    pub network: Network,
    pub credentials: Credentials,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            enabled: true,
            fail_if_unavailable: true,
            allow_unsandboxed_commands: false,
            auto_allow_bash_if_sandboxed: true,
            allow_managed_excluded_commands_only: None,
            allow_nested_user_namespaces: None,
            filesystem: Filesystem::default(),
            network: Network::default(),
            credentials: Credentials::default(),
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Filesystem {
    pub deny_read: List,
    pub allow_read: List,
    pub allow_write: List,
    pub deny_write: List,
    pub allow_managed_read_paths_only: Option<bool>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Network {
    pub strict_allowlist: bool,
    pub allowed_domains: List,
    pub denied_domains: List,
    pub allow_managed_domains_only: Option<bool>,
    pub allow_unix_sockets: List,
    pub allow_all_unix_sockets: Option<bool>,
    pub allow_mach_lookup: List,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    pub env_vars: BTreeSet<Variable>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Permissions {
    default_mode: Option<&'static str>,
    deny_instead_of_prompting: Option<bool>,
    /// In that mode the tools may do whatever no rule denies.
    disable_bypass_permissions_mode: &'static str,
    /// In that one they read it, and a classifier approves the rest.
    disable_auto_mode: &'static str,
    pub block_reads_outside_working_directories: Option<bool>,
    pub block_writes_outside_working_directories: Option<bool>,
    pub additional_directories: List,
    pub allow: List,
    pub ask: List,
    pub deny: List,
}

impl Default for Permissions {
    fn default() -> Self {
        Self {
            default_mode: None,
            deny_instead_of_prompting: None,
            disable_bypass_permissions_mode: "disable",
            disable_auto_mode: "disable",
            block_reads_outside_working_directories: None,
            block_writes_outside_working_directories: None,
            additional_directories: List::new(),
            allow: List::new(),
            ask: List::new(),
            deny: List::new(),
        }
    }
}

impl Settings {
    pub fn never_ask(&mut self) {
        self.permissions.default_mode = Some("dontAsk");
        self.permissions.deny_instead_of_prompting = Some(true);
        // The sandbox's own approval does not cover every shape of command.
        self.permissions.allow.insert("Bash".to_owned());
    }

    pub fn finish(&self) -> File {
        let mut value = json!(self);
        prune(&mut value);
        File(value)
    }
}

pub struct File(Value);

impl Artifact for File {
    fn print(&self) -> String {
        format!("{:#}\n", self.0)
    }
}

pub fn unconfined(prompts: Prompts) -> File {
    let mut value = json!({"sandbox": {"enabled": false}});
    if prompts == Prompts::Never {
        value["permissions"] = json!({
            "defaultMode": "dontAsk",
            "allow": ["Bash", "Read(//**)", "Edit(//**)", "WebFetch", "WebSearch"],
        });
    }
    File(value)
}

/// Drops what is unset or empty. An empty host list stays, since it says that no host is allowed.
fn prune(value: &mut Value) {
    if let Value::Object(object) = value {
        for inner in object.values_mut() {
            prune(inner);
        }
        object.retain(|key, value| key == "allowedDomains" || !is_empty(value));
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(object) => object.is_empty(),
        Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
    }
}
