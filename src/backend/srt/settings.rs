//! srt's settings, as far as fencec writes them. It requires five of the lists, even when they are
//! empty.

use std::collections::BTreeSet;
use std::ops::Not;

use serde::Serialize;
use serde_json::json;

use crate::backend::Artifact;
use crate::backend::lists::variables::Variable;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub filesystem: Filesystem,
    pub network: Network,
    pub credentials: Credentials,
    #[serde(skip_serializing_if = "Not::not")]
    pub allow_nested_user_namespaces: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Filesystem {
    pub deny_read: BTreeSet<Entry>,
    pub allow_read: BTreeSet<Entry>,
    pub allow_write: BTreeSet<Entry>,
    /// Here the order counts.
    pub deny_write: Vec<Entry>,
    #[serde(skip_serializing_if = "Not::not")]
    pub disabled: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Entry {
    Pattern(String),
    Literal { path: String, literal: bool },
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Network {
    /// A program that embeds srt could otherwise ask its user about other hosts.
    pub strict_allowlist: bool,
    pub allowed_domains: BTreeSet<String>,
    pub denied_domains: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub deny_read: BTreeSet<RequestRule>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub deny_write: BTreeSet<RequestRule>,
    /// Without it, no HTTPS reaches a host with a rule on requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls_terminate: Option<serde_json::Map<String, serde_json::Value>>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allow_unix_sockets: BTreeSet<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub allow_all_unix_sockets: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allow_mach_lookup: BTreeSet<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RequestRule {
    pub path: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unless: Vec<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    pub env_vars: BTreeSet<Variable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<[HiddenFile; 1]>,
}

#[derive(Serialize)]
pub struct HiddenFile {
    pub path: String,
    pub mode: &'static str,
}

impl Settings {
    /// As little of a sandbox as srt will make.
    pub fn unconfined() -> Self {
        Self {
            filesystem: Filesystem {
                disabled: true,
                ..Filesystem::default()
            },
            network: Network {
                allow_all_unix_sockets: true,
                ..Network::default()
            },
            credentials: Credentials::default(),
            allow_nested_user_namespaces: true,
        }
    }
}

impl Artifact for Settings {
    fn print(&self) -> String {
        format!("{:#}\n", json!(self))
    }
}
