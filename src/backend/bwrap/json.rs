//! The launch as data, for a program that starts bwrap itself.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use super::losses::at_paths;
use super::mounts::{Holder, Mounts};
use super::plan::Plan;
use super::seccomp;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Artifact, Direction, Loss};
use crate::bind::Provision;
use crate::pattern::Wildcard;
use crate::region::Region;

const SECCOMP_FD: u8 = 9;
const PRESENT_ONLY: &str =
    "only the variables and sockets that exist when the arguments are emitted are passed on";
const SOCKET_FILES: &str = "a socket's file is mounted over, so it cannot be replaced";
const OWN_TMPDIR: &str = "TMPDIR is set to /tmp, since its folder cannot be written inside";

#[derive(Serialize)]
pub struct Launch<'a> {
    /// The command goes after these.
    argv: Vec<String>,
    seccomp: Option<Seccomp>,
    /// The whole environment in which to start `argv`.
    env: BTreeMap<&'a str, &'a str>,
    /// Empty folders that bwrap makes on the machine and never removes.
    placeholders: Vec<String>,
}

#[derive(Serialize)]
struct Seccomp {
    fd: u8,
    bpf_base64: String,
}

impl<'a> Launch<'a> {
    pub fn new(cx: &mut Lowering<'a>, plan: &Plan) -> Self {
        let mounts = Mounts::new(cx.machine, plan, Holder::Bwrap);
        report_what_is_fixed(cx, &mounts);
        let seccomp = Seccomp {
            fd: SECCOMP_FD,
            bpf_base64: STANDARD.encode(seccomp::program(plan.allows_nesting)),
        };
        Self {
            argv: argv(cx, plan, &mounts),
            seccomp: Some(seccomp),
            env: environment(cx),
            placeholders: mounts
                .placeholders
                .iter()
                .map(ToString::to_string)
                .collect(),
        }
    }

    pub fn unconfined(cx: &Lowering<'a>) -> Self {
        Self {
            argv: Vec::new(),
            seccomp: None,
            env: environment(cx),
            placeholders: Vec::new(),
        }
    }
}

impl Artifact for Launch<'_> {
    fn print(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

/// The arguments fix what the script would find out at each start.
fn report_what_is_fixed(cx: &mut Lowering, mounts: &Mounts) {
    let names = cx.layout.variables.keys();
    let variables = Vec::from_iter(names.map(|name| Wildcard::literal(name)));
    let sockets = at_paths(cx, mounts.sockets.iter().cloned());
    let absent =
        Loss::see(Region::any_of(&variables).inverted()).and(Loss::socket(sockets.inverted()));
    cx.limit(Direction::AtLaunch, PRESENT_ONLY, absent.closing());
    cx.limit(Direction::Narrower, SOCKET_FILES, Loss::access(sockets));
    if mounts.loses_tmpdir(cx.machine) {
        let set = Provision::Set {
            name: "TMPDIR".to_owned(),
            value: "/tmp".to_owned(),
        };
        cx.limit(Direction::Wider, OWN_TMPDIR, Loss::provisions([set]));
    }
}

fn argv(cx: &Lowering, plan: &Plan, mounts: &Mounts) -> Vec<String> {
    let mut argv = vec!["bwrap".to_owned()];
    argv.extend(plan.namespaces.iter().map(ToString::to_string));
    argv.extend(mounts.arguments(cx.machine));

    let mut options = Vec::from_iter(plan.kernel_arguments(cx.machine));
    if mounts.loses_tmpdir(cx.machine) {
        options.extend(["--setenv", "TMPDIR", "/tmp"]);
    }
    for set in &cx.bound.sets {
        options.extend(["--setenv", &set.name, &set.value]);
    }
    let workspace = &cx.layout.workspace;
    let folder = match cx.access(workspace) {
        Access::Hidden => "/",
        Access::Read | Access::Write => workspace.as_str(),
    };
    let seccomp_fd = SECCOMP_FD.to_string();
    options.extend(["--chdir", folder, "--seccomp", &seccomp_fd, "--"]);
    argv.extend(options.into_iter().map(str::to_owned));
    argv
}

fn environment<'a>(cx: &Lowering<'a>) -> BTreeMap<&'a str, &'a str> {
    let passed = cx
        .layout
        .variables
        .iter()
        .filter(|(name, _)| cx.bound.env.decide(name).allows());
    passed
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .collect()
}
