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

pub fn files(bundle: Option<String>) -> Vec<(&'static str, String)> {
    [(NODE_FILE, include_str!("fetch.cjs").to_owned())]
        .into_iter()
        .chain(bundle.map(|text| (BUNDLE_FILE, text)))
        .collect()
}

impl Clients<'_> {
    pub fn announce(&self, variables: &mut Variables) {
        // They name the outer proxy, perhaps with its password.
        variables.retain(|name, _| !name.to_string_lossy().to_lowercase().ends_with("_proxy"));
        let login = self
            .password
            .map(|password| format!("fencec:{password}@"))
            .unwrap_or_default();
        let [http, socks] =
            ["http", "socks5h"].map(|scheme| format!("{scheme}://{login}127.0.0.1:{}", self.port));
        // The sandbox's own servers, and the machine's that are passed on.
        let direct = "localhost,127.0.0.1,::1";
        let usual = [
            ("http_proxy", &*http),
            ("https_proxy", &http),
            ("all_proxy", &socks),
            ("no_proxy", direct),
        ];
        let usual = usual
            .into_iter()
            .flat_map(|(name, value)| [(name.to_owned(), value), (name.to_uppercase(), value)]);
        variables.extend(usual.map(|(name, value)| (name.into(), value.into())));

        let others = self.masks.stand_ins().chain([("NODE_USE_ENV_PROXY", "1")]);
        variables.extend(others.map(|(name, value)| (name.into(), value.into())));
    }

    /// Points to the files in `folder`, whose name needs no quoting.
    pub fn equip(&self, variables: &mut Variables, folder: &str) {
        let bundles = BUNDLE_VARIABLES.into_iter().filter(|_| self.has_bundle);
        variables
            .extend(bundles.map(|name| (name.into(), format!("{folder}/{BUNDLE_FILE}").into())));

        append(
            variables,
            "NODE_OPTIONS",
            "",
            &format!("--require={folder}/{NODE_FILE}"),
        );
        let relay = format!(
            "-o 'ProxyCommand={folder}/{RELAY_FILE} {} %h %p'",
            relay::FLAG
        );
        append(variables, "GIT_SSH_COMMAND", "ssh", &relay);
        append(variables, JAVA_OPTIONS, "", &self.java_properties());
    }

    /// Java reads no proxy variable, and of Maven's HTTP clients only wagon obeys these without a warning.
    fn java_properties(&self) -> String {
        let proxies = ["http", "https"].map(|scheme| {
            let login = |password| {
                format!(" -D{scheme}.proxyUser=fencec -D{scheme}.proxyPassword={password}")
            };
            let login = self.password.map(login).unwrap_or_default();
            format!(
                "-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={}{login}",
                self.port
            )
        });
        format!("{} -Dmaven.resolver.transport=wagon", proxies.join(" "))
    }
}

/// Before 3.9, Maven ignores the `MAVEN_ARGS` by which the `java` preset names its repository.
pub fn place_maven(variables: &mut Variables) {
    if let Some(folder) = variables
        .get(OsStr::new("FENCE_MAVEN_REPOSITORY"))
        .and_then(|folder| folder.to_str())
    {
        let option = format!("-Dmaven.repo.local='{}'", folder.replace('\'', r#"'"'"'"#));
        append(variables, JAVA_OPTIONS, "", &option);
    }
}

fn append(variables: &mut Variables, name: &str, start: &str, option: &str) {
    variables
        .entry(name.into())
        .or_insert(start.into())
        .push(format!(" {option}"));
}
