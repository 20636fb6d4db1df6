//! Whether bubblewrap can make a sandbox here, and if not, why.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use super::finding::{Finding, Health, ask};
use crate::host::Machine;
use crate::pattern::AbsPath;
use crate::sandbox;

/// The first with `--perms`.
const OLDEST: [u32; 2] = [0, 5];
const SETUID: u32 = 0o4000;
const TRIAL: &str = "--unshare-all --unshare-user \
                     --ro-bind / / --proc /proc --dev /dev /bin/sh -c :";

/// A setting of the kernel that refuses user namespaces.
struct Switch {
    name: &'static str,
    refusing_value: &'static str,
    meaning: &'static str,
    fix: &'static str,
}

const SWITCHES: [Switch; 3] = [
    Switch {
        name: "user/max_user_namespaces",
        refusing_value: "0",
        meaning: "user namespaces are off",
        fix: "as root, `sysctl -w user.max_user_namespaces=15000`",
    },
    Switch {
        name: "kernel/unprivileged_userns_clone",
        refusing_value: "0",
        meaning: "user namespaces are off for ordinary users",
        fix: "as root, `sysctl -w kernel.unprivileged_userns_clone=1`",
    },
    Switch {
        name: "kernel/apparmor_restrict_unprivileged_userns",
        refusing_value: "1",
        meaning: "AppArmor restricts user namespaces",
        fix: "as root, load an AppArmor profile for bwrap that has the rule `userns,`",
    },
];

impl Switch {
    fn refuses(&self) -> bool {
        let value = fs::read_to_string(format!("/proc/sys/{}", self.name));
        value.is_ok_and(|value| value.trim() == self.refusing_value)
    }
}

pub fn examine(machine: &dyn Machine) -> Vec<Finding> {
    let Some(bwrap) = machine.program("bwrap").map(|program| program.real) else {
        return vec![
            Health::Fault
                .of("bwrap", "not on the PATH")
                .mended_by("install the package bubblewrap"),
        ];
    };
    let program = program(&bwrap);
    if program.health == Health::Fault {
        return vec![program];
    }
    let mut findings = vec![program, namespaces(&bwrap), supervisor()];
    if is_in_container() {
        let text = "this is a container, whose own limits hold inside the sandbox too";
        findings.push(Health::Note.of("container", text));
    }
    findings
}

fn program(bwrap: &AbsPath) -> Finding {
    let (fault, fix) = match ask(bwrap, &["--version"]) {
        Err(why) => (
            format!("{bwrap} does not start: {why}"),
            "install bubblewrap anew",
        ),
        Ok(version) if is_too_old(&version) => (
            format!("{version} is too old"),
            "install bubblewrap 0.5 or later",
        ),
        Ok(_) if is_setuid(bwrap) => (
            format!("{bwrap} is setuid, and so cannot forbid nested user namespaces"),
            "as root, take the bit off with `chmod u-s`",
        ),
        Ok(version) => return Health::Ok.of("bwrap", format!("{version} at {bwrap}")),
    };
    Health::Fault.of("bwrap", fault).mended_by(fix)
}

fn is_too_old(version: &str) -> bool {
    let numbers = version
        .split([' ', '.'])
        .filter_map(|part| part.parse::<u32>().ok());
    numbers.lt(OLDEST)
}

fn is_setuid(program: &AbsPath) -> bool {
    fs::metadata(program).is_ok_and(|found| found.permissions().mode() & SETUID != 0)
}

fn namespaces(bwrap: &AbsPath) -> Finding {
    let Err(complaint) = ask(bwrap, &Vec::from_iter(TRIAL.split(' '))) else {
        return Health::Ok.of("namespaces", "a sandbox starts");
    };
    let (meaning, fix) = match SWITCHES.iter().find(|switch| switch.refuses()) {
        Some(switch) => (switch.meaning, switch.fix),
        None if is_in_container() => (
            "the container refuses them",
            "start it with `--security-opt` for `seccomp=unconfined`, `apparmor=unconfined` \
             and `systempaths=unconfined`",
        ),
        None => (
            "no sandbox starts",
            "inside another fence, add `grant nested-sandbox` to its policy",
        ),
    };
    Health::Fault
        .of("namespaces", format!("{meaning} ({complaint})"))
        .mended_by(fix)
}

fn supervisor() -> Finding {
    match sandbox::obstacle_to_supervisor() {
        None => Health::Ok.of(
            "supervisor",
            "`run` names refused writes and needs no placeholders, unless nested-sandbox is granted",
        ),
        Some(why) => Health::Note.of(
            "supervisor",
            format!("none, since {why}; `run` uses placeholders, and names only refused hosts"),
        ),
    }
}

fn is_in_container() -> bool {
    let files = [
        "/.dockerenv",
        "/run/.containerenv",
        "/run/systemd/container",
    ];
    let variables = ["container", "KUBERNETES_SERVICE_HOST"];
    files.iter().any(|file| Path::new(file).exists())
        || variables.iter().any(|name| env::var_os(name).is_some())
}
