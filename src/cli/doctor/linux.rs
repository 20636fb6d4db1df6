//! Whether bubblewrap can make a sandbox here, and if not, why.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{Finding, Health, answer};
use crate::host::Machine;

/// The first with `--disable-userns`.
const OLDEST: [u32; 2] = [0, 8];

/// Kernel settings that refuse user namespaces: the name, the value that refuses, what that means, and the fix.
const SWITCHES: [[&str; 4]; 3] = [
    [
        "user/max_user_namespaces",
        "0",
        "user namespaces are off",
        "as root, `sysctl -w user.max_user_namespaces=15000`",
    ],
    [
        "kernel/unprivileged_userns_clone",
        "0",
        "user namespaces are off for ordinary users",
        "as root, `sysctl -w kernel.unprivileged_userns_clone=1`",
    ],
    [
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor restricts user namespaces",
        "as root, load an AppArmor profile for bwrap that has the rule `userns,`",
    ],
];

pub fn examine(machine: &dyn Machine) -> Vec<Finding> {
    let fault = |text: String| Finding::new(Health::Fault, "bwrap", text);
    let Some(bwrap) = machine.program("bwrap") else {
        return vec![
            fault("not on the PATH".to_owned()).mended_by("install the package bubblewrap"),
        ];
    };
    let version = match answer(&bwrap, &["--version"]) {
        Ok(version) => version,
        Err(why) => {
            return vec![
                fault(format!("{bwrap} does not start: {why}"))
                    .mended_by("install bubblewrap anew"),
            ];
        }
    };
    let numbers: Vec<u32> = version
        .split([' ', '.'])
        .filter_map(|part| part.parse().ok())
        .collect();
    if numbers.as_slice() < OLDEST.as_slice() {
        return vec![
            fault(format!("{version} is too old")).mended_by("install bubblewrap 0.8 or later"),
        ];
    }
    if fs::metadata(bwrap.as_str()).is_ok_and(|found| found.permissions().mode() & 0o4000 != 0) {
        let text = format!("{bwrap} is setuid, and so cannot forbid nested user namespaces");
        return vec![fault(text).mended_by("as root, take the bit off with `chmod u-s`")];
    }
    let trial = "--unshare-all --unshare-user --disable-userns --ro-bind / / --proc /proc --dev /dev /bin/sh -c :";
    let namespaces = match answer(&bwrap, &Vec::from_iter(trial.split(' '))) {
        Ok(_) => Finding::new(Health::Ok, "namespaces", "a sandbox starts"),
        Err(why) => refusal(&why),
    };
    let mut findings = vec![
        Finding::new(Health::Ok, "bwrap", format!("{version} at {bwrap}")),
        namespaces,
    ];
    findings.extend(is_in_container().then(|| {
        Finding::new(
            Health::Note,
            "container",
            "this is a container, whose own limits hold inside the sandbox too",
        )
    }));
    findings
}

fn refusal(why: &str) -> Finding {
    let fault = |cause: &str| Finding::new(Health::Fault, "namespaces", format!("{cause} ({why})"));
    let is_set = |name, value| {
        fs::read_to_string(format!("/proc/sys/{name}")).is_ok_and(|own| own.trim() == value)
    };
    match SWITCHES.into_iter().find(|[name, value, ..]| is_set(*name, *value)) {
        Some([_, _, cause, fix]) => fault(cause).mended_by(fix),
        None if is_in_container() => fault("the container refuses them").mended_by(
            "start it with `--security-opt` for `seccomp=unconfined`, `apparmor=unconfined` and `systempaths=unconfined`",
        ),
        None => fault("no sandbox starts").mended_by("inside another fence, add `grant nested-sandbox` to its policy"),
    }
}

fn is_in_container() -> bool {
    [
        "/.dockerenv",
        "/run/.containerenv",
        "/run/systemd/container",
    ]
    .iter()
    .any(|marker| Path::new(marker).exists())
        || ["container", "KUBERNETES_SERVICE_HOST"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
}
