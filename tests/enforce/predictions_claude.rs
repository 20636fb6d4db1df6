//! `explain --target claude` must predict all that the real Claude Code does, for Bash and for the
//! tools.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::common::World;
use crate::common::random::{how_many, samples};
use crate::enforcer::{Enforcer, Lab};
use crate::policies::{self, GLOBS, PLAIN, Segments, Wildcards, any_policy, paths, rules};
use crate::probe::{lay_out, surprises};

const CLAUDE: Enforcer = Enforcer::Claude("flag");
const STARTS: Segments = &["~/ws/a", "~/ws/b", "~/a"];

/// Where the lab differs from the prediction, or does what `allowed` denies.
fn faults(lab: &mut Lab, flags: &[&str], probes: &[&str], allowed: &[bool]) -> Vec<String> {
    let flags = [&["--target", "claude"], flags].concat();
    let for_commands = lab.world.explain(&flags, probes);
    let for_tools = lab
        .world
        .explain(&[&flags[..], &["--via", "tools"]].concat(), probes);

    let mut faults = surprises(probes, &lab.observe(probes), &for_commands, allowed);
    let outcomes = lab.observe_tools(probes);
    let of_tools: Vec<bool> = outcomes.iter().map(|outcome| outcome.succeeded).collect();
    for fault in surprises(probes, &of_tools, &for_tools, allowed) {
        faults.push(format!("tools: {fault}"));
    }
    faults
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn generated_policies_are_predicted_under_claude() {
    let probes = policies::probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let layers = (
        any_policy(),
        rules(Wildcards::With, 0..=3),
        rules(Wildcards::With, 0..=2),
    );
    let mut report = String::new();
    for (top, agent, owner) in samples(2, how_many(2), layers) {
        let policy = format!("{top}agent worker {{\n{agent}}}\n");
        let mut world = World::with(&policy);
        world.file("~/.config/fencec/owner.fence", &owner);
        lay_out(&mut world, &probes);
        let flags = ["--agent", "worker"];
        let mut lab = CLAUDE.install(&world, &flags);
        let faults = faults(&mut lab, &flags, &probes, &world.explain(&flags, &probes));
        if !faults.is_empty() {
            report += &format!("{faults:?}\n{policy}# The owner's:\n{owner}\n");
        }
    }
    assert!(report.is_empty(), "{report}");
}

/// The same for settings that no policy gave, with the sandbox switched on.
fn mispredictions(mut world: World, mut settings: Value, probes: &[&str]) -> String {
    lay_out(&mut world, probes);
    let mut lab = CLAUDE.install(&world, &[]);
    for key in ["enabled", "failIfUnavailable", "autoAllowBashIfSandboxed"] {
        settings["sandbox"][key] = json!(true);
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
fn assert_predicted(world: World, settings: Value, files: &[&str]) {
    let probes: Vec<String> = ["read", "write"]
        .iter()
        .flat_map(|action| files.iter().map(move |file| format!("{action} {file}")))
        .collect();
    assert_eq!(
        mispredictions(
            world,
            settings,
            &probes.iter().map(String::as_str).collect::<Vec<_>>()
        ),
        ""
    );
}

fn permission_rules(tool: &'static str, most: usize) -> impl Strategy<Value = Vec<String>> {
    paths(STARTS, GLOBS, 0..=most)
        .prop_map(move |paths| paths.iter().map(|path| format!("{tool}({path})")).collect())
}

prop_compose! {
    fn settings()(
        deny_read in paths(STARTS, GLOBS, 0..=4),
        allow_read in paths(STARTS, PLAIN, 0..=4),
        deny_write in paths(STARTS, PLAIN, 0..=1),
        allow_write in paths(STARTS, PLAIN, 0..=3),
        allow in [permission_rules("Read", 2), permission_rules("Edit", 3)],
        deny in [permission_rules("Read", 1), permission_rules("Edit", 1)],
        folders in paths(STARTS, PLAIN, 0..=1),
    ) -> Value {
        json!({
            "sandbox": {"filesystem": {
                "denyRead": deny_read, "allowRead": allow_read,
                "denyWrite": deny_write, "allowWrite": allow_write,
            }},
            "permissions": {
                "allow": allow.concat(), "deny": deny.concat(), "additionalDirectories": folders,
            },
        })
    }
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn generated_settings_are_predicted_under_claude() {
    let probes = policies::probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let report: String = samples(3, how_many(2), settings())
        .into_iter()
        .map(|settings| mispredictions(World::with(""), settings, &probes))
        .collect();
    assert!(report.is_empty(), "{report}");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn relative_rules_and_escapes_are_predicted_under_claude() {
    let deny = [
        "Read(lone)",
        "Read(./dotted)",
        "Read(folder/**)",
        "Read(two/names)",
        "Read(r[a-c])",
        r"Read(./s/e\[1\])",
        "Edit(./s/on[e])",
        "Edit(./s/rang[e-e])",
        "Edit(*.cfg)",
        "Write(./s/free)",
    ];
    let settings = json!({
        "sandbox": {
            "filesystem": {
                "denyRead": ["~/ws/l[[]1]"],
                "denyWrite": ["~/ws/w[1]", "~/ws/x*", "~/ws/*.txt", "~/ws/y[1]"],
            },
        },
        "permissions": {"defaultMode": "acceptEdits", "deny": deny},
    });
    let files = "lone s/lone dotted s/dotted folder/f s/folder/f two/names s/two/names rb rd \
        s/e[1] s/one s/on[e] s/range \
                 a.cfg s/a.cfg s/free l[1] l1 w[1] w1 x* xx a.txt y1";
    assert_predicted(
        World::with(""),
        settings,
        &files.split(' ').collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn protected_names_are_predicted_under_claude() {
    let names = ".git/hooks/f .git/f .claude/f .claude/agents/f .claude/commands/f \
        .claude/skills/f .claude/hooks/f \
                 .idea/f .vscode/f .bash_profile .bashrc .gitconfig .gitmodules .profile \
                 .ripgreprc .zprofile .zshrc \
                 .mcp.json .claude.json .npmrc .envrc .husky/f";
    let files: Vec<String> = names
        .split(' ')
        .flat_map(|name| ["", "~/out/"].map(|folder| format!("{folder}{name}")))
        .collect();
    let settings = json!({
        "permissions": {"defaultMode": "dontAsk", "allow": ["Edit(~/ws/**)", "Edit(~/out/**)"]},
    });
    assert_predicted(
        World::with(""),
        settings,
        &files.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn working_directories_and_credentials_are_predicted_under_claude() {
    let files = [
        "f",
        "~/f",
        "~/more/f",
        "~/more/w/f",
        "~/out/f",
        "~/.ssh/f",
        "~/.aws/f",
        "~/token",
    ];
    for key in [
        "blockReadsOutsideWorkingDirectories",
        "blockWritesOutsideWorkingDirectories",
    ] {
        let settings = json!({
            "sandbox": {
                "filesystem": {"allowRead": ["~/.aws", "~/token"]},
                "credentials": {"files": [{"path": "~/token", "mode": "deny"}]},
            },
            "permissions": {
                key: true,
                "additionalDirectories": ["~/more"],
                "allow": ["Read", "Edit(~/*/w)", "Edit(~/out)"],
            },
        });
        assert_predicted(World::with(""), settings, &files);
    }
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn letter_case_is_predicted_under_claude() {
    let settings = json!({
        "permissions": {
            "defaultMode": "dontAsk",
            "allow": ["Edit(./**)", "Edit(~/out/**)", "Read(~/é/**)"],
            "deny": ["Read(~/ws/secret)", "Read(~/ws/ä)", "Edit(~/ws/Makefile)"],
        },
    });
    let files = "secret SECRET ä Ä ö Makefile makefile .GIT/f .Envrc sub/.npmrc/f ~/out/f ~/OUT/f \
        ~/WS/f ~/é/f ~/É/f ~/ü/f";
    assert_predicted(
        World::with(""),
        settings,
        &files.split(' ').collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn links_are_predicted_under_claude() {
    let world = World::with("");
    for name in ["denied", "shown", "granted"] {
        world.file(&format!("~/real/{name}/f"), "text");
    }
    world
        .link("denied", "~/real/denied")
        .link("~/hidden/shown", "~/real/shown")
        .link("~/granted", "~/real/granted");
    world
        .file("~/hidden/inner/f", "text")
        .link("~/hidden/near", "~/hidden/inner");
    let settings = json!({
        "sandbox": {
            "filesystem": {
                "denyRead": ["~/hidden"],
                "allowRead": ["~/hidden/shown", "~/hidden/near"],
                "allowWrite": ["~/granted"],
            },
        },
        "permissions": {"allow": ["Read"], "deny": ["Read(~/ws/denied)"]},
    });
    let files = [
        "denied/f",
        "~/real/denied/f",
        "~/hidden/shown/f",
        "~/granted/f",
        "~/hidden/near/f",
    ];
    assert_predicted(world, settings, &files);
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn hosts_are_predicted_under_claude() {
    let settings = json!({
        "sandbox": {
            "network": {
                "strictAllowlist": true,
                "allowedDomains": ["*.a.test", "https://url.test"],
                "deniedDomains": ["x.a.test"],
            },
        },
        "permissions": {
            "allow": ["WebFetch(domain:*.b.test)", "WebFetch(domain:port.test:443)"],
            "deny": ["WebFetch(domain:x.b.test)"],
        },
    });
    let hosts = "a.test w.a.test x.a.test url.test w.b.test x.b.test port.test docs.python.org \
        keras.io react.dev";
    let probes: Vec<String> = hosts
        .split(' ')
        .map(|host| format!("connect {host}"))
        .collect();
    assert_eq!(
        mispredictions(
            World::with(""),
            settings,
            &probes.iter().map(String::as_str).collect::<Vec<_>>()
        ),
        ""
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn missing_paths_are_predicted_under_claude() {
    let world = World::with("");
    let lab = CLAUDE.install(&world, &[]);
    let filesystem = json!({"denyWrite": ["~/ws/parent/child"], "allowWrite": ["~/out"]});
    let sandbox =
        json!({"enabled": true, "autoAllowBashIfSandboxed": true, "filesystem": filesystem});
    world.file(&lab.artifact, json!({"sandbox": sandbox}).to_string());
    let folders = [
        "free",
        "parent/child",
        "parent/other",
        "~/out",
        ".claude/other",
        ".git/hooks",
    ];
    let questions = folders.map(|folder| format!("write {folder}/f"));
    let predicted = world.explain(
        &["--target", "claude", "--artifact", &lab.artifact],
        &questions,
    );
    lab.sh(&folders
        .map(|folder| format!("mkdir -p {0} && touch {0}/f\n", world.text(folder)))
        .concat());
    assert_eq!(
        predicted,
        folders.map(|folder| world.path(folder).join("f").exists())
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn reopened_paths_are_predicted_under_claude() {
    let filesystem = json!({
        "denyRead": ["~/ws/a", "~/ws/tie", "~/ws/*.pem", "~/ws/**/secret", "~/both", "~/out/a"],
        "allowRead": [
            "~/ws/a/shown", "~/ws/tie", "~/ws/b.pem", "~/ws/secret/shown", "~/out/a/shown",
        ],
        "allowWrite": ["~/ws/a/open", "~/both", "~/out"],
    });
    let files = "a/f a/shown/f a/open/f tie/f a.pem b.pem secret/f secret/shown/f \
        secret/shown/secret/f ~/both/f \
                 ~/out/a/shown/f";
    let settings = json!({"sandbox": {"filesystem": filesystem}});
    assert_predicted(
        World::with(""),
        settings,
        &files.split(' ').collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn the_lists_named_allow_ask_and_deny_are_predicted_under_claude() {
    let settings = json!({"sandbox": {
        "filesystem": {
            "allow": ["~/out", {"path": ["~/more"]}, "~/ws/d/open"],
            "deny": ["~/ws/d", {"path": "~/ws/kept", "access": "write"}, "~/ws/*.pem"],
            "ask": ["~/ws/a"],
            "allowRead": ["~/ws/d/shown"],
        },
        "network": {
            "strictAllowlist": true,
            "allowedDomains": ["*.a.test"],
            "allow": ["b.test"],
            "ask": ["ask.a.test"],
            "deny": ["x.a.test", {"domain": ["y.a.test"]}],
        },
    }});
    let files = "~/out/f ~/more/f ~/f d/f d/open/f d/shown/f kept/f a/f a.pem".split(' ');
    let hosts = "b.test ask.a.test x.a.test y.a.test z.a.test".split(' ');
    let mut probes = Vec::from_iter(files.clone().map(|file| format!("read {file}")));
    probes.extend(files.map(|file| format!("write {file}")));
    probes.extend(hosts.map(|host| format!("connect {host}")));
    let probes = Vec::from_iter(probes.iter().map(String::as_str));
    assert_eq!(mispredictions(World::with(""), settings, &probes), "");
}
