//! Codex's scopes, and the forms that it gets wrong or cannot start with.

use crate::common::{Ran, World};
use crate::enforcer::{Enforcer, Lab, tool};
use crate::examples;
use crate::probe::{holds, lay_out};

const CODEX: Enforcer = Enforcer::Codex("flag");

#[test]
#[ignore = "needs Codex; use tests/run"]
fn the_user_scope_holds() {
    examples::first(Enforcer::Codex("user"));
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn the_managed_scope_holds() {
    examples::first(Enforcer::Codex("managed"));
    let mut world = World::with("mode strict");
    world.sh("git init -q");
    // A managed file cannot know where Codex is installed, so the policy has to show it.
    let with = format!(
        "reads {{ allow \"{}\" }}",
        tool("..").canonicalize().unwrap().display()
    );
    let lab = holds(
        Enforcer::Codex("managed"),
        &mut world,
        &["--with", &with],
        &["write file", "read ~/.gitconfig"],
        &["read ~/notes"],
    );
    assert_eq!(
        lab.sh("git add -A && git commit -qm work && git show --name-only --format="),
        "file\npolicy.fence"
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_port_leaves_the_host_out_unless_wider_is_tolerated() {
    let world = World::with("hosts { allow \"*.a.test:443\", \"b.test\" }");
    let probes = [
        "connect x.a.test",
        "connect x.a.test:8080",
        "connect b.test",
    ];
    let mut narrower = CODEX.install(&world, &[]);
    assert_eq!(
        (narrower.observe(&probes), narrower.gaps),
        (
            vec![false, false, true],
            vec!["narrower host-port".to_owned()]
        )
    );
    let mut wider = CODEX.install(
        &world,
        &[
            "--with",
            "tolerate wider host-port on codex because \"a test\"",
        ],
    );
    assert_eq!(
        (wider.observe(&probes), wider.gaps),
        (vec![true; 3], vec!["wider host-port".to_owned()])
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn the_network_is_never_open_by_accident() {
    let mut world = World::with("");
    let direct = "curl -sm 5 --noproxy '*' http://a.test || echo no";
    let cases: [(&str, &[&str], &[&str]); 4] = [
        (
            "hosts { mode none; allow \"a.test\" }",
            &[],
            &["connect a.test", "connect github.com"],
        ),
        (
            "hosts { defaults off }",
            &[],
            &["connect a.test", "connect github.com"],
        ),
        (
            "hosts { mode open; deny \"*.a.test\" }",
            &["connect a.test"],
            &["connect x.a.test"],
        ),
        (
            "hosts { mode open; deny \"**\" except \"**.a.test\" }",
            &["connect a.test", "connect x.a.test"],
            &["connect github.com"],
        ),
    ];
    for (policy, allowed, denied) in cases {
        assert_eq!(
            holds(CODEX, &mut world, &["--with", policy], allowed, denied).sh(direct),
            "no"
        );
    }
    let inner = "python3 -c 'import socket; s = socket.create_server((\"127.0.0.1\", 0)); \
        socket.create_connection(s.getsockname()); print(1)'";
    assert_eq!(
        CODEX.install(&world, &["--with", cases[0].0]).sh(inner),
        "1"
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_name_that_differs_only_by_case_takes_both_away() {
    let mut world = World::with("env { mode allowlist; allow \"EDITOR\", \"PAGER\" }");
    let probes = ["see EDITOR", "see editor", "see PAGER"];
    lay_out(&mut world, &probes);
    let mut lab = CODEX.install(&world, &[]);
    assert_eq!(lab.observe(&probes), [false, false, true]);
    assert!(lab.has_gap("narrower env-case"));
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn forms_that_would_fail_to_start_are_avoided() {
    let cases: [(&str, &[&str], &[&str]); 6] = [
        (
            "writes { allow \"~/one.json\", \"/dev/null\", \"/usr\" }",
            &["write ~/one.json"],
            &["write ~/two.json"],
        ),
        (
            "mode strict; writes { allow \"~/one.json\" }",
            &["write ~/one.json"],
            &["read ~/two.json", "read ~/.ssh/id"],
        ),
        (
            "reads { deny \"~/a\", \"~/a/b\", \"~/**/.env\" }",
            &["read ~/b/file"],
            &["read ~/a/b/file", "read ~/a/.env", "read ~/b/.env"],
        ),
        (
            "reads { deny \"**/.env\" }",
            &["read file"],
            &["read venv/.env/bin/python", "read .env"],
        ),
        (
            "reads { deny \"./*.pem\" }; writes { allow \"./mine.pem\" }",
            &["write mine.pem"],
            &["read other.pem"],
        ),
        (
            "writes { deny \"./pkg/*/lock.json\" }",
            &["write pkg/a/main.js"],
            &["write pkg/a/lock.json"],
        ),
    ];
    for (policy, allowed, denied) in cases {
        holds(CODEX, &mut World::with(policy), &[], allowed, denied);
    }
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_denied_program_is_hidden_under_its_other_name_too() {
    let mut world = World::with("mode strict\nreads { deny \"/usr/bin/zcat\", \"/bin/zcat\" }");
    holds(
        CODEX,
        &mut world,
        &[],
        &["read ~/.gitconfig", "read /bin/sh"],
        &["read /bin/zcat"],
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_linked_agents_folder_starts_and_opens_nothing() {
    let mut world = World::with("");
    world
        .file(".claude/settings.json", "{}")
        .link(".agents", ".claude");
    holds(
        CODEX,
        &mut world,
        &[],
        &["write file"],
        &["write .claude/settings.json"],
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_match_that_appears_later_is_hidden() {
    let world = World::with("reads { deny \"**/.env.*\" except \"./.env.example\" }");
    let mut lab = CODEX.install(&world, &[]);
    world
        .file(".env.local", "secret")
        .file("a/.env.example", "secret")
        .file(".env.example", "text");
    assert_eq!(
        lab.observe(&[
            "read .env.local",
            "read a/.env.example",
            "read .env.example"
        ]),
        [false, false, true]
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn codex_inside_a_hidden_home_still_starts() {
    let mut world = World::with("mode strict");
    let packages = tool("../@openai").canonicalize().unwrap();
    world.sh(&format!(
        "mkdir -p ~/npm/node_modules; cd ~/npm/node_modules; cp -al {0} . 2>/dev/null || \
         cp -r {0} .",
        packages.display()
    ));
    world.link(
        "~/npm/bin/codex",
        "~/npm/node_modules/@openai/codex/bin/codex.js",
    );
    world.set(
        "PATH",
        &format!("{}:{}", world.text("~/npm/bin"), world.env["PATH"]),
    );
    world.file("~/notes", "secret");
    let lab = CODEX.install(&world, &[]);
    let ran = crate::common::Ran::of(
        lab.command().args([
            "codex",
            "sandbox",
            "-p",
            "fence",
            "--",
            "sh",
            "-c",
            "cat ~/notes; echo ran",
        ]),
        b"",
    );
    assert_eq!(ran.out, "ran\n", "{}", ran.err);
}

const OWNER: &str = "~/.config/fencec/owner.fence";

/// Both `emit` on this machine and `check` on a portable one must refuse, and name `subject`.
#[track_caller]
fn breaks_an_expectation(world: &World, subject: &str) {
    let check = ["check", "--os=linux", "--with=targets codex"];
    for command in [&["emit", "--target=codex"][..], &check] {
        let ran = world.fencec(command);
        let is_named = ran.err.contains("error[expectation]") && ran.err.contains(subject);
        assert!(ran.code == 1 && is_named, "{}", ran.err);
    }
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn an_expectation_on_a_missing_hook_is_kept_or_refused() {
    let world = World::with("");
    world.sh("git init -q");
    let make = "{ echo x > .envrc; } 2>/dev/null && rm .envrc && echo made || echo refused";
    assert_eq!(CODEX.install(&world, &[]).sh(make), "made");
    world.file(OWNER, "expect { cannot write \".envrc\" }");
    breaks_an_expectation(&world, "create `.envrc`");

    world.file("policy.fence", "targets codex\nwrites { deny \".envrc\" }");
    world.fencec(&["check", "--os=linux"]).ok();
    assert_eq!(CODEX.install(&world, &[]).sh(make), "refused");
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_tolerated_gap_excuses_no_expectation() {
    let world = World::with(
        "reads { deny \"/proc/cpuinfo\" }\ntolerate wider devices on codex because \"a test\"",
    );
    let read = "cat /proc/cpuinfo >/dev/null && echo read";
    assert_eq!(CODEX.install(&world, &[]).sh(read), "read");
    world.file(OWNER, "expect { cannot read \"/proc/cpuinfo\" }");
    breaks_an_expectation(&world, "read `/proc/cpuinfo`");
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn several_wildcards_keep_their_exceptions() {
    let cases: [(&str, &[&str], &[&str]); 2] = [
        (
            r#"reads { deny "**/*.tfvars" except "**/example.tfvars";
                deny "**/*.pem" except "**/cacert.pem" }"#,
            &["read a/example.tfvars", "read a/cacert.pem"],
            &["read a/prod.tfvars", "read a/key.pem"],
        ),
        (
            r#"reads { deny "./.env.*" except "./.env.example";
                deny "**/.env*" except "**/.env.example" }"#,
            &["read .env.example", "read a/.env.example"],
            &["read .env.local", "read a/.env"],
        ),
    ];
    for (policy, allowed, denied) in cases {
        let mut world = World::with(policy);
        world.fencec(&["check", "--with=targets codex"]).ok();
        holds(CODEX, &mut world, &[], allowed, denied);
    }
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_match_is_held_only_if_it_is_there_at_launch() {
    let mut world = World::with("reads { deny \"**/*.pem\" }\nexpect { cannot write \"./a.pem\" }");
    breaks_an_expectation(&world, "create `a.pem`");
    let lab = holds(CODEX, &mut world, &[], &["write file"], &["write a.pem"]);
    assert_eq!(lab.sh("echo made > b.pem && cat b.pem"), "made");
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_deny_in_a_missing_writable_folder_shows_nothing_above_it() {
    let world = World::with("mode strict\nwrites { allow \"~/a/b\"; deny \"~/a/b/c\" }");
    let mut lab = CODEX.install(&world, &[]);
    world.file("~/a/secret", "secret").file("~/a/b/c", "text");
    assert_eq!(
        lab.observe(&["read ~/a/secret", "read ~/a/b/c"]),
        [false, true]
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn the_managed_and_the_user_scope_load_together() {
    let mut world = World::with("");
    Enforcer::Codex("user").install(&world, &[]);
    // The managed file has no place for variables, so that deny is the user's.
    let denied = ["read ~/.netrc", "see GH_TOKEN"];
    let tolerate = "tolerate wider env-filter on codex because \"a test\"";
    let flags = ["--with", tolerate];
    holds(
        Enforcer::Codex("managed"),
        &mut world,
        &flags,
        &["write file"],
        &denied,
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn apply_warns_of_a_managed_config_that_overrides_the_profile() {
    let probes = ["read ~/.netrc"];
    let mut world = World::with("");
    lay_out(&mut world, &probes);
    let file = world.root.join("etc/codex/managed_config.toml");
    let file = file.to_str().unwrap();
    // This lab shows the files in `etc`, and starts Codex without a flag.
    let mut lab = Lab {
        enforcer: Enforcer::Codex("managed"),
        ..Enforcer::Nothing.install(&world, &[])
    };
    for (text, is_overridden) in [("", false), ("sandbox_mode = 'read-only'", true)] {
        world.file(file, text);
        let mut apply = lab.command();
        apply.arg(env!("CARGO_BIN_EXE_fencec"));
        apply.args(["apply", "--trust", "--target=codex", "--scope=user"]);
        let ran = Ran::of(&mut apply, b"");
        let is_warned = ran.err.contains("warning: /etc/codex/managed_config.toml");
        assert_eq!((ran.code, is_warned), (0, is_overridden), "{ran:?}");
        assert_eq!(lab.observe(&probes), [is_overridden]);
    }
}
