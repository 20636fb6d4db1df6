//! No input crashes the compiler, steers the terminal, or gets past a limit.

use crate::common::{Dice, World, diagnostics, example};

#[test]
fn damaged_policies_get_an_answer() {
    let pieces = [
        "{", "}", "\"", "'", "\\", ",", ";", "\n", "\r", "*", "**", "/", "..", "é", "“", "\u{202e}", "\x1b[2J", "\0",
        "[", "=", "#", " except ", "agent ", ":",
    ];
    let (world, mut dice) = (World::new(), Dice(1));
    let originals = ["first", "strict", "team", "ci", "company/owner"].map(example);
    let mut arguments = vec!["check".to_owned()];
    for number in 0..150 {
        let mut text: Vec<String> = originals[number % originals.len()].chars().map(String::from).collect();
        for _ in 0..=dice.below(6) {
            let at = dice.below(text.len());
            text[at] = if dice.below(3) == 0 { String::new() } else { dice.pick(&pieces).to_owned() };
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
            .filter(|line| line.split_once(".fence: ").is_some_and(|(name, _)| name.parse::<u32>().is_ok()))
            .count(),
        150
    );
}

#[test]
fn past_each_limit_is_an_error() {
    let world = World::new();
    for level in 0..17 {
        world.file(&format!("{level}.fence"), format!("include \"{}.fence\"", level + 1));
    }
    world.file("17.fence", "");
    let entries = |count: usize| {
        format!("reads {{ deny {} }}", vec!["\"./{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}\""; count].join(","))
    };
    let string = |length: usize| format!("reads {{ deny \"/{}\" }}", "a".repeat(length - 1));
    let has_limit = |policy: &str| {
        diagnostics(&world.feed(&["check", "-", "--format=json"], policy).out)
            .iter()
            .any(|found| found["code"] == "limit")
    };
    let limits = [
        ("#".repeat(1 << 20), "#".repeat((8 << 20) + 1)),
        (string(4096), string(4097)),
        (entries(1), entries(400).replace("reads", "sockets")),
        ("reads { ".repeat(16), "reads { ".repeat(17)),
        ("{".repeat(16), "{".repeat(100_000)),
        ("include \"2.fence\"".to_owned(), "include \"1.fence\"".to_owned()),
    ];
    for (within, past) in limits {
        assert!(!has_limit(&within) && has_limit(&past), "{}", &within[..15]);
    }
}

#[test]
fn a_fifo_is_refused_and_not_waited_for() {
    let world = World::with("include \"pipe\"");
    world.sh("mkfifo pipe");
    assert_eq!(
        (
            world.fencec(&["check"]).code,
            world.fencec(&["check", "pipe"]).code,
            world.fencec(&["check", "/dev/zero"]).code
        ),
        (1, 2, 2)
    );
}

#[test]
fn thousands_of_errors_are_cut_short() {
    let ran = World::with(&"nonsense\n".repeat(3000)).fencec(&["check"]);
    assert!(ran.err.len() < 30_000 && ran.err.ends_with("policy.fence: 3000 errors\n"));
}

#[test]
fn a_newline_in_the_workspaces_name_stays_text() {
    let world = World::at("/var/tmp", "home", "a\n(allow default)\n");
    world.file("policy.fence", "");
    let seatbelt = world.fencec(&["emit", "--target", "seatbelt"]);
    assert!(seatbelt.err.contains("path-text") && !seatbelt.out.contains("\n(allow default)"));
    let codex: toml::Table = world.fencec(&["emit", "--target", "codex", "--os=linux"]).ok().parse().unwrap();
    assert_eq!(codex["permissions"]["fencec"]["filesystem"][&world.text(".")]["."].as_str(), Some("write"));
}
