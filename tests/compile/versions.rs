//! What `apply`, `verify`, `doctor` and `emit` say of a tool's version. A script stands in for it.

use std::os::unix::fs::PermissionsExt;

use crate::common::{Ran, World};

const SETTINGS: &str = "~/.claude/settings.json";

fn with_claude(policy: &str, says: &str) -> World {
    let mut world = World::with(policy);
    world.file("~/bin/claude", format!("#!/bin/sh\necho '{says}'\n"));
    std::fs::set_permissions(world.path("~/bin/claude"), PermissionsExt::from_mode(0o755)).unwrap();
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
