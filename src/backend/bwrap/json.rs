//! The launch as data, for a program that starts bwrap itself.

use std::collections::BTreeMap;

use base64::Engine;
use serde::Serialize;

use super::mounts::Mounts;
use super::plan::Plan;
use super::seccomp;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Artifact};
use crate::backend::{Model, Scope};
use crate::host::Machine;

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
        let mut argv: Vec<String> = ["bwrap"]
            .iter()
            .chain(&plan.namespaces)
            .map(|word| (*word).to_owned())
            .collect();
        argv.extend(mounts.arguments(cx));
        let mut push = |words: &[&str]| argv.extend(words.iter().map(|word| (*word).to_owned()));
        push(plan.kernel_settings(cx));
        if cx
            .layout
            .variable("TMPDIR")
            .is_some_and(|path| !mounts.is_writable(&cx.machine.resolve(&path).0))
        {
            push(&["--setenv", "TMPDIR", "/tmp"]);
        }
        for set in &cx.bound.sets {
            push(&["--setenv", &set.name, &set.value]);
        }
        let workspace = &cx.layout.workspace;
        push(&[
            "--chdir",
            if cx.access(workspace) == Access::Hidden {
                "/"
            } else {
                workspace.as_str()
            },
        ]);
        push(&["--seccomp", &SECCOMP_FD.to_string(), "--"]);
        let bpf_base64 =
            base64::engine::general_purpose::STANDARD.encode(seccomp::program(plan.allows_nesting));
        let placeholders = mounts
            .placeholders
            .iter()
            .map(ToString::to_string)
            .collect();
        Self {
            argv,
            seccomp: Some(Seccomp {
                fd: SECCOMP_FD,
                bpf_base64,
            }),
            env: environment(cx),
            placeholders,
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
    fn model(&self, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        Ok(super::model::arguments(self, machine).into())
    }

    fn print(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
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
