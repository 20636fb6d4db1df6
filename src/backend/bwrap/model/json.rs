//! What comes of starting bwrap as the JSON form says.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::arguments::{Arguments, Mount, hide_replaced_variables, lets_nest, set_nesting};
use super::stack::{Stack, sockets_at_launch, unconfined};
use crate::backend::Access;
use crate::backend::bwrap::step::Effect;
use crate::bind::{Bound, Rules};
use crate::host::Machine;
use crate::pattern::{AbsPath, Case, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Launch {
    argv: Vec<String>,
    seccomp: Option<Seccomp>,
    env: BTreeMap<String, String>,
    #[serde(rename = "placeholders")]
    _placeholders: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seccomp {
    fd: u8,
    bpf_base64: String,
}

pub fn of_json(text: &str, machine: &dyn Machine) -> Result<Bound, String> {
    let launch: Launch = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let words = Vec::from_iter(launch.argv.iter().map(String::as_str));
    let arguments = match words.as_slice() {
        [] => return Ok(unconfined()),
        ["bwrap", options @ .., "--"] => Arguments::parse(options)?,
        _ => return Err("`argv` does not start with `bwrap` and end with `--`".to_owned()),
    };
    let seccomp = launch
        .seccomp
        .filter(|seccomp| arguments.seccomp_fd == Some(&seccomp.fd.to_string()))
        .ok_or("no seccomp program reaches bwrap")?;
    let program = STANDARD
        .decode(seccomp.bpf_base64)
        .map_err(|error| error.to_string())?;

    let mut bound = mounted(&arguments, machine)?;
    bound.env = listed_variables(&launch.env);
    bound.links = arguments.links.clone();
    arguments.apply_to(&mut bound);
    hide_replaced_variables(&mut bound, false);
    set_nesting(&mut bound, lets_nest(&program)?);
    Ok(bound)
}

fn mounted(arguments: &Arguments, machine: &dyn Machine) -> Result<Bound, String> {
    let remounted = FxHashSet::from_iter(arguments.remounted.iter().copied());
    let mut stack = Stack::new(machine);
    let mut sockets = Vec::new();
    let has_root = arguments.mounts.iter().any(|mount| mount.path == "/");
    if !has_root && !remounted.contains("/") {
        return Err("the empty root is left writable".to_owned());
    }
    for Mount {
        option,
        source,
        path,
    } in &arguments.mounts
    {
        let origin = Origin::built_in(Role::Statement, &format!("{option} {path}"));
        let at = AbsPath::new(path);
        let shows_itself = *source == Some(path);
        let effect = match *option {
            "--dev" | "--proc" => {
                stack.mount_fresh(path);
                continue;
            }
            "--tmpfs" if remounted.contains(path) => Effect::Close(Access::Hidden),
            // Its owner can change its mode, so only a remount keeps it from being written.
            "--tmpfs" => Effect::Private,
            "--ro-bind" if shows_itself && machine.is_socket(&at) => {
                let socket = machine.layout().plain(at.clone());
                sockets.push(Rule::new(Verdict::Allow, socket, &origin));
                // A socket has no contents to read.
                Effect::Close(Access::Read)
            }
            "--ro-bind" if shows_itself => Effect::Open(Access::Read),
            "--ro-bind" if *source == Some("/dev/null") => Effect::Close(Access::Hidden),
            "--bind" if shows_itself => Effect::Open(Access::Write),
            "--dev-bind-try" if shows_itself => Effect::Device,
            _ => return Err(format!("another path is mounted at {path}")),
        };
        stack.mount(&at, effect, &origin);
    }
    let mut bound = stack.finish();
    let shown = Rules::new(sockets, bound.sockets.fallback().clone(), Case::Sensitive);
    bound.sockets = sockets_at_launch(&shown);
    Ok(bound)
}

fn listed_variables(env: &BTreeMap<String, String>) -> Rules<Wildcard> {
    let listed = Origin::built_in(Role::Statement, "env");
    let passed = env
        .keys()
        .map(|name| Rule::new(Verdict::Allow, Wildcard::literal(name), &listed));
    let unlisted = Origin::built_in(
        Role::Baseline,
        "`env` holds only the variables that were present",
    );
    let others = Rule::new(Verdict::Deny, Wildcard::any(), &unlisted);
    Rules::new(passed.collect(), others, Case::Sensitive)
}
