//! Every key of the tables that bear on the sandbox. Codex ignores a key that it does not have, but
//! another version may have it, so its effect is unknown.

use toml::Value;

use super::harmless;
use super::remarks::Remarks;
use super::section::Section;
use crate::backend::keys::{Names, UNKNOWN, UNMODELLED};
use crate::diagnostic::closest;

pub struct Keys {
    pub modelled: Names,
    /// They bear on access in a way that no list can show, unless they are false or empty.
    unmodelled: Names,
    /// They have no bearing on access.
    harmless: &'static [Names],
}

const NONE: Names = Names("");

pub const CONFIG: Keys = Keys {
    modelled: Names(
        "approval_policy approvals_reviewer default_permissions features permissions profile \
         profiles projects sandbox_mode sandbox_workspace_write shell_environment_policy",
    ),
    unmodelled: Names("allow_symlinked_codex_home"),
    harmless: &[harmless::CONFIG, harmless::RETIRED],
};

pub const REQUIREMENTS: Keys = Keys {
    modelled: Names(
        "allowed_approval_policies allowed_permission_profiles allowed_sandbox_modes \
         default_permissions experimental_network features network_proxy permissions",
    ),
    unmodelled: Names("application config_server gateway remote_sandbox_config"),
    harmless: &[harmless::REQUIREMENTS],
};

pub const MANAGED_FILESYSTEM: Keys = Keys {
    modelled: Names("deny_read"),
    unmodelled: NONE,
    harmless: &[],
};

pub const FEATURES: Keys = Keys {
    modelled: Names("network_proxy"),
    unmodelled: Names("credential_masking use_legacy_landlock"),
    harmless: &[harmless::FEATURES, harmless::RETIRED_FEATURES],
};

pub const PROFILE: Keys = Keys {
    modelled: Names("extends filesystem network workspace_roots"),
    unmodelled: Names("credentials"),
    harmless: &[Names("description")],
};

pub const WORKSPACE_WRITE: Keys = Keys {
    modelled: Names("exclude_slash_tmp exclude_tmpdir_env_var network_access writable_roots"),
    unmodelled: NONE,
    harmless: &[],
};

pub const ENVIRONMENT: Keys = Keys {
    modelled: Names("exclude filters ignore_default_excludes include_only inherit set"),
    unmodelled: NONE,
    harmless: &[Names("experimental_use_profile")],
};

/// A profile's `network`.
pub const NETWORK: Keys = Keys {
    modelled: Names(
        "allow_local_binding dangerously_allow_all_unix_sockets domains enabled mitm mode unix_sockets",
    ),
    unmodelled: Names("dangerously_allow_non_loopback_proxy transparent_tcp"),
    harmless: &[Names(
        "allow_upstream_proxy enable_socks5 enable_socks5_udp proxy_url socks_url",
    )],
};

/// `[features.network_proxy]`.
pub const PROXY: Keys = Keys {
    modelled: Names(
        "allow_local_binding dangerously_allow_all_unix_sockets domains enabled mode unix_sockets",
    ),
    unmodelled: Names(
        "credential_broker credentials dangerously_allow_non_loopback_proxy transparent_tcp",
    ),
    ..NETWORK
};

/// `[experimental_network]`, which is also spelt `[network_proxy]`.
pub const MANAGED_NETWORK: Keys = Keys {
    modelled: Names(
        "allow_local_binding allowed_domains dangerously_allow_all_unix_sockets denied_domains \
         domains enabled managed_allowed_domains_only unix_sockets",
    ),
    unmodelled: Names(
        "allow_unix_sockets dangerously_allow_non_loopback_proxy header_injections review_domains \
         transparent_tcp",
    ),
    harmless: &[Names("allow_upstream_proxy http_port socks_port")],
};

impl Keys {
    fn lists(&self) -> impl Iterator<Item = Names> {
        let harmless = self.harmless.iter().copied();
        [self.modelled, self.unmodelled].into_iter().chain(harmless)
    }

    pub fn knows(&self, key: &str) -> bool {
        self.lists().any(|names| names.has(key))
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.lists().flat_map(Names::iter).count()
    }

    pub fn check(&self, table: &Section, remarks: &mut Remarks) {
        for key in table.keys() {
            self.check_key(table, key, remarks);
        }
    }

    pub fn check_key(&self, table: &Section, key: &str, remarks: &mut Remarks) {
        if self.unmodelled.has(key) && !table.get(key).is_some_and(changes_nothing) {
            remarks.unknown(table.field(key), UNMODELLED);
        } else if !self.knows(key) {
            let text = match closest(key, &Vec::from_iter(self.modelled.iter())) {
                Some(meant) => format!("{UNKNOWN}; did you mean `{meant}`?"),
                None => UNKNOWN.to_owned(),
            };
            remarks.unknown(table.field(key), text);
        }
    }
}

fn changes_nothing(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Table(table) => table.is_empty(),
        _ => value.as_bool() == Some(false),
    }
}
