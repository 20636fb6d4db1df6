//! Each file in `faults/` is a policy that earns the diagnostic that its name starts with.
//! A line `--- NAME` starts another file beside it, `--- sh` a script that sets the scene, and
//! `--- arguments` the command in place of `check`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::common::{World, diagnostics, project};
use crate::snapshot;

/// Every code that the source defines.
pub fn codes() -> BTreeSet<String> {
    let files = walkdir::WalkDir::new(project("src"))
        .into_iter()
        .map(Result::unwrap)
        .filter(|file| file.file_type().is_file());
    let texts: Vec<String> = files
        .map(|file| fs::read_to_string(file.path()).unwrap())
        .collect();
    let defined = texts
        .iter()
        .flat_map(|text| text.split("code(\"").skip(1))
        .map(|rest| rest.split('"').next().unwrap());
    let gaps = ["narrower-gap", "wider-gap", "at-launch-gap", "guard-rail"];
    defined
        .filter(|code| *code != "gap")
        .chain(gaps)
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_code_has_a_snapshot() {
    let mut unseen = codes();
    // No policy earns this one. The tests that break artifacts show it.
    unseen.remove("proof-failed");
    // That takes an `/etc` of its own, as in the test of a rollout.
    unseen.remove("owner-left-out");
    for file in fs::read_dir(project("tests/compile/faults"))
        .unwrap()
        .map(|file| file.unwrap().path())
    {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let bytes = fs::read(&file).unwrap();
        let world = World::new();
        let text = String::from_utf8_lossy(&bytes);
        let mut parts = text.split("--- ");
        let policy = parts.next().unwrap();
        world.file(
            "policy.fence",
            if policy.len() == text.len() {
                &bytes
            } else {
                policy.as_bytes()
            },
        );
        let mut arguments = vec!["check"];
        for (name, content) in parts.map(|part| part.split_once('\n').unwrap()) {
            match name {
                "sh" => drop(world.sh(content)),
                "arguments" => arguments = content.split_whitespace().collect(),
                _ => {
                    world.file(name, content);
                }
            }
        }
        arguments.extend(if world.path("owner.fence").exists() {
            ["--os=linux", "--owner=owner.fence"]
        } else {
            ["--os=linux", "--no-owner"]
        });
        let ran = world.fencec(&arguments);
        let code = name.split('.').next().unwrap();
        assert!(
            ran.err.contains(&format!("[{code}]")),
            "{name}: {}",
            ran.err
        );
        unseen.remove(code);
        let report = ran.err.replace(world.home.to_str().unwrap(), "/home/user");
        let report: String = report
            .lines()
            .filter(|line| !line.starts_with("note: the baseline"))
            .map(|line| format!("{line}\n"))
            .collect();
        snapshot("diagnostics", name, &format!("{report}exit {}", ran.code));
    }
    assert_eq!(unseen, BTreeSet::new());
}

fn check(policy: &str) -> Vec<Value> {
    diagnostics(
        &World::new()
            .feed(&["check", "-", "--format", "json"], policy)
            .out,
    )
}

#[test]
fn each_error_names_its_field() {
    let policy = r#"mode strct
hosts { allow "a.test", "b.test/x" }
hosts { allow "**", 'c.test' }
agent ci { reads { deny "$HOME/a" except "a", "b/../c" } }
agent ops { sandbox none }
class production { hosts "" }
use node, nod
env { set "A" = "1"; set "A" = "2" }"#;
    let fields: Vec<_> = check(policy)
        .iter()
        .filter(|found| found["severity"] == 1)
        .map(|found| found["data"]["field"].clone())
        .collect();
    let expected = [
        "mode",
        "hosts.allow[1]",
        "hosts.allow[3]",
        "agents.ci.reads.deny[0]",
        "agents.ci.reads.deny[0].except[1]",
        "agents.ops.sandbox",
        "classes.production.hosts[0]",
        "use[1]",
        "env.set[1]",
    ];
    assert_eq!(fields, expected);
}

#[test]
fn json_counts_columns_in_utf16_and_shows_both_places() {
    let [found] = &check("# 🦀\nreads { allow \"./🦀\" }; mode strict\nmode blocklist")[..]
    else {
        panic!()
    };
    assert_eq!(found["code"], "conflict");
    assert_eq!(
        found["range"],
        json!({"start": {"line": 2, "character": 0}, "end": {"line": 2, "character": 14}})
    );
    let other = json!({"start": {"line": 1, "character": 24}, "end": {"line": 1, "character": 35}});
    assert_eq!(found["relatedInformation"][0]["location"]["range"], other);
}

fn offset(text: &str, at: &Value) -> usize {
    let start: usize = text
        .split_inclusive('\n')
        .take(at["line"].as_u64().unwrap() as usize)
        .map(str::len)
        .sum();
    start
        + text[start..]
            .chars()
            .take(at["character"].as_u64().unwrap() as usize)
            .map(char::len_utf8)
            .sum::<usize>()
}

#[test]
fn applying_the_fixes_mends_each_near_miss() {
    let slips = [
        "hosts { allow 'a.test' }",
        "hosts { allow “a.test” }",
        "hosts { allow \"a.test }",
        "hosts { allow a.test\" }",
        "hosts { allow a.test }",
        "hosts { allow \"a.test, \"b.test\" }",
        "hosts { allow \"a.test\" \"b.test\" }",
        "hosts { allow \"a.test\"\n\"b.test\" }",
        "use node rust",
        "Hosts { ALLOW \"a.test\" }",
        "// note",
        "hosts { allow [\"a.test\", \"b.test\"] }",
        "hosts { allow = [\n\"a.test\",\n] }",
        "mode: strict",
        "hosts = { }",
        "mode \"strict\"",
        "reads { deny \"$HOME/a\" }",
        "reads { deny \"${HOME}\" }",
        "hosts { allow \"https://a.test/x\" }",
        "reads { deny \" ./a\" }",
        "write { denny \"./a\" }",
        "reads { deny \"./a\" excpt \"./a/b\" }",
        "mode\u{a0}strict",
        "hosts {",
        "}",
        "grant credential",
        "env { deny \"$KEY\" }",
        "hosts { allow \"*\" }",
        "hosts { allow \"::2\" }",
        "agnet ci { mode strct }",
        "targets codx",
    ];
    for slip in slips {
        let mut text = slip.to_owned();
        assert!(
            check(&text).iter().any(|found| found["severity"] == 1),
            "{slip}"
        );
        for _ in 0..4 {
            let Some(found) = check(&text)
                .into_iter()
                .find(|found| found["severity"] == 1)
            else {
                break;
            };
            let fix = &found["data"]["fix"];
            assert!(!fix.is_null(), "{slip}: {found}");
            text.replace_range(
                offset(&text, &fix["range"]["start"])..offset(&text, &fix["range"]["end"]),
                fix["newText"].as_str().unwrap(),
            );
        }
        assert!(
            check(&text).iter().all(|found| found["severity"] != 1),
            "{slip} became {text}"
        );
    }
}

#[test]
fn an_invalid_policy_emits_nothing() {
    let world = World::with("agent other { reads { allow \"~/.ssh\" } }");
    world.file("out", "before");
    for target in ["seatbelt", "bwrap", "codex", "claude", "srt"] {
        let ran = world.fencec(&["emit", "--target", target]);
        assert_eq!((ran.code, ran.out.as_str()), (1, ""));
        assert_eq!(
            world
                .fencec(&["emit", "--target", target, "-o", "out"])
                .code,
            1
        );
    }
    assert_eq!(world.fencec(&["snapshot"]).code, 1);
    assert_eq!(world.sh("cat out; ls"), "beforeout\npolicy.fence\n");
}
