//! What namespaces leave open and newer kernels can close: signals to a shared process group,
//! abstract sockets on a shared network, and sockets that the machine binds after the start.
//! It also keeps the command from making names, which is the supervisor's job.

use std::path::PathBuf;

use landlock::{
    AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    Scope, path_beneath_rules,
};

use crate::bind::Bound;
use crate::diagnostic::{Failure, Result};

pub const OPEN_ABSTRACT_SOCKETS: &str = "before Linux 6.12 with Landlock, an open network opens \
    the machine's abstract sockets too, such as X11's";
const SHARED_SIGNALS: &str = "in a pipeline or a script on a terminal, a signal to the command's \
    process group reaches its members outside";
const LATE_SOCKETS: &str =
    "a Unix socket outside /tmp and /run is reachable if the machine binds it after the start";

/// What this kernel leaves open.
pub fn limits(bound: &Bound) -> Vec<&'static str> {
    let mut limits = Vec::new();
    if !has_scopes() {
        limits.extend([OPEN_ABSTRACT_SOCKETS, SHARED_SIGNALS]);
    }
    if !closes_sockets(bound) {
        limits.push(LATE_SOCKETS);
    }
    limits
}

/// Landlock's rules on files forbid mounting, which a nested sandbox needs.
pub fn closes_sockets(bound: &Bound) -> bool {
    bound.nesting.is_none() && has_socket_paths()
}

/// Landlock's ABI 6, from Linux 6.12.
pub fn has_scopes() -> bool {
    scopes().is_ok()
}

/// Landlock's ABI 9.
fn has_socket_paths() -> bool {
    scopes()
        .and_then(|rules| rules.handle_access(AccessFs::ResolveUnix))
        .is_ok()
}

fn scopes() -> std::result::Result<Ruleset, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .scope(Scope::Signal | Scope::AbstractUnixSocket)
}

fn new_names() -> std::result::Result<Ruleset, RulesetError> {
    use AccessFs::{MakeBlock, MakeChar, MakeDir, MakeFifo, MakeReg, MakeSock, MakeSym};
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(MakeReg | MakeDir | MakeSym | MakeSock | MakeFifo | MakeChar | MakeBlock)
}

pub fn can_forbid_new_names() -> bool {
    new_names().is_ok()
}

/// Anywhere and by any call, for this process and its children. That takes in renaming and linking.
pub fn forbid_new_names() -> Result<()> {
    let applied = new_names().and_then(|rules| rules.create()?.restrict_self());
    applied.map(drop).map_err(cannot_apply)
}

fn cannot_apply(error: RulesetError) -> Failure {
    Failure(format!("cannot apply Landlock: {error}"))
}

/// Restricts this process and its children. With `sockets`, those are the only ones outside that
/// they can reach.
pub fn restrict(sockets: Option<&[PathBuf]>) -> Result<()> {
    let Ok(rules) = scopes() else { return Ok(()) };
    apply(rules, sockets).map_err(cannot_apply)
}

fn apply(rules: Ruleset, sockets: Option<&[PathBuf]>) -> std::result::Result<(), RulesetError> {
    let created = match sockets {
        None => rules.create()?,
        // Any rule on files forbids moving one to another folder, unless that is allowed again.
        Some(sockets) => rules
            .handle_access(AccessFs::ResolveUnix | AccessFs::Refer)?
            .create()?
            .add_rules(path_beneath_rules(["/"], AccessFs::Refer))?
            .add_rules(path_beneath_rules(sockets, AccessFs::ResolveUnix))?,
    };
    created.restrict_self().map(drop)
}
