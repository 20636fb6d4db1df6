//! `diff`, `status` and `explain --target`.

use serde_json::{Value, json};

use crate::common::{World, example};
use crate::snapshot;

fn text(value: &Value) -> String {
    value.as_str().unwrap_or("-").to_owned()
}

/// The verdict, and each change as `AGENT ACTION EXAMPLE AFTER`.
fn diff_of(world: &World, old: &str, new: &str) -> (String, Vec<String>) {
    let ran = world.fencec(&["diff", old, new, "--format=json", "--os=linux"]);
    let found: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err));
    let changes = found["changes"].as_array().unwrap().iter().map(|change| {
        ["agent", "action", "example", "after"]
            .map(|key| text(&change[key]))
            .join(" ")
    });
    assert_eq!(
        ran.code,
        i32::from(found["verdict"] == "wider" || found["verdict"] == "mixed")
    );
    (text(&found["verdict"]), changes.collect())
}

fn diff(old: &str, new: &str) -> (String, Vec<String>) {
    diff_of(
        World::new().file("old.fence", old).file("new.fence", new),
        "old.fence",
        "new.fence",
    )
}

#[test]
fn another_spelling_is_the_same() {
    let old = "reads { deny \"./{a,b}\", \"./a/c\", \"./x*\" }\nhosts { allow \"**.a.test\" }";
    assert_eq!(
        diff(
            old,
            "hosts { allow \"*.A.test\", \"a.test.\" }\nreads { deny \"./b/\", \
        \"~/workspace/a/**\", \"./x\", \"./x?*\" }"
        )
        .0,
        "same"
    );
}

#[test]
fn each_kind_of_opening_is_wider() {
    let cases = [
        (
            "reads { deny \"./*.pem\" }",
            "reads { deny \"./?*.pem\" }",
            "- read /home/user/workspace/.pem allow",
        ),
        (
            "hosts { allow \"a.test:443\" }",
            "hosts { allow \"a.test\" }",
            "- connect a.test:80 allow",
        ),
        (
            "agent a {}",
            "agent a { grant credentials only \"GH_TOKEN\" }",
            "a see GH_TOKEN allow",
        ),
        (
            "",
            "agent new { writes { allow \"~/a\" } }",
            "new write /home/user/a allow",
        ),
        (
            "agent a { writes { deny \".\" } }",
            "",
            "a write /home/user/workspace allow",
        ),
        ("", "sockets { allow \"/run/a\" }", "- socket /run/a allow"),
        ("", "services { allow \"a.b\" }", "- service a.b allow"),
        (
            "env { set \"A\" = \"1\" }",
            "env { set \"A\" = \"2\" }",
            "- set A=2 allow",
        ),
        (
            "",
            "env { mask \"A\" for \"a.test\" }",
            "- mask A for a.test allow",
        ),
        ("", "hosts { listen 80 }", "- listen 80 allow"),
        (
            "",
            "tolerate wider glob on codex because \"x\"",
            "- tolerate wider glob on codex allow",
        ),
        ("", "grant nested-sandbox", "- grant nested-sandbox allow"),
    ];
    for (old, new, change) in cases {
        let (verdict, changes) = diff(old, new);
        assert!(
            verdict != "narrower" && changes.contains(&change.to_owned()),
            "{new}: {changes:?}"
        );
    }
}

fn ops_with_id_from(id: char) -> String {
    format!("agent ops id \"{id}f0c2a54-7b1e-4c8d-9a66-0d5e8b7c1f22\" {{ sandbox none }}")
}

#[test]
fn moving_an_id_to_a_freer_block_is_wider() {
    assert_eq!(
        (
            diff(&ops_with_id_from('1'), &ops_with_id_from('1')).0,
            diff(&ops_with_id_from('1'), &ops_with_id_from('2')).0
        ),
        ("same".into(), "mixed".into())
    );
}

#[test]
fn a_revision_is_compared_with_the_work_tree() {
    let world = World::with("reads { deny \"./a\" }");
    world.sh("git init -q && git add . && git commit -qm a");
    assert_eq!(
        diff_of(&world, "git:HEAD:policy.fence", "policy.fence").0,
        "same"
    );
    assert_eq!(
        diff_of(
            world.file("policy.fence", ""),
            "policy.fence",
            "git:HEAD:policy.fence"
        )
        .0,
        "narrower"
    );
    assert_eq!(
        world
            .file("policy.fence", "nonsense")
            .fencec(&["diff", "git:HEAD:policy.fence", "policy.fence"])
            .code,
        2
    );
}

#[test]
fn tools_own_files_can_be_compared() {
    let world = World::new();
    let sandbox =
        json!({"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false});
    let mut leaky = sandbox.clone();
    leaky["excludedCommands"] = json!(["docker *"]);
    leaky["filesytem"] = json!({"denyRead": ["~/a"]});
    world
        .file("tight.json", json!({"sandbox": sandbox}).to_string())
        .file("leaky.json", json!({"sandbox": leaky}).to_string());
    let (verdict, changes) = diff_of(&world, "claude:tight.json", "claude:leaky.json");
    assert!(
        verdict == "wider"
            && changes.len() == 2
            && changes[0].starts_with("- bypass")
            && changes[1].starts_with("- unknown sandbox.filesytem"),
        "{changes:?}"
    );
    assert!(
        world
            .fencec(&["diff", "claude:tight.json", "claude:leaky.json"])
            .out
            .contains("did you mean `filesystem`")
    );

    let profile = "default_permissions = \"p\"\n[permissions.p]\nextends = \":workspace\"\n\
        network = { enabled = true, domains = { \"a.test\" = \"allow\" } }\n";
    world.file("open.toml", profile);
    assert!(
        diff_of(&world, "claude:tight.json", "codex:open.toml")
            .1
            .iter()
            .any(|change| change.starts_with("- connect x.example"))
    );
    assert_eq!(
        world
            .fencec(&["diff", "codex:tight.json", "claude:tight.json"])
            .code,
        2
    );
}

#[test]
fn the_forms_for_people() {
    let world = World::new();
    let new = example("team")
        .replace("deny \"**/.env\"", "deny \"./.env\", \"./`a|b`\"")
        .replace("only \"~/.kube\"", "only \"~/.kube\", \"~/.aws\"");
    world
        .file("old.fence", example("team"))
        .file("policy.fence", new);
    for format in ["human", "markdown"] {
        snapshot(
            "commands",
            &format!("diff.{format}"),
            &world
                .fencec(&[
                    "diff",
                    "old.fence",
                    "policy.fence",
                    "--os=linux",
                    "--format",
                    format,
                ])
                .out,
        );
    }
    snapshot(
        "commands",
        "status",
        &world
            .fencec(&["status", "--portable", "--os=linux", "-p", "old.fence"])
            .ok(),
    );
    world.file("policy.fence", example("strict"));
    snapshot(
        "commands",
        "status.claude",
        &world
            .fencec(&["status", "--portable", "--os=linux", "--target=claude"])
            .ok(),
    );
}

#[test]
fn status_names_variables_and_never_their_values() {
    let mut world = World::with(
        "env { mask \"API_KEY\" for \"a.test\"; set \"MINE\" = \"hunter2\" }\n\
         agent a { writes { deny \"./a\" } }",
    );
    world.set("API_KEY", "hunter2");
    let text = world
        .fencec(&["status", "--format=json", "--agent=a", "--target=bwrap"])
        .ok();
    let [agent] = &serde_json::from_str::<Value>(&text).unwrap()["agents"]
        .as_array()
        .unwrap()
        .clone()[..]
    else {
        panic!()
    };
    assert_eq!(
        (&agent["masked"], &agent["set"]),
        (&json!(["API_KEY"]), &json!(["MINE"]))
    );
    assert!(
        agent["paths"]
            .as_array()
            .unwrap()
            .iter()
            .any(|place| place["path"] == "./a" && place["access"] == "read")
    );
    assert!(
        agent["target"]["gaps"]
            .as_array()
            .unwrap()
            .iter()
            .any(|gap| gap["kind"] == "mask")
            && !text.contains("hunter2")
    );
}

#[test]
fn explain_with_a_target_answers_for_the_artifact() {
    let world = World::with(
        "hosts { allow \"a.test:443\" }\nreads { deny \"./a\"; allow \"./a/b\" }\nprompts never",
    );
    world.file("a/b/file", "");
    let questions = [
        "connect a.test",
        "read a/b/file",
        "read a/other",
        "see GH_TOKEN",
    ];
    assert_eq!(world.explain(&[], &questions), [true, true, false, false]);
    assert_eq!(
        world.explain(&["--target=seatbelt"], &questions),
        [false, true, false, true]
    );
    assert_eq!(
        world.explain(&["--target=bwrap"], &questions),
        [false, true, false, false]
    );
    assert_eq!(
        world.explain(&["--target=codex", "--os=linux"], &questions),
        [false; 4]
    );
    assert_eq!(
        world.explain(&["--target=claude", "--os=linux"], &questions),
        [true, true, false, false]
    );
    assert_eq!(
        world.explain(
            &["--target=claude", "--os=linux", "--via=tools"],
            &questions
        ),
        [false; 4]
    );
}

#[test]
fn no_sandbox_at_all_takes_nothing_away() {
    let world = World::new();
    world
        .file("old.fence", "grant nested-sandbox")
        .file("new.fence", "sandbox none");
    let said = world.fencec(&["diff", "old.fence", "new.fence"]).out;
    assert!(
        said.starts_with("wider") && !said.contains("nested-sandbox"),
        "{said}"
    );
}
