//! What a released fencec has written still opens, and still means the same.
//!
//! The files in `stored/` must never change: they stand for those that people hold. Those of
//! `stored/0.1.0` are that version's own, made on Linux with the home `/home/user` and the
//! repository
//! `~/ws`. Later versions may add keys and reword messages, so prose is not compared.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::approvals::passes;
use crate::common::{Ran, World, project};

const STORED_HOME: &str = "/home/user";
const STORED_PROGRAM: &str = "/usr/local/bin/fencec";
const SETTINGS: [(&str, &str); 3] = [
    ("claude", "~/.claude/settings.json"),
    ("codex", "~/.codex/config.toml"),
    ("srt", "~/.srt-settings.json"),
];

/// The JSON keys whose values are words for programs.
const STABLE_KEYS: [&str; 12] = [
    "access",
    "action",
    "after",
    "agent",
    "before",
    "code",
    "direction",
    "field",
    "kind",
    "severity",
    "target",
    "verdict",
];

fn stored(name: &str) -> String {
    fs::read_to_string(project("tests/compile/stored").join(name)).unwrap()
}

fn released(name: &str) -> String {
    stored(&format!("0.1.0/{name}"))
}

fn moved_into(world: &World, text: &str) -> String {
    text.replace(STORED_HOME, &world.text("~/"))
        .replace(STORED_PROGRAM, world.root.join("fencec").to_str().unwrap())
}

/// The machine on which the files were made.
fn machine() -> World {
    let world = World::new();
    world.sh("git init -q; git config core.hooksPath hooks; mkdir ~/.claude ~/.codex");
    world.file("~/.config/fencec/owner.fence", released("owner.fence"));
    for name in [
        "policy.fence",
        "more.fence",
        "small.fence",
        "faulty.fence",
        "closed.settings",
        "open.settings",
    ] {
        world.file(name, released(name));
    }
    world
}

/// SHA-256 in hexadecimal, from which records take their names.
fn digest(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    digest
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn store_approval(world: &World, record: &str) {
    let name = digest(&world.text("."));
    world.file(
        &format!("~/.local/state/fencec/approvals/ws-{name:.16}.json"),
        record,
    );
}

fn store_apply_record(world: &World, file: &str, record: &str) {
    let name = digest(&world.text(file));
    world.file(
        &format!("~/.local/state/fencec/applied/{name:.32}.json"),
        record,
    );
}

fn remove(world: &World, target: &str) -> Ran {
    world.fencec(&["apply", "--remove", "--scope=user", "--target", target])
}

#[test]
fn a_policy_decides_as_it_did() {
    let world = machine();
    for (name, agent) in [("top", ""), ("reviewer", "reviewer"), ("deploy", "deploy")] {
        let decisions = released(&format!("decisions-{name}.txt"));
        let allowed: Vec<_> = decisions
            .lines()
            .filter_map(|line| line.strip_prefix("allow "))
            .collect();
        let denied: Vec<_> = decisions
            .lines()
            .filter_map(|line| line.strip_prefix("deny "))
            .collect();
        assert!(!allowed.is_empty() && !denied.is_empty());
        world.decides(&["--agent", agent], &allowed, &denied);
    }
}

#[test]
fn an_approval_holds_though_the_presets_and_gits_files_have_grown() {
    let policy =
        "mode strict\nuse node, python, claude\nexpect { cannot read \"~/.config/mise\" }\n";
    let world = World::with(policy);
    world.file("~/.config/mise/config.toml", "").sh(
        "touch ~/.more ~/.mise.toml; git config --global include.path .more
        git init -q; git init -q vendor/lib",
    );
    assert!(!passes(&world, &[]));
    store_approval(
        &world,
        &moved_into(&world, &released("approval-presets.json")),
    );
    assert!(passes(&world, &[]));
    // With another text, the meanings of the two are compared.
    world.file("policy.fence", format!("{policy}# A comment."));
    assert!(passes(&world, &[]));
}

#[test]
fn an_approval_lets_the_same_policy_through_and_stops_a_wider_one() {
    let world = machine();
    assert!(!passes(&world, &[]));
    store_approval(&world, &moved_into(&world, &released("approval.json")));
    assert!(passes(&world, &[]));
    assert!(passes(&world, &["--agent=deploy"]));
    assert!(!passes(&world, &["--no-owner"]));

    world.file("more.fence", "writes { allow \"~/reports/daily\" }");
    assert!(passes(&world, &[]));
    world.file("more.fence", "writes { allow \"~\" }");
    assert!(!passes(&world, &[]));
}

#[test]
fn an_approval_holds_though_its_presets_and_classes_have_grown() {
    let grown = "use claude, codex, node; grant keychain; grant browser; ";
    let world = World::new();
    let record = stored("approval-1.json").replace("/home/user/workspace", &world.text("."));
    store_approval(
        &world,
        &record.replace("\"include ", &format!("\"{grown}include ")),
    );
    world.file("policy.fence", format!("{grown}writes {{ allow \"~/a\" }}"));
    assert!(passes(&world, &[]));
    world.file("policy.fence", format!("{grown}grant shared-memory"));
    assert!(!passes(&world, &[]));
}

#[test]
fn an_approval_without_owner_or_repository_opens() {
    let world = World::new();
    let record = stored("approval-1.json").replace("/home/user/workspace", &world.text("."));
    store_approval(&world, &record);
    world.file("policy.fence", "writes { allow \"~/a\", \"~/b\" }");
    assert!(passes(&world, &[]));
    world.file("policy.fence", "writes { allow \"~/c\" }");
    assert!(!passes(&world, &[]));
}

/// The stored settings lack denies, such as those of the classes' later members.
#[cfg(target_os = "linux")]
fn only_lacks_entries(check: &Ran) {
    assert_eq!(check.code, 1);
    let difference = [&check.out[..], &check.err].concat();
    let mut before = changed_entries(&difference, "-");
    // Codex's variables are now a list, and were keys with this value.
    before.remove("exclude");
    let after = changed_entries(&difference, "+");
    assert!(before.is_subset(&after) && before != after, "{difference}");
    assert!(
        after.iter().any(|added| added.ends_with(".pgpass")),
        "{difference}"
    );
}

/// The quoted entries in the lines of a diff that `sign` marks.
#[cfg(target_os = "linux")]
fn changed_entries<'a>(difference: &'a str, sign: &str) -> BTreeSet<&'a str> {
    let lines = difference
        .lines()
        .filter_map(|line| line.strip_prefix(sign));
    let changed = lines.filter(|line| !line.starts_with(sign));
    changed
        .flat_map(|line| line.split('"').skip(1).step_by(2))
        .collect()
}

#[test]
#[cfg(target_os = "linux")]
fn applied_settings_are_up_to_date_until_the_policy_changes() {
    let world = machine();
    // Settings protect the program too, and differently where it lies in a writable folder.
    let program = world.root.join("fencec");
    world.sh(&format!(
        "cp '{}' ~/../fencec",
        env!("CARGO_BIN_EXE_fencec")
    ));
    for (target, file) in SETTINGS {
        world.file(
            file,
            moved_into(&world, &released(&format!("{target}.after"))),
        );
        let record = moved_into(&world, &released(&format!("{target}.record")));
        store_apply_record(&world, file, &record);

        let mut check = world.command(&program);
        check.env("PATH", "/usr/bin:/bin");
        check.args(["apply", "--check", "--scope=user", "--target", target]);
        world.file("policy.fence", released("small.fence"));
        only_lacks_entries(&Ran::of(&mut check, b""));
        let mut apply = world.command(&program);
        apply.env("PATH", "/usr/bin:/bin");
        apply.args(["apply", "--trust", "--scope=user", "--target", target]);
        Ran::of(&mut apply, b"").ok();
        Ran::of(&mut check, b"").ok();
        world.file(
            "policy.fence",
            released("small.fence").replace("a.test", "b.test"),
        );
        assert_eq!(Ran::of(&mut check, b"").code, 1, "{target}");
        remove(&world, target).ok();
    }
}

#[test]
fn remove_gives_back_the_bytes_from_before_apply() {
    let world = machine();
    for (target, file) in SETTINGS {
        // The record holds a digest of the settings, so their paths stay as they were.
        world.file(file, released(&format!("{target}.after")));
        let mut record: Value = released(&format!("{target}.record")).parse().unwrap();
        record["file"] = world.text(file).into();
        store_apply_record(&world, file, &record.to_string());

        remove(&world, target).ok();
        assert_eq!(world.read(file), released(&format!("{target}.before")));
    }
}

#[test]
fn remove_takes_its_part_out_of_edited_settings_and_refuses_a_damaged_record() {
    let (target, file) = SETTINGS[0];
    let world = World::new();
    world.file(file, r#"{"a": 2, "b": ["theirs", "mine"]}"#);
    store_apply_record(&world, file, "{");
    assert!(remove(&world, target).err.contains("is damaged"));

    store_apply_record(&world, file, &moved_into(&world, &stored("applied-1.json")));
    remove(&world, target).ok();
    assert_eq!(world.read(file), r#"{"a": 1, "b": ["theirs"]}"#);
}

/// What a program may rely on: each key's type, and the values of the stable keys.
fn promises(value: &Value, path: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(items) => {
            for item in items {
                found.extend(promises(item, &format!("{path}[]")));
            }
            "an array"
        }
        Value::Object(entries) => {
            for (key, entry) in entries {
                found.extend(promises(entry, &format!("{path}.{key}")));
                if STABLE_KEYS.contains(&key.as_str()) && !entry.is_object() {
                    found.insert(format!("{path}.{key} = {entry}"));
                }
            }
            "an object"
        }
    };
    found.insert(format!("{path} is {kind}"));
    found
}

fn broken_promises(then: &str, now: &str) -> Vec<String> {
    let then = promises(&then.parse().unwrap(), "");
    let now = promises(&now.parse().unwrap(), "");
    then.difference(&now).cloned().collect()
}

#[test]
fn json_keeps_its_keys_types_codes_and_verdicts() {
    let world = machine();
    for (name, status, arguments) in [
        (
            "check",
            0,
            "check --format json --with 'targets codex, claude'",
        ),
        ("check-faulty", 1, "check --format json faulty.fence"),
        (
            "status",
            0,
            "status --format json --portable --agent reviewer --target codex",
        ),
        ("diff", 1, "diff --format json small.fence policy.fence"),
        (
            "diff-claude",
            1,
            "diff --format json claude:closed.settings claude:open.settings",
        ),
        (
            "emit",
            0,
            "emit --diagnostics json --portable --target codex 2>&1 >/dev/null",
        ),
    ] {
        let script = format!("\"$0\" --os linux {arguments}");
        let mut command = world.command("sh");
        let ran = Ran::of(
            command.args(["-c", &script, env!("CARGO_BIN_EXE_fencec")]),
            b"",
        );
        assert_eq!(ran.code, status, "{name}: {ran:?}");
        let broken = broken_promises(&released(&format!("{name}.json")), &ran.out);
        assert!(broken.is_empty(), "{name}: {broken:#?}");
    }
}

#[test]
fn new_keys_and_prose_break_no_promise_and_other_changes_do() {
    let then = r#"[{"code": "a", "message": "x"}]"#;
    assert!(broken_promises(then, r#"[{"code": "a", "message": "y", "new": 1}]"#).is_empty());
    for now in [
        r#"[{"code": "b", "message": "x"}]"#,
        r#"[{"code": "a", "message": 1}]"#,
        r#"[{"code": "a"}]"#,
    ] {
        assert_eq!(broken_promises(then, now).len(), 1, "{now}");
    }
}
