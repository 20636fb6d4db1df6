//! `explain --target codex` must predict all that real Codex does, with our artifacts and with
//! hand-written files. `FENCEC_TEST_POLICIES` asks for more of each.

use crate::common::{Dice, World};
use crate::enforcer::{Enforcer, Lab, tool};
use crate::generated;
use crate::probe::lay_out;

const CODEX: Enforcer = Enforcer::Codex("flag");
const HOSTS: [&str; 5] = ["a.test", "*.a.test", "**.a.test", "x.a.test", "b.test"];
const VARIABLES: [&str; 5] = ["APP_*", "APP_KEY", "*_KEY", "OTHER", "LANG"];
const OTHER_PROBES: [&str; 10] = [
    "connect a.test",
    "connect x.a.test",
    "connect y.x.a.test",
    "connect b.test:8080",
    "see APP_KEY",
    "see APP_NAME",
    "see app_name",
    "see OTHER",
    "see LANG",
    "see LC_ALL",
];

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("FENCEC_TEST_POLICIES").map_or(6, |count| count.parse().unwrap())
}

fn probes() -> Vec<String> {
    generated::probes()
        .into_iter()
        .chain(OTHER_PROBES.map(str::to_owned))
        .collect()
}

fn hosts_and_variables(dice: &mut Dice) -> String {
    let mut text = format!(
        "hosts {{ {} }}\nenv {{ {} }}\n",
        dice.pick(&["", "", "mode open"]),
        dice.pick(&["", "", "mode allowlist"])
    );
    for _ in 0..dice.below(7) {
        let (section, subjects) = dice.pick(&[("hosts", &HOSTS), ("env", &VARIABLES)]);
        text += &format!(
            "{section} {{ {} \"{}\" }}\n",
            dice.pick(&["allow", "allow", "deny"]),
            dice.pick(subjects)
        );
    }
    text
}

fn path_rule(dice: &mut Dice, verdict: &str) -> String {
    let section = dice.pick(&["reads", "writes"]);
    format!(
        "{section} {{ {verdict} \"{}\" }}\n",
        generated::path(dice, true, verdict == "deny")
    )
}

/// The probes on which `observed` and `expected` disagree in a way that `is_fault`.
fn faults(
    probes: &[&str],
    observed: &[bool],
    expected: &[bool],
    is_fault: fn(bool, bool) -> bool,
) -> Vec<String> {
    assert_eq!(
        (observed.len(), expected.len()),
        (probes.len(), probes.len())
    );
    let wrong = probes
        .iter()
        .zip(observed)
        .zip(expected)
        .filter(|((_, seen), said)| is_fault(**seen, **said));
    wrong
        .map(|((probe, seen), _)| format!("{} {probe}", if *seen { "can" } else { "cannot" }))
        .collect()
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn generated_policies_are_predicted_under_codex() {
    let probes = probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let mut report = Vec::new();
    for seed in seeds() {
        // Other policies than those that `generated` tries.
        let dice = &mut Dice(!seed);
        let agent = path_rule(dice, "allow") + &path_rule(dice, "deny");
        let policy = generated::policy(dice, seed % 3 > 0) + &hosts_and_variables(dice);
        let policy = format!("{policy}agent worker {{\n{agent}}}\n");
        let owner = if dice.below(3) == 0 {
            path_rule(dice, "deny")
        } else {
            String::new()
        };
        let flags = dice.pick::<&[&str]>(&[&[], &["--agent", "worker"]]);
        let mut world = World::with(&policy);
        lay_out(&mut world, &probes);
        // An owner's deny makes some policies errors, and those go without it.
        let owner_file = "~/.config/fencec/owner.fence";
        if world
            .file(owner_file, &owner)
            .fencec(&[&["explain", "--batch"], flags].concat())
            .code
            != 0
        {
            world.file(owner_file, "");
        }

        let allowed = world.explain(flags, &probes);
        let mut lab = CODEX.install(&world, flags);
        let predicted = world.explain(&[&["--target", "codex"], flags].concat(), &probes);
        let observed = lab.observe(&probes);
        let unforeseen = faults(&probes, &observed, &predicted, |seen, said| seen != said);
        let wider = faults(&probes, &observed, &allowed, |seen, said| seen && !said);
        if !unforeseen.is_empty() || !wider.is_empty() {
            report.push(format!(
                "seed {seed} {flags:?}: unforeseen {unforeseen:?}, WIDER {wider:?}\n{policy}owner: {owner}"
            ));
        }
    }
    assert!(report.is_empty(), "{}", report.join("\n"));
}

/// A file that no policy would compile to: entries that change nothing, clash, or match folders.
fn hand_written(dice: &mut Dice) -> String {
    let (mut home, mut workspace, mut domains, mut filters) = Default::default();
    let add =
        |table: &mut toml::Table, key: &str, word: &str| table.insert(key.to_owned(), word.into());
    for _ in 0..=dice.below(5) {
        let access = dice.pick(&["read", "write", "deny"]);
        let path = generated::path(dice, access == "deny", true);
        let path = if access == "write" {
            path.trim_end_matches("/f")
        } else {
            &path
        };
        match path.strip_prefix("./") {
            Some(relative) => add(&mut workspace, relative, access),
            None => add(&mut home, path, access),
        };
        add(
            &mut domains,
            dice.pick(&HOSTS),
            dice.pick(&["allow", "allow", "deny"]),
        );
        add(
            &mut filters,
            dice.pick(&VARIABLES),
            dice.pick(&["include", "exclude", "exclude"]),
        );
    }
    format!(
        "default_permissions = 'p'\nfeatures.network_proxy = {}\n\
         [permissions.p]\nextends = '{}'\nnetwork.enabled = {}\n\
         [permissions.p.network.domains]\n{domains}\
         [permissions.p.filesystem]\n{}\n{home}\
         [permissions.p.filesystem.':workspace_roots']\n{workspace}\
         [shell_environment_policy]\ninherit = '{}'\n{}\n\
         [shell_environment_policy.filters]\n{filters}{}",
        dice.below(5) > 0,
        dice.pick(&[":workspace", ":read-only"]),
        dice.below(5) > 0,
        dice.pick(&["", "", "glob_scan_max_depth = 2"]),
        dice.pick(&["all", "all", "core"]),
        dice.pick(&["", "ignore_default_excludes = false"]),
        // The probes need their programs.
        if filters
            .values()
            .any(|word| word.as_str() == Some("include"))
        {
            "PATH = 'include'\n"
        } else {
            ""
        },
    )
}

/// Puts `text` in the place of the artifact.
fn install<'a>(world: &'a World, text: &str) -> Lab<'a> {
    let lab = CODEX.install(world, &[]);
    std::fs::write(&lab.artifact, text).unwrap();
    lab
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn hand_written_files_are_predicted_under_codex() {
    let probes = probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let (mut report, mut started) = (Vec::new(), 0);
    for seed in seeds() {
        let text = hand_written(&mut Dice(seed));
        let mut world = World::with("");
        lay_out(&mut world, &probes);
        let mut lab = install(&world, &text);
        let flags = ["--target", "codex", "--artifact", &lab.artifact.clone()];
        let start = lab.run(&["/bin/echo", "ran"]);
        if start.out != "ran\n" {
            let remarks = world
                .fencec(&[&["explain", "--batch"], &flags[..]].concat())
                .err;
            let is_foreseen = remarks.contains("every command fail");
            report.extend(
                (!is_foreseen)
                    .then(|| format!("seed {seed} does not start: {}\n{text}", start.err)),
            );
            continue;
        }
        started += 1;
        let predicted = world.explain(&flags, &probes);
        let unforeseen = faults(&probes, &lab.observe(&probes), &predicted, |seen, said| {
            seen != said
        });
        report.extend(
            (!unforeseen.is_empty())
                .then(|| format!("seed {seed}: unforeseen {unforeseen:?}\n{text}")),
        );
    }
    eprintln!("{started} of {} files started", seeds().end);
    assert!(report.is_empty() && started > 0, "{}", report.join("\n"));
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_deny_reaches_through_a_shown_link_only_by_its_name_under_codex() {
    let mut world = World::with("");
    let probes = ["read ~/link/open", "read ~/link/secret"];
    lay_out(&mut world, &["read ~/real/open", "read ~/real/secret"]);
    world.link("~/link", "~/real");
    let tools = tool("..").canonicalize().unwrap();
    for (deny, is_readable) in [
        ("~/link/secret", false),
        ("~/link/sec*", false),
        ("~/real/secret", true),
    ] {
        let text = format!(
            "default_permissions = 'p'\n[permissions.p.filesystem]\n':minimal' = 'read'\n'{}' = 'read'\n\
             ':workspace_roots' = 'read'\n'~/link' = 'read'\n'{deny}' = 'deny'",
            tools.display()
        );
        let mut lab = install(&world, &text);
        assert_eq!(lab.observe(&probes), [true, is_readable], "{deny}");
        assert_eq!(
            world.explain(&["--target", "codex", "--artifact", &lab.artifact], &probes),
            [true, is_readable]
        );
    }
}
