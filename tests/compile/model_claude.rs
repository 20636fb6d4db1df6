//! Hand-written settings of Claude Code, read back through `explain --artifact`.

use serde_json::{Value, json};

use crate::common::{Ran, World};

const FILE: [&str; 4] = ["--target", "claude", "--artifact", "settings.json"];
const TOOLS: &[&str] = &["--via", "tools"];

/// The settings, in a sandbox with no way round it.
fn with(mut settings: Value) -> World {
    for (key, value) in [
        ("enabled", true),
        ("failIfUnavailable", true),
        ("allowUnsandboxedCommands", false),
    ] {
        settings["sandbox"][key] = json!(value);
    }
    with_text(&settings.to_string())
}

fn with_text(text: &str) -> World {
    let world = World::with("").for_linux();
    world.file("settings.json", text);
    world
}

#[track_caller]
fn decides(world: &World, flags: &[&str], allowed: &[&str], denied: &[&str]) {
    world.decides(&[&FILE, flags].concat(), allowed, denied);
}

fn ask(world: &World, words: &[&str]) -> Ran {
    world.fencec(&[&["explain"], words, &FILE].concat())
}

/// Asserts that there is one remark for each of `expected`, which gives its start and a part of its
/// text.
#[track_caller]
fn remarks(world: &World, flags: &[&str], expected: &[(&str, &str)]) {
    let printed = ask(world, &[&["read", "a"], flags].concat()).err;
    for (start, part) in expected {
        assert!(
            printed
                .lines()
                .any(|line| line.starts_with(start) && line.contains(part)),
            "{start}: {printed}"
        );
    }
    assert_eq!(printed.lines().count(), expected.len(), "{printed}");
}

#[test]
fn the_deepest_read_entry_wins_and_any_write_deny_does() {
    let world = with(json!({"sandbox": {"filesystem": {
        "denyRead": ["~", "~/docs/private", "~/tie"],
        "allowRead": ["~/docs", "~/docs/private/open", "~/tie"],
        "denyWrite": ["~/ws/vendor"],
        "allowWrite": ["~/out", "~/ws/vendor/mine"],
    }}}));
    world.file("~/out/a", "").file("vendor/mine/a", "");
    let allowed = [
        "read ~/docs/a",
        "read ~/docs/private/open/a",
        "read ~/tie",
        "read ~/out/a",
        "write ~/out/a",
        "write a",
    ];
    let denied = [
        "read ~/a",
        "read ~/docs/private/a",
        "write ~/docs/a",
        "write vendor/mine/a",
        "write .mcp.json",
    ];
    decides(&world, &[], &allowed, &denied);
    decides(
        &world,
        TOOLS,
        &["read a"],
        &["read ~/docs/a", "write a", "write ~/out/a"],
    );
}

#[test]
fn a_read_wildcard_holds_inside_a_reopened_folder() {
    let world = with(json!({"sandbox": {"filesystem": {
        "denyRead": ["~/**/secret"],
        "allowRead": ["~/a/b/c", "~/a/secret"],
    }}}));
    let denied = [
        "read secret",
        "read ~/a/b/c/secret",
        "read ~/a/secret/d/secret",
        "write d/secret",
    ];
    decides(
        &world,
        &[],
        &["read ~/a/secret/d", "read ~/a/b/c/d"],
        &denied,
    );
}

#[test]
fn a_reopened_file_stays_writable_and_a_reopened_folder_does_not() {
    let world = with(json!({
        "sandbox": {
            "filesystem": {"denyRead": ["~/ws/k*"], "allowRead": ["~/ws/key", "~/ws/keys"]},
        },
    }));
    world.file("key", "").file("keys/a", "");
    decides(
        &world,
        &[],
        &["write key", "read keys/a"],
        &["write keys/a", "read kept"],
    );
}

#[test]
fn permission_rules_bind_the_tools_and_feed_bash() {
    let world = with(json!({
        "sandbox": {"filesystem": {"allowRead": ["~/closed/open"]}},
        "permissions": {
            "allow": ["Read(~/**)", "Edit(~/out/**)", "Edit(./**)"],
            "ask": ["Edit(./asked/a)"],
            "deny": ["Read(~/closed)", "Edit(vendor/**)", "Read(.env)", "Edit(**/*.cfg)"],
        },
    }));
    world.file("~/out/a", "");
    let allowed = ["write ~/out/a", "write a"];
    let denied = ["read ~/closed/a", "write vendor/a", "read .env"];
    let bash_only = [
        "read ~/closed/open",
        "read d/.env",
        "write a.cfg",
        "write asked/a",
        "read /etc/a",
    ];
    decides(&world, &[], &[&allowed[..], &bash_only].concat(), &denied);
    decides(
        &world,
        TOOLS,
        &allowed,
        &[&denied[..], &bash_only, &["write .git/a"]].concat(),
    );
    decides(
        &world,
        &["--portable", "--os", "macos"],
        &["write a"],
        &["write d/a.cfg", "write VENDOR/a"],
    );
}

#[test]
fn each_scope_has_its_own_base() {
    let world = with(json!({
        "sandbox": {"filesystem": {"denyRead": ["./a"]}},
        "permissions": {"deny": ["Read(/b)"]},
    }));
    let in_project = ["read a", "read b"];
    let in_user = ["read ~/.claude/a", "read ~/.claude/b"];
    decides(&world, &["--scope", "project"], &in_user, &in_project);
    decides(&world, &["--scope", "user"], &in_project, &in_user);
    decides(
        &world,
        &[],
        &[in_project, in_user, ["read /a", "read /b"]].concat(),
        &[],
    );
    let own_folder = "file's own folder";
    remarks(
        &world,
        &[],
        &[
            ("note: sandbox.filesystem.denyRead[0]", own_folder),
            ("note: permissions.deny[0]", own_folder),
        ],
    );
}

#[test]
fn each_place_has_its_own_escapes() {
    let world = with(json!({
        "sandbox": {
            "filesystem": {"denyRead": ["~/ws/a[[]1]", "~/ws/b[*]"], "denyWrite": ["~/ws/c[1]"]},
        },
        "permissions": {"deny": [r"Read(~/ws/d\[1\])", "Read(~/ws/e[a-c])", "Read(~/ws/f[!x])"]},
    }));
    world.file("c[1]", "");
    let allowed = ["read a1", "read bb", "write c1", "read d[1]", "read ed"];
    decides(
        &world,
        &[],
        &allowed,
        &["read a[1]", "read b*", "write c[1]", "read eb"],
    );
    decides(
        &world,
        TOOLS,
        &["read d1", "read ed", "read fy"],
        &["read d[1]", "read eb", "read eB", "read fx"],
    );
}

fn with_mode_and_key(mode: &str, key: &str) -> World {
    let permissions = json!({
        "defaultMode": mode,
        key: true,
        "additionalDirectories": ["~/more"],
        "allow": ["Edit(~/*/w)"],
    });
    let world = with(json!({"permissions": permissions}));
    world.file("~/more/a", "");
    world
}

#[test]
fn the_mode_and_the_working_folders_decide_the_rest_for_the_tools() {
    let plain = with_mode_and_key("default", "denyInsteadOfPrompting");
    decides(
        &plain,
        TOOLS,
        &["read ~/more/a", "write ~/b/w", "read ~/b/w"],
        &["write a", "write ~/more/a", "read ~/a"],
    );
    decides(&plain, &[], &["write ~/more/a"], &["write ~/b/w"]);
    let held = with_mode_and_key("acceptEdits", "blockReadsOutsideWorkingDirectories");
    decides(
        &held,
        TOOLS,
        &["write a", "write ~/more/a"],
        &["read ~/b/w", "write ~/b/w"],
    );
    decides(
        &held,
        &[],
        &["read a", "read /etc/a"],
        &["read ~/a", "read /srv/a"],
    );
    let bypass = with_mode_and_key("bypassPermissions", "blockWritesOutsideWorkingDirectories");
    decides(
        &bypass,
        TOOLS,
        &["read ~/a", "write .git/a", "connect a.test"],
        &["write ~/b/w"],
    );
}

#[test]
fn credentials_are_withheld_from_bash() {
    let world = with(json!({
        "sandbox": {
            "filesystem": {"allowRead": ["~/.aws", "~/token"]},
            "credentials": {
                "files": [{"path": "~/token", "mode": "deny"}],
                "envVars": [{"name": "DENIED", "mode": "deny"}, {"name": "MASKED", "mode": "mask"}],
            },
        },
        "env": {"SET": "1"},
    }));
    let denied = [
        "read ~/.ssh/id",
        "read ~/token",
        "see DENIED",
        "see MASKED",
        "see SET",
    ];
    decides(
        &world,
        &[],
        &["read ~/.aws/config", "read ~/.netrc", "see GITHUB_TOKEN"],
        &denied,
    );
    decides(
        &world,
        &["--scope", "project"],
        &["see MASKED"],
        &["see DENIED"],
    );
    decides(
        &with(json!({"sandbox": {"credentials": {"preset": "none"}}})),
        &[],
        &["read ~/.ssh/id"],
        &[],
    );
}

#[test]
fn bash_knows_ports_and_web_fetch_only_its_own_rules() {
    let world = with(json!({
        "sandbox": {
            "network": {
                "allowedDomains": ["*.a.test", "localhost"],
                "deniedDomains": ["*:8080", "x.b.test"],
            },
        },
        "permissions": {"allow": ["WebFetch(domain:*.b.test)", "WebFetch(domain:c.test:443)"]},
    }));
    let denied = [
        "connect a.test",
        "connect x.a.test:8080",
        "connect x.b.test",
        "connect c.test:80",
        "connect localhost",
    ];
    decides(
        &world,
        &[],
        &["connect x.y.a.test", "connect y.b.test", "connect c.test"],
        &denied,
    );
    decides(
        &world,
        TOOLS,
        &["connect x.b.test", "connect docs.python.org"],
        &["connect x.a.test", "connect c.test"],
    );
}

#[test]
fn a_project_cannot_make_the_host_list_strict() {
    let world = with(json!({
        "sandbox": {"network": {"strictAllowlist": true}},
        "permissions": {"defaultMode": "bypassPermissions"},
    }));
    decides(&world, &[], &[], &["connect a.test"]);
    decides(&world, &["--scope", "project"], &["connect a.test"], &[]);
    let expected = [
        ("note: sandbox.network.strictAllowlist", "ignored"),
        ("wider: permissions.defaultMode", "nobody"),
    ];
    remarks(&world, &["--scope", "project"], &expected);
}

#[test]
fn missing_paths_and_links_count_as_on_the_machine() {
    let world = with(json!({"sandbox": {"filesystem": {
        "denyWrite": ["~/ws/parent/child"],
        "allowWrite": ["~/missing", "~/granted"],
        "denyRead": ["~/ws/denied", "~/hidden"],
        "allowRead": ["~/hidden/near", "~/hidden/far"],
    }}}));
    world
        .file("~/one/a", "")
        .file("~/two/a", "")
        .file("~/hidden/inner/a", "");
    world.link("denied", "~/one").link("~/granted", "~/two");
    world
        .link("~/hidden/near", "~/hidden/inner")
        .link("~/hidden/far", "~/two");
    let denied = [
        "write parent/other",
        "write ~/missing/a",
        "read ~/one/a",
        "write ~/granted/a",
        "read ~/hidden/far/a",
    ];
    decides(&world, &[], &["read ~/hidden/near/a"], &denied);
    let portable = [
        "--portable",
        "--home",
        "/home/user",
        "--workspace",
        "/home/user/ws",
    ];
    decides(
        &world,
        &portable,
        &["write parent/other", "write ~/missing/a"],
        &["write parent/child"],
    );
}

#[test]
fn an_answer_quotes_its_entry() {
    let world = with(json!({"permissions": {"deny": ["Read(~/a)"]}}));
    assert!(
        ask(&world, &["read", "~/a/b"])
            .out
            .ends_with("  by    permissions.deny \"Read(~/a)\"\n")
    );
}

#[test]
fn what_is_ignored_gets_a_remark() {
    let world = with(json!({
        "theme": "dark",
        "permisions": {},
        "sandbox": {
            "deniedDomains": [],
            "filesystem": {"denyReed": [], "denyRead": ["$HOME/a"], "denyWrite": ["~/*.cfg"]},
            "network": {"allowedDomains": ["https://example.com/a"]},
        },
        "permissions": {
            "deny": ["Read(a", "Write(a)", "Glob(a)", "WebFetch(a.test)", "Raed(a)", "Bash(rm *)"],
        },
    }));
    let expected = [
        ("unknown: permisions", "did you mean `permissions`?"),
        (
            "unknown: sandbox.deniedDomains",
            "belongs in `sandbox.network`",
        ),
        (
            "unknown: sandbox.filesystem.denyReed",
            "did you mean `denyRead`?",
        ),
        ("note: sandbox.filesystem.denyRead[0]", "not expanded"),
        ("note: sandbox.filesystem.denyWrite[0]", "dropped"),
        (
            "note: sandbox.network.allowedDomains[0]",
            "write `example.com`",
        ),
        ("note: permissions.deny[0]", "malformed"),
        ("note: permissions.deny[1]", "`Edit(…)`"),
        ("note: permissions.deny[2]", "`Read(…)`"),
        ("note: permissions.deny[3]", "domain:"),
        ("unknown: permissions.deny[4]", "did you mean `Read`?"),
    ];
    remarks(&world, &["--os", "linux"], &expected);
}

#[test]
fn every_way_out_gets_a_remark() {
    let sandbox = json!({"enabled": true, "excludedCommands": ["docker \
        *"], "network": {"allowAllUnixSockets": true}});
    let expected = [
        ("wider: sandbox.failIfUnavailable", "cannot start"),
        ("wider: sandbox.allowUnsandboxedCommands", "outside"),
        ("wider: sandbox.excludedCommands[0]", "`docker *`"),
        (
            "wider: sandbox.network.allowAllUnixSockets",
            "every Unix socket",
        ),
    ];
    remarks(
        &with_text(&json!({"sandbox": sandbox}).to_string()),
        &[],
        &expected,
    );

    let unconfined =
        with_text("\u{feff}{\r\n\"permissions\": {\"deny\": [\"Read(~/a)\"]}\r\n}\r\n");
    remarks(
        &unconfined,
        &[],
        &[("wider: sandbox.enabled", "unconfined")],
    );
    decides(&unconfined, &[], &["write ~/a", "connect a.test"], &[]);
    decides(&unconfined, TOOLS, &["read a"], &["read ~/a"]);
}

#[test]
fn a_file_that_claude_code_drops_is_an_error() {
    let faults = [
        ("{\"sandbox\": {},}", "not JSON"),
        ("[]", "one object"),
        (r#"{"model": null}"#, "`model` must be a string"),
        (
            r#"{"sandbox": {"enabled": "true"}}"#,
            "`sandbox.enabled` must be true or false",
        ),
        (
            r#"{"permissions": {"deny": ["Read", 1]}}"#,
            "`permissions.deny[1]` must be a string",
        ),
        (r#"{"permissions": {"defaultMode": "never"}}"#, "`dontAsk`"),
        (
            r#"{"sandbox": {"credentials": {"envVars": [{"name": "AWS_*", "mode": "deny"}]}}}"#,
            "exact name",
        ),
        (
            r#"{"sandbox": {"credentials": {"files": [{"path": "~/a"}]}}}"#,
            "needs a `mode`",
        ),
    ];
    for (text, why) in faults {
        let ran = ask(&with_text(text), &["read", "a"]);
        assert!(ran.code == 2 && ran.err.contains(why), "{text}: {ran:?}");
    }
}

fn rules_for(odd: &[&str], tool: &str) -> Vec<String> {
    odd.iter().map(|text| format!("{tool}({text})")).collect()
}

#[test]
fn odd_entries_leave_the_others_in_force() {
    let odd = [
        "",
        "[",
        "[]",
        "[z-a]",
        "]é[",
        "\\",
        "~x",
        "~/a/../b/*/..",
        "!a",
        "~/**/**/[",
        "\0",
        ":",
        "*:",
    ];
    let deny = [
        &rules_for(&odd, "Read")[..],
        &rules_for(&odd, "Edit"),
        &rules_for(&odd, "WebFetch"),
        &["Read(~/a)".to_owned()],
    ]
    .concat();
    let world = with(json!({
        "sandbox": {
            "filesystem": {"denyRead": odd, "allowWrite": odd},
            "network": {"deniedDomains": odd},
        },
        "permissions": {"deny": deny},
    }));
    decides(
        &world,
        &["--scope", "project"],
        &["read /etc/a"],
        &["read ~/a"],
    );
}

#[test]
fn two_stars_allow_no_host() {
    let world =
        with(json!({"sandbox": {"network": {"allowedDomains": ["**.a.test", "*.b.test"]}}}));
    decides(
        &world,
        &[],
        &["connect x.b.test"],
        &["connect x.a.test", "connect a.test"],
    );
    remarks(&world, &[], &[("", "a wildcard is one star")]);
}

#[test]
fn on_macos_hiding_does_not_protect_so_the_artifact_denies_writing_too() {
    let macos = ["--portable", "--os=macos"];
    let world = with(json!({"sandbox": {"filesystem": {"denyRead": ["~/workspace/**/*.pem"]}}}));
    decides(&world, &macos, &["write a/key.pem"], &["read a/key.pem"]);

    let world = World::with("reads { deny \"**/*.pem\" }");
    for scope in ["--scope=flag", "--scope=project", "--scope=managed"] {
        let flags = [&["--target=claude", scope], &macos[..]].concat();
        world.decides(
            &flags,
            &["write a/f"],
            &["read a/key.pem", "write a/key.pem"],
        );
    }
}
