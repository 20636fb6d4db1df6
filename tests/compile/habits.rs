//! Paths that are written as in an ignore file.

use serde_json::Value;

use crate::common::{World, diagnostics};

fn habits(policy: &str) -> Vec<Value> {
    let ran = World::with(policy).fencec(&["check", "--format=json"]);
    let mut found = diagnostics(&ran.ok());
    found.retain(|own| own["code"] == "ignore-file-habit");
    found
}

/// Of a policy on one line.
fn fixed(policy: &str) -> String {
    let [found] = &habits(policy)[..] else {
        panic!("no single warning: {policy}")
    };
    let fix = &found["data"]["fix"];
    let at = |end: &str| fix["range"][end]["character"].as_u64().unwrap() as usize;
    let text = fix["newText"].as_str().unwrap();
    [&policy[..at("start")], text, &policy[at("end")..]].concat()
}

#[test]
fn each_habit_has_a_fix_that_denies_what_was_meant() {
    for (list, denied, allowed) in [
        (r#""**/*.[pP][eE][mM]""#, "a/b.PeM", "a/b.txt"),
        (r#""./log[0-9]""#, "log7", "logs"),
        (r#""./a[!b]""#, "ac", "acc"),
        (r#""**/*.{crt, key}""#, "a/b.key", "a/b.txt"),
        (r#""/migrations""#, "migrations/a", "a/migrations"),
    ] {
        let policy = format!("reads {{ deny {list} }}");
        let (denied, allowed) = (format!("read {denied}"), format!("read {allowed}"));
        World::with(&policy).decides(&[], &[&denied], &[]);
        let mended = fixed(&policy);
        World::with(&mended).decides(&[], &[&allowed], &[&denied]);
        assert!(habits(&mended).is_empty(), "{mended}");
    }
}

#[test]
fn a_negation_becomes_an_exception() {
    for (statement, mended) in [
        (
            r#"deny "**/*.pem", "!keep.pem", "./a", "!/b.pem" except "./c" because "x""#,
            r#"deny "**/*.pem", "./a" except "./c", "**/keep.pem", "./b.pem" because "x""#,
        ),
        (r#"deny "!keep.pem""#, r#"allow "./keep.pem""#),
        (r#"deny "./a" except "!a/b""#, r#"deny "./a" except "a/b""#),
    ] {
        let section = |statement| format!("reads {{ {statement} }}");
        assert_eq!(fixed(&section(statement)), section(mended));
    }
}

#[test]
fn classes_and_expectations_are_looked_at_too() {
    let policy = r#"class keys { reads "**/*.[pP]em" }; expect { cannot write "/migrations" }"#;
    assert_eq!(habits(policy).len(), 2);
    let emitted = World::with(policy).fencec(&["emit", "--target=seatbelt", "--portable"]);
    assert!(emitted.err.contains("[ignore-file-habit]"), "{emitted:?}");
}

#[test]
fn names_that_are_meant_as_they_stand_earn_no_warning() {
    let policy = r#"writes {
        deny "./app/[id]/page.tsx", "./[[...slug]]", "./[blog-post].md", "./photo [1].png",
          "./*.{[}ab]", "./{My Files,b}", "./a, b", "./!a", "/etc/a", "//corp", "/**/.env"
        allow "/corpus"
    }"#;
    assert_eq!(habits(policy), Vec::<Value>::new());
}
