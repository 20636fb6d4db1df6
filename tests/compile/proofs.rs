//! Seeded policies with nested, overlapping and wildcard rules, agents and owners, and what must hold of all of them.
//! `FENCEC_TEST_POLICIES` asks for more.

use serde_json::Value;

use crate::common::{Dice, World, diagnostics};

fn path(dice: &mut Dice, may_recurse: bool) -> String {
    let names: &[&str] = if may_recurse {
        &["a", "a", "b", "b", "ab", "*", "a*", "?", "**"]
    } else {
        &["a", "a", "b", "b", "ab", "*", "a*", "?"]
    };
    (0..=dice.below(3)).fold(
        dice.pick(&[".", ".", "~/d", "/srv", "/tmp"]).to_owned(),
        |path, _| format!("{path}/{}", dice.pick(names)),
    )
}

fn rule(dice: &mut Dice, verdict: &str) -> String {
    let section = dice.pick(&["reads", "reads", "writes", "writes", "hosts", "env"]);
    let entry = |dice: &mut Dice| match section {
        "hosts" => format!(
            "{}{}",
            dice.pick(&["a.test", "x.a.test", "*.a.test", "**.x.a.test", "localhost"]),
            dice.pick(&["", "", ":80"])
        ),
        "env" => dice.pick(&["A", "A_KEY", "A*", "*_KEY", "a"]).to_owned(),
        _ => path(dice, verdict == "deny"),
    };
    let first = entry(dice);
    if verdict == "deny" && matches!(section, "reads" | "writes") && dice.below(6) == 0 {
        return format!(
            "{section} {{ deny \"{first}/k*\" except \"{first}/k{}\" }}\n",
            dice.pick(&["1", "b", ".", "_", "Z"])
        );
    }
    let except = match (verdict, dice.below(5), section) {
        ("deny", 0, _) => format!(" except \"{}\"", entry(dice)),
        ("deny", 1, "reads" | "writes") => {
            format!(" except \"{first}/{}\"", dice.pick(&["a", "b*"]))
        }
        _ => String::new(),
    };
    format!("{section} {{ {verdict} \"{first}\"{except} }}\n")
}

fn rules(dice: &mut Dice, most: usize) -> String {
    let one = |_| {
        let verdict = dice.pick(&["allow", "deny"]);
        rule(dice, verdict)
    };
    (0..most).map(one).collect()
}

fn policy(dice: &mut Dice) -> String {
    let settings = [
        dice.pick(&["", "", "mode strict"]),
        dice.pick(&["", "prompts never"]),
        dice.pick(&["", "", "hosts { mode open }", "env { mode allowlist }"]),
    ];
    format!(
        "{}\n{}agent x {{\n{}}}\n",
        settings.join("\n"),
        rules(dice, 6),
        rules(dice, 2)
    )
}

fn seeds(usual: u64) -> impl Iterator<Item = (Dice, World)> {
    (0..std::env::var("FENCEC_TEST_POLICIES").map_or(usual, |count| count.parse().unwrap()))
        .map(|seed| (Dice(seed), World::new()))
}

fn errors(json: &str) -> Vec<String> {
    let failed = diagnostics(json)
        .into_iter()
        .filter(|found| found["severity"] == 1 && found["code"] != "wider-gap");
    failed
        .map(|found| {
            found["message"]
                .as_str()
                .unwrap()
                .lines()
                .next()
                .unwrap()
                .to_owned()
        })
        .collect()
}

#[test]
fn every_proof_holds() {
    let mut failures = Vec::new();
    for (mut dice, world) in seeds(15) {
        let (owner, policy) = (rules(&mut dice, 2), policy(&mut dice));
        world
            .file("policy.fence", &policy)
            .file("~/.config/fencec/owner.fence", &owner)
            .sh("git init -q");
        (0..8).for_each(|_| {
            drop(std::fs::create_dir_all(
                world.path(
                    &path(&mut dice, false)
                        .replace(['*', '?'], "c")
                        .replace("/srv", ".")
                        .replace("/tmp", "."),
                ),
            ))
        });
        let mut found = errors(
            &world
                .fencec(&[
                    "check",
                    "--format=json",
                    "--with=targets seatbelt, bwrap, codex, claude, srt",
                    dice.pick(&["--os=linux", "--os=macos"]),
                ])
                .out,
        );
        let forms = [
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
        for form in forms {
            let arguments = [
                &["emit", "--agent=x", "--diagnostics=json", "--target"],
                &form.split(' ').collect::<Vec<_>>()[..],
            ]
            .concat();
            found.extend(
                errors(&world.fencec(&arguments).err)
                    .into_iter()
                    .map(|error| format!("{form}: {error}")),
            );
        }
        failures.extend((!found.is_empty()).then(|| {
            format!(
                "{}\n{owner}--- under that owner:\n{}",
                found.join("\n"),
                policy.trim()
            )
        }));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_systems_own_folders_obey_the_policy_on_macos() {
    let (claude, seatbelt) = (
        ["--target=claude", "--os=macos"],
        ["--target=seatbelt", "--os=macos"],
    );
    World::with("mode strict; reads { deny \"/etc\" }").decides(
        &claude,
        &["read /usr/a"],
        &["read /etc/a"],
    );
    let devices = World::with("writes { deny \"/dev\"; allow \"/dev/a\" }");
    devices.decides(&seatbelt, &["write /dev/a"], &["write /dev/b"]);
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
    let (allowed, denied) = (
        ["read ~/.cabane/a", "write ~/a"],
        ["write ~/.cabane/a", "read ~/.cabane-b"],
    );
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
    for (mut dice, world) in seeds(40) {
        let old = policy(&mut dice);
        world
            .file("old.fence", &old)
            .file("new.fence", format!("{old}{}", rule(&mut dice, "deny")));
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
    for (mut dice, world) in seeds(40) {
        let denies: Vec<String> = (0..3).map(|_| rule(&mut dice, "deny")).collect();
        let claim = |deny: &String| {
            let (section, rest) = deny.split_once(" { deny ").unwrap();
            let action = [
                ("reads", "read"),
                ("writes", "write"),
                ("hosts", "connect"),
                ("env", "see"),
            ]
            .into_iter()
            .find(|own| own.0 == section)
            .unwrap()
            .1;
            format!("expect {{ cannot {action} {rest}")
        };
        let claims: String = denies.iter().map(claim).collect();
        world
            .file("policy.fence", policy(&mut dice))
            .file("owner.fence", denies.concat() + &claims);
        assert_eq!(
            errors(
                &world
                    .fencec(&[
                        "check",
                        "--format=json",
                        "--owner=owner.fence",
                        "--with=targets seatbelt"
                    ])
                    .out
            )
            .iter()
            .filter(|error| error.contains("the policy allows"))
            .count(),
            0
        );
        // The control: without the denies, a policy that allows everything breaks the same claims.
        world
            .file("open.fence", "hosts { mode open }\nwrites { allow \"/\" }")
            .file("owner.fence", &claims);
        assert!(
            !errors(
                &world
                    .fencec(&[
                        "check",
                        "open.fence",
                        "--format=json",
                        "--owner=owner.fence",
                        "--with=targets seatbelt"
                    ])
                    .out
            )
            .is_empty(),
            "{claims}"
        );
    }
}
