//! The variables that tell a program where to find something that is no secret.

use super::{Layout, SHARED_IN_HOME};
use crate::pattern::AbsPath;

const NAMING_A_PATH: [&str; 19] = [
    // Certificates to trust.
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    // The environment or the version that is active.
    "CONDA_PREFIX",
    "FNM_MULTISHELL_PATH",
    "GOROOT",
    "JAVA_HOME",
    "MISE_CONFIG_DIR",
    "MISE_DATA_DIR",
    "UV_PROJECT_ENVIRONMENT",
    "VIRTUAL_ENV",
];

/// What those of them name that `passes` lets through. None names a folder that holds much else.
pub fn paths_in_variables(layout: &Layout, passes: impl Fn(&str) -> bool) -> Vec<AbsPath> {
    let named = NAMING_A_PATH
        .iter()
        .filter_map(|name| layout.variable(name).filter(|_| passes(name)));
    let is_shared = |path: &AbsPath| {
        let inside = path.relative_to(&layout.home);
        inside.is_some_and(|inside| SHARED_IN_HOME.contains(&inside))
    };
    named
        .filter(|path| !layout.home.is_within(path) && !is_shared(path))
        .collect()
}
