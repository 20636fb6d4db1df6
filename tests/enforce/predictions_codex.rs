//! `explain --target codex` must predict all that real Codex does, with our artifacts and with
//! hand-written files.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;

use crate::common::World;
use crate::common::random::{how_many, one_of, samples};
use crate::enforcer::{Enforcer, Lab, tool};
use crate::policies::{self, ANY_DEPTH, PLAIN, Wildcards, allow, any_policy, deny, path};
use crate::probe::{lay_out, surprises};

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

fn probes() -> Vec<String> {
    policies::probes()
        .into_iter()
        .chain(OTHER_PROBES.map(str::to_owned))
        .collect()
}

fn host_or_variable_rule() -> impl Strategy<Value = String> {
    let entry = prop_oneof![
        (Just("hosts"), one_of(&HOSTS)),
        (Just("env"), one_of(&VARIABLES))
    ];
    (entry, one_of(&["allow", "allow", "deny"])).prop_map(|((section, subject), verdict)| {
        format!("{section} {{ {verdict} \"{subject}\" }}\n")
    })
}

prop_compose! {
    fn policy()(
        paths in any_policy(),
        hosts in one_of(&["", "", "mode open"]),
        env in one_of(&["", "", "mode allowlist"]),
        rules in vec(host_or_variable_rule(), 0..7),
        allow in allow(Wildcards::With),
        deny in deny(Wildcards::With),
    ) -> String {
        let rules = rules.concat();
        format!(
            "{paths}hosts {{ {hosts} }}\nenv {{ {env} }}\n{rules}agent worker {{\n{allow}{deny}}}\n"
        )
    }
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn generated_policies_are_predicted_under_codex() {
    let probes = probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let mut report = Vec::new();
    let agents = one_of(&["--agent=", "--agent=worker"]);
    let cases = (policy(), weighted(0.33, deny(Wildcards::With)), agents);
    for (policy, owner, agent) in samples(6, how_many(6), cases) {
        let owner = owner.unwrap_or_default();
        let flags = &[agent][..];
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
        let faults = surprises(&probes, &observed, &predicted, &allowed);
        if !faults.is_empty() {
            report.push(format!("{flags:?}: {faults:?}\n{policy}owner: {owner}"));
        }
    }
    assert!(report.is_empty(), "{}", report.join("\n"));
}

/// A path and its access. Only a deny may have wildcards.
fn file_entry() -> impl Strategy<Value = (String, &'static str)> {
    let folder = path(PLAIN).prop_map(|path| path.trim_end_matches("/f").to_owned());
    prop_oneof![
        (path(PLAIN), Just("read")),
        (folder, Just("write")),
        (path(ANY_DEPTH), Just("deny"))
    ]
}

fn table(
    keys: &[&'static str],
    words: &[&'static str],
) -> impl Strategy<Value = toml::Table> + use<> {
    let entry = (
        one_of(keys).prop_map(String::from),
        one_of(words).prop_map(toml::Value::from),
    );
    vec(entry, 1..=5).prop_map(toml::Table::from_iter)
}

prop_compose! {
    /// A file that no policy would compile to: entries that change nothing, clash, or match
    /// folders.
    fn hand_written()(
        files in vec(file_entry(), 1..=5),
        domains in table(&HOSTS, &["allow", "allow", "deny"]),
        mut filters in table(&VARIABLES, &["include", "exclude", "exclude"]),
        has_proxy in proptest::bool::weighted(0.8),
        has_network in proptest::bool::weighted(0.8),
        base in one_of(&[":workspace", ":read-only"]),
        depth in one_of(&["", "", "glob_scan_max_depth = 2"]),
        inherit in one_of(&["all", "all", "core"]),
        excludes in one_of(&["", "ignore_default_excludes = false"]),
    ) -> String {
        let mut home = toml::Table::new();
        let mut workspace = toml::Table::new();
        for (path, access) in files {
            match path.strip_prefix("./") {
                Some(relative) => workspace.insert(relative.to_owned(), access.into()),
                None => home.insert(path, access.into()),
            };
        }
        // The probes need their programs.
        if filters.values().any(|word| word.as_str() == Some("include")) {
            filters.insert("PATH".to_owned(), "include".into());
        }
        format!(
            "default_permissions = 'p'\nfeatures.network_proxy = {has_proxy}\n\
             [permissions.p]\nextends = '{base}'\nnetwork.enabled = {has_network}\n\
             [permissions.p.network.domains]\n{domains}\
             [permissions.p.filesystem]\n{depth}\n{home}\
             [permissions.p.filesystem.':workspace_roots']\n{workspace}\
             [shell_environment_policy]\ninherit = '{inherit}'\n{excludes}\n\
             [shell_environment_policy.filters]\n{filters}"
        )
    }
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
    let count = how_many(6);
    let mut report = Vec::new();
    let mut started = 0;
    for text in samples(7, count, hand_written()) {
        let mut world = World::with("");
        lay_out(&mut world, &probes);
        let mut lab = install(&world, &text);
        let flags = ["--target", "codex", "--artifact", &lab.artifact.clone()];
        let start = lab.run(&["/bin/echo", "ran"]);
        if start.out != "ran\n" {
            let remarks = world
                .fencec(&[&["explain", "--batch"], &flags[..]].concat())
                .err;
            if !remarks.contains("every command fail") {
                report.push(format!("it does not start: {}\n{text}", start.err));
            }
            continue;
        }
        started += 1;
        let predicted = world.explain(&flags, &probes);
        let everything = vec![true; probes.len()];
        let faults = surprises(&probes, &lab.observe(&probes), &predicted, &everything);
        if !faults.is_empty() {
            report.push(format!("{faults:?}\n{text}"));
        }
    }
    eprintln!("{started} of {count} files started");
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
            "default_permissions = 'p'\n[permissions.p.filesystem]\n':minimal' = 'read'\n\
             '{}' = 'read'\n\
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
