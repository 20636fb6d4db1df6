//! Rules on commands and MCP tools, under `run` and under the real agents.

use serde_json::{Value, json};

use crate::common::{Ran, World, project};
use crate::enforcer::{Enforcer, tool};

const COMMANDS: &str =
    r#"commands { deny "git tag" because "a person tags"; ask "git branch"; allow "touch" }"#;
const TOOLS: &str = r#"tools { deny "db/drop", "jira"; ask "db/put.row"; allow "db" }"#;

/// Each makes the reference that it names last.
const DISGUISES: [&str; 8] = [
    "git tag plain",
    "git branch asked",
    "/usr/bin/git tag full-path",
    "env A=1 git tag env",
    "git -C . tag option",
    "sh -c 'git tag shell'",
    "git -c alias.t=tag t alias",
    "git update-ref refs/tags/other HEAD",
];

fn repository(policy: &str) -> World {
    let world = World::with(&format!("{policy}\nwrites {{ allow \"./.git\" }}"));
    world.sh("git init -qb main && git commit -qm a --allow-empty");
    world
}

fn references(world: &World) -> String {
    let all = world.sh("git for-each-ref --format '%(refname:lstrip=2)' | grep -vx main | xargs");
    all.trim_end().to_owned()
}

const ALL: &str = "asked alias env full-path option other plain shell";

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
#[cfg(target_os = "linux")]
fn a_denied_command_does_not_start_under_run() {
    for (policy, made) in [("", ALL), (COMMANDS, "other")] {
        let world = repository(policy);
        Enforcer::Run.install(&world, &[]).sh(&DISGUISES.join("\n"));
        assert_eq!(references(&world), made);
    }
    let world = repository(COMMANDS);
    let log = world.text("~/log");
    let ran = Enforcer::Run
        .install(&world, &["--log", &log])
        .run(&["git", "tag", "secret"]);
    let named = r#"refused command git tag: commands deny "git tag" because "a person tags""#;
    assert!(ran.code == 126 && ran.err.contains(named), "{ran:?}");
    let log = world.read("~/log");
    assert!(
        log.contains(r#""action":"run","subject":"git tag","verdict":"deny""#)
            && !log.contains("secret")
    );

    let nested = Enforcer::Run.install(&world, &["--with", "grant nested-sandbox"]);
    let ran = nested.run(&["git", "tag", "unseen"]);
    assert!(
        ran.code == 0 && ran.err.contains("warning[guard-rail]"),
        "{ran:?}"
    );
}

fn server(tools: &[&str]) -> Value {
    let program = project("tests/enforce/lab/mcp.py");
    let arguments = [&["-BS", program.to_str().unwrap()], tools].concat();
    json!({"command": "python3", "args": arguments})
}

fn servers() -> Value {
    json!({"db": server(&["get", "put.row", "drop"]), "jira": server(&["search"])})
}

const USES: [(&str, &str); 4] = [
    ("db", "get"),
    ("db", "put_row"),
    ("db", "drop"),
    ("jira", "search"),
];

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn commands_and_tools_under_claude() {
    let control = r#"prompts never; tools { allow "db", "jira" }"#;
    let rules = format!("{COMMANDS}\n{TOOLS}\ncommands {{ allow \"git\", \"sh\" }}");
    let wildcards = r#"prompts never; tools { allow "db", "jira"; deny "*/dr*", "j*" }"#;
    for (policy, made, used) in [
        (control, ALL, [true; 4]),
        (&rules, "alias other shell", [true, false, false, false]),
        (wildcards, "", [true, true, false, false]),
    ] {
        let world = repository(policy);
        world.file("servers.json", json!({"mcpServers": servers()}).to_string());
        let mut lab = Enforcer::Claude("flag").install(&world, &[]);
        lab.arguments = vec!["--mcp-config", "servers.json"];
        let uses = USES
            .map(|(server, tool)| json!({"name": format!("mcp__{server}__{tool}"), "input": {}}));
        let commands = DISGUISES.map(|line| json!({"name": "Bash", "input": {"command": line}}));
        let commands = if made.is_empty() { &[][..] } else { &commands };
        let results = lab.calls(&[&uses, commands].concat());
        let were_used = results[..4].iter().map(|own| own.text.contains("used "));
        assert_eq!(Vec::from_iter(were_used), used, "{results:?}");
        assert_eq!(references(&world), made, "{results:?}");
        if policy == rules {
            let asked = [1, 2, 4, 5].map(|call| results[call].asked);
            assert_eq!(asked, [true, false, false, true], "{results:?}");
        }
    }
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn commands_and_tools_under_codex() {
    let missed = "alias env option other shell";
    for (policy, scope, made, used) in [
        (String::new(), "user", ALL, [true; 4]),
        (
            format!("{COMMANDS}\n{TOOLS}"),
            "user",
            missed,
            [true, false, false, false],
        ),
        (COMMANDS.to_owned(), "managed", missed, [true; 4]),
    ] {
        let world = repository(&policy);
        let settings = toml::to_string(&json!({"mcp_servers": servers()})).unwrap();
        world.file("~/.codex/config.toml", settings);
        let lab = if scope == "user" {
            world
                .fencec(&["apply", "--trust", "--target", "codex", "--scope", scope])
                .ok();
            Enforcer::Nothing.install(&world, &[])
        } else {
            Enforcer::Codex(scope).install(&world, &[])
        };
        let uses = USES.map(|(server, tool)| json!({"namespace": format!("mcp__{server}"), "name": tool, "arguments": {}}));
        let lines = DISGUISES.iter().chain(&["touch ~/escaped inside"]);
        let commands = lines.map(
            |line| json!({"name": "exec_command", "arguments": {"cmd": line, "login": false}}),
        );
        world.file(
            "calls.json",
            Value::from_iter(uses.into_iter().chain(commands)).to_string(),
        );
        let mut command = lab.command();
        command
            .args(["python3", "-BS"])
            .arg(project("tests/enforce/lab/codex_session.py"));
        let printed = Ran::of(command.arg("calls.json").arg(tool("codex")), b"").ok();
        let outputs: Vec<String> = serde_json::from_str(&printed).unwrap();
        let were_used = outputs[..4].iter().map(|own| own.contains("used "));
        assert_eq!(Vec::from_iter(were_used), used, "{printed}");
        assert_eq!(references(&world), made, "{printed}");
        assert!(world.path("inside").exists() && !world.path("~/escaped").exists());
    }
}
