//! `fencec fmt`

use std::fs;

use crate::common::random::samples;
use crate::common::{World, project};
use crate::untidy::untidy_policy;

#[test]
fn the_style() {
    let long = format!("\"./{}\"", "a".repeat(45));
    let too_long = (
        format!("reads {{ deny {long}, {long}, {long} except {long}, {long} because \"x\" }}"),
        format!(
            "reads {{\n  deny {long},\n    {long},\n    {long}\n    \
             except {long}, {long}\n    because \"x\"\n}}\n"
        ),
    );
    let world = World::new();
    for (before, after) in [
        ("", ""),
        ("\n ;\n", ""),
        (
            "\u{feff}\r\n\tfence  1;use go,rust\r\n\r\n\r\n#x  ",
            "fence 1\nuse go, rust\n\n#x\n",
        ),
        (
            "agent a{env{set\"A\"=\"1\"}}",
            "agent a { env { set \"A\" = \"1\" } }\n",
        ),
        (
            "reads{deny\"a\",;allow\"b\"}#x",
            "reads {\n  deny \"a\"\n  allow \"b\"\n} #x\n",
        ),
        (
            "reads\n{\n\ndeny \"a\"\n\n}\nclass a {\n}",
            "reads {\n  deny \"a\"\n}\nclass a {}\n",
        ),
        (
            "env { deny \"A\", \"B\", #x\n#y\n\"C\", }",
            "env {\n  deny \"A\",\n    \"B\", #x\n    #y\n    \"C\"\n}\n",
        ),
        (
            "env { deny \"A\" except \"B\" #x\nbecause \"c\" }",
            "env {\n  deny \"A\"\n    except \"B\" #x\n    because \"c\"\n}\n",
        ),
        (
            "expect #x\nexcept a #y {\n{\n\n#z\n}",
            "expect except a { #x\n  #y {\n\n  #z\n}\n",
        ),
        (
            "grant only only \"a\"; use for; include \"missing\"",
            "grant only only \"a\"\nuse for\ninclude \"missing\"\n",
        ),
        (&too_long.0, &too_long.1),
    ] {
        assert_eq!(world.feed(&["fmt", "-"], before).ok(), after);
    }
}

#[test]
fn the_examples_have_it() {
    World::new().sh(&format!(
        "find '{}' -name '*.fence' -exec '{}' fmt --check {{}} +",
        project("examples").display(),
        env!("CARGO_BIN_EXE_fencec")
    ));
}

#[test]
fn check_shows_the_difference_and_writes_nothing() {
    let world = World::with("use  go\n");
    let ran = world.fencec(&["fmt", "--check"]);
    assert_eq!(
        (ran.code, ran.out.ends_with("-use  go\n+use go\n")),
        (1, true)
    );
    assert_eq!(world.sh("cat policy.fence"), "use  go\n");
    assert_eq!(
        world.fencec(&["fmt"]).ok() + &world.fencec(&["fmt", "--check"]).ok(),
        ""
    );
    assert_eq!(world.sh("cat policy.fence"), "use go\n");
}

#[test]
fn a_file_with_a_syntax_error_is_left_and_the_others_are_done() {
    let world = World::new();
    let faulty: [&[u8]; 9] = [
        b"reads  {",
        b"}  ",
        b"Use  go",
        b"use  go // x",
        b"env { deny  'A' }",
        b"agent a {  oops }",
        b"use  go #\xff",
        // UTF-16 without a byte-order mark, which is valid UTF-8 too.
        b"#\0 \0a\0\n\0",
        b"include  \"\\x\"",
    ];
    for text in faulty {
        world.file("bad.fence", text).file("good.fence", "use  go");
        let ran = world.fencec(&["fmt", "bad.fence", "good.fence"]);
        assert!(ran.code == 1 && ran.err.starts_with("error["), "{ran:?}");
        assert_eq!(
            (
                fs::read(world.path("bad.fence")).unwrap(),
                world.sh("cat good.fence")
            ),
            (text.to_vec(), "use go\n".into())
        );
    }
    assert_eq!(world.fencec(&["fmt", "missing.fence"]).code, 2);
}

#[test]
fn a_link_stays_a_link_and_a_file_private() {
    let world = World::new();
    world
        .file("real", "use  go")
        .link("policy.fence", "real")
        .sh("chmod 600 real");
    world.fencec(&["fmt"]).ok();
    assert_eq!(
        world.sh("test -L policy.fence; cat real; ls -l real | cut -c1-10"),
        "use go\n-rw-------\n"
    );
}

fn comments_in(policy: &str) -> Vec<String> {
    let comments = policy
        .lines()
        .filter_map(|line| Some(&line[line.find("#:")?..]));
    comments
        .map(|comment| comment.trim_end().to_owned())
        .collect()
}

fn posture(world: &World, file: &str) -> String {
    let arguments = ["status", "-p", "-", "--portable", "--format=json"];
    world.feed(&arguments, &world.read(file)).ok()
}

#[test]
fn any_policy_keeps_its_meaning_and_its_comments_and_then_stays_as_it_is() {
    let world = World::new();
    let mut names = Vec::new();
    let mut comments = Vec::new();
    for (number, policy) in samples(0, 300, untidy_policy()).iter().enumerate() {
        world
            .file(&format!("old/{number}.fence"), policy)
            .file(&format!("new/{number}.fence"), policy);
        names.push(format!("new/{number}.fence"));
        comments.push(comments_in(policy));
    }
    assert!(comments.concat().len() > 1000);
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    world.fencec(&[&["fmt"], &names[..]].concat()).ok();
    world
        .fencec(&[&["fmt", "--check"], &names[..]].concat())
        .ok();
    for (name, comments) in names.iter().zip(comments) {
        let formatted = fs::read_to_string(world.path(name)).unwrap();
        assert_eq!(comments_in(&formatted), comments, "{name}");
        assert!(
            formatted.lines().all(|line| line == line.trim_end()) && !formatted.contains("\n\n\n"),
            "{formatted}"
        );
    }
    // The compiler is the judge of meaning, apart from the formatter's own comparison of trees.
    for name in &names[..40] {
        let old = posture(&world, &name.replace("new", "old"));
        assert_eq!(old, posture(&world, name), "{name}");
    }
}
