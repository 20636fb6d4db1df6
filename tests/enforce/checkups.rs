//! `fencec verify` and `fencec doctor`, with the real tools and with broken ones.

use std::os::unix::fs::PermissionsExt;

use crate::common::{Ran, World, example};
use crate::enforcer::{Enforcer, srt_folder, tool};

/// In the lab, with `~/bin` first on the PATH and the tools next.
fn fencec(world: &World, before: &[&str], arguments: &[&str]) -> Ran {
    let mut command = Enforcer::Nothing.install(world, &[]).command();
    let tools = format!("{}:{}", tool("").display(), srt_folder().display());
    command.env(
        "PATH",
        format!("{}:{tools}:{}", world.text("~/bin"), world.env["PATH"]),
    );
    Ran::of(
        command
            .args(before)
            .arg(env!("CARGO_BIN_EXE_fencec"))
            .args(arguments),
        b"",
    )
}

fn program(world: &World, name: &str, script: &str) {
    let path = format!("~/bin/{name}");
    world.file(&path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(world.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
}

#[track_caller]
fn says(ran: &Ran, code: i32, parts: &[&str]) {
    let text = format!("{}{}", ran.out, ran.err)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert!(
        ran.code == code && parts.iter().all(|part| text.contains(part)),
        "{ran:?}"
    );
}

fn examples_verify(target: &str) {
    // Codex leaves a lock there when it is asked for its version.
    const FILES: &str = "find ~ -type f ! -path '*/.codex/tmp/*' | sort";
    for name in ["first", "strict"] {
        let world = World::with(&example(name));
        let before = world.sh(FILES);
        let ran = fencec(&world, &[], &["verify", "--all", "--target", target]);
        let rows = [
            "deny deny read ~/.ssh/",
            "allow allow write ./fencec-probe",
            "deny deny see GH_TOKEN",
        ];
        says(
            &ran,
            0,
            &[&rows[..], &["deny deny connect localhost", " 0 uncovered"]].concat(),
        );
        assert_eq!(world.sh(FILES), before);
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_examples_verify_under_bwrap() {
    examples_verify("bwrap");
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn the_examples_verify_under_codex() {
    examples_verify("codex");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn the_examples_verify_under_claude() {
    examples_verify("claude");
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn the_examples_verify_and_doctor_knows_the_version_under_srt() {
    examples_verify("srt");
    says(
        &fencec(&World::with(""), &[], &["doctor"]),
        0,
        &["ok srt 0."],
    );
}

/// `verify` would add a note on a version that was not measured.
fn the_oldest_version_verifies(target: &str) {
    let world = World::with(&example("strict"));
    let oldest = tool("../../oldest/node_modules/.bin").join(target);
    world.link(&format!("~/bin/{target}"), oldest.to_str().unwrap());
    let ran = fencec(&world, &[], &["verify", "--all", "--target", target]);
    let rows = [
        "deny deny read ~/.ssh/",
        "allow allow write ./fencec-probe",
        "deny deny see GH_TOKEN",
    ];
    says(&ran, 0, &rows);
    assert!(oldest.exists() && !ran.err.contains("measured"), "{ran:?}");
}

#[test]
#[ignore = "needs the oldest tools; use tests/run"]
fn a_strict_policy_verifies_under_oldest_claude() {
    the_oldest_version_verifies("claude");
}

#[test]
#[ignore = "needs the oldest tools; use tests/run"]
fn a_strict_policy_verifies_under_oldest_codex() {
    the_oldest_version_verifies("codex");
}

#[test]
#[ignore = "needs the oldest tools; use tests/run"]
fn a_strict_policy_verifies_under_oldest_srt() {
    the_oldest_version_verifies("srt");
}

fn verify_codex(world: &World, flags: &[&str]) -> Ran {
    fencec(
        world,
        &[],
        &[&["verify", "--target", "codex"], flags].concat(),
    )
}

#[test]
#[ignore = "needs the lab; use tests/run"]
fn verify_tells_a_gap_from_a_tool_that_fails_open_or_never_starts_under_codex() {
    let world = World::with(
        "reads { deny \"./secret\" }\nenv { mask \"KEY\" for \"a.test\" }\n\
         hosts { allow \"a.test\" }",
    );
    says(
        &verify_codex(
            &world,
            &["--with", "reads { deny \"./*.log\" except \"./a*.log\" }"],
        ),
        0,
        &["allow deny read ./ax.log"],
    );
    program(&world, "codex", "shift 4; exec \"$@\"");
    says(
        &verify_codex(&world, &[]),
        1,
        &[
            "deny allow read ./secret/fencec-probe UNCOVERED: reads deny \"./secret\"",
            "allow see KEY",
        ],
    );
    program(&world, "codex", "echo 'it is broken' >&2; exit 1");
    says(
        &verify_codex(&world, &[]),
        2,
        &["codex did not run the probes: it is broken"],
    );
}

fn doctor(world: &World, before: &[&str]) -> Ran {
    fencec(world, before, &["doctor"])
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn doctor_names_each_fault_and_its_fix_under_bwrap() {
    let world = World::with("");
    says(
        &doctor(&world, &[]),
        0,
        &[
            "ok bwrap bubblewrap 0.",
            "a sandbox starts",
            "no owner file",
        ],
    );
    says(
        &doctor(&world, &["env", "PATH=/nowhere"]),
        1,
        &["fault bwrap not on the PATH", "fix: install the package"],
    );
    says(
        &doctor(&world, &["env", "container=podman"]),
        0,
        &["note container"],
    );
    // The limit is this user namespace's own.
    let off = [
        "unshare",
        "-r",
        "sh",
        "-c",
        "echo 0 >/proc/sys/user/max_user_namespaces; exec \"$@\"",
        "sh",
    ];
    says(
        &doctor(&world, &off),
        1,
        &[
            "user namespaces are off",
            "sysctl -w user.max_user_namespaces",
        ],
    );

    world.file("~/.config/fencec/owner.fence", "mode strict");
    says(&doctor(&world, &[]), 0, &["owner.fence applies"]);
    says(
        &fencec(&world, &[], &["doctor", "--owner", "missing.fence"]),
        1,
        &["fault owner cannot read"],
    );

    program(&world, "bwrap", "echo bubblewrap 0.4.1");
    says(&doctor(&world, &[]), 1, &["0.4.1 is too old"]);
    let lacks_newer_flags =
        r#"case "$*" in *--disable-userns*) exit 1;; esac; echo bubblewrap 0.6.1"#;
    program(&world, "bwrap", lacks_newer_flags);
    says(&doctor(&world, &[]), 0, &["bubblewrap 0.6.1"]);
    program(
        &world,
        "bwrap",
        "test $1 = --version && echo bubblewrap 0.10.0 || { echo refused >&2; exit 1; }",
    );
    says(
        &doctor(&world, &["env", "container=podman"]),
        1,
        &["the container refuses them (refused)"],
    );
    let setting = "mount -t tmpfs none /proc/sys/kernel; \
        echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
    says(
        &doctor(
            &world,
            &[
                "unshare",
                "-rm",
                "sh",
                "-c",
                &format!("{setting}; exec \"$@\""),
                "sh",
            ],
        ),
        1,
        &["AppArmor restricts"],
    );
}
