//! `fencec apply`

use serde_json::Value;

use crate::common::{Ran, World};

const POLICY: &str = "hosts { allow \"a.test\" }\nreads { deny \"~/private\" }\n";
const CLAUDE: &str = "~/.claude/settings.json";
const CODEX: &str = "~/.codex/config.toml";

fn apply(world: &World, target: &str, flags: &[&str]) -> Ran {
    world.fencec(
        &[
            &["apply", "--trust", "--scope", "user", "--target", target],
            flags,
        ]
        .concat(),
    )
}

fn enforces(world: &World, target: &str, file: &str, allowed: &[&str], denied: &[&str]) {
    let scope = if target == "srt" { "flag" } else { "user" };
    world.decides(
        &[
            "--target",
            target,
            "--scope",
            scope,
            "--artifact",
            &world.text(file),
        ],
        allowed,
        denied,
    );
}

fn as_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_merge_keeps_the_rest_and_remove_gives_the_same_bytes_back() {
    let json = "{\n\t\"model\":   \"opus\",\n\t\"permissions\": {\"deny\": [\"Bash(rm:*)\"], \
        \"ask\": [ ]},\n\t\"sandbox\": {\"enabled\": false}\n}";
    let toml = "# mine\nmodel = 'x'   # kept\n\n[features]\nmemories = true\n\n[mcp_servers.a]\n\
        command = \"b\"\n";
    for (target, file, text, kept) in [
        (
            "claude",
            CLAUDE,
            json.to_owned(),
            "\t\"model\":   \"opus\",\n",
        ),
        (
            "claude",
            CLAUDE,
            as_on_windows(json),
            "\u{feff}{\r\n\t\"model\":   \"opus\",\r\n",
        ),
        (
            "claude",
            CLAUDE,
            "{\"model\":\"opus\"}".to_owned(),
            "\"model\":\"opus\"",
        ),
        (
            "codex",
            CODEX,
            toml.to_owned(),
            "# mine\nmodel = 'x'   # kept\n",
        ),
        (
            "codex",
            CODEX,
            as_on_windows(toml),
            "[mcp_servers.a]\r\ncommand = \"b\"\r\n",
        ),
        ("srt", "~/.srt-settings.json", "{ }".to_owned(), "{"),
    ] {
        let world = World::with(POLICY);
        world
            .file("~/dotfiles/real", &text)
            .link(file, "~/dotfiles/real")
            .file("~/private/a", "");
        assert_eq!(apply(&world, target, &["--check"]).code, 1);
        assert!(
            apply(&world, target, &["--dry-run"])
                .ok()
                .contains("a.test")
        );
        assert_eq!(world.read(file), text);

        assert!(apply(&world, target, &[]).ok().contains("is updated"));
        let merged = world.read(file);
        assert!(
            merged.contains(kept) && world.path(file).is_symlink(),
            "{merged}"
        );
        enforces(
            &world,
            target,
            file,
            &["connect a.test"],
            &["read ~/private/a", "connect b.test"],
        );
        assert!(
            apply(&world, target, &[]).ok().contains("up to date") && world.read(file) == merged
        );
        apply(&world, target, &["--check"]).ok();

        apply(
            world.file("policy.fence", POLICY.replace("a.test", "b.test")),
            target,
            &[],
        )
        .ok();
        enforces(
            &world,
            target,
            file,
            &["connect b.test"],
            &["connect a.test"],
        );
        apply(&world, target, &["--remove"]).ok();
        assert_eq!(world.read(file), text);
    }
}

#[test]
fn a_file_that_apply_made_is_removed_and_later_edits_stay() {
    let world = World::with(POLICY);
    apply(&world, "claude", &[]).ok();
    apply(&world, "claude", &["--remove"]).ok();
    assert!(!world.path(CLAUDE).exists());

    apply(&world, "claude", &[]).ok();
    world.file(
        CLAUDE,
        world
            .read(CLAUDE)
            .replacen("\"deny\": [", "\"deny\": [\"Bash(rm:*)\",", 1),
    );
    apply(&world, "claude", &["--check"]).ok();
    world.file(
        CLAUDE,
        world.read(CLAUDE).replace(
            "\"failIfUnavailable\": true",
            "\"failIfUnavailable\": false",
        ),
    );
    assert_eq!(apply(&world, "claude", &["--check"]).code, 1);
    std::fs::remove_file(world.path("policy.fence")).unwrap();
    apply(&world, "claude", &["--remove"]).ok();
    let left: Value = serde_json::from_str(&world.read(CLAUDE)).unwrap();
    assert_eq!(
        left,
        serde_json::json!({
            "sandbox": {"failIfUnavailable": false},
            "permissions": {"deny": ["Bash(rm:*)"]},
        })
    );
}

#[test]
fn keys_and_layers_that_undo_the_policy_are_named() {
    let world = World::with(POLICY);
    let text = r#"{"sandbox": {"excludedCommands": ["docker"],
        "network": {"allowedDomains": ["b.test"]}}}"#;
    let ran = apply(world.file(CLAUDE, text), "claude", &[]);
    assert!(
        ran.code == 1
            && ran.err.contains("`docker` runs outside")
            && ran.err.contains("allowedDomains \"b.test\""),
        "{ran:?}"
    );
    assert_eq!(world.read(CLAUDE), text);
    apply(&world, "claude", &["--keep-wider"]).ok();

    let world = World::with(POLICY);
    world.file(
        ".claude/settings.local.json",
        r#"{"sandbox": {"enabled": false}}"#,
    );
    world.file(".codex/config.toml", "sandbox_mode = \"workspace-write\"");
    for (target, words) in [
        (
            "claude",
            "settings.local.json: sandbox.enabled: this is not true",
        ),
        ("codex", "config.toml: sandbox_mode"),
    ] {
        let ran = apply(&world, target, &[]);
        assert!(ran.code == 0 && ran.err.contains(words), "{ran:?}");
    }
}

#[test]
fn a_key_is_judged_by_what_it_opens() {
    let text = r#"{"permissions": {"defaultMode": "acceptEdits", "allow": ["Read(~/notes/**)"]},
        "mine": 1}"#;
    let world = World::with(POLICY);
    let ran = apply(world.file(CLAUDE, text), "claude", &["--dry-run"]);
    assert!(
        ran.code == 0 && !ran.err.contains("wider") && ran.err.contains("mine: "),
        "{ran:?}"
    );

    let text = r#"{"permissions": {"allow": ["Edit(~/notes/**)"]}, "sandbox": {"novel": true}}"#;
    let ran = apply(world.file(CLAUDE, text), "claude", &[]);
    assert_refuses(&ran, "permissions.allow \"Edit(~/notes/**)\" lets it write");
    assert_refuses(&ran, "sandbox.novel: ");
}

#[track_caller]
fn assert_refuses(ran: &Ran, words: &str) {
    let mut refusals = ran.err.lines().filter(|line| line.starts_with("wider: "));
    assert!(
        ran.code == 1 && refusals.any(|line| line.contains(words)),
        "{ran:?}"
    );
}

#[test]
fn a_stricter_value_stays() {
    let world = World::with("prompts never");
    let text = r#"{"sandbox": {"autoAllowBashIfSandboxed": false},
        "permissions": {"defaultMode": "plan"}}"#;
    let ran = apply(world.file(CLAUDE, text), "claude", &[]);
    assert!(
        ran.code == 0 && ran.err.contains("autoAllowBashIfSandboxed is stricter"),
        "{ran:?}"
    );
    let merged: Value = world.read(CLAUDE).parse().unwrap();
    assert_eq!(merged["sandbox"]["autoAllowBashIfSandboxed"], false);
    assert_eq!(merged["permissions"]["defaultMode"], "plan");
    assert!(!world.read(CLAUDE).contains("\"Bash\""));
}

#[test]
fn codexs_own_filters_hold_beside_the_policys() {
    for (own, passed, dropped) in [
        ("exclude = []", "see A", "see DENIED"),
        ("exclude = [\n  'A', # why\n]", "see B", "see A"),
        ("filters = { A = 'exclude' }", "see B", "see A"),
        ("include_only = ['A', 'DENIED']", "see A", "see B"),
        ("inherit = 'core'", "see PATH", "see A"),
        ("ignore_default_excludes = false", "see A", "see A_KEY"),
    ] {
        let world = World::with("env { deny \"DENIED\" }");
        let text = format!(
            "# mine\nsandbox_mode = 'workspace-write'\n[shell_environment_policy]\n{own}\n"
        );
        apply(world.file(CODEX, &text), "codex", &[]).ok();
        enforces(&world, "codex", CODEX, &[passed], &[dropped, "see DENIED"]);
        let merged = world.read(CODEX);
        assert!(
            merged.starts_with("# mine\n") && !merged.contains("sandbox_mode"),
            "{merged}"
        );

        // With an edit, the steps are taken back one by one.
        world.file(CODEX, format!("model = 'x'\n{merged}"));
        apply(&world, "codex", &["--remove"]).ok();
        let as_table = |text: &str| text.parse::<toml::Table>().unwrap();
        assert_eq!(
            as_table(&world.read(CODEX)),
            as_table(&format!("model = 'x'\n{text}"))
        );
    }
}

#[test]
fn a_merge_that_would_undo_the_files_own_deny_is_refused() {
    let profile = "default_permissions = 'mine'\n[permissions.mine.filesystem]\n";
    for (target, file, text, words) in [
        (
            "codex",
            CODEX,
            "sandbox_mode = 'read-only'".to_owned(),
            "sandbox_mode = \"read-only\" is stricter",
        ),
        (
            "codex",
            CODEX,
            format!("{profile}':root' = 'read'\n'~/a' = 'deny'"),
            "permissions.mine.filesystem.\"~/a\"",
        ),
        (
            "codex",
            CODEX,
            format!("{profile}':minimal' = 'read'"),
            "replacing default_permissions",
        ),
        (
            "claude",
            CLAUDE,
            r#"{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["~/a"]}}}"#.to_owned(),
            "denyRead \"~/a\" is stricter",
        ),
    ] {
        let world = World::with("writes { allow \"~/a/b\" }");
        world.file("~/a/b/c", "").file(file, &text);
        assert_refuses(&apply(&world, target, &[]), words);
        assert_eq!(world.read(file), text);
    }
}

#[test]
fn consent_covers_what_the_file_opened_then_and_nothing_else() {
    let world = World::new();
    let text = r#"{"sandbox": {"enabled": true, "excludedCommands": ["docker"],
        "network": {"allowedDomains": ["b.test"]}}}"#;
    world.file(CLAUDE, text);
    let policy = world
        .fencec(&["import", "--from=claude", &world.text(CLAUDE)])
        .ok();
    let edited = policy.replace("b.test", "c.test");
    let docker = "sandbox.excludedCommands: `docker`";
    assert_refuses(
        &apply(world.file("policy.fence", &edited), "claude", &[]),
        docker,
    );
    world.file("policy.fence", &policy).file("owner.fence", "");
    assert_refuses(&apply(&world, "claude", &["--owner=owner.fence"]), docker);

    let ran = apply(&world, "claude", &[]);
    assert!(ran.code == 0 && ran.err.contains(docker), "{ran:?}");
    let ran = apply(world.file("policy.fence", POLICY), "claude", &[]);
    assert_refuses(&ran, "allowedDomains \"b.test\"");
    apply(&world, "claude", &["--keep-wider"]).ok();
    apply(&world, "claude", &["--check"]).ok();
    world.file(
        CLAUDE,
        world
            .read(CLAUDE)
            .replace("\"docker\"", "\"sudo\", \"docker\""),
    );
    assert_refuses(&apply(&world, "claude", &["--check"]), "`sudo`");
}

/// The artifact names what the home folder holds, and the first `apply` adds to that.
#[test]
fn the_file_is_up_to_date_though_writing_it_changed_the_machine() {
    let world = World::with(r#"reads { deny "/var/tmp", "~/a"; allow "~", "~/a/b" }"#);
    world.file("~/a/b/c", "");
    apply(&world, "codex", &[]).ok();
    apply(&world, "codex", &["--check"]).ok();
}

fn apply_untrusted(world: &World) -> Ran {
    world.fencec(&["apply", "--target", "claude", "--scope", "project"])
}

#[test]
fn a_broken_file_or_an_unapproved_policy_changes_nothing() {
    let world = World::with(POLICY);
    for (target, file, text) in [
        ("claude", CLAUDE, "{\"a\": 1,}"),
        ("codex", CODEX, "a = "),
        ("claude", CLAUDE, "[]"),
    ] {
        let ran = apply(world.file(file, text), target, &[]);
        assert!(
            ran.code == 2 && ran.err.contains("is left alone") && world.read(file) == text,
            "{ran:?}"
        );
    }
    assert!(
        apply_untrusted(&world).err.contains("needs approval") && !world.path(".claude").exists()
    );
    world.fencec(&["approve", "--yes"]).ok();
    apply_untrusted(&world).ok();
    assert!(world.read(".claude/settings.json").contains("a.test"));
}

/// A limit on the size of files stands in for a full disk, and its signal for a kill.
#[test]
fn a_write_that_is_cut_short_leaves_the_old_file_whole_and_still_owned() {
    for signal in ["", "trap '' XFSZ;"] {
        let world = World::with(POLICY);
        let text = format!("{{\"_note\": \"{}\"}}", "x".repeat(200_000));
        apply(world.file(CLAUDE, &text), "claude", &[]).ok();
        let merged = world.read(CLAUDE);
        world.file("policy.fence", POLICY.replace("a.test", "b.test"));
        let script = format!(
            "{signal} ulimit -c 0; ulimit -f 190; exec \"$0\" apply --trust --scope user --target \
             claude"
        );
        assert_ne!(
            Ran::of(
                world
                    .command("sh")
                    .args(["-c", &script, env!("CARGO_BIN_EXE_fencec")]),
                b""
            )
            .code,
            0
        );
        assert_eq!(world.read(CLAUDE), merged);
        apply(&world, "claude", &["--remove"]).ok();
        assert_eq!(world.read(CLAUDE), text);
    }
}
