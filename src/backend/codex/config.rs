//! Codex's configuration, as far as fencec writes it. Codex ignores a misspelt key in silence.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::backend::Artifact;

#[derive(Default, Serialize)]
pub struct Config {
    pub default_permissions: &'static str,
    pub approval_policy: Option<&'static str>,
    pub web_search: Option<&'static str>,
    pub features: Option<Features>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub permissions: BTreeMap<&'static str, Permissions>,
    pub shell_environment_policy: Option<Environment>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub mcp_servers: BTreeMap<String, Server>,
}

/// It merges with the table that defines the server.
#[derive(Default, Serialize)]
pub struct Server {
    pub enabled: Option<bool>,
    pub default_tools_approval_mode: Option<&'static str>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub disabled_tools: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<String, Approval>,
}

#[derive(Serialize)]
pub struct Approval {
    pub approval_mode: &'static str,
}

#[derive(Serialize)]
pub struct Requirements {
    pub default_permissions: &'static str,
    pub allowed_approval_policies: Option<[&'static str; 1]>,
    pub allowed_web_search_modes: Option<[&'static str; 1]>,
    pub allowed_permission_profiles: BTreeMap<&'static str, bool>,
    pub experimental_network: ManagedNetwork,
    pub permissions: BTreeMap<&'static str, Permissions>,
    pub rules: Option<ManagedRules>,
}

#[derive(Serialize)]
pub struct ManagedRules {
    pub prefix_rules: Vec<PrefixRule<Token>>,
}

#[derive(Serialize)]
pub struct PrefixRule<T> {
    pub pattern: Vec<T>,
    pub decision: &'static str,
    pub justification: String,
}

#[derive(Serialize)]
pub struct Token {
    pub token: String,
}

#[derive(Serialize)]
pub struct Features {
    pub network_proxy: bool,
}

#[derive(Serialize)]
pub struct Permissions {
    pub filesystem: Filesystem,
    pub network: Network,
}

#[derive(Default, Serialize)]
pub struct Filesystem {
    /// Only the newer versions of Codex hold to that.
    #[serde(skip)]
    pub hides_a_links_target: bool,
    pub glob_scan_max_depth: Option<usize>,
    #[serde(flatten)]
    pub entries: BTreeMap<String, KeyValue>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum KeyValue {
    Word(&'static str),
    SubTable(SubTable),
}

/// By path relative to the key, which is then plain text and no glob.
pub type SubTable = BTreeMap<String, &'static str>;

pub type Domains = BTreeMap<String, &'static str>;

#[derive(Serialize)]
pub struct Network {
    pub enabled: bool,
    pub domains: Domains,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unix_sockets: BTreeMap<String, &'static str>,
    pub dangerously_allow_all_unix_sockets: Option<bool>,
    pub mitm: Option<Interception>,
}

/// A hook must have an action, so this one strips a header that nobody sends.
const NO_ACTION: &str = "pass";

#[derive(Serialize)]
pub struct Interception {
    hooks: BTreeMap<String, Hook>,
    actions: toml::Table,
}

impl Interception {
    pub fn of(hooks: Vec<Hook>) -> Self {
        let numbered = hooks.into_iter().zip(1..);
        let action = toml::toml! { strip_request_headers = ["x-fencec-none"] };
        Self {
            hooks: numbered
                .map(|(hook, number)| (format!("allow-{number}"), hook))
                .collect(),
            actions: toml::Table::from_iter([(NO_ACTION.to_owned(), action.into())]),
        }
    }
}

#[derive(Serialize)]
pub struct Hook {
    host: String,
    methods: Vec<String>,
    path_prefixes: BTreeSet<String>,
    action: [&'static str; 1],
}

impl Hook {
    pub fn new(host: String, methods: Vec<String>, path_prefixes: BTreeSet<String>) -> Self {
        Self {
            host,
            methods,
            path_prefixes,
            action: [NO_ACTION],
        }
    }
}

#[derive(Serialize)]
pub struct ManagedNetwork {
    pub enabled: bool,
    pub managed_allowed_domains_only: bool,
    pub domains: Domains,
}

#[derive(Serialize)]
pub struct Environment {
    pub inherit: &'static str,
    pub ignore_default_excludes: bool,
    /// Older versions ignore `filters`, which is the newer spelling of these two.
    pub exclude: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub include_only: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, String>,
}

pub struct File {
    header: String,
    table: toml::Table,
    pub rules: Option<String>,
}

impl File {
    pub fn boxed(header: String, content: &impl Serialize) -> Box<Self> {
        // Only a key that is no string can fail, and these types have none.
        Box::new(Self {
            header,
            rules: None,
            table: toml::Table::try_from(content).unwrap_or_default(),
        })
    }
}

impl Artifact for File {
    fn print(&self) -> String {
        // A list gets a line for each entry, so that a change shows as one line.
        let body = toml::to_string_pretty(&self.table).unwrap_or_default();
        format!("{}{body}", self.header)
    }

    fn rules_file(&self) -> Option<&str> {
        self.rules.as_deref()
    }
}
