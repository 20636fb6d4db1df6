//! What `apply`, `verify`, `doctor` and `emit` say of a tool's version. A script stands in for it.

use std::os::unix::fs::PermissionsExt;

use crate::common::{Ran, World, project};

const SETTINGS: &str = "~/.claude/settings.json";

fn with_claude(policy: &str, says: &str) -> World {
    with_tool(policy, "claude", says)
}

fn with_tool(policy: &str, name: &str, says: &str) -> World {
    let program = format!("~/bin/{name}");
    let mut world = World::with(policy);
    world.file(&program, format!("#!/bin/sh\necho '{says}'\n"));
    std::fs::set_permissions(world.path(&program), PermissionsExt::from_mode(0o755)).unwrap();
    world.set("PATH", &format!("{}:/usr/bin:/bin", world.text("~/bin")));
    world
}

fn apply(world: &World) -> Ran {
    world.fencec(&["apply", "--trust", "--target=claude", "--scope=user"])
}

#[test]
fn a_version_that_fails_open_is_refused_with_what_it_loses() {
    let world = with_claude("mode strict", "2.1.232 (Claude Code)");
    for ran in [apply(&world), world.fencec(&["verify", "--target=claude"])] {
        assert_eq!(ran.code, 2, "{ran:?}");
        for part in [
            "Claude Code 2.1.232 is too old",
            "every Bash call",
            "2.1.314 or later",
        ] {
            assert!(ran.err.contains(part), "{}", ran.err);
        }
        assert!(!ran.err.contains("excludedCommands"), "{}", ran.err);
    }
    assert!(!world.path(SETTINGS).exists());

    let doctor = world.fencec(&["doctor"]);
    let fault = doctor
        .out
        .lines()
        .find(|line| line.starts_with("fault claude"));
    assert!(
        doctor.code == 1 && fault.unwrap().contains("excludedCommands"),
        "{doctor:?}"
    );

    let emitted = world.fencec(&["emit", "--target=claude"]);
    assert!(emitted.code == 0 && emitted.err.contains("needs Claude Code 2.1.314 or later"));
}

#[test]
fn a_version_outside_the_measured_ones_earns_a_note() {
    for (says, note) in [
        ("2.1.340 (Claude Code)", None),
        ("2.1.1000 (Claude Code)", Some("2.1.1000 is newer than")),
        ("2.1.320 (Claude Code)", Some("2.1.320 is older than")),
        ("hello", Some("is unknown, since it names no version")),
    ] {
        let world = with_claude("", says);
        let ran = apply(&world);
        assert!(ran.code == 0 && world.path(SETTINGS).exists(), "{ran:?}");
        let printed = ran
            .err
            .lines()
            .find(|line| line.starts_with("note: ") && line.contains("Claude Code"));
        assert_eq!(printed.is_some(), note.is_some(), "{}", ran.err);
        assert!(
            printed.unwrap_or("").contains(note.unwrap_or("")),
            "{}",
            ran.err
        );
    }
}

#[test]
fn settings_can_be_taken_out_whatever_the_version() {
    let world = with_claude("", "2.1.340");
    apply(&world).ok();
    world.file("~/bin/claude", "#!/bin/sh\necho 2.1.199\n");
    assert_eq!(apply(&world).code, 2);
    world
        .fencec(&["apply", "--remove", "--target=claude", "--scope=user"])
        .ok();
    assert!(!world.path(SETTINGS).exists());
}

#[test]
fn old_versions_of_codex_and_srt_are_refused_even_under_a_false_number() {
    for (tool, says, refusal) in [
        ("codex", "codex-cli 0.111.0", "no permission profiles"),
        ("srt", "1.0.0", "0.0.55 is too old: denied variables pass"),
    ] {
        let world = with_tool("env { deny \"KEY\" }", tool, says);
        world.file("~/package.json", r#"{"version": "0.0.55"}"#);
        let ran = world.fencec(&["apply", "--trust", "--scope=user", "--target", tool]);
        assert!(ran.code == 2 && ran.err.contains(refusal), "{ran:?}");
    }
}

#[test]
fn a_measured_version_is_refused_only_where_its_flaw_matters() {
    for (says, is_linked, code) in [
        ("0.172.0", false, 0),
        ("0.172.0", true, 2),
        ("0.177.3", true, 0),
    ] {
        let world = with_tool("", "codex", says);
        world.file(".claude/settings.json", "{}");
        if is_linked {
            world.link(".agents", ".claude");
        }
        let ran = world.fencec(&["apply", "--trust", "--scope=user", "--target=codex"]);
        assert_eq!(ran.code, code, "{ran:?}");
        assert_eq!(ran.err.contains("commands can write there"), code == 2);
    }
}

/// `tests/install` pins the two ends of each range, and the enforcement tests run under both.
#[test]
fn the_measured_versions_are_those_that_are_tested_and_that_the_book_names() {
    let install = std::fs::read_to_string(project("tests/install")).unwrap();
    let pinned = |name: String| {
        let mut words = install.split_whitespace();
        words
            .find_map(|word| word.strip_prefix(&name)?.strip_prefix('='))
            .unwrap()
    };
    for tool in ["claude", "codex", "srt"] {
        let name = tool.to_uppercase();
        let range = format!("{} to {}", pinned(format!("OLDEST_{name}")), pinned(name));
        let world = with_tool("", tool, "99.0.0");
        let ran = world.fencec(&["apply", "--dry-run", "--scope=user", "--target", tool]);
        assert!(ran.err.contains(&range), "{ran:?}");
        let page = project(&format!("book/src/targets/{tool}.md"));
        assert!(
            std::fs::read_to_string(page).unwrap().contains(&range),
            "{tool}"
        );
    }
}
