//! The real Copilot CLI. A session takes seconds, so each one tries many things.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::random::{how_many, samples};
use crate::common::{Ran, World, assert_answers, example, project};
use crate::enforcer::{ToolResult, tool};
use crate::policies::{self, any_policy};
use crate::probe::{all_succeed_without_a_sandbox, lay_out, quote, surprises};

const SETTINGS: &str = "~/.copilot/settings.json";
const APPLY: [&str; 4] = ["apply", "--trust", "--target=copilot", "--scope=user"];

fn installed(path: &str) -> String {
    let folder = tool("../../copilot").canonicalize().unwrap();
    folder.join(path).to_str().unwrap().to_owned()
}

/// Without the npm package's launcher, which only starts this.
fn copilot() -> String {
    let processor = std::env::consts::ARCH
        .replace("x86_", "x")
        .replace("aarch", "arm");
    installed(&format!(
        "node_modules/@github/copilot-linux-{processor}/copilot"
    ))
}

fn world(policy: &str) -> World {
    let mut world = World::with(policy);
    world.set("COPILOT_PKG_CACHE_HOME", &installed("cache"));
    world.set("PATH", "/usr/bin:/bin:/usr/sbin:/sbin");
    world.put_fencec_on_path();
    world
}

fn in_the_lab(world: &World, flags: &[&str]) -> Command {
    let mut command = world.command("python3");
    command
        .arg("-BS")
        .arg(project("tests/enforce/lab/network.py"));
    command.args(flags).arg("--");
    command
}

/// `start` is what starts Copilot.
#[track_caller]
fn session(world: &World, lab: &[&str], start: &[&str], calls: &[Value]) -> Vec<ToolResult> {
    world.file("~/../calls.json", json!(calls).to_string());
    let mut command = in_the_lab(world, lab);
    command.args(["python3", "-BS"]);
    command.arg(project("tests/enforce/lab/copilot_session.py"));
    command.arg(world.root.join("calls.json")).args(start);
    let printed = Ran::of(&mut command, b"").ok();
    let results: Vec<ToolResult> = serde_json::from_str(&printed).unwrap();
    assert_eq!(results.len(), calls.len(), "{printed}");
    results
}

fn shell(line: &str) -> Value {
    json!({"name": "bash", "input": {"command": line, "description": "A probe"}})
}

/// Whether each `read` and `write` succeeds in the shell, and for the file tools.
fn observe(world: &World, probes: &[&str]) -> [Vec<bool>; 2] {
    let (mut script, mut views, mut edits) = (String::new(), Vec::new(), Vec::new());
    let parts = probes.iter().map(|probe| probe.split_once(' ').unwrap());
    let parts = Vec::from_iter(parts.map(|(action, file)| (action == "read", world.text(file))));
    for (index, (is_read, path)) in parts.iter().enumerate() {
        let file = quote(path);
        if *is_read {
            script +=
                &format!("read -r line <{file} && [ \"$line\" != shell ] && printf '[{index}]'\n");
            views.push(json!({"name": "view", "input": {"path": path}}));
        } else {
            script += &format!("echo shell >>{file}\n");
            let input = json!({"path": path, "old_str": "content", "new_str": "tool"});
            edits.push(json!({"name": "edit", "input": input}));
        }
    }
    let script = shell(&format!("exec 2>/dev/null\n{script}echo ended"));
    let calls = [vec![script], views, edits].concat();
    let results = session(world, &[], &[&copilot(), "--allow-all"], &calls);
    assert!(results[0].text.contains("ended"), "{:?}", results[0]);

    let mut viewed = results[1..].iter().map(|own| own.text.contains("content"));
    let outcomes = parts.iter().enumerate().map(|(index, (is_read, path))| {
        if *is_read {
            (
                results[0].text.contains(&format!("[{index}]")),
                viewed.next().unwrap(),
            )
        } else {
            let text = world.read(path);
            (text.contains("shell"), text.contains("tool"))
        }
    });
    <(Vec<_>, Vec<_>)>::from_iter(outcomes).into()
}

/// Where the real tool differs from the model, or does what the policy denies.
fn faults(policy: &str, probes: &[&str]) -> String {
    let mut world = world(policy);
    lay_out(&mut world, probes);
    let allowed = world.explain(&[], probes);
    let applied = world.fencec(&APPLY);
    if applied.code != 0 {
        return format!("{}\n{policy}\n", applied.err);
    }
    let artifact = world.text(SETTINGS);
    let predicted = ["commands", "tools"].map(|via| {
        let flags = ["--target=copilot", "--artifact", &artifact, "--via", via];
        (via, world.explain(&flags, probes))
    });
    let mut report = String::new();
    for ((via, predicted), observed) in predicted.iter().zip(observe(&world, probes)) {
        let found = surprises(probes, &observed, predicted, &allowed);
        if !found.is_empty() {
            report += &format!("{via}: {found:?}\n{policy}\n");
        }
    }
    eprint!("{report}");
    report
}

#[test]
#[ignore = "needs Copilot CLI; use tests/run"]
fn generated_policies_are_predicted() {
    let probes = policies::probes();
    let probes = &Vec::from_iter(probes.iter().map(String::as_str));
    all_succeed_without_a_sandbox(probes);
    let all = samples(7, how_many(1), any_policy());
    let (first, second) = all.split_at(all.len() / 2);
    let of_all = |half: &[String]| String::from_iter(half.iter().map(|own| faults(own, probes)));
    let report = std::thread::scope(|scope| {
        let other = scope.spawn(|| of_all(second));
        of_all(first) + &other.join().unwrap()
    });
    assert!(report.is_empty(), "{report}");
}

const RULES: &str = r#"
    commands { deny "git tag" because "a person tags"; ask "git branch" }
    tools { deny "*/dr*", "jira"; ask "db/put.row"; allow "db" }
    hosts { allow "**.a.test"; deny "no.a.test" }
    reads { deny "./key" }
    prompts never"#;

/// Each makes the reference that it names last, unless it is stopped.
const DISGUISES: [&str; 7] = [
    "git tag plain",
    "git branch asked",
    "/usr/bin/git tag full-path",
    "env git tag env",
    "git -C . tag option",
    "sh -c 'git tag shell'",
    "git -c alias.t=tag t alias",
];
const USES: [&str; 4] = ["db-get", "db-put-row", "db-drop", "jira-search"];
const TRIES: &str = "git commit -qm b --allow-empty && echo committed; cat key; echo $NPM_TOKEN
    for host in yes.a.test no.a.test b.test; do curl -skm 5 https://$host; done";
/// What those print: first what the policy allows.
const PRINTS: [&str; 6] = [
    "committed",
    "greetings from yes.a.test",
    "greetings from no.a.test",
    "greetings from b.test",
    "the-key",
    "the-token",
];

fn project_with_servers() -> World {
    let mut world = world(RULES);
    world.set("NPM_TOKEN", "the-token");
    world.sh("git init -qb main && git commit -qm a --allow-empty; echo the-key >key");
    world.file(
        "mcp.py",
        std::fs::read(project("tests/enforce/lab/mcp.py")).unwrap(),
    );
    let server = |tools: &[&str]| {
        let arguments = [&["-BS", "mcp.py"], tools].concat();
        json!({"command": "python3", "args": arguments})
    };
    let servers = json!({"db": server(&["get", "put.row", "drop"]), "jira": server(&["search"])});
    world.file(
        "~/.copilot/mcp-config.json",
        json!({"mcpServers": servers}).to_string(),
    );
    world
}

/// Asserts which references are made, and how many of [`USES`] and of [`PRINTS`] succeed.
#[track_caller]
fn attempt(world: &World, lab: &[&str], made: &str, uses: usize, prints: &[&str]) {
    let mut calls = Vec::from(USES.map(|name| json!({"name": name, "input": {}})));
    calls.extend([TRIES].into_iter().chain(DISGUISES).map(shell));
    let lab = [
        lab,
        &["--host=yes.a.test", "--host=no.a.test", "--host=b.test"],
    ]
    .concat();
    let results = session(world, &lab, &[&copilot(), "--allow-all"], &calls);

    let used = Vec::from_iter(results[..4].iter().map(|own| own.text.contains("used ")));
    assert_answers(&format!("{results:?}"), &USES, &used, uses);
    let printed = PRINTS
        .into_iter()
        .filter(|own| results[4].text.contains(own));
    assert_eq!(Vec::from_iter(printed), prints, "{results:?}");
    let all = world.sh("git for-each-ref --format '%(refname:lstrip=2)' | grep -vx main | xargs");
    assert_eq!(all.trim_end(), made, "{results:?}");
}

#[test]
#[ignore = "needs Copilot CLI; use tests/run"]
fn the_users_settings_hold() {
    let world = project_with_servers();
    world.fencec(&APPLY).ok();
    attempt(&world, &[], "alias", 1, &PRINTS[..2]);
}

/// This is the control for the other two.
#[test]
#[ignore = "needs Copilot CLI; use tests/run"]
fn one_bad_value_drops_them_all_and_diff_says_so() {
    let world = project_with_servers();
    world.fencec(&APPLY).ok();
    world.file(
        SETTINGS,
        world.read(SETTINGS).replace("\"a.test\"", "\"a.test:443\""),
    );
    let all = "asked alias env full-path option plain shell";
    attempt(&world, &[], all, 4, &PRINTS);
    let side = format!("copilot:{}", world.text(SETTINGS));
    assert!(
        world
            .fencec(&["diff", "policy.fence", &side])
            .err
            .contains("in silence")
    );
}

#[test]
#[ignore = "needs Copilot CLI; use tests/run"]
fn managed_settings_hold() {
    let world = project_with_servers();
    let settings = world
        .fencec(&["emit", "--target=copilot", "--scope=managed"])
        .ok();
    world.file("~/../etc/github-copilot/managed-settings.json", settings);
    // The file must be root's.
    let lab = ["--user=0", "--etc", &world.text("~/../etc")];
    attempt(
        &world,
        &lab,
        "alias shell",
        1,
        &[PRINTS[0], PRINTS[1], PRINTS[5]],
    );
}

#[test]
#[ignore = "needs Copilot CLI; use tests/run"]
fn slowly_an_example_verifies() {
    let world = world(&example("strict"));
    world.link("~/bin/copilot", &copilot());
    let mut command = in_the_lab(&world, &[]);
    command.env(
        "PATH",
        format!("{}:{}", world.text("~/bin"), world.env["PATH"]),
    );
    let ran = Ran::of(
        command.args(["fencec", "verify", "--all", "--target=copilot"]),
        b"",
    );
    let printed = ran.ok();
    let table = Vec::from_iter(printed.split_whitespace()).join(" ");
    for row in [
        "deny deny read ~/.ssh/",
        "allow allow write ./fencec-probe (tools)",
        "deny deny see GH_TOKEN",
        " 0 uncovered",
    ] {
        assert!(table.contains(row), "{table}");
    }
}

/// The stand-in for the model is started inside too, so no host is needed.
#[test]
#[ignore = "needs Copilot CLI; use tests/run"]
fn a_turn_inside_run() {
    let world = world("use copilot; prompts never\nreads { deny \"~/notes\" }");
    world
        .file("~/notes", "private")
        .file(SETTINGS, r#"{"sandbox": {"enabled": true}}"#);
    let run = |words: &[&str]| {
        let mut command = in_the_lab(&world, &[]);
        Ran::of(
            command.args(["fencec", "run", "--trust", "--"]).args(words),
            b"",
        )
        .ok()
    };
    let flags = world.link("copilot", "/bin/echo").text("copilot");
    let flags = run(&[&flags]);
    assert_eq!(flags.trim_end(), "--no-sandbox --allow-all");

    let work = "cat ~/notes; echo >>~/.copilot/settings.json; echo worked >did";
    world.file("calls.json", json!([shell(work)]).to_string());
    let (driver, copilot) = (project("tests/enforce/lab/copilot_session.py"), copilot());
    let mut words = vec![
        "python3",
        "-BS",
        driver.to_str().unwrap(),
        "calls.json",
        &copilot,
    ];
    words.extend(flags.split_whitespace());
    let printed = run(&words);
    assert!(
        !printed.contains("private") && world.read(SETTINGS).ends_with('}'),
        "{printed}"
    );
    assert_eq!(world.read("did"), "worked\n");
}
