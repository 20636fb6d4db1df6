//! Codex's configuration, as far as fencec writes it. Codex ignores a misspelt key in silence.

use std::collections::BTreeMap;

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
}

#[derive(Serialize)]
pub struct Requirements {
    pub default_permissions: &'static str,
    pub allowed_approval_policies: Option<[&'static str; 1]>,
    pub allowed_web_search_modes: Option<[&'static str; 1]>,
    pub allowed_permission_profiles: BTreeMap<&'static str, bool>,
    pub experimental_network: ManagedNetwork,
    pub permissions: BTreeMap<&'static str, Permissions>,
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
}

impl File {
    pub fn boxed(header: String, content: &impl Serialize) -> Box<dyn Artifact> {
        // Only a key that is no string can fail, and these types have none.
        Box::new(Self {
            header,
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
}
