//! Calls of `apply` that meet, or are killed. `FENCEC_APPLY_ROUNDS` sets how often.

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::common::random::samples;
use crate::common::{Ran, World};

const FILE: &str = "~/.srt-settings.json";
const RECORDS: &str = "~/.local/state/fencec/applied";
/// Its line ends are mixed, so that only an exact undoing gives it back.
const OWN: &str = "{\r\n  \"network\": {\"deniedDomains\": [\"mine.test\"]}\n}";
const APPLY: [&str; 4] = ["apply", "--trust", "--target=srt", "--scope=user"];

fn rounds(quick: usize) -> usize {
    std::env::var("FENCEC_APPLY_ROUNDS").map_or(quick, |count| count.parse().unwrap())
}

fn world() -> World {
    let world = World::with("");
    world.file(FILE, OWN);
    world
}

/// Each number stands for a policy of its own.
fn policy(number: usize) -> String {
    format!("--with=hosts {{ allow \"host{number}.test\" }}")
}

fn start(world: &World, flag: &str) -> Child {
    let mut command = world.command(env!("CARGO_BIN_EXE_fencec"));
    command
        .args(APPLY)
        .arg(flag)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.spawn().unwrap()
}

fn apply(world: &World, flags: &[&str]) -> Ran {
    world.fencec(&[&APPLY, flags].concat())
}

/// The file holds one whole policy or none, and the record leads back to the bytes from before.
#[track_caller]
fn assert_agreement(world: &World) {
    let text = world.read(FILE);
    assert!(text == OWN || text.matches("\"host").count() == 1, "{text}");
    apply(world, &["--remove"]).ok();
    assert_eq!(world.read(FILE), OWN);
    assert_eq!(
        fs::read_dir(world.path(RECORDS)).map_or(0, Iterator::count),
        0
    );
    assert!(!world.sh("ls -A ~").contains(".fencec"));
}

#[test]
fn eight_at_once_leave_one_policy_and_its_record() {
    let world = world();
    for round in 0..rounds(2) {
        let flag = |number| match number {
            3 if round % 2 == 1 => "--remove".to_owned(),
            _ => policy(number),
        };
        for mut child in Vec::from_iter((0..8).map(|number| start(&world, &flag(number)))) {
            assert!(child.wait().unwrap().success());
        }
        assert_agreement(&world);
    }
}

/// The writes take a small part of the time, so every other kill waits until they have begun.
#[test]
fn a_kill_at_any_moment_leaves_the_file_and_its_record_in_agreement() {
    let world = world();
    let records = || {
        let folder = fs::metadata(world.path(RECORDS));
        folder.and_then(|folder| folder.modified()).ok()
    };
    let started = Instant::now();
    apply(&world, &[&policy(0)]).ok();
    let usual = started.elapsed();
    assert_agreement(&world);
    for (round, share) in samples(1, rounds(6), 0.0..1.0).into_iter().enumerate() {
        if round % 3 > 0 {
            apply(&world, &[&policy(0)]).ok();
        }
        let before = records();
        let mut child = start(
            &world,
            &if round % 3 == 2 {
                "--remove".to_owned()
            } else {
                policy(1)
            },
        );
        let mut longest = usual;
        if round % 2 == 1 {
            while records() == before && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_micros(50));
            }
            longest = Duration::from_millis(5);
        }
        std::thread::sleep(longest.mul_f64(share));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_agreement(&world);
    }
}

/// A limit on the size of files ends the call between the record and the file.
#[test]
fn a_first_call_that_is_cut_short_leaves_nothing_to_take_out() {
    let world = World::with("");
    let text = format!("{OWN}{}", " ".repeat(200_000));
    world.file(FILE, &text);
    let script = format!(
        "ulimit -c 0; ulimit -f 190; exec \"$0\" {}",
        APPLY.join(" ")
    );
    let mut command = world.command("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_fencec")]);
    assert_ne!(Ran::of(&mut command, b"").code, 0);
    assert_eq!(fs::read_dir(world.path(RECORDS)).unwrap().count(), 1);
    assert!(apply(&world, &["--remove"]).ok().contains("holds nothing"));
    assert!(world.read(FILE) == text && !world.sh("ls -A ~").contains(".fencec"));
}
