//! `fencec import`

use serde_json::{Value, json};

use crate::common::{World, example};

fn import(world: &World, format: &str, text: &str) -> String {
    world
        .file("source", text)
        .fencec(&["import", "--from", format, "source"])
        .ok()
}

/// The world's policy is what `text` imports to.
#[track_caller]
fn imported(format: &str, text: &str) -> (World, String) {
    let world = World::new().for_linux();
    let policy = import(&world, format, text);
    world
        .file("source", text)
        .file("policy.fence", &policy)
        .fencec(&["check"])
        .ok();
    world.fencec(&["fmt", "--check"]).ok();
    if !matches!(format, "cabane" | "agentproto") {
        assert_no_wider(&world, &format!("{format}:source"));
    }
    (world, policy)
}

/// The policy opens nothing beyond the file, but for the temp folder where its heading says so.
#[track_caller]
pub fn assert_no_wider(world: &World, file: &str) {
    let diff = world.fencec(&["diff", "--format=json", file, "policy.fence"]);
    let report: Value = diff.out.parse().unwrap_or_else(|_| panic!("{diff:?}"));
    let names_temp = world
        .read("policy.fence")
        .contains("# - /tmp: it is writable");
    for change in report["changes"].as_array().unwrap() {
        let is_temp = names_temp && change["action"] == "write" && change["example"] == "/tmp";
        assert!(
            change["after"] != "allow" || change["action"] == "unknown" || is_temp,
            "{file}: {change}"
        );
    }
}

#[test]
fn long_lists_of_wildcard_denies_carry_over() {
    for (count, rule, denied, allowed) in [
        (100, "Read(./d#)", "read d99/a", "read d100/a"),
        (20, "Read(//**/*.e#)", "read ~/a.e19", "read ~/a.e20"),
    ] {
        let denies: Vec<_> = (0..count)
            .map(|number| rule.replace('#', &number.to_string()))
            .collect();
        let settings = json!({
            "sandbox": {"enabled": true},
            "permissions": {"deny": denies},
        });
        let world = World::new().for_linux();
        let policy = import(&world, "claude", &settings.to_string());
        world
            .file("policy.fence", &policy)
            .decides(&["--portable"], &[allowed], &[denied]);
    }
}

#[test]
fn claudes_settings_carry_over_from_both_halves() {
    let (world, policy) = imported(
        "claude",
        r#"{"permissions": {"deny": ["Read(./secrets/**)", "Edit(./db/**)"],
            "allow": ["WebFetch(domain:docs.test)"]},
            "env": {"CI": "1", "MY_TOKEN": "hunter2"},
            "sandbox": {"enabled": true, "excludedCommands": ["docker"], "ignoreViolations": {},
              "filesystem": {"allowWrite": ["~/out", "~/.ssh"], "denyRead": ["~/private"]},
              "network": {"allowedDomains": ["*.a.test"], "deniedDomains": ["bad.a.test"]}}}"#,
    );
    world.decides(
        &[],
        &[
            "write ~/out/a",
            "read db/a",
            "connect x.a.test",
            "connect docs.test",
        ],
        &[
            "read secrets/a",
            "write db/a",
            "read ~/private/a",
            "write ~/.ssh/a",
            "connect bad.a.test",
            "connect github.com",
        ],
    );
    for lost in [
        "sandbox.excludedCommands[0]:",
        "sandbox.ignoreViolations:",
        "writes allow \"~/.ssh\":",
        "env.MY_TOKEN:",
    ] {
        assert!(policy.contains(&format!("# - {lost}")), "{lost}\n{policy}");
    }
    assert!(policy.contains("set \"CI\" = \"1\"") && !policy.contains("hunter2"));
}

#[test]
fn codexs_modes_and_filters_are_not_widened() {
    let (world, _) = imported("codex", "sandbox_mode = \"read-only\"\n");
    world.decides(
        &[],
        &["read a"],
        &["write a", "write /tmp/a", "connect github.com"],
    );
    let text = "sandbox_mode = \"workspace-write\"\n[sandbox_workspace_write]\n\
        network_access = true\n\
                [shell_environment_policy]\nexclude = [\"*KEY*\"]\n";
    let (world, _) = imported("codex", text);
    world.decides(
        &[],
        &["write a", "connect a.test", "see PATH"],
        &["write .git/index", "see my_Key"],
    );
}

#[test]
fn an_implied_deny_says_why_it_is_there() {
    let (world, policy) = imported("codex", "sandbox_mode = \"workspace-write\"\n");
    assert!(
        policy
            .contains("\"/tmp/{.agents,.aws,.codex,.git}\" because \"the tool keeps it read-only"),
        "{policy}"
    );
    world.decides(&[], &["write /tmp/a"], &["write /tmp/.git/a"]);
}

#[test]
fn the_temp_folder_turns_read_only_just_where_the_file_means_that() {
    for (format, text, is_writable) in [
        ("claude", r#"{"sandbox": {"enabled": true}}"#, true),
        (
            "claude",
            r#"{"sandbox": {"enabled": true, "filesystem": {"denyWrite": ["/tmp"]}}}"#,
            false,
        ),
        ("srt", &srt_settings(""), true),
        ("srt", &srt_settings("").replace(r#"["."]"#, "[]"), false),
    ] {
        let (world, policy) = imported(format, text);
        assert_eq!(
            world.explain(&[], &["write /tmp/a"]),
            [is_writable],
            "{policy}"
        );
    }
}

#[test]
fn a_deny_that_the_tool_does_not_enforce_is_kept() {
    let off = r#"{"sandbox": {"enabled": false, "filesystem": {"denyRead": ["~/a", "b"]},
        "credentials": {"envVars": [{"name": "C", "mode": "deny"}]}}}"#;
    let (world, _) = imported("claude", off);
    world.decides(
        &[],
        &["read ~/b", "see D"],
        &["read ~/a", "read b", "see C"],
    );

    let lists = r#""filesystem": {"denyRead": ["/**/*.kdbx", "$HOME/a"], "allowWrite": ["."],
        "denyWrite": ["**/*.lock"]}, "network": {"allowedDomains": [], "deniedDomains": []}"#;
    for (format, text) in [
        ("srt", format!("{{{lists}}}")),
        (
            "claude",
            format!(r#"{{"sandbox": {{"enabled": true, {lists}}}}}"#),
        ),
    ] {
        let (world, policy) = imported(format, &text);
        let denied = ["read ~/b.kdbx", "read ~/a", "write a/b.lock"];
        world.decides(&["--portable"], &["read a/b.lock", "write a/b"], &denied);
        assert!(
            policy.contains("filesystem.denyWrite[0]: kept as meant"),
            "{policy}"
        );
    }

    let rules = r#"{"permissions": {"deny":
        ["Write(./a/b)", "Edit(/db/**)", "Read(/etc/shadow)", "Read(**/*.[pP]em)"]}}"#;
    let denied = [
        "write a/b",
        "write db/a",
        "read /etc/shadow",
        "read a/b.Pem",
    ];
    imported("claude", rules)
        .0
        .decides(&[], &["read db/a", "read a.gem"], &denied);
}

#[test]
fn a_deny_that_a_shared_file_cannot_hold_is_tolerated_there() {
    for (scope, rule, kind) in [
        ("managed", "Edit(**/*.lock)", "glob"),
        ("project", "Read(../other/**)", "shared-path"),
    ] {
        let world = World::new();
        world.file(
            "source",
            json!({"permissions": {"deny": [rule]}}).to_string(),
        );
        let policy = world
            .fencec(&[
                "import",
                "--os=linux",
                "--from=claude",
                "--scope",
                scope,
                "source",
            ])
            .ok();
        let (without, _) = policy
            .split_once(&format!("tolerate wider {kind} on claude"))
            .unwrap();
        for (text, code) in [(policy.as_str(), 0), (without, 1)] {
            world.file("policy.fence", text);
            let ran = world.fencec(&[
                "emit",
                "--portable",
                "--os=linux",
                "--target=claude",
                "--scope",
                scope,
            ]);
            assert_eq!(ran.code, code, "{text}{ran:?}");
        }
    }
}

#[test]
fn a_rule_on_a_whole_tool_is_not_taken_for_commands() {
    let text = r#"{"permissions": {"ask": ["Edit"], "deny": ["WebFetch"]},
        "sandbox": {"enabled": true, "network": {"allowedDomains": ["a.test"]}}}"#;
    let (world, _) = imported("claude", text);
    world.decides(&[], &["write a", "connect a.test"], &["connect b.test"]);
}

#[test]
fn a_folder_beside_the_workspace_stays_beside_it() {
    let text = r#"{"permissions": {"additionalDirectories": ["../common/"]}}"#;
    let (_, policy) = imported("claude", text);
    assert!(policy.contains("allow \"../common\""), "{policy}");
}

fn srt_settings(rules: &str) -> String {
    let allowed =
        r#"["a.test", "b.test", "*.c.test", "*.d.test", "e.test", "f.test", "192.0.2.1"]"#;
    let files = r#""filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}"#;
    format!(
        r#"{{{files}, "network": {{"allowedDomains": {allowed}, "deniedDomains": []{rules}}}}}"#
    )
}

#[test]
fn a_rule_of_srts_on_requests_is_carried_or_its_host_closed() {
    let limited = [
        "request POST a.test/admin",
        "request PUT git.c.test/r/push",
        "connect x-upload.d.test",
        "connect e.test",
    ];
    imported("srt", &srt_settings(""))
        .0
        .decides(&[], &limited, &[]);

    let rules = r#", "denyWrite": ["a.test/admin", {"path": ["git.c.test/**/push"]}],
        "askRead": ["*-upload.d.test"],
        "allowRead": ["e.test"], "allowWrite": ["f.test"]"#;
    let (world, policy) = imported("srt", &srt_settings(rules));
    world.decides(
        &[],
        &[
            "request GET a.test/admin",
            "connect x.c.test",
            "connect f.test",
        ],
        &limited,
    );
    assert!(policy.contains(
        "# - network.allowRead[0]: a policy cannot say this rule on requests, so it closes e.test\n"
    ));

    let (world, _) = imported(
        "srt",
        &srt_settings(r#", "deniedResolvedAddresses": ["10.0.0.0/8"]"#),
    );
    world.decides(
        &[],
        &["connect 192.0.2.1"],
        &["connect b.test", "connect x.c.test"],
    );
}

#[test]
fn a_home_that_is_written_out_earns_a_hint() {
    let (world, policy) = imported(
        "claude",
        r#"{"permissions": {"deny": ["Read(//home/ann/notes/**)"]}}"#,
    );
    assert!(
        policy.contains("deny \"/home/ann/notes\"") && policy.contains("pass `--home"),
        "{policy}"
    );
    let policy = world
        .fencec(&[
            "import",
            "--home",
            "/home/ann",
            "--from",
            "claude",
            "source",
        ])
        .ok();
    assert!(
        policy.contains("deny \"~/notes\"") && !policy.contains("pass `--home"),
        "{policy}"
    );
}

#[test]
fn our_own_artifacts_come_back_no_wider() {
    for (name, target) in ["first", "strict", "ci"]
        .into_iter()
        .flat_map(|name| ["claude", "codex", "srt"].map(|target| (name, target)))
    {
        let artifact = World::with(&example(name))
            .for_linux()
            .fencec(&["emit", "--portable", "--target", target])
            .ok();
        let (world, policy) = imported(target, &artifact);
        assert!(!policy.contains("./.claud"), "{policy}");
        world.decides(&["--portable"], &["write a"], &["read ~/.ssh/a"]);
    }
}

#[test]
fn cabanes_rules_carry_over_and_its_tokens_do_not() {
    const ID: &str = "0b7e6c1a-52d4-4c3e-9a55-3f1d2e4b6a70";
    let (world, policy) = imported(
        "cabane",
        &format!(
            r#"{{"token": "hunter2", // a comment
                "agents": {{"{ID}": {{"sandbox": "none"}}}},
                "runners": {{"enabled": true, "sandbox": "os", "extra": "hunter2", "policy": {{
                  "hosts": {{"allow": ["*.a.test",], "deny": ["bad.a.test"], "defaults": false}},
                  "filesystem": {{"denyRead": ["~/notes/[ab].txt"], "allowRead": ["~/.aws"],
                      "allowWrite": ["~/out"]}}}}}}}}"#
        ),
    );
    let denied = [
        "connect bad.a.test",
        "connect github.com",
        "read ~/notes/a.txt",
        "read ~/.aws/a",
        "read ~/x/.cabane",
    ];
    world.decides(&[], &["connect x.a.test", "write ~/out/a"], &denied);
    world.decides(&["--agent", ID], &["read ~/.aws/a"], &[]);
    assert!(
        policy.contains("# - runners.extra:")
            && policy.contains("# - reads allow \"~/.aws\"")
            && !policy.contains("hunter2")
    );
}

#[test]
fn in_cabane_only_a_read_allow_reopens_a_denied_path() {
    let (world, policy) = imported(
        "cabane",
        r#"{"runners": {"policy": {"filesystem": {"denyRead": ["~/private"],
            "allowRead": ["~/private/shown"],
            "allowWrite": ["~/private/out", "~/private/shown"]}}}}"#,
    );
    world.decides(&[], &["write ~/private/shown/a"], &["read ~/private/out/a"]);
    assert!(
        policy.contains("# - writes allow \"~/private/out\": here it would beat"),
        "{policy}"
    );
}

#[test]
fn agentprotos_adapter_inherits_nothing() {
    let (world, _) = imported(
        "agentproto",
        r#"{"mode": "strict", "extraReadPaths": ["/home/user/a*"],
            "adapterSpawn": {"mode": "workspace", "extraWritePaths": ["/home/user/b"]}}"#,
    );
    world.decides(
        &["--portable"],
        &["read ~/a*"],
        &[
            "read ~/ab",
            "read ~/.gitconfig",
            "write ~/b",
            "connect a.test",
        ],
    );
    world.decides(
        &["--portable", "--agent", "adapter"],
        &["write ~/b/c", "connect a.test"],
        &["read ~/a*"],
    );
}

#[test]
fn a_refusal_names_its_cause_and_prints_no_policy() {
    for (format, text, cause) in [
        ("claude", "{", "not JSON"),
        ("codex", "sandbox_mode = 3", "sandbox_mode"),
        ("cabane", "{\n\"token\": hunter2}", "line 2"),
        (
            "cabane",
            r#"{"agents": {"me": {"sandbox": "os"}}}"#,
            "must be a UUID",
        ),
        (
            "cabane",
            r#"{"runners": {"policy": {"hosts": {"deny": "a.test"}}}}"#,
            "hosts.deny must be a list",
        ),
        (
            "cabane",
            r#"{"runners": {"policy": {"hosts": {"deny": ["10.0.0.0/8"]}}}}"#,
            "cannot be carried",
        ),
        ("agentproto", "[]", "no JSON object"),
    ] {
        let ran = World::new()
            .file("source", text)
            .fencec(&["import", "--from", format, "source"]);
        assert!(
            ran.code == 2
                && ran.out.is_empty()
                && ran.err.contains(cause)
                && !ran.err.contains("hunter2"),
            "{ran:?}"
        );
    }
}
