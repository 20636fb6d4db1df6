//! The launch as data, for a program that starts bwrap itself.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use super::mounts::Mounts;
use super::plan::Plan;
use super::seccomp;
use crate::backend::Access;
use crate::backend::lowering::Lowering;

const SECCOMP_FD: u8 = 9;

#[derive(Serialize)]
pub struct Launch<'a> {
    /// The command goes after these.
    pub argv: Vec<String>,
    seccomp: Option<Seccomp>,
    /// The whole environment in which to start `argv`.
    pub env: BTreeMap<&'a str, &'a str>,
    /// Empty folders that bwrap makes on the machine and never removes.
    placeholders: Vec<String>,
}

#[derive(Serialize)]
struct Seccomp {
    fd: u8,
    bpf_base64: String,
}

impl<'a> Launch<'a> {
    pub fn new(cx: &Lowering<'a>, plan: &Plan) -> Self {
        let mounts = Mounts::new(cx, plan);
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

fn argv(cx: &Lowering, plan: &Plan, mounts: &Mounts) -> Vec<String> {
    let mut argv = vec!["bwrap".to_owned()];
    argv.extend(plan.namespaces.iter().map(ToString::to_string));
    argv.extend(mounts.arguments(cx));

    let mut options = plan.kernel_settings(cx).to_vec();
    if mounts.loses_tmpdir(cx) {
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
