//! The settings file. One value of the wrong type, or one bad host, costs the whole of it.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::backend::Artifact;

/// No name under `.invalid` ever resolves, so a variable that is masked for it never gets out.
const NO_HOST: &str = "nowhere.invalid";

pub struct Settings(Value);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Filesystem {
    // In a managed file even an empty list would strike out the user's entries.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readonly_paths: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readwrite_paths: Vec<String>,
    pub denied_paths: Vec<String>,
    #[serde(skip)]
    pub opens_working_folder: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Network {
    pub allow_outbound: bool,
    pub allow_local_network: bool,
    /// Without one, every host is allowed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allowed_hosts: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub blocked_hosts: BTreeSet<String>,
}

impl Settings {
    pub fn unconfined() -> Self {
        Self(json!({"sandbox": {"enabled": false}}))
    }

    /// Each switch is spelt out, since most default to the wider value.
    pub fn new(filesystem: &Filesystem, network: &Network) -> Self {
        Self(json!({"sandbox": {
            "enabled": true,
            "allowBypass": false,
            "allowDevToolAccess": false,
            "addCurrentWorkingDirectory": filesystem.opens_working_folder,
            "sandboxMcpServers": true,
            "sandboxLspServers": true,
            "auth": {"git": false, "gh": false},
            "userPolicy": {
                "filesystem": filesystem,
                "network": network,
                "seatbelt": {"keychainAccess": false},
            },
        }}))
    }

    pub fn make_mandatory(&mut self) {
        self.0["sandbox"]["failIfUnavailable"] = json!(true);
    }

    pub fn withhold(&mut self, names: Vec<String>) {
        let entry = |name| (name, json!({"injectHosts": [NO_HOST]}));
        let variables = Map::from_iter(names.into_iter().map(entry));
        self.0["sandbox"]["credentials"] = json!({"envVars": variables});
    }

    pub fn add_hook(&mut self, matcher: &str, command: &str) {
        let hook = json!({"type": "command", "matcher": matcher, "bash": command});
        self.0["hooks"] = json!({"preToolUse": [hook]});
    }

    pub fn add_rules(&mut self, list: &str, rules: BTreeSet<String>) {
        if !rules.is_empty() {
            self.0["permissions"][list] = json!(rules);
        }
    }
}

impl Artifact for Settings {
    fn print(&self) -> String {
        format!("{:#}\n", self.0)
    }
}
