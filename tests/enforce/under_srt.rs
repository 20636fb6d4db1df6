//! What is peculiar to srt, and that `explain --target srt` predicts all that the real one does.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::common::World;
use crate::common::random::{how_many, samples};
use crate::enforcer::{Enforcer, Lab, srt_folder};
use crate::policies::{self, GLOBS, PLAIN, Segments, any_policy, paths};
use crate::probe::{holds, lay_out, surprises};

const STARTS: Segments = &["a", "./b", "~/a"];

prop_compose! {
    fn settings()(
        deny_read in paths(STARTS, GLOBS, 1..=4),
        allow_read in paths(STARTS, PLAIN, 1..=4),
        deny_write in paths(STARTS, GLOBS, 1..=2),
        allow_write in paths(STARTS, PLAIN, 1..=5),
    ) -> Value {
        json!({"filesystem": {
            "denyRead": deny_read, "allowRead": allow_read,
            "denyWrite": deny_write, "allowWrite": allow_write,
        }})
    }
}

/// Where the lab differs from the prediction, or does what `allowed` denies.
fn faults(lab: &mut Lab, flags: &[&str], probes: &[&str], allowed: &[bool]) -> Vec<String> {
    let predicted = lab
        .world
        .explain(&[&["--target", "srt"], flags].concat(), probes);
    surprises(probes, &lab.observe(probes), &predicted, allowed)
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn generated_policies_are_predicted_under_srt() {
    let probes = policies::probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let mut report = String::new();
    for policy in samples(4, how_many(2), any_policy()) {
        let mut world = World::with(&policy);
        lay_out(&mut world, &probes);
        let faults = faults(
            &mut Enforcer::Srt.install(&world, &[]),
            &[],
            &probes,
            &world.explain(&[], &probes),
        );
        if !faults.is_empty() {
            report += &format!("{faults:?}\n{policy}\n");
        }
    }
    assert!(report.is_empty(), "{report}");
}

/// The same for settings that no policy gave.
fn mispredictions(mut world: World, mut settings: Value, probes: &[&str]) -> String {
    lay_out(&mut world, probes);
    let mut lab = Enforcer::Srt.install(&world, &[]);
    if settings["network"].is_null() {
        settings["network"] = json!({"allowedDomains": [], "deniedDomains": []});
    }
    let artifact = lab.artifact.clone();
    world.file(&artifact, settings.to_string());
    let faults = faults(
        &mut lab,
        &["--artifact", &artifact],
        probes,
        &vec![true; probes.len()],
    );
    if faults.is_empty() {
        String::new()
    } else {
        format!("{faults:?}\n{settings}\n\n")
    }
}

/// All reads come first, since a write into a hidden folder can be read back until the command
/// ends.
#[track_caller]
fn assert_predicted(world: World, settings: Value, files: &str, more: &[&str]) {
    let mut probes = Vec::new();
    for action in ["read", "write"] {
        probes.extend(files.split(' ').map(|file| format!("{action} {file}")));
    }
    let probes: Vec<&str> = probes
        .iter()
        .map(String::as_str)
        .chain(more.iter().copied())
        .collect();
    assert_eq!(mispredictions(world, settings, &probes), "");
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn generated_settings_are_predicted_under_srt() {
    let probes = policies::probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let report: String = samples(5, how_many(2), settings())
        .into_iter()
        .map(|settings| mispredictions(World::with(""), settings, &probes))
        .collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn spellings_and_reopened_paths_are_predicted_under_srt() {
    let settings = json!({
        "filesystem": {
            "denyRead": [
                "a", "tie", "*.pem", "**/secret", "~/h", "~/h/s/both", "l[[]1]", "$HOME/key",
                "/**/*.der", "**.crt",
            ],
            "allowRead": ["a/shown", "tie", "b.pem", "secret/shown", "~/h/s", "~/token/shown"],
            "allowWrite": [".", "a/open", "~/h/s/covered", "~/h/s/both", "~/out/*"],
            "denyWrite": ["*.txt", "w[1]", "d/**", {"path": "x*", "literal": true}],
        },
        "credentials": {
            "files": [{"path": "~/token", "mode": "deny"}],
            "envVars": [{"name": "KEY", "mode": "deny"}],
        },
        "network": {
            "allowedDomains": ["*.a.test", "P.test:8080"],
            "deniedDomains": ["x.a.test", "*:80"],
        },
    });
    let files = "a/f a/shown/f a/open/f tie/f a.pem b.pem secret/f secret/shown/f \
        secret/shown/secret/f ~/h/s/covered/f \
                 ~/h/s/both/f l[1] l1 ~/key k.der s/k.crt ~/token/shown/f ~/out/a/f a.txt w[1] w1 \
                 d/f x* xx ~/.npm/_logs/f";
    let hosts = [
        "a.test",
        "w.a.test",
        "w.a.test:80",
        "x.a.test",
        "p.test",
        "p.test:8080",
    ]
    .map(|to| format!("connect {to}"));
    let more: Vec<&str> = hosts
        .iter()
        .map(String::as_str)
        .chain(["see KEY", "see OTHER"])
        .collect();
    assert_predicted(World::with(""), settings, files, &more);
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn protected_names_and_links_are_predicted_under_srt() {
    let world = World::with("");
    world
        .file("~/real/denied/f", "text")
        .link("denied", "~/real/denied");
    world
        .file("~/real/granted/f", "text")
        .link("~/granted", "~/real/granted");
    world
        .file("~/hidden/inner/f", "text")
        .link("~/hidden/near", "~/hidden/inner");
    let filesystem = json!({
        "denyRead": ["denied", "~/hidden"], "allowRead": ["~/hidden/near"],
        "allowWrite": [".", "~/out", "~/granted"], "denyWrite": [],
    });
    let names = ".git/hooks/f .git/config .git/f .claude/f .claude/agents/f .vscode/f .bashrc \
        .ZshRC .mcp.json .envrc";
    let files = names
        .split(' ')
        .flat_map(|name| ["", "a/", "a/b/", "a/b/c/", "~/out/"].map(|at| format!("{at}{name} ")));
    let files = String::from_iter(files) + "~/real/denied/f ~/granted/f ~/hidden/near/f";
    assert_predicted(world, json!({"filesystem": filesystem}), &files, &[]);
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn its_habits_open_nothing_and_close_nothing_under_srt() {
    let mut world = World::with(
        "reads { deny \"~/code\", \"./one/?\"; allow \"~/code/shown\" }\n\
         writes { allow \"~/code/shown/out\" }\n\
         hosts { allow \"a.test\", \"b.test:8080\", \"*.test\"; deny \"*.test:80\" }",
    );
    let allowed = [
        "write ~/code/shown/out/f",
        "read ~/code/shown/f",
        "read one/ab",
        "connect a.test",
        "connect b.test:8080",
    ];
    let denied = [
        "write ~/code/shown/f",
        "write ~/.npm/_logs/f",
        "write ~/.claude/debug/f",
        "read one/😀",
        "connect a.test:80",
    ];
    assert!(holds(Enforcer::Srt, &mut world, &[], &allowed, &denied).has_gap("narrower host-list"));
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn it_starts_with_its_own_names_missing_in_read_only_folders_under_srt() {
    let mut world = World::with("mode strict\nwrites { deny \"./.git\" }");
    holds(
        Enforcer::Srt,
        &mut world,
        &[],
        &["write f", "read .claude/f"],
        &["write .claude/f", "write .git/f"],
    );
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn it_starts_though_the_policy_hides_it_under_srt() {
    let folder = srt_folder().join("..").canonicalize().unwrap();
    let mut world = World::with(&format!("reads {{ deny \"{}\" }}", folder.display()));
    world.set(
        "PATH",
        &format!("{}:{}", srt_folder().display(), world.env["PATH"]),
    );
    let script = format!(
        "test -e '{}/bin/srt' && echo seen || echo hidden",
        folder.display()
    );
    assert_eq!(Enforcer::Srt.install(&world, &[]).sh(&script), "hidden");
    assert_eq!(Enforcer::Nothing.install(&world, &[]).sh(&script), "seen");
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn a_user_namespace_takes_a_tolerate_and_no_process_keeps_a_secret_under_srt() {
    let mut world = World::with("grant nested-sandbox");
    world.set("GH_TOKEN", "secret");
    let script = "unshare -r echo nested 2>/dev/null; \
        cat /proc/*/environ 2>/dev/null | grep -ao -m1 GH_TOKEN=secret | uniq";
    assert_eq!(
        Enforcer::Nothing.install(&world, &[]).sh(script),
        "nested\nGH_TOKEN=secret"
    );
    assert_eq!(Enforcer::Srt.install(&world, &[]).sh(script), "");
    let tolerate = [
        "--with",
        "tolerate wider nested-sandbox on srt because \"a test\"",
    ];
    assert_eq!(
        Enforcer::Srt.install(&world, &tolerate).sh(script),
        "nested"
    );
}

/// Whether `emit` accepts `expect { cannot write PATH }` exactly where srt keeps a command from
/// making the file. Returns whether it is kept.
#[track_caller]
fn is_kept_unmade(policy: &str, path: &str) -> bool {
    let world = World::with(policy);
    let expectation = format!("expect {{ cannot write \"./{path}\" }}");
    let refusal = Enforcer::Srt
        .try_install(&world, &["--with", &expectation])
        .err();
    if let Some(ran) = &refusal {
        assert!(ran.err.contains("never kept"), "{}", ran.err);
    }
    assert_eq!(
        is_made_under(Enforcer::Srt, &world, path),
        refusal.is_some(),
        "{policy}"
    );
    assert!(is_made_under(Enforcer::Nothing, &world, path));
    refusal.is_none()
}

fn is_made_under(enforcer: Enforcer, world: &World, path: &str) -> bool {
    let script = format!("mkdir -p $(dirname {path}); echo made >{path}");
    enforcer.install(world, &[]).sh(&script);
    std::fs::read_to_string(world.path(path)).is_ok_and(|text| text == "made\n")
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn an_expectation_fails_where_a_command_can_make_the_path_under_srt() {
    for (policy, path) in [
        (r#"writes { deny "**/Makefile" }"#, "out/Makefile"),
        (r#"reads { deny "**/*.vault" }"#, "new.vault"),
        (r#"reads { deny "./s" except "./s/README" }"#, "s/key"),
        ("", ".git/commondir"),
    ] {
        assert!(!is_kept_unmade(policy, path), "{policy}");
    }
    for (policy, path) in [
        (r#"writes { deny "./Makefile" }"#, "Makefile"),
        (r#"reads { deny "**/*.vault", "./a.vault" }"#, "a.vault"),
    ] {
        assert!(is_kept_unmade(policy, path), "{policy}");
    }
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn a_tolerated_gap_excuses_no_expectation_under_srt() {
    let world = World::with(
        "reads { deny \"/proc/cpuinfo\" }\ntolerate wider devices on srt because \"a test\"",
    );
    let script = "grep -q . /proc/cpuinfo && echo read";
    assert_eq!(Enforcer::Srt.install(&world, &[]).sh(script), "read");
    let expectation = ["--with", r#"expect { cannot read "/proc/cpuinfo" }"#];
    let refusal = Enforcer::Srt
        .try_install(&world, &expectation)
        .err()
        .unwrap();
    assert!(refusal.err.contains("never kept"), "{}", refusal.err);

    let world = World::with(
        "grant nested-sandbox\nwrites { deny \"./a\" }\nexpect { cannot write \"./a\" }",
    );
    world.file("a", "");
    assert!(Enforcer::Srt.try_install(&world, &[]).is_ok());
    let tolerate = [
        "--with",
        r#"tolerate wider nested-sandbox on srt because "a test""#,
    ];
    let refusal = Enforcer::Srt.try_install(&world, &tolerate).err().unwrap();
    assert!(refusal.err.contains("shed"), "{}", refusal.err);
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn several_wildcards_with_exceptions_hold_under_srt() {
    let mut world = World::with(
        r#"reads {
            deny "**/*.tfvars" except "**/example.tfvars"
            deny "**/*.pem" except "**/cacert.pem"
            deny "./.env.*" except "./.env.example"
            deny "**/.env*" except "**/.env.example"
        }"#,
    );
    let allowed = [
        "read a/example.tfvars",
        "read a/cacert.pem",
        "read .env.example",
    ];
    let denied = [
        "read a/prod.tfvars",
        "read a/key.pem",
        "read .env.local",
        "read a/.env",
    ];
    holds(Enforcer::Srt, &mut world, &[], &allowed, &denied);
}
