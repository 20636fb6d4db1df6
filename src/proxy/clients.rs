//! The variables and files that lead programs in the sandbox to the proxy.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use super::masks::Masks;
use super::relay;
use crate::backend::{JAVA_OPTIONS, ProxyAddress};

/// fencec's own program, as ssh's way to the proxy.
pub const RELAY_FILE: &str = "relay";
const BUNDLE_FILE: &str = "certificates.pem";
const NODE_FILE: &str = "fetch.cjs";

pub const BUNDLE_VARIABLES: [&str; 8] = [
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "AWS_CA_BUNDLE",
];

pub type Variables = BTreeMap<OsString, OsString>;

pub struct Clients<'a> {
    pub(super) address: ProxyAddress<'a>,
    pub(super) masks: &'a Masks,
    pub(super) has_bundle: bool,
    /// The other addresses of the loopback are the sandbox's own too.
    pub(super) owns_all_of_loopback: bool,
}

/// As many as [`files`] can give.
#[cfg(target_os = "linux")]
pub const MOST_CLIENT_FILES: usize = 2;

/// A file that clients need in the sandbox.
pub struct ClientFile {
    pub name: &'static str,
    pub text: String,
}

/// `bundle` holds the certificates to trust, if they differ from those outside.
pub fn files(bundle: Option<String>) -> Vec<ClientFile> {
    let mut files = vec![ClientFile {
        name: NODE_FILE,
        text: include_str!("fetch.cjs").to_owned(),
    }];
    if let Some(text) = bundle {
        files.push(ClientFile {
            name: BUNDLE_FILE,
            text,
        });
    }
    files
}

impl Clients<'_> {
    /// Sets the proxy's address, and the masks' stand-ins.
    pub fn point_to_proxy(&self, variables: &mut Variables) {
        // They name the outer proxy, perhaps with its password.
        variables.retain(|name, _| !name.to_string_lossy().to_lowercase().ends_with("_proxy"));
        for (name, value) in self.address.variables() {
            variables.insert(name.into(), value.into());
        }
        if self.owns_all_of_loopback {
            for name in ["no_proxy", "NO_PROXY"] {
                // Not every client understands a range.
                let direct = variables.entry(name.into()).or_default();
                direct.push(",0.0.0.0,127.0.0.2,127.0.1.1,127.0.0.0/8");
            }
        }
        for (name, stand_in) in self.masks.stand_ins() {
            variables.insert(name.into(), stand_in.into());
        }
    }

    /// The name of `folder` must need no quoting.
    pub fn point_to_files(&self, variables: &mut Variables, folder: &str) {
        if self.has_bundle {
            for name in BUNDLE_VARIABLES {
                variables.insert(name.into(), format!("{folder}/{BUNDLE_FILE}").into());
            }
        }
        let preload = format!("--require={folder}/{NODE_FILE}");
        append(variables, "NODE_OPTIONS", "", &preload);
        let flag = relay::FLAG;
        let relay = format!("-o 'ProxyCommand={folder}/{RELAY_FILE} {flag} %h %p'");
        append(variables, "GIT_SSH_COMMAND", "ssh", &relay);
        append(variables, JAVA_OPTIONS, "", &self.address.java_properties());
    }
}

/// Before 3.9, Maven ignores the `MAVEN_ARGS` by which the `java` preset names its repository.
pub fn name_maven_repository(variables: &mut Variables) {
    if let Some(folder) = variables
        .get(OsStr::new("FENCE_MAVEN_REPOSITORY"))
        .and_then(|folder| folder.to_str())
    {
        let option = format!("-Dmaven.repo.local='{}'", folder.replace('\'', r#"'"'"'"#));
        append(variables, JAVA_OPTIONS, "", &option);
    }
}

fn append(variables: &mut Variables, name: &str, if_unset: &str, option: &str) {
    let value = variables.entry(name.into()).or_insert(if_unset.into());
    value.push(format!(" {option}"));
}
