//! `check --format sarif`, `--format github` and `--explain`.

use serde_json::{Value, json};

use crate::common::{Ran, World};
use crate::manual::blocks;
use crate::{from_book, with_fencec};

fn repository() -> World {
    let world = World::new();
    world.sh("git init -q && mkdir app");
    world.file(
        "app/policy.fence",
        "include \"../a, b%[1].fence\"\nmode strict",
    );
    world.file(
        "a, b%[1].fence",
        "reads { deny \"./🦀\" }; mode blocklist; use nod",
    );
    world
}

/// Runs in a folder below the repository's top.
fn check(world: &World, arguments: &str) -> String {
    world.sh(&format!(
        "cd app; '{}' check {arguments} 2>&1 || echo \"exit $?\" >../status",
        env!("CARGO_BIN_EXE_fencec")
    ))
}

#[test]
fn sarif_names_places_from_the_top_of_the_repository() {
    let world = repository();
    let log: Value =
        serde_json::from_str(&check(&world, "--format sarif policy.fence policy.fence")).unwrap();
    assert_eq!(world.sh("cat status"), "exit 1\n");
    let [conflict, unknown] = &log["runs"][0]["results"].as_array().unwrap()[..] else {
        panic!("{log:#}")
    };
    let place = json!({
        "artifactLocation": {"uri": "a,%20b%25%5B1%5D.fence", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 1, "startColumn": 44, "endLine": 1, "endColumn": 47},
    });
    assert_eq!(
        (&unknown["ruleId"], &unknown["level"]),
        (&json!("unknown-name"), &json!("error"))
    );
    assert_eq!(unknown["locations"][0]["physicalLocation"], place);
    assert_eq!(
        unknown["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"]["text"],
        "node"
    );
    assert_eq!(
        conflict["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "app/policy.fence"
    );
    assert_eq!(
        conflict["relatedLocations"][0]["physicalLocation"]["region"]["startColumn"],
        24
    );
    assert_eq!(
        log["runs"][0]["tool"]["driver"]["rules"][0]["help"]["text"],
        world.fencec(&["check", "--explain=conflict"]).ok()
    );
}

#[test]
fn sarif_gives_no_address_that_a_viewer_cannot_open() {
    let world = repository();
    world.file("app/policy.fence", "reads { allow \"~/.ssh/id\" }");
    let text = check(&world, "--format sarif --with 'use nod' policy.fence");
    assert!(!text.contains("\"fencec:"), "{text}");
    let log: Value = serde_json::from_str(&text).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    for (code, words) in [
        ("allow-in-class", "~/.ssh/"),
        ("unknown-name", "at `nod` in"),
    ] {
        let result = results.iter().find(|own| own["ruleId"] == code).unwrap();
        assert!(
            result["message"]["text"].as_str().unwrap().contains(words),
            "{result}"
        );
        assert_eq!(
            result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "app/policy.fence"
        );
    }
}

#[test]
fn sarif_says_when_a_policy_was_not_checked() {
    let ran = World::new().fencec(&["check", "--format=sarif", "[a](b){0}"]);
    let invocation = &serde_json::from_str::<Value>(&ran.out).unwrap()["runs"][0]["invocations"][0];
    assert_eq!(
        (ran.code, &invocation["executionSuccessful"]),
        (2, &json!(false))
    );
    let message = invocation["toolExecutionNotifications"][0]["message"]["text"]
        .as_str()
        .unwrap();
    assert!(
        message.starts_with("cannot read \\[a\\](b){{0}}:"),
        "{message}"
    );
}

#[test]
fn an_annotation_is_one_line_whatever_it_quotes() {
    let world = repository();
    let printed = check(&world, "--format github policy.fence 'x\n::error::y%0A'");
    let [conflict, unknown, missing] = printed.lines().collect::<Vec<_>>()[..] else {
        panic!("{printed}")
    };
    assert!(conflict.starts_with(
        "::error file=app/policy.fence,line=2,endLine=2,col=1,endColumn=12,title=conflict mode::"
    ));
    assert!(
        unknown
            .starts_with("::error file=a%2C b%25[1].fence,line=1,endLine=1,col=44,endColumn=47,"),
        "{unknown}"
    );
    assert!(unknown.ends_with("%0Ahelp: did you mean `node`?"));
    assert!(missing.starts_with("::error::cannot read x\\n::error::y%250A: "));
    assert_eq!(world.sh("cat status"), "exit 2\n");

    let levels = world
        .feed(
            &["check", "-", "--format=github"],
            "targets bwrap; reads { deny \".env\", \"**/a\" }",
        )
        .ok();
    assert!(
        levels.contains("::warning title=bare-name")
            && levels.contains("::notice title=at-launch-gap"),
        "{levels}"
    );
}

#[test]
fn explain_prints_the_books_section_and_needs_no_policy() {
    let world = World::new();
    let examples = blocks()
        .into_iter()
        .filter(|block| block.place.contains("diagnostics.md") && block.tag != "fence,owner");
    let examples: Vec<_> = examples
        .filter(|block| block.tag.starts_with("fence,"))
        .collect();
    assert!(examples.len() > 30);
    for block in examples {
        let text = world
            .fencec(&["check", "--explain", &block.tag["fence,".len()..]])
            .ok();
        let indented: String = block
            .text
            .lines()
            .map(|line| format!("    {line}\n"))
            .collect();
        assert!(
            text.contains(&indented) && !text.contains("```") && !text.contains("]("),
            "{text}"
        );
    }
    let ran = world.fencec(&["check", "--explain", "no-efect"]);
    assert!(ran.code == 2 && ran.err.contains("did you mean `no-effect`?"));
}

#[test]
fn each_step_of_the_books_job_stops_its_own_kind_of_change() {
    let policy = from_book("ci.md", "fence", "");
    let job = from_book("ci.md", "yaml", "name:");
    let steps = job
        .lines()
        .filter_map(|line| line.trim().strip_prefix("run: "));
    // The one step of several lines is the download.
    let steps: Vec<&str> = steps.filter(|step| *step != "|").collect();
    let mut world = with_fencec(World::with(&policy));
    world.set("GITHUB_BASE_REF", "main");
    world.set("GITHUB_STEP_SUMMARY", &world.text("~/summary"));
    world.sh("fencec snapshot && git init -q && git add . && git commit -qm base");
    world.sh("git update-ref refs/remotes/origin/main HEAD");
    for (change, stopped_by) in [
        ("true", None),
        ("echo 'use nodejs' >>policy.fence", Some(0)),
        ("echo ';' >>policy.fence", Some(1)),
        ("echo 'env { deny \"KEY\" }' >>policy.fence", Some(2)),
        (
            "echo 'env { deny \"KEY\" }' >>policy.fence && fencec snapshot",
            None,
        ),
        (
            "echo 'hosts { allow \"a.test\" }' >>policy.fence && fencec snapshot",
            Some(3),
        ),
    ] {
        world.sh(&format!("git checkout -q . && {change}"));
        let first_to_fail = steps
            .iter()
            .position(|step| Ran::of(world.command("sh").args(["-c", step]), b"").code != 0);
        assert_eq!(first_to_fail, stopped_by, "{change}");
    }
    assert!(world.sh("cat ~/summary").contains("a.test"));
}
