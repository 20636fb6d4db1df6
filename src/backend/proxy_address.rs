//! The variables that tell programs where a proxy is.

/// Every Java reads it. Unlike `MAVEN_OPTS`, it puts no password on a command line.
pub const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

/// On the loopback.
#[derive(Clone, Copy)]
pub struct ProxyAddress<'a> {
    pub port: u16,
    pub password: Option<&'a str>,
}

impl ProxyAddress<'_> {
    /// Each name with its value.
    pub fn variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for (name, value) in [
            ("http_proxy", self.url("http")),
            ("https_proxy", self.url("http")),
            ("all_proxy", self.url("socks5h")),
            // The sandbox's own servers, and the machine's that it may reach.
            ("no_proxy", "localhost,127.0.0.1,::1".to_owned()),
        ] {
            variables.push((name.to_uppercase(), value.clone()));
            variables.push((name.to_owned(), value));
        }
        variables.push(("NODE_USE_ENV_PROXY".to_owned(), "1".to_owned()));
        variables
    }

    fn url(&self, scheme: &str) -> String {
        let port = self.port;
        match self.password {
            Some(password) => format!("{scheme}://fencec:{password}@127.0.0.1:{port}"),
            None => format!("{scheme}://127.0.0.1:{port}"),
        }
    }

    /// Java reads no proxy variable, and of Maven's HTTP clients only wagon obeys these without a
    /// warning.
    pub fn java_properties(&self) -> String {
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
