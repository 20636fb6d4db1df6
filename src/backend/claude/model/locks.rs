//! The settings that keep a flag, or a weaker file, from widening this one.

use crate::backend::Scope;
use crate::backend::artifact::Lock;
use crate::backend::lists::model::file::File;

const OF_MANAGED: [(&str, &str); 3] = [
    (
        "sandbox.allowManagedExcludedCommandsOnly",
        "a user's `excludedCommands` run outside the sandbox",
    ),
    (
        "sandbox.network.allowManagedDomainsOnly",
        "a user may allow more hosts",
    ),
    (
        "sandbox.filesystem.allowManagedReadPathsOnly",
        "a user may show what is hidden",
    ),
];

pub fn refuses_bypass_mode(file: &File) -> bool {
    file.get("permissions.disableBypassPermissionsMode")
        .is_some()
}

pub fn refuses_auto_mode(file: &File) -> bool {
    file.get("permissions.disableAutoMode").is_some() || file.get("disableAutoMode").is_some()
}

pub fn of(file: &File) -> Vec<Lock> {
    let mut locks = vec![
        Lock {
            key: "permissions.disableBypassPermissionsMode",
            prevents: "a session can bypass the permissions",
            is_set: refuses_bypass_mode(file),
        },
        Lock {
            key: "permissions.disableAutoMode",
            prevents: "a session in auto mode reads whatever no rule denies",
            is_set: refuses_auto_mode(file),
        },
    ];
    if file.scope == Scope::Managed {
        locks.extend(OF_MANAGED.map(|(key, prevents)| Lock {
            key,
            prevents,
            is_set: file.is_on(key),
        }));
    }
    locks
}
