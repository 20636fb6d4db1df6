//! Every example passes `check` alone, and its artifacts are as last reviewed.

use crate::common::{Ran, World, example_files, project};
use crate::snapshot;

fn fencec(world: &World, arguments: &[&str]) -> Ran {
    Ran::of(
        world
            .command(env!("CARGO_BIN_EXE_fencec"))
            .current_dir(project(""))
            .args(arguments),
        b"",
    )
}

#[test]
fn each_passes_check_alone() {
    let world = World::new();
    for file in example_files() {
        fencec(
            &world,
            &[
                "check",
                "--deny-warnings",
                "--no-owner",
                file.to_str().unwrap(),
            ],
        )
        .ok();
    }
}

#[test]
fn each_compiles_to_each_target() {
    let world = World::new();
    for file in example_files() {
        let name = file
            .strip_prefix("examples")
            .unwrap()
            .with_extension("")
            .to_str()
            .unwrap()
            .replace('/', "-");
        let owner = if name == "company-project" {
            "--owner=examples/company/owner.fence"
        } else {
            "--no-owner"
        };
        for target in ["seatbelt", "bwrap", "codex", "claude", "srt"] {
            let os = if target == "seatbelt" {
                "macos"
            } else {
                "linux"
            };
            let ran = fencec(
                &world,
                &[
                    "emit",
                    "--portable",
                    "--os",
                    os,
                    owner,
                    "--target",
                    target,
                    file.to_str().unwrap(),
                ],
            );
            let notes = ran.err.clone();
            // The script's fixed part is `runtime.sh`, which is reviewed as source.
            let artifact = ran
                .ok()
                .split("# ---- The rest is the same")
                .next()
                .unwrap()
                .to_owned();
            snapshot(
                "examples",
                &format!("{name}.{target}"),
                &format!("{artifact}\n======== standard error\n{notes}"),
            );
        }
    }
}

#[test]
fn one_compiles_to_a_script_for_seatbelt() {
    let flags = [
        "--target=seatbelt",
        "--format=script",
        "--proxy-port=3128",
        "examples/strict.fence",
    ];
    let script = fencec(
        &World::new(),
        &[&["emit", "--portable", "--no-owner"], &flags[..]].concat(),
    )
    .ok();
    let generated = script.split("# ---- The rest is the same").next().unwrap();
    snapshot("examples", "strict.seatbelt.script", generated);
}

#[test]
fn the_other_forms_and_scopes_compile() {
    let world = World::new();
    let forms = [
        ["bwrap", "--format=json"],
        ["codex", "--scope=managed"],
        ["claude", "--scope=project"],
        ["claude", "--scope=managed"],
    ];
    for [target, flag] in forms {
        let artifact = fencec(
            &world,
            &[
                "emit",
                "--portable",
                "--os=linux",
                "--no-owner",
                "--target",
                target,
                flag,
                "examples/first.fence",
            ],
        )
        .ok();
        snapshot(
            "examples",
            &format!("first.{target}.{}", flag.split_once('=').unwrap().1),
            &artifact,
        );
    }
}
