//! What goes in and out, the exit statuses, and what the person is told.

use super::repository;
use crate::common::{Ran, World};

fn run(world: &World, words: &[&str]) -> Ran {
    world.feed(&[&["run", "--trust"], words].concat(), "input")
}

fn status(world: &World, words: &[&str]) -> i32 {
    run(world, &[&["--"], words].concat()).code
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn input_arguments_and_status_pass() {
    let world = World::with("");
    let script = "cat; printf '[%s]' \"$@\"; echo error >&2; exit 7";
    let ran = run(
        &world,
        &[
            "--quiet",
            "--",
            "sh",
            "-c",
            script,
            "sh",
            "a b",
            "",
            "--verbose",
            "$x'*",
        ],
    );
    assert_eq!(
        (ran.code, &*ran.out, &*ran.err),
        (7, "input[a b][][--verbose][$x'*]", "error\n")
    );
    assert_eq!(status(&world, &["sh", "-c", "kill -TERM $$"]), 143);
    assert_eq!(status(&world, &["sh", "-c", "kill -INT $$"]), 130);
    assert_eq!(status(&world, &["./policy.fence"]), 126);
    assert_eq!(status(&world, &["no-such-program"]), 127);
}

#[track_caller]
fn refuses(world: &World, flags: &[&str], why: &str) {
    let ran = run(world, &[flags, &["--", "/bin/echo", "ran"]].concat());
    assert_eq!((ran.code, &*ran.out), (125, ""), "{flags:?}");
    assert!(ran.err.contains(why), "{}", ran.err);
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn nothing_runs_without_a_sandbox() {
    let mut world = World::new();
    refuses(&world, &[], "there is no policy.fence");
    refuses(&world, &["missing.fence"], "cannot read missing.fence");
    world.file("policy.fence", "").file("~/.netrc", "secret");
    refuses(
        &world,
        &["--with", "reads { denny \"a\" }"],
        "did you mean `deny`",
    );
    refuses(
        &world,
        &["--with", "expect { cannot read \"./a\" }"],
        "[expectation]",
    );
    refuses(&world, &["--portable"], "--portable");
    refuses(&world, &["--no-such-flag"], "--no-such-flag");
    assert_eq!(
        run(&world, &["--", "sh", "-c", "cat ~/.netrc; echo ran"]).ok(),
        "ran\n"
    );
    if cfg!(target_os = "linux") {
        refuses(
            &world,
            &["--with", "reads { deny \"/dev/zero\" }"],
            "[wider-gap]",
        );
        world.set("PATH", "/nowhere");
        refuses(&world, &[], "bubblewrap (bwrap) is not on the PATH");
    }
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn a_failure_earns_a_hint_and_verbose_prints_the_posture() {
    let world = World::with("reads { deny \"./keys\" }");
    assert_eq!(run(&world, &["--", "true"]).err, "");
    let hint = run(&world, &["--", "false"]).err;
    assert!(
        hint.contains("fencec explain") && hint.lines().count() == 1,
        "{hint}"
    );
    let ran = run(&world, &["--verbose", "--", "echo", "ran"]);
    assert!(
        ran.err.contains("./keys  hidden") && ran.err.contains("baseline of"),
        "{}",
        ran.err
    );
    assert_eq!(ran.ok(), "ran\n");
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn sandbox_none_says_so() {
    let world = World::with("sandbox none");
    world.file("~/.netrc", "secret");
    let ran = run(&world, &["--quiet", "--", "cat", &world.text("~/.netrc")]);
    assert!(ran.err.contains("[unconfined]"), "{}", ran.err);
    assert_eq!(ran.ok(), "secret");
}

#[test]
#[ignore = "needs bubblewrap or a Mac; use tests/run"]
fn a_hidden_file_that_git_tracks_is_named_and_never_staged_as_empty() {
    let world = repository("reads { deny \"./key\" }");
    world
        .file("key", "secret")
        .sh("git add . && git commit -qm key");
    let ran = run(&world, &["--", "sh", "-c", "git add -A; echo tried"]);
    assert!(
        ran.err.starts_with("warning[hidden-but-tracked]") && ran.err.contains("key"),
        "{}",
        ran.err
    );
    assert_eq!(
        (ran.ok(), world.sh("git status --short; git show :key")),
        ("tried\n".into(), "secret".into())
    );
}

#[cfg(target_os = "linux")]
fn strict_with_writable_places() -> World {
    World::with("mode strict\nwrites { allow \"~/.cache/new\", \"~/state.json\" }")
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
#[cfg(target_os = "linux")]
fn folders_are_as_the_command_expects() {
    let script = r#"mkdir ~/scratch sub; echo old >~/state.json
        run 'echo kept >~/.cache/new/file'; cat ~/.cache/new/file
        TMPDIR=~/scratch run 'touch "$(mktemp -d)/file" && echo made'
        run 'echo new >/tmp/next
            mv /tmp/next ~/state.json 2>/dev/null || echo "in place" >~/state.json'
                cat ~/state.json
        (cd sub; run 'basename $(pwd)' ../policy.fence --workspace ..)
        cd ~/scratch; run pwd ../ws/policy.fence --workspace ../ws"#;
    let moved =
        "fencec: the current folder does not show in the sandbox, so the command starts in /";
    super::prints(
        strict_with_writable_places,
        script,
        &["kept", "made", "in place", "sub", moved, "/"],
    );
}
