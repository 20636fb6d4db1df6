//! What must hold of every policy, tried on generated ones with agents and owners.

use proptest::collection::vec;
use serde_json::Value;

use crate::common::random::{how_many, one_of, samples};
use crate::common::{World, diagnostics};
use crate::policies::{Deny, deny, folder, policy, rules};

const FORMS: [&str; 9] = [
    "seatbelt",
    "bwrap",
    "bwrap --format=json",
    "codex",
    "codex --scope=managed",
    "claude",
    "claude --scope=project",
    "claude --scope=managed",
    "srt",
];

/// The first line of each error that is no gap.
fn errors(json: &str) -> Vec<String> {
    let mut errors = Vec::new();
    for found in diagnostics(json) {
        if found["severity"] == 1 && found["code"] != "wider-gap" {
            let message = found["message"].as_str().unwrap();
            errors.push(message.lines().next().unwrap().to_owned());
        }
    }
    errors
}

fn errors_of_check(world: &World, flags: &[&str]) -> Vec<String> {
    errors(
        &world
            .fencec(&[&["check", "--format=json"], flags].concat())
            .out,
    )
}

#[test]
fn every_proof_holds() {
    let systems = one_of(&["--os=linux", "--os=macos"]);
    let cases = (rules(2), policy(), vec(folder(), 8), systems);
    let mut failures = Vec::new();
    for (owner, policy, folders, os) in samples(0, how_many(15), cases) {
        let world = World::with(&policy);
        world
            .file("~/.config/fencec/owner.fence", &owner)
            .sh("git init -q");
        for folder in folders {
            std::fs::create_dir_all(world.path(&folder)).unwrap();
        }
        let all_targets = "--with=targets seatbelt, bwrap, codex, claude, srt";
        let mut found = errors_of_check(&world, &[all_targets, os]);
        for form in FORMS {
            let mut arguments = vec!["emit", "--agent=x", "--diagnostics=json", "--target"];
            arguments.extend(form.split(' '));
            for error in errors(&world.fencec(&arguments).err) {
                found.push(format!("{form}: {error}"));
            }
        }
        if !found.is_empty() {
            let found = found.join("\n");
            failures.push(format!("{found}\n{owner}--- under that owner:\n{policy}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_systems_own_folders_obey_the_policy_on_macos() {
    let claude = ["--target=claude", "--os=macos"];
    let seatbelt = ["--target=seatbelt", "--os=macos"];
    World::with("mode strict; reads { deny \"/etc\" }").decides(
        &claude,
        &["read /usr/a"],
        &["read /etc/a"],
    );
    let devices = World::with("writes { deny \"/dev\"; allow \"/dev/a\" }");
    devices.decides(&seatbelt, &["write /dev/a"], &["write /dev/b"]);
}

#[test]
fn a_tolerated_gap_is_idle_where_the_owner_has_the_same_deny() {
    let variables = r#"env { deny "*_TOKEN" except "PUBLIC_TOKEN" }"#;
    let hosts = r#"hosts { allow "**.a.test"; deny "*.b.a.test" except "c.b.a.test" }"#;
    for (rules, kind, probe) in [
        (variables, "env-except", "see OUR_TOKEN"),
        (hosts, "host-except", "connect d.b.a.test"),
    ] {
        let world = World::with(&format!(
            "targets codex\n{rules}\ntolerate wider {kind} on codex because \"a test\""
        ));
        world.file("owner.fence", rules);
        world.fencec(&["check", "--owner=owner.fence"]).ok();
        world.decides(&["--target=codex"], &[probe], &[]);
        world.decides(&["--target=codex", "--owner=owner.fence"], &[], &[probe]);
    }
}

#[test]
fn two_spellings_of_one_folder_are_named_as_the_cause() {
    let world = World::with("writes { deny \"./A\" }; reads { allow \"./a/b\" }");
    world.fencec(&["check", "--os=linux"]).ok();
    let ran = world.fencec(&["check", "--os=macos"]);
    assert!(
        ran.code == 1 && ran.err.contains("/a are one path; spell it one way"),
        "{}",
        ran.err
    );
}

#[test]
fn an_exception_spelt_as_ranges_leaves_no_script_open() {
    let world = World::with("prompts never\nreads { deny \"./k*\" except \"./k1\" }");
    let denied = ["read k2", "read ka", "read k一", "write k一", "read k1é"];
    world.decides(
        &["--target", "claude", "--via", "tools"],
        &["read k1", "write k1"],
        &denied,
    );
}

#[test]
fn what_a_grant_opens_for_reading_in_a_wildcard_stays_read_only() {
    let world = World::with("use cabane; grant credentials; prompts never; writes { allow \"~\" }");
    let allowed = ["read ~/.cabane/a", "write ~/a"];
    let denied = ["write ~/.cabane/a", "read ~/.cabane-b"];
    world.decides(&["--target", "claude", "--via", "tools"], &allowed, &denied);
}

#[test]
fn a_deny_in_a_missing_folder_of_a_name_that_codex_protects_holds() {
    let world = World::with("writes { deny \"./a/.codex/b\" }");
    world.file("a/file", "").decides(
        &["--target=codex", "--os=linux"],
        &["write a/file"],
        &["write a/.codex/b"],
    );
}

fn diff(world: &World, flags: &[&str]) -> Value {
    let ran = world.fencec(&[&["diff", "old.fence", "new.fence", "--format=json"], flags].concat());
    serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err))
}

#[test]
fn a_deny_never_widens_and_each_example_is_real() {
    let mut narrowed = 0;
    for (old, deny) in samples(1, how_many(40), (policy(), deny())) {
        let world = World::new();
        world
            .file("old.fence", &old)
            .file("new.fence", format!("{old}{}", deny.rule()));
        let found = diff(&world, &[]);
        assert!(
            found["verdict"] == "same" || found["verdict"] == "narrower",
            "{found}"
        );
        narrowed += usize::from(found["verdict"] == "narrower");
        for change in found["changes"].as_array().unwrap().iter().take(2) {
            let question = format!(
                "{} {}",
                change["action"].as_str().unwrap(),
                change["example"].as_str().unwrap()
            );
            let agent = format!("--agent={}", change["agent"].as_str().unwrap_or(""));
            let answers = ["old.fence", "new.fence"]
                .map(|file| world.explain(&["--portable", &agent, "-p", file], &[&question])[0]);
            assert_eq!(answers, [true, false], "{change}");
        }
    }
    assert!(narrowed > 0);
}

#[test]
fn an_owners_deny_is_never_exceeded() {
    let flags = ["--owner=owner.fence", "--with=targets seatbelt"];
    for (denies, policy) in samples(2, how_many(40), (vec(deny(), 3), policy())) {
        let rules: String = denies.iter().map(Deny::rule).collect();
        let claims: String = denies.iter().map(Deny::claim).collect();
        let world = World::with(&policy);
        world.file("owner.fence", format!("{rules}{claims}"));
        for error in errors_of_check(&world, &flags) {
            assert!(
                !error.contains("the policy allows"),
                "{error}\n{rules}---\n{policy}"
            );
        }
        // The control: without the denies, a policy that allows everything breaks the same claims.
        world
            .file(
                "policy.fence",
                "hosts { mode open }\nwrites { allow \"/\" }",
            )
            .file("owner.fence", &claims);
        assert!(!errors_of_check(&world, &flags).is_empty(), "{claims}");
    }
}

#[test]
fn a_wildcard_in_a_missing_folder_that_is_shown_loses_nothing() {
    let world = World::with("mode strict\nwrites { allow \"~/d/ab\" }\nreads { deny \"~/d/*/a\" }");
    assert!(!has_glob_gap_on_srt(&world));
    world.file("~/d/ab/file", "");
    assert!(has_glob_gap_on_srt(&world));
}

fn has_glob_gap_on_srt(world: &World) -> bool {
    let ran = world.fencec(&["emit", "--target=srt", "--os=linux"]);
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran.err.contains("(glob)")
}
