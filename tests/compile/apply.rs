//! `fencec apply`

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
    let left: serde_json::Value = serde_json::from_str(&world.read(CLAUDE)).unwrap();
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
        ("claude", "settings.local.json: this is not true"),
        ("codex", "config.toml: sandbox_mode"),
    ] {
        let ran = apply(&world, target, &[]);
        assert!(ran.code == 0 && ran.err.contains(words), "{ran:?}");
    }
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
