//! No input crashes the compiler or steers the terminal.

use crate::common::{Dice, World, example};

#[test]
fn damaged_policies_get_an_answer() {
    let pieces = [
        "{", "}", "\"", "'", "\\", ",", ";", "\n", "\r", "*", "**", "/", "..", "é", "“",
        "\u{202e}", "\x1b[2J", "\0", "[", "=", "#", " except ", "agent ", ":",
    ];
    let (world, mut dice) = (World::new(), Dice(1));
    let originals = ["first", "strict", "team", "ci", "company/owner"].map(example);
    let mut arguments = vec!["check".to_owned()];
    for number in 0..150 {
        let mut text: Vec<String> = originals[number % originals.len()]
            .chars()
            .map(String::from)
            .collect();
        for _ in 0..=dice.below(6) {
            let at = dice.below(text.len());
            text[at] = if dice.below(3) == 0 {
                String::new()
            } else {
                dice.pick(&pieces).to_owned()
            };
        }
        arguments.push(format!("{number}.fence"));
        world.file(&arguments[number + 1], text.concat());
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
