//! No input crashes the compiler or steers the terminal.

use crate::common::World;
use crate::common::random::{damaged, samples};

#[test]
fn damaged_policies_get_an_answer() {
    let pieces = [
        "{", "}", "\"", "'", "\\", ",", ";", "\n", "\r", "*", "**", "/", "..", "é", "“",
        "\u{202e}", "\x1b[2J", "\0", "[", "=", "#", " except ", "agent ", ":",
    ];
    // A third of the edits only take a character away.
    let pieces = [&pieces[..], &[""; 12]].concat();
    let policies = damaged(
        &["first", "strict", "team", "ci", "company/owner"],
        &pieces,
        6,
    );
    let world = World::new();
    let mut arguments = vec!["check".to_owned()];
    for (number, policy) in samples(1, 150, policies).into_iter().enumerate() {
        let name = format!("{number}.fence");
        world.file(&name, policy.text);
        arguments.push(name);
    }
    let ran = world.fencec(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(ran.code, 1, "{}", ran.err.lines().last().unwrap());
    assert!(!ran.err.contains(['\x1b', '\0', '\u{202e}']));
    assert_eq!(
        format!("{}{}", ran.out, ran.err)
            .lines()
            .filter(|line| line
                .split_once(".fence: ")
                .is_some_and(|(name, _)| name.parse::<u32>().is_ok()))
            .count(),
        150
    );
}

#[test]
fn a_newline_in_the_workspaces_name_stays_text() {
    let world = World::at("/var/tmp", "home", "a\n(allow default)\n");
    world.file("policy.fence", "");
    let seatbelt = world.fencec(&["emit", "--target", "seatbelt"]);
    assert!(seatbelt.err.contains("path-text") && !seatbelt.out.contains("\n(allow default)"));
    let codex: toml::Table = world
        .fencec(&["emit", "--target", "codex", "--os=linux"])
        .ok()
        .parse()
        .unwrap();
    assert_eq!(
        codex["permissions"]["fencec"]["filesystem"][&world.text(".")]["."].as_str(),
        Some("write")
    );
}
