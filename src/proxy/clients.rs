//! The variables and files that lead programs in the sandbox to the proxy.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use super::masks::Masks;
use super::relay;

/// fencec's own program, as ssh's way to the proxy.
pub const RELAY_FILE: &str = "relay";
const BUNDLE_FILE: &str = "certificates.pem";
const NODE_FILE: &str = "fetch.cjs";
/// Every Java reads it. Unlike `MAVEN_OPTS`, it puts no password on a command line.
const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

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
    pub(super) port: u16,
    pub(super) password: Option<&'a str>,
    pub(super) masks: &'a Masks,
    pub(super) has_bundle: bool,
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
        let http = self.url("http");
        set_in_both_cases(variables, "http_proxy", &http);
        set_in_both_cases(variables, "https_proxy", &http);
        set_in_both_cases(variables, "all_proxy", &self.url("socks5h"));
        // The sandbox's own servers, and the machine's that are passed on.
        set_in_both_cases(variables, "no_proxy", "localhost,127.0.0.1,::1");
        for (name, stand_in) in self.masks.stand_ins() {
            variables.insert(name.into(), stand_in.into());
        }
        variables.insert("NODE_USE_ENV_PROXY".into(), "1".into());
    }

    fn url(&self, scheme: &str) -> String {
        let port = self.port;
        match self.password {
            Some(password) => format!("{scheme}://fencec:{password}@127.0.0.1:{port}"),
            None => format!("{scheme}://127.0.0.1:{port}"),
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
        append(variables, JAVA_OPTIONS, "", &self.java_properties());
    }

    /// Java reads no proxy variable, and of Maven's HTTP clients only wagon obeys these without a
    /// warning.
    fn java_properties(&self) -> String {
        let mut properties = Vec::new();
        for scheme in ["http", "https"] {
            properties.push(format!("-D{scheme}.proxyHost=127.0.0.1"));
            properties.push(format!("-D{scheme}.proxyPort={}", self.port));
            if let Some(password) = self.password {
                properties.push(format!("-D{scheme}.proxyUser=fencec"));
                properties.push(format!("-D{scheme}.proxyPassword={password}"));
            }
        }
        properties.push("-Dmaven.resolver.transport=wagon".to_owned());
        properties.join(" ")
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

fn set_in_both_cases(variables: &mut Variables, name: &str, value: &str) {
    variables.insert(name.into(), value.into());
    variables.insert(name.to_uppercase().into(), value.into());
}

fn append(variables: &mut Variables, name: &str, if_unset: &str, option: &str) {
    let value = variables.entry(name.into()).or_insert(if_unset.into());
    value.push(format!(" {option}"));
}
