//! What is too large, too deep or no file gets a short refusal.

use crate::common::{Ran, World, diagnostics};

/// What is said by a `check` that must fail in 1 GB, and in few words.
#[track_caller]
fn refusal(world: &World, policy: &str) -> String {
    world.file("policy.fence", policy);
    // macOS has no such cap.
    let capped = [
        "-c",
        r#"ulimit -v 1000000 2>/dev/null; exec "$0" check"#,
        env!("CARGO_BIN_EXE_fencec"),
    ];
    let ran = Ran::of(world.command("sh").args(capped), b"");
    assert!(
        ran.code == 1 && ran.err.len() < 5000,
        "exit {}: {:.2000}",
        ran.code,
        ran.err
    );
    ran.err
}

fn entries_of_256_paths(count: usize) -> String {
    format!(
        "reads {{ deny {} }}",
        vec!["\"./{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}\""; count].join(",")
    )
}

fn path_of_length(length: usize) -> String {
    format!("reads {{ deny \"/{}\" }}", "a".repeat(length - 1))
}

fn has_limit(world: &World, policy: &str) -> bool {
    diagnostics(&world.feed(&["check", "-", "--format=json"], policy).out)
        .iter()
        .any(|found| found["code"] == "limit")
}

#[test]
fn past_each_limit_is_an_error() {
    let world = World::new();
    for level in 0..17 {
        world.file(
            &format!("{level}.fence"),
            format!("include \"{}.fence\"", level + 1),
        );
    }
    world.file("17.fence", "");
    let limits = [
        ("#".repeat(1 << 20), "#".repeat((8 << 20) + 1)),
        (path_of_length(4096), path_of_length(4097)),
        (
            entries_of_256_paths(1),
            entries_of_256_paths(400).replace("reads", "sockets"),
        ),
        ("reads { ".repeat(16), "reads { ".repeat(17)),
        ("{".repeat(16), "{".repeat(100_000)),
        (
            "include \"2.fence\"".to_owned(),
            "include \"1.fence\"".to_owned(),
        ),
    ];
    for (within, past) in limits {
        assert!(
            !has_limit(&world, &within) && has_limit(&world, &past),
            "{}",
            &within[..15]
        );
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
fn what_multiplies_is_counted_each_time() {
    let world = World::new();
    world.file("long.fence", "#".repeat(1 << 20));
    let braces = format!(
        "reads {{ deny \"./{}{}\" }}\n",
        "a".repeat(4000),
        "{a,b,c,d}".repeat(4)
    );
    assert!(
        refusal(&world, &"include \"long.fence\"\n".repeat(20))
            .contains("more than 16 MiB of text")
    );
    assert!(refusal(&world, &braces.repeat(20)).contains("more than 16 MiB of text"));
    assert!(refusal(&world, &";".repeat(1_000_001)).contains("1000000 tokens"));
    assert!(refusal(&world, &"no;".repeat(20_000)).contains("10000 errors"));
    assert!(refusal(&world, "include \"policy.fence\"").contains("policy.fence"));
}

#[test]
fn too_many_rules_are_refused_unread_but_comments_are_no_rules() {
    let rules = "reads { deny \"./a\" }\n".repeat(100_001);
    assert!(refusal(&World::new(), &rules).contains("this file has more than 100000 entries"));
    World::with(&"# deny \"\n".repeat(100_001))
        .fencec(&["check"])
        .ok();
}

fn tangled_agent(number: usize) -> String {
    let (start, end) = (format!("./{number}"), format!("a{}", "?".repeat(30)));
    let rules = format!("reads {{ deny \"{start}{end}\", \"{start}?*{end}\" }}");
    format!("agent a{number} {{ {rules}; expect {{ cannot read \"{start}*{end}\" }} }}\n")
}

#[test]
fn the_first_tangled_pattern_ends_the_proofs() {
    let refusal = refusal(
        &World::new(),
        &String::from_iter((0..20).map(tangled_agent)),
    );
    assert_eq!(
        refusal.matches("error[too-complex]").count(),
        1,
        "{refusal}"
    );
}
