//! `fencec approve`, and what `run` makes of its records. `run` stops at the approval or, with no
//! bwrap, just after.

use std::path::PathBuf;

use crate::common::{Ran, World};

/// Whether `run` gets past the approval.
#[track_caller]
pub fn passes(world: &World, flags: &[&str]) -> bool {
    world.sh("mkdir -p ~/git-only; ln -sf \"$(command -v git)\" ~/git-only");
    let mut command = world.command(env!("CARGO_BIN_EXE_fencec"));
    let ran = Ran::of(
        command
            .env("PATH", world.path("~/git-only"))
            .arg("run")
            .args(flags)
            .args(["--", "/bin/sh"]),
        b"",
    );
    let is_stopped = ran.err.contains("needs approval");
    assert!(
        if is_stopped {
            ran.code == 125
        } else {
            ran.code == 0 || ran.err.contains("bubblewrap") || ran.err.contains("sandbox-exec")
        },
        "{ran:?}"
    );
    !is_stopped
}

fn approved(policy: &str) -> World {
    let world = World::with(policy);
    world.fencec(&["approve", "--yes"]).ok();
    assert!(passes(&world, &[]));
    world
}

fn record(world: &World) -> PathBuf {
    std::fs::read_dir(world.path("~/.local/state/fencec/approvals"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
}

#[test]
fn a_new_policy_needs_approval_and_is_shown_first() {
    let world = World::with("writes { allow \"~/out\" }");
    assert!(!passes(&world, &[]) && passes(&world, &["--trust"]) && !passes(&world, &[]));
    let asked = world.feed(&["approve"], "y\n");
    assert!(
        asked.code == 2 && asked.out.contains("+ write ~/out") && asked.err.contains("--yes"),
        "{asked:?}"
    );
    assert!(!passes(&world, &[]), "a pipe cannot answer");
    assert!(
        world
            .fencec(&["approve", "--yes"])
            .ok()
            .contains("+ write ~/out")
    );
    assert!(passes(&world, &[]));
    assert!(
        !passes(&world, &["--workspace", &world.text("..")]),
        "each workspace has its own"
    );
    assert_eq!(
        world.fencec(&["approve"]).ok(),
        "this policy is already approved\n"
    );
    assert_eq!(
        world.sh(&format!(
            "ls -l '{}' | cut -c1-10",
            record(&world).display()
        )),
        "-rw-------\n"
    );
}

const START: &str = "include \"more.fence\"\nreads { deny \"./a\" }\n";

fn passes_with(world: &World, text: &str) -> bool {
    passes(world.file("policy.fence", format!("{START}{text}")), &[])
}

#[test]
fn widening_needs_approval_and_narrowing_none() {
    let world = World::with(START);
    world
        .file("more.fence", "writes { deny \"./b\" }")
        .fencec(&["approve", "--yes"])
        .ok();
    for narrower in [
        "# a comment",
        "mode strict",
        "agent x { writes { deny \".\" } }",
        "",
    ] {
        assert!(passes_with(&world, narrower), "{narrower}");
    }
    for wider in [
        "writes { allow \"~/c\" }",
        "agent x { reads { allow \"./a/b\" } }",
        "env { set \"A\" = \"b\" }",
        "grant nested-sandbox",
        "sandbox none",
        "tolerate wider host-list on bwrap because \"x\"",
    ] {
        assert!(!passes_with(&world, wider), "{wider}");
    }
    assert!(passes_with(&world, ""));
    assert!(!passes(world.file("more.fence", ""), &[]));
    assert!(!passes(
        world
            .file("more.fence", "")
            .file("policy.fence", "reads { deny \"./a\" }"),
        &[]
    ));
}

#[test]
fn the_callers_own_statements_need_no_approval_and_hide_nothing() {
    let world = approved("class mine { reads \"~/a\" }");
    let grant = ["--with", "grant mine"];
    assert!(passes(&world, &grant));
    // Alone this is narrower, but the grant would show what strict mode hides.
    world
        .file("policy.fence", "mode strict\nclass mine { reads \"~/a\" }")
        .fencec(&["approve", "--yes"])
        .ok();
    world.file(
        "policy.fence",
        "mode strict\nclass mine { reads \"~/a\", \"~/b\" }",
    );
    assert!(passes(&world, &[]) && !passes(&world, &grant));

    world.file("policy.fence", "writes { allow \"~/c\" }");
    assert!(
        world
            .fencec(&["approve", "--yes", "--with", "writes { deny \"~/c\" }"])
            .ok()
            .contains("+ write ~/c")
    );
}

#[test]
fn losing_the_owners_limits_needs_approval() {
    let world = World::with("writes { allow \"~/a\" }");
    world
        .file("~/.config/fencec/owner.fence", "writes { deny \"~/a/b\" }")
        .fencec(&["approve", "--yes"])
        .ok();
    assert!(passes(&world, &[]) && !passes(&world, &["--no-owner"]));
}

#[test]
fn a_link_cannot_turn_narrowing_into_widening() {
    let world = approved("writes { allow \"./out\" }");
    world.file("policy.fence", "writes { deny \".\"; allow \"./out\" }");
    assert!(passes(&world, &[]));
    world.sh("rm -rf out; mkdir ~/victim; ln -s ~/victim out");
    world.decides(&[], &["write ~/victim/a"], &[]);
    assert!(!passes(&world, &[]));
}

#[test]
fn a_planted_policy_is_not_approved() {
    let world = approved("");
    world
        .file("sub/policy.fence", "writes { allow \"~\" }")
        .sh("git init -q sub");
    let ran = Ran::of(
        world.command("sh").args([
            "-c",
            "cd sub; \"$0\" run -- true",
            env!("CARGO_BIN_EXE_fencec"),
        ]),
        b"",
    );
    assert!(
        ran.code == 125 && ran.err.contains("needs approval"),
        "{ran:?}"
    );
}

#[test]
fn spoiling_the_repository_does_not_free_its_hooks() {
    let world = approved("");
    world.sh("git init -q; git config core.hooksPath hooks");
    assert!(passes(&world, &[]));
    world.sh("cp .git/HEAD head; echo spoilt >.git/HEAD");
    world.decides(&[], &["write other"], &["write hooks/pre-commit"]);
    world.sh("mv head .git/HEAD; git config --unset core.hooksPath");
    world.decides(&[], &["write hooks/pre-commit"], &[]);
    assert!(!passes(&world, &[]));
    world.sh("git config core.hooksPath hooks");
    assert!(passes(&world, &[]));
}

#[test]
fn a_damaged_record_approves_nothing() {
    let world = approved("mode strict");
    let file = record(&world);
    let text = std::fs::read_to_string(record(&world)).unwrap();
    for damaged in [
        String::new(),
        text[..text.len() / 2].to_owned(),
        text.replace("\"format\": 1", "\"format\": 2"),
        text.replace("\"workspace\": \"", "\"workspace\": \"/other"),
        text.replace("mode strict", "mode strct"),
    ] {
        std::fs::write(&file, &damaged).unwrap();
        assert!(!passes(&world, &[]), "{damaged}");
    }
    world.fencec(&["approve", "--yes"]).ok();
    assert!(passes(&world, &[]));
}
