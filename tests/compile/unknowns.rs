//! `diff` of tools' own files: what a model does not know is never "same", and what is harmless is.

use serde_json::{Value, json};

use crate::common::World;

const CODEX: &str = "default_permissions = 'p'\nfeatures.network_proxy = true\n\
    permissions.p.extends = ':workspace'\npermissions.p.network.enabled = true\n";

/// The verdict, and each change as `action example`.
fn diff(tool: &str, flags: &[&str], old: &str, new: &str) -> (String, Vec<String>) {
    let world = World::new();
    world.file("old", old).file("new", new);
    let sides = [format!("{tool}:old"), format!("{tool}:new")];
    let ran = world.fencec(&[&["diff", "--format=json", &sides[0], &sides[1]], flags].concat());
    let report: Value = ran.out.parse().unwrap_or_else(|_| panic!("{ran:?}"));
    let verdict = report["verdict"].as_str().unwrap().to_owned();
    assert_eq!(
        ran.code,
        i32::from(verdict == "wider" || verdict == "mixed")
    );
    let changes = report["changes"].as_array().unwrap().iter();
    let words = changes
        .map(|change| [&change["action"], &change["example"]].map(|word| word.as_str().unwrap()));
    (verdict, words.map(|words| words.join(" ")).collect())
}

/// A confining file of the tool, with each dotted key set.
fn settings(tool: &str, keys: &[(&str, Value)]) -> String {
    let mut file = match tool {
        "claude" => json!({
            "sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false},
        }),
        _ => json!({
            "network": {"allowedDomains": [], "deniedDomains": []},
            "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
        }),
    };
    for (key, value) in keys {
        *key.split('.')
            .fold(&mut file, |outer, name| &mut outer[name]) = value.clone();
    }
    file.to_string()
}

#[track_caller]
fn is_never_same(tool: &str, plain: &str, odd: &str, key: &str) {
    for (old, new) in [(plain, odd), (odd, plain), (odd, odd)] {
        let (verdict, changes) = diff(tool, &[], old, new);
        let is_named = changes
            .iter()
            .any(|change| change.starts_with(&format!("unknown {key}")));
        assert!(verdict == "wider" && is_named, "{key}: {changes:?}");
    }
}

#[test]
fn what_a_model_does_not_know_counts_as_wider_on_either_side() {
    let request = json!([{"domain": "a.test", "path": "/admin"}]);
    for (tool, key, value) in [
        ("claude", "openEverything", json!(true)),
        ("claude", "sandbox.filesystem.share", json!(["~"])),
        ("claude", "sandbox.limits", json!("network")),
        ("claude", "sandbox.network.deny", request),
        ("claude", "permissions.allow", json!(["Upload(~/**)"])),
        ("srt", "network.allowEverything", json!(true)),
        ("srt", "network.denyWrite", json!(["a.test/[ab]"])),
        ("srt", "bwrapPath", json!("/bin/other")),
    ] {
        let odd = settings(tool, &[(key, value)]);
        is_never_same(tool, &settings(tool, &[]), &odd, key);
    }
    for (key, value) in [
        ("open_everything", "true"),
        ("features.open_everything", "true"),
        ("features.use_legacy_landlock", "true"),
        ("permissions.p.devices", "'all'"),
        ("permissions.p.network.mode", "'limited'"),
        ("permissions.p.network.domains.\"a?.test\"", "'deny'"),
        ("permissions.p.filesystem.\":home\"", "'write'"),
        ("shell_environment_policy.pass", "['*']"),
    ] {
        is_never_same("codex", CODEX, &format!("{CODEX}{key} = {value}"), key);
    }
}

#[test]
fn import_lists_what_is_unknown() {
    let world = World::new();
    world.file(
        "file",
        settings("claude", &[("openEverything", json!(true))]),
    );
    let policy = world.fencec(&["import", "--from", "claude", "file"]).ok();
    assert!(policy.contains("openEverything"), "{policy}");
}

#[test]
fn what_has_no_bearing_on_access_changes_nothing() {
    let harmless = [
        ("theme", json!("dark")),
        ("_comment", json!("ours")),
        ("hooks", json!({"Stop": []})),
        ("sandbox.limits", json!("all")),
        ("permissions.allow", json!(["Skill(x)"])),
    ];
    let files = [settings("claude", &[]), settings("claude", &harmless)];
    assert_eq!(diff("claude", &[], &files[0], &files[1]).0, "same");

    let more = "model = 'm'\nfeatures.memories = true\nfeatures.use_legacy_landlock = false\n\
        tui.notifications = false\npermissions.p.network.enable_socks5 = false";
    assert_eq!(
        diff("codex", &[], CODEX, &format!("{CODEX}{more}")).0,
        "same"
    );
}

#[test]
fn a_wrong_type_counts_even_in_a_harmless_key() {
    let world = World::new();
    world.file(
        "file",
        settings("claude", &[("respectGitignore", json!("yes"))]),
    );
    let ran = world.fencec(&["diff", "claude:file", "claude:file"]);
    assert!(
        ran.code == 2 && ran.err.contains("`respectGitignore` must be"),
        "{ran:?}"
    );
}

#[test]
fn each_setting_of_claude_that_opens_or_closes_is_seen() {
    let listed = [("sandbox.network.allowedDomains", json!(["*.a.test"]))];
    let plain = settings("claude", &listed);
    let (linux, macos, managed) = ("--os=linux", "--os=macos", "--scope=managed");
    for (flag, key, value, verdict, change) in [
        (
            linux,
            "sandbox.filesystem.allow",
            json!([{"path": ["/out"]}]),
            "wider",
            "write /out",
        ),
        (
            linux,
            "sandbox.filesystem.deny",
            json!(["/a"]),
            "narrower",
            "read /a",
        ),
        (
            linux,
            "sandbox.filesystem.ask",
            json!(["/a"]),
            "narrower",
            "read /a",
        ),
        (
            linux,
            "sandbox.network.deny",
            json!(["x.a.test"]),
            "narrower",
            "connect x.a.test",
        ),
        (
            macos,
            "sandbox.network.ask",
            json!(["x.a.test"]),
            "narrower",
            "connect x.a.test",
        ),
        (
            macos,
            "sandbox.network.allow",
            json!(["b.test"]),
            "wider",
            "connect b.test",
        ),
        (
            macos,
            "sandbox.network.allowLocalPorts",
            json!([80]),
            "wider",
            "connect localhost:80",
        ),
        (
            linux,
            "sandbox.allowNestedUserNamespaces",
            json!(true),
            "wider",
            "grant",
        ),
        (linux, "permissions.allow", json!(["Grep"]), "wider", "read"),
        (
            linux,
            "permissions.defaultMode",
            json!("auto"),
            "wider",
            "read",
        ),
        (
            linux,
            "disableAutoMode",
            json!("disable"),
            "narrower",
            "bypass without",
        ),
        (
            managed,
            "sandbox.allowManagedExcludedCommandsOnly",
            json!(true),
            "narrower",
            "bypass",
        ),
    ] {
        let changed = settings("claude", &[listed[0].clone(), (key, value)]);
        let (found, changes) = diff("claude", &[flag], &plain, &changed);
        let is_named = changes.iter().any(|own| own.starts_with(change));
        assert!(found == verdict && is_named, "{key}: {found} {changes:?}");
    }
}
