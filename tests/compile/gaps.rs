//! What each target says that it cannot do.

use serde_json::Value;

use crate::common::{Ran, World, gaps};

fn emit(world: &World, target: &str) -> Ran {
    world.fencec(
        &[
            &["emit", "--diagnostics=json", "--target"],
            &target.split(' ').collect::<Vec<_>>()[..],
        ]
        .concat(),
    )
}

#[test]
fn a_plain_strict_policy_needs_no_tolerate() {
    let world =
        World::with("mode strict\nhosts { allow \"api.example.com\" }\nreads { deny \"**/.env\" }");
    world.fencec(&["check", "--deny-warnings"]).ok();
    for target in ["seatbelt", "bwrap", "codex", "claude", "srt"] {
        assert!(!emit(&world, target).ok().is_empty());
    }
}

#[test]
fn an_empty_policy_has_no_gap_anywhere() {
    for target in [
        "seatbelt",
        "bwrap",
        "bwrap --format=json",
        "codex",
        "codex --scope=managed",
        "claude",
        "claude --scope=project",
        "srt",
    ] {
        assert_eq!(
            gaps(&emit(&World::with(""), target).err),
            [""; 0],
            "{target}"
        );
    }
}

fn is_note_on(gap: &str, found: &Value) -> bool {
    found["data"]["gap"]["kind"] == gap.split(' ').nth(1).unwrap() && found["severity"] == 3
}

#[test]
fn each_loss_is_named() {
    let cases = [
        ("seatbelt", "env { deny \"A\" }", "wider env-filter"),
        ("seatbelt", "env { mode allowlist }", "wider env-filter"),
        ("seatbelt", "env { set \"A\" = \"1\" }", "wider env-filter"),
        (
            "seatbelt",
            "hosts { allow \"a.test\" }",
            "narrower host-list",
        ),
        (
            "seatbelt",
            "grant nested-sandbox",
            "narrower nested-sandbox",
        ),
        (
            "bwrap",
            "hosts { mode open; deny \"a.test\" }",
            "narrower host-deny",
        ),
        ("bwrap", "hosts { listen 3000 }", "narrower listen"),
        (
            "bwrap",
            "env { mask \"A\" for \"a.test\" }",
            "narrower mask",
        ),
        ("bwrap", "reads { deny \"/dev/kvm\" }", "wider devices"),
        (
            "bwrap",
            "writes { allow \"~/new.json\" }",
            "narrower missing-path",
        ),
        ("bwrap", "writes { deny \"./link\" }", "wider link"),
        (
            "codex",
            "hosts { mode open; deny \"*.a.test\" except \"x.a.test\" }",
            "narrower host-except",
        ),
        (
            "codex",
            "hosts { allow \"a.test\"; deny \"a.test:22\" }",
            "narrower host-port",
        ),
        (
            "codex",
            "env { deny \"A*\" except \"AB\" }",
            "narrower env-except",
        ),
        (
            "codex",
            "reads { deny \"./a\"; allow \"./a/b\" }",
            "narrower read-in-deny",
        ),
        (
            "codex",
            "reads { deny \"**/*.pem\" except \"./a\" }",
            "narrower glob-except",
        ),
        ("codex", "sockets { allow \"/run/a\" }", "narrower socket"),
        ("codex --os=macos", "grant tls-trust", "narrower service"),
        (
            "codex --os=macos",
            "reads { deny \"**/secrets\" }",
            "narrower folder-removal",
        ),
        (
            "codex --os=macos",
            "reads { deny \"/\"; allow \"/usr\" }",
            "wider system-path",
        ),
        (
            "codex --scope=managed",
            "env { deny \"A\" }",
            "wider env-filter",
        ),
        (
            "codex --scope=managed",
            "writes { deny \"./*/a\" }",
            "wider glob",
        ),
        (
            "claude",
            "writes { deny \"./a\"; allow \"./a/b\" }",
            "narrower write-in-deny",
        ),
        (
            "claude",
            "hosts { allow \"localhost\" }",
            "narrower loopback",
        ),
        (
            "claude",
            "grant project-hooks only \".idea\"",
            "narrower tool-protected",
        ),
        (
            "claude --os=macos --portable",
            "mode strict; writes { allow \"/opt/[a]\" }",
            "narrower path-text",
        ),
        (
            "claude",
            "prompts never; writes { allow \"/dev/kvm\" }",
            "narrower devices",
        ),
        (
            "codex --os=macos",
            "writes { allow \"/dev/kvm\" }",
            "narrower devices",
        ),
        ("srt", "writes { allow \"/dev/kvm\" }", "narrower devices"),
        ("claude", "mode strict", "narrower tool-reads"),
        (
            "claude",
            "env { set \"NODE_OPTIONS\" = \"-r ./a.js\" }",
            "narrower env-set",
        ),
        ("claude", "env { set \"PATH\" = \"/bin\" }", "wider env-set"),
        ("claude", "reads { deny \"~/a\\?\" }", "narrower path-text"),
        (
            "claude --scope=project",
            "reads { deny \"../other\" }",
            "wider shared-path",
        ),
        (
            "claude --scope=project",
            "reads { deny \"/var/tmp\" }",
            "wider shared-path",
        ),
        (
            "claude --scope=managed",
            "env { deny \"A*\" }",
            "wider env-glob",
        ),
        ("srt", "hosts { mode open }", "narrower host-list"),
        ("srt", "hosts { allow \"intranet\" }", "narrower host-list"),
        ("srt", "reads { deny \"/tmp\" }", "narrower host-list"),
        (
            "srt --os=macos",
            "writes { deny \"./?\" except \"./?/a\" }",
            "narrower write-in-deny",
        ),
        ("srt", "hosts { allow \"localhost\" }", "narrower loopback"),
        ("srt", "env { set \"A\" = \"1\" }", "narrower env-set"),
        ("srt", "env { set \"PATH\" = \"/bin\" }", "wider env-set"),
        ("srt", "grant nested-sandbox", "narrower nested-sandbox"),
        (
            "srt",
            "writes { deny \"./a\"; allow \"./a/b\" }",
            "narrower write-in-deny",
        ),
    ];
    for (target, policy, gap) in cases {
        // The folder above the world has another real name on a Mac.
        let world = World::new();
        let above = world.root.parent().unwrap().to_str().unwrap();
        let policy = policy.replace("/var/tmp", above);
        world.file("policy.fence", &policy);
        world.file("a/b/file", "").link("link", "a");
        let os = if target.contains("--os") || target == "seatbelt" {
            ""
        } else {
            " --os=linux"
        };
        let ran = emit(&world, &format!("{target}{os}"));
        assert!(
            gaps(&ran.err).contains(&gap.to_owned()),
            "{target}, {policy}: {:?}",
            gaps(&ran.err)
        );
        assert_eq!(
            (ran.code, ran.out.is_empty()),
            if gap.starts_with("wider") {
                (1, true)
            } else {
                (0, false)
            },
            "{target}, {policy}"
        );
        let name = target.split(' ').next().unwrap();
        world.file(
            "policy.fence",
            format!("{policy}\ntolerate {gap} on {name} because \"a test\""),
        );
        let ran = emit(&world, &format!("{target}{os}"));
        assert!(
            ran.code == 0
                && crate::common::diagnostics(&ran.err)
                    .iter()
                    .any(|found| is_note_on(gap, found)),
            "{target}, {policy}: {}",
            ran.err
        );
    }
}

#[test]
fn a_wider_gap_fails_check_only_for_a_listed_target() {
    let world = World::with("reads { deny \"/proc/cpuinfo\" }");
    assert!(
        world
            .fencec(&["check", "--deny-warnings"])
            .ok()
            .contains("gaps: devices")
    );
    assert_eq!(
        world.fencec(&["check", "--with", "targets seatbelt"]).code,
        0
    );
    assert_eq!(world.fencec(&["check", "--with", "targets bwrap"]).code, 1);
}

#[test]
fn claude_gets_the_present_names_of_a_variable_wildcard() {
    let mut world = World::with("env { deny \"*TOKEN*\" }");
    world.set("MY_TOKEN_2", "x");
    let ran = emit(&world, "claude");
    assert_eq!(gaps(&ran.err), ["at-launch env-glob"]);
    assert!(ran.out.contains("\"MY_TOKEN_2\"") && !ran.out.contains("*TOKEN*"));
}

#[test]
fn shared_artifacts_name_nobodys_home_or_workspace() {
    let mut world = World::with(
        "mode strict\nuse node, rust\nreads { allow \"~/docs\"; deny \"**/.env\" }\n\
         writes { deny \"./vendor\" }",
    );
    world.set("XDG_CONFIG_HOME", &world.text("~/cfg"));
    world
        .file("vendor/a", "")
        .file("a/.env", "")
        .file("~/sync/a", "")
        .link("~/docs", "~/sync")
        .sh("git init -q");
    for target in [
        "claude --scope=project",
        "claude --scope=managed",
        "codex --scope=managed",
    ] {
        for prompts in ["keep", "never"] {
            let artifact = world
                .fencec(
                    &[
                        &["emit", "--with", &format!("prompts {prompts}"), "--target"],
                        &target.split(' ').collect::<Vec<_>>()[..],
                    ]
                    .concat(),
                )
                .ok();
            assert!(artifact.contains("~/docs") && artifact.contains("vendor"));
            assert!(
                ![world.root.to_str().unwrap(), "/home/user", "differs"]
                    .iter()
                    .any(|text| artifact.contains(text)),
                "{artifact}"
            );
        }
    }
}

fn portable_artifact(target: &str, with: &str) -> String {
    World::with("")
        .fencec(&["emit", "--portable", "--target", target, "--with", with])
        .ok()
}

#[test]
fn an_agents_own_preset_adds_nothing_to_its_settings() {
    for target in ["claude", "codex"] {
        assert_eq!(
            portable_artifact(target, "use claude, codex, opencode"),
            portable_artifact(target, "")
        );
    }
}

fn outbound_rules(policy: &str, flag: &str) -> Vec<String> {
    let profile = emit(&World::with(policy), &format!("seatbelt{flag}")).ok();
    profile
        .lines()
        .filter(|line| line.contains("(remote"))
        .map(|line| line.trim().to_owned())
        .collect::<Vec<_>>()
}

#[test]
fn seatbelt_reaches_hosts_through_the_proxy_alone() {
    assert_eq!(outbound_rules("hosts { allow \"a.test\" }", ""), [""; 0]);
    assert_eq!(
        outbound_rules("hosts { allow \"a.test\" }", " --proxy-port=8"),
        ["(allow network-outbound (remote ip \"localhost:8\"))"]
    );
    assert_eq!(
        outbound_rules("hosts { mode none }", " --proxy-port=8"),
        [""; 0]
    );
    assert_eq!(
        outbound_rules("hosts { mode open }", ""),
        ["(allow network-outbound (remote ip))"]
    );
}

#[test]
fn a_shared_file_loses_a_wildcard_whose_matches_it_cannot_name() {
    for (rule, is_lost) in [
        ("reads { deny \"/*/key\" }", true),
        ("writes { allow \"~/out\"; deny \"~/out/*.lock\" }", true),
        ("writes { deny \"./*.lock\" }", false),
    ] {
        let world = World::with(rule);
        world.file("~/out/a.lock", "").file("a.lock", "");
        emit(&world, "claude --os linux").ok();
        let ran = emit(&world, "claude --os linux --scope project");
        assert_eq!(
            (ran.code == 1, ran.err.contains("cannot name its matches")),
            (is_lost, is_lost),
            "{rule}"
        );
    }
}

#[test]
fn a_shared_file_takes_no_folder_outside_the_workspace_for_missing() {
    let world = World::with(
        "writes { allow \"~/out\"; deny \"~/out/*.lock\" }\n\
         tolerate wider glob on claude because \"a\"\n\
         expect { cannot write \"~/out/a.lock\" }",
    );
    world.file("~/out/a.lock", "");
    emit(&world, "claude --os linux").ok();
    let ran = emit(&world, "claude --os linux --scope project");
    assert_eq!(gaps(&ran.err), ["wider glob"]);
    assert!(ran.err.contains("this expectation fails"), "{}", ran.err);
}

#[test]
fn what_a_managed_file_loses_can_be_tolerated() {
    for (target, kind, rules) in [
        ("claude", "path-text", "reads { deny \"./app/[id]\" }"),
        ("claude", "glob", "writes { deny \"~/*\" }"),
        (
            "codex",
            "path-text",
            "writes { deny \"./[id]\", \"./[id]/a\" }",
        ),
    ] {
        let form = format!("{target} --scope=managed --os=linux");
        assert!(
            gaps(&emit(&World::with(rules), &form).err).contains(&format!("wider {kind}")),
            "{rules}"
        );
        emit(
            &World::with(&format!(
                "{rules}\ntolerate wider {kind} on {target} because \"a\""
            )),
            &form,
        )
        .ok();
    }
}

fn opens_all_sockets(class: &str, owner: &str, policy: &str) -> bool {
    let world = World::with(&format!("grant own\n{policy}"));
    world.file("~/.config/fencec/owner.fence", format!("{class}{owner}"));
    emit(&world, "claude --os=linux")
        .ok()
        .contains("\"allowAllUnixSockets\": true")
}

#[test]
fn only_the_owner_can_tolerate_opening_every_socket() {
    let class = "class own { sockets \"/opt/a\" }\n";
    let tolerate = "tolerate wider socket on claude because \"a\"";
    assert!(opens_all_sockets(class, tolerate, "") && !opens_all_sockets(class, "", tolerate));
}
