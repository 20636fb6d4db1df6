//! Flags, exit codes and files.

use std::process::Stdio;

use crate::common::{Ran, World, diagnostics};

fn from_below(world: &World, arguments: &[&str]) -> Ran {
    Ran::of(
        world
            .command(env!("CARGO_BIN_EXE_fencec"))
            .current_dir(world.path("sub/deep"))
            .args(arguments),
        b"",
    )
}

#[test]
fn the_policy_is_found_up_to_the_repositorys_root() {
    let world = World::with("writes { deny \"./a\" }");
    world
        .file("sub/deep/file", "")
        .file("~/policy.fence", "not a policy")
        .sh("git init -q");
    assert!(
        from_below(&world, &["explain", "write", "a"])
            .out
            .starts_with(&format!("deny write {}\n", world.text("a")))
    );
    world.file("sub/policy.fence", "");
    assert!(
        from_below(&world, &["check"])
            .err
            .contains("both ../policy.fence and ../../policy.fence")
    );
    world.sh("rm policy.fence sub/policy.fence");
    assert_eq!(from_below(&world, &["check"]).code, 2);
}

#[test]
fn a_policy_from_git_takes_its_includes_from_the_same_revision() {
    let world = World::new();
    world
        .file("rules/main.fence", "include \"../more.fence\"")
        .file("more.fence", "reads { deny \"./old\" }");
    world.sh("git init -q && git add . && git commit -qm a");
    world.file("more.fence", "reads { deny \"./new\" }");
    world.decides(
        &["-p", "git:HEAD:rules/main.fence"],
        &["read new"],
        &["read old"],
    );
    world.decides(&["-p", "rules/main.fence"], &["read old"], &["read new"]);
    assert_eq!(world.fencec(&["check", "git:HEAD:none.fence"]).code, 2);
}

#[test]
fn exit_codes() {
    let world = World::with("reads { deny \".env\" }");
    world.file("bad.fence", "nonsense");
    let cases = [
        ("check", 0),
        ("check --deny-warnings", 1),
        ("check bad.fence policy.fence", 1),
        ("check bad.fence none.fence", 2),
        ("check .", 2),
        ("check --agent nobody", 2),
        ("explain read a", 0),
        ("explain read .env", 1),
        ("explain read a -p bad.fence", 2),
        ("explain read", 2),
        ("explain connect a/b", 2),
        ("emit --target docker", 2),
        ("emit --target bwrap --os macos", 2),
        ("emit --target codex --scope project", 2),
        ("emit --target codex --proxy-port 1", 2),
        ("emit --target codex -o policy.fence", 2),
        ("emit --target codex -o none/file", 2),
        ("emit --target codex --workspace none", 2),
        ("emit --target codex -p policy.fence policy.fence", 2),
    ];
    for (arguments, code) in cases {
        assert_eq!(
            world.fencec(&arguments.split(' ').collect::<Vec<_>>()).code,
            code,
            "{arguments}"
        );
    }
}

#[test]
fn the_agent_may_come_from_the_environment() {
    let mut world = World::with("agent a { reads { deny \"./x\" } }\nagent b {}");
    world.set("FENCEC_AGENT", "a");
    world.decides(&[], &[], &["read x"]);
    world.decides(&["--agent", "b"], &["read x"], &[]);
}

#[test]
fn explain_names_the_winner_and_what_it_beat() {
    let world =
        World::with("reads {\n  allow \"~/a\"\n  deny \"~/a/b\" because \"it is private\"\n}");
    let expected = "\
deny read /home/user/a/b/c
  by    reads deny \"~/a/b\"
        because \"it is private\"
        at policy.fence:3:8 (reads.deny[0])
  over  reads allow \"~/a\"
        at policy.fence:2:9 (reads.allow[0])
  over  by default everything is readable
";
    assert_eq!(
        world
            .fencec(&[
                "explain",
                "--portable",
                "--os=linux",
                "read",
                "~/a/./x/../b/c"
            ])
            .out,
        expected
    );
}

#[test]
fn a_bad_question_in_a_batch_is_named_by_its_line() {
    let ran = World::with("").feed(&["explain", "--batch"], "read a b\r\n\nraed a\n");
    assert_eq!(
        (ran.code, ran.out.as_str(), ran.err.as_str()),
        (
            2,
            "allow\n",
            "error: line 3: unknown action `raed`; did you mean `read`?\n"
        )
    );
}

fn first_code(world: &World, flag: &str) -> serde_json::Value {
    diagnostics(
        &world
            .fencec(&["emit", "--target", "codex", "--diagnostics", "json", flag])
            .err,
    )[0]["code"]
        .clone()
}

#[test]
fn json_diagnostics_stand_alone_on_standard_error() {
    let world = World::with("hosts { allow \"a.test:1\" }");
    assert_eq!(
        [
            first_code(&world, "--no-owner"),
            first_code(&world, "--with=x"),
            first_code(&world, "--agent=x")
        ],
        ["narrower-gap", "unknown-keyword", "usage"]
    );
}

fn portable_artifact(target: &str, world: &World) -> String {
    world
        .file("more.fence", "")
        .fencec(&[
            "emit",
            "--portable",
            "--target",
            target,
            &world.text("policy.fence"),
        ])
        .ok()
}

#[test]
fn portable_output_is_the_same_anywhere() {
    let policy = "use rust\ninclude \"more.fence\"\nreads { deny \"**/.env\" }\n\
        env { deny \"A*\" }\ntolerate wider env-filter on seatbelt because \"x\"";
    let one = World::with(policy);
    let mut other = World::at("/tmp", "another", "place");
    other.set("XDG_CACHE_HOME", "/somewhere");
    other.set("ABC", "1");
    other
        .file("policy.fence", policy)
        .file("a/.env", "")
        .link(".envrc", "a");
    for target in ["seatbelt", "bwrap", "codex", "claude", "srt"] {
        assert_eq!(
            portable_artifact(target, &one),
            portable_artifact(target, &other)
        );
    }
}

#[test]
fn output_through_a_link_keeps_the_link_and_protects_the_file() {
    let world = World::with("");
    world
        .file("real.json", "old")
        .link("link.json", "real.json");
    assert_eq!(
        world
            .fencec(&[
                "emit",
                "--target",
                "claude",
                "--os=linux",
                "-o",
                "link.json"
            ])
            .ok(),
        ""
    );
    assert!(world.path("link.json").is_symlink());
    let settings: serde_json::Value = serde_json::from_str(&world.sh("cat real.json")).unwrap();
    assert!(
        settings["sandbox"]["filesystem"]["denyWrite"]
            .as_array()
            .unwrap()
            .contains(&world.text("real.json").into())
    );
    assert_eq!(world.sh("ls -A"), "link.json\npolicy.fence\nreal.json\n");
}

#[test]
fn snapshot_writes_checks_and_tidies() {
    let world = World::with("targets codex, bwrap\nagent a {}\nagent b {}");
    assert_eq!(world.fencec(&["snapshot", "--check"]).code, 1);
    assert!(!world.path("fence-snapshots").exists());
    world.fencec(&["snapshot"]).ok();
    world
        .file("fence-snapshots/README", "mine")
        .fencec(&["snapshot", "--check"])
        .ok();

    world.file(
        "policy.fence",
        "targets codex, bwrap\nagent a { hosts { allow \"a.test\" } }",
    );
    let drift = world.fencec(&["snapshot", "--check"]);
    assert!(
        drift.code == 1
            && drift.out.contains("+\"a.test\" = \"allow\"")
            && drift.out.contains("+  narrower host-list"),
        "{}",
        drift.out
    );
    world.fencec(&["snapshot"]).ok();
    let expected = "./README ./agents/a/bwrap.sh ./agents/a/codex.toml ./agents/a/gaps.txt \
        ./bwrap.sh ./codex.toml ./gaps.txt ";
    assert_eq!(
        world.sh("cd fence-snapshots; find . -type f | LC_ALL=C sort | tr '\\n' ' '"),
        expected
    );
}

#[test]
fn colour_is_for_terminals_unless_asked_for() {
    let world = World::with("nonsense");
    assert!(!world.fencec(&["check"]).err.contains('\x1b'));
    assert!(
        world
            .fencec(&["check", "--color", "always"])
            .err
            .contains('\x1b')
    );
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let (world, (reader, writer)) = (World::with(""), std::io::pipe().unwrap());
    drop(reader);
    let mut command = world.command(env!("CARGO_BIN_EXE_fencec"));
    assert!(
        command
            .args(["emit", "--target", "bwrap"])
            .stdout(writer)
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
}
