//! The target `copilot`, from text to result: its gaps, its hook, and its user's own files.

use serde_json::{Value, json};

use crate::common::{World, gaps};

const SETTINGS: &str = "~/.copilot/settings.json";
const APPLY: [&str; 4] = ["apply", "--trust", "--target=copilot", "--scope=user"];

fn world(policy: &str) -> World {
    World::with(policy).for_linux()
}

#[test]
fn each_gap_is_reported() {
    for (scope, policy, gap) in [
        (
            "user",
            r#"hosts { allow "a.test:443" }"#,
            "narrower host-port",
        ),
        (
            "user",
            r#"hosts { deny "github.com:22" }"#,
            "narrower host-port",
        ),
        (
            "user",
            r#"hosts { allow "localhost" }"#,
            "narrower loopback",
        ),
        ("user", "use no-push", "narrower requests"),
        ("user", r#"reads { deny "**/.env" }"#, "at-launch glob"),
        (
            "user",
            r#"writes { deny "./new.lock" }"#,
            "at-launch missing-path",
        ),
        (
            "user",
            r#"writes { deny "./new/" }"#,
            "at-launch placeholder",
        ),
        (
            "user",
            r#"writes { allow "~/new" }"#,
            "narrower missing-path",
        ),
        (
            "user",
            r#"reads { deny "./a" except "./a/b" }"#,
            "narrower read-in-deny",
        ),
        (
            "user",
            r#"sockets { allow "/run/a.sock" }"#,
            "narrower socket",
        ),
        ("managed", r#"writes { deny "./a" }"#, "wider read-only"),
        (
            "managed",
            r#"writes { allow "~/a" }"#,
            "narrower shared-path",
        ),
        ("managed", r#"reads { deny "**/.env" }"#, "wider glob"),
        ("managed", r#"env { deny "KEY" }"#, "wider env-filter"),
    ] {
        let world = world(policy);
        world.file("a/b", "");
        let ran = world.fencec(&[
            "emit",
            "--diagnostics=json",
            "--target=copilot",
            "--scope",
            scope,
        ]);
        assert_eq!(gaps(&ran.err), [gap], "{policy}: {}", ran.err);
        assert_eq!(
            ran.code != 0,
            gap.starts_with("wider"),
            "{policy}: {}",
            ran.err
        );
    }
}

#[test]
fn no_folder_is_made_in_the_place_of_a_missing_file() {
    let world = world(r#"reads { deny "./.env" }"#);
    world.file("~/.netrc", "");
    let settings: Value = world
        .fencec(&["emit", "--target=copilot"])
        .ok()
        .parse()
        .unwrap();
    let denied = settings["sandbox"]["userPolicy"]["filesystem"]["deniedPaths"].clone();
    let mut denied: Vec<String> = serde_json::from_value(denied).unwrap();
    denied.retain(|path| path.starts_with(&world.text("~/")));
    let wanted = ["~/.netrc", ".github/copilot", ".github/hooks"];
    assert_eq!(denied, wanted.map(|path| world.text(path)));
}

#[test]
fn the_file_tools_keep_a_workspace_that_lies_in_a_hidden_folder() {
    let world = World::at("/var/tmp", "home", "code/app");
    world.file("policy.fence", r#"reads { deny "~/code" }"#);
    world.file("~/code/other/a", "").file("~/notes", "");
    for via in ["commands", "tools"] {
        let flags = ["--target=copilot", "--via", via];
        world.decides(
            &flags,
            &["write a", "read ~/notes"],
            &["read ~/code/other/a"],
        );
    }
}

#[test]
fn the_hook_judges_a_call() {
    let rules = [
        "deny run git push; a person pushes",
        "ask run npm publish",
        "allow run npm",
        "deny use db/put.row",
    ];
    let hook = [&["hook", "--target=copilot"], &rules[..]].concat();
    let world = World::new();
    let shell = |line| json!({"toolName": "bash", "toolArgs": {"command": line}});
    for (call, decision) in [
        (shell("cd a && env A=1 sh -c 'git -C b push'"), "deny"),
        (shell("cat <<END\nit's\nEND\ngit push"), "deny"),
        (shell("git commit -m 'no git push'"), ""),
        (shell("npm publish"), "ask"),
        (shell("npm test"), "allow"),
        (shell("npm test \"$(curl a.test)\""), ""),
        (json!({"toolName": "db-put-row"}), "deny"),
        (json!({"toolName": "db-get"}), ""),
    ] {
        let answer = world.feed(&hook, &call.to_string()).ok();
        let answer = answer.parse::<Value>().unwrap_or_default();
        assert_eq!(
            answer["permissionDecision"].as_str().unwrap_or(""),
            decision,
            "{call}"
        );
    }
    let answer = world.feed(&hook, &shell("git push").to_string()).ok();
    assert!(answer.contains("a person pushes"), "{answer}");
    for call in ["", "{}", r#"{"toolName": "bash"}"#] {
        assert_eq!(world.feed(&hook, call).code, 2);
    }
}

#[test]
fn a_bad_value_is_found_and_never_merged_into() {
    let world = World::with("");
    let side = format!("copilot:{}", world.text(SETTINGS));
    let is_named = |text: &str| text.contains("in silence") && text.contains("`beep` must be");
    world.file(SETTINGS, r#"{"beep": false, "sandbox": {"enabled": true}}"#);
    assert!(!world.fencec(&["doctor"]).out.contains("in silence"));

    let bad = r#"{"beep": "no", "sandbox": {"enabled": true}}"#;
    world.file(SETTINGS, bad);
    let doctor = world.fencec(&["doctor"]);
    assert!(doctor.code == 1 && is_named(&doctor.out), "{doctor:?}");
    for words in [&["diff", "policy.fence", &side][..], &APPLY] {
        let ran = world.fencec(words);
        assert!(ran.code == 2 && is_named(&ran.err), "{ran:?}");
    }
    assert_eq!(world.read(SETTINGS), bad);
}

#[test]
fn apply_keeps_the_users_comments_and_takes_its_part_out_again() {
    let world = World::with(r#"commands { deny "git push" }"#);
    let own = "{\n  // Mine.\n  \"theme\": \"dim\"\n}\n";
    world.file(SETTINGS, own).fencec(&APPLY).ok();
    let merged = world.read(SETTINGS);
    assert!(merged.contains("// Mine.") && merged.contains("deny run git push"));
    world.fencec(&[&APPLY[..], &["--check"]].concat()).ok();
    world.fencec(&[&APPLY[..], &["--remove"]].concat()).ok();
    assert_eq!(world.read(SETTINGS), own);

    world.file(
        SETTINGS,
        r#"{"sandbox": {"userPolicy": {"filesystem": {"readwritePaths": ["~"]}}}}"#,
    );
    let ran = world.fencec(&APPLY);
    assert!(
        ran.code == 1 && ran.err.contains("readwritePaths"),
        "{ran:?}"
    );
}

#[test]
fn an_import_is_no_wider_and_names_what_it_leaves() {
    let world = world("");
    let settings = json!({"disabledMcpServers": ["jira"], "sandbox": {"enabled": true, "userPolicy": {
        "filesystem": {"readonlyPaths": ["~/docs"], "readwritePaths": ["~/out"], "deniedPaths": [".env"]},
        "network": {"allowLocalNetwork": false, "allowedHosts": ["*.a.test"], "blockedHosts": ["b.a.test"]},
    }}});
    world.file("settings.json", settings.to_string());
    let policy = world
        .fencec(&["import", "--from=copilot", "settings.json"])
        .ok();
    assert!(
        policy.contains("sandbox.allowDevToolAccess") && policy.contains("\"jira\""),
        "{policy}"
    );
    world.file("policy.fence", policy).decides(
        &[],
        &[
            "read ~/docs/a",
            "write ~/out/a",
            "write a",
            "read /usr/bin/sh",
            "connect c.a.test",
        ],
        &[
            "read ~/a",
            "write ~/docs/a",
            "read .env",
            "connect c.b.a.test",
            "connect github.com",
        ],
    );
}

#[test]
fn a_snapshot_from_before_this_target_is_not_stale() {
    let world = World::with("targets seatbelt, bwrap, codex, claude, srt");
    let code = |flags: &[&str]| world.fencec(&[&["snapshot"], flags].concat()).code;
    assert_eq!(code(&[]), 0);
    world.file("policy.fence", "");
    assert_eq!(code(&["--check"]), 0);
    assert_eq!(code(&[]), 0);
    std::fs::remove_file(world.path("fence-snapshots/copilot.json")).unwrap();
    assert_eq!(code(&["--check"]), 1);
}
