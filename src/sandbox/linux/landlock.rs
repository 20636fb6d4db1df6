//! What namespaces leave open and newer kernels can close: signals to a shared process group, abstract
//! sockets on a shared network, and sockets that the machine binds after the start.

use std::path::PathBuf;

use landlock::{
    AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    Scope, path_beneath_rules,
};

use crate::sandbox::{Error, Result};

/// Landlock's ABI 6, from Linux 6.12.
pub fn has_scopes() -> bool {
    scopes().is_ok()
}

/// Landlock's ABI 9.
pub fn has_socket_paths() -> bool {
    scopes()
        .and_then(|rules| rules.handle_access(AccessFs::ResolveUnix))
        .is_ok()
}

fn scopes() -> std::result::Result<Ruleset, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .scope(Scope::Signal | Scope::AbstractUnixSocket)
}

/// Restricts this process and its children. With `sockets`, those are the only ones outside that they can reach.
pub fn restrict(sockets: Option<&[PathBuf]>) -> Result<()> {
    let Ok(rules) = scopes() else { return Ok(()) };
    let restrict = || match sockets {
        None => rules.create()?.restrict_self(),
        // Any rule on files forbids moving one to another folder, unless that is allowed again.
        Some(sockets) => rules
            .handle_access(AccessFs::ResolveUnix | AccessFs::Refer)?
            .create()?
            .add_rules(path_beneath_rules(["/"], AccessFs::Refer))?
            .add_rules(path_beneath_rules(sockets, AccessFs::ResolveUnix))?
            .restrict_self(),
    };
    restrict()
        .map(drop)
        .map_err(|error| Error(format!("cannot apply Landlock: {error}")))
}
