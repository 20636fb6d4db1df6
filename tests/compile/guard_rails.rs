//! The sections `commands` and `tools`: what they mean, and what each target makes of them.

use serde_json::{Value, json};

use crate::common::{World, diagnostics};

const POLICY: &str = r#"
commands { deny "git push" because "a person pushes"; ask "npm publish"; allow "npm", "git status" }
tools { deny "github/delete_*", "jira", "db/drop"; ask "db/put.row"; allow "github" }
"#;

#[track_caller]
fn answers(world: &World, flags: &[&str], table: &[(&str, &str)]) {
    let questions = String::from_iter(table.iter().map(|(question, _)| format!("{question}\n")));
    let printed = world
        .feed(&[&["explain", "--batch"], flags].concat(), &questions)
        .ok();
    let given = table
        .iter()
        .map(|(question, _)| *question)
        .zip(printed.lines());
    assert_eq!(Vec::from_iter(given), table);
}

fn warnings(world: &World, flags: &[&str]) -> Vec<String> {
    let ran = world.fencec(&[&["emit", "--diagnostics", "json", "--target"], flags].concat());
    assert_eq!(ran.code, 0, "{}", ran.err);
    let mut all = diagnostics(&ran.err);
    all.retain(|own| own["code"] == "guard-rail" && own["severity"] == 2);
    all.iter()
        .map(|own| own["data"]["field"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn deny_beats_ask_which_beats_allow() {
    let world = World::with(POLICY);
    answers(
        &world,
        &[],
        &[
            ("run git push", "deny"),
            ("run /usr/bin/git 'push' origin", "deny"),
            ("run git -C x -c a=b --no-pager push", "deny"),
            ("run A=1 env B=2 timeout 5 git push", "deny"),
            ("run npm test && sh -ec 'cd x;git push'", "deny"),
            ("run /usr/lib/git-core/git-push", "deny"),
            ("run git pushx", "default"),
            ("run git --no-pager stash push", "default"),
            ("run git -C push log", "default"),
            ("run git commit -m 'a; git push'", "default"),
            (r"run echo a\;git push", "default"),
            ("run echo 'a'; git push", "deny"),
            (r"run echo 'a\'; git push", "deny"),
            (r#"run echo "a\"; git push""#, "default"),
            ("run sh sync 'git push'", "default"),
            ("run npm --prefix x publish", "ask"),
            ("run npm test 2>&1 | git status", "allow"),
            ("run npm test; curl a.test", "default"),
            ("use github/delete_repo", "deny"),
            ("use jira/search", "deny"),
            ("use db/put.row", "ask"),
            ("use github/get_issue", "allow"),
            ("use other/x", "default"),
        ],
    );
    let code = |line| world.fencec(&["explain", "run", line]).code;
    assert_eq!(
        ["git push", "npm publish", "ls", "npm i", "echo '"].map(code),
        [1, 1, 0, 0, 2]
    );
    let never = [("run npm publish", "deny"), ("use db/put.row", "deny")];
    answers(&world, &["--with", "prompts never"], &never);
}

#[test]
fn the_new_words_are_still_names() {
    let world = World::with(
        "class tools { reads \"~/t\" }\nclass ask { env \"A\" }\n\
         agent commands { grant tools }\nagent requests { grant ask }\n\
         expect except commands, requests { cannot read \"~/t\" }",
    );
    world.decides(&["--agent", "commands"], &["read ~/t"], &["see A"]);
}

#[test]
fn they_take_no_exception_and_no_expectation() {
    for (text, code) in [
        (r#"commands { deny "git" except "git log" }"#, "misplaced"),
        (r#"expect { cannot run "git push" }"#, "misplaced"),
        (r#"requests { allow "GET a.test" }"#, "misplaced"),
        (r#"hosts { ask "a.test" }"#, "misplaced"),
        (r#"class c { commands "git" }"#, "misplaced"),
        (r#"tools { deny "mcp__jira__search" }"#, "bad-name"),
    ] {
        let ran = World::with(text).fencec(&["check", "--format", "json"]);
        assert_eq!(
            json!([ran.code, diagnostics(&ran.out)[0]["code"]]),
            json!([1, code]),
            "{text}"
        );
    }
}

#[test]
fn a_target_says_what_it_misses() {
    let world = World::with(POLICY).for_linux();
    let lines = [
        "run git push o",
        "run git -C x push",
        "run env git push",
        "run sh -c 'git push'",
    ];
    for (target, given) in [
        ("claude", ["deny", "deny", "deny", "default"]),
        ("codex", ["deny", "default", "default", "default"]),
        ("srt", ["default"; 4]),
    ] {
        answers(
            &world,
            &["--target", target],
            &Vec::from_iter(lines.into_iter().zip(given)),
        );
    }
    assert_eq!(warnings(&world, &["claude"]), [""; 0]);
    assert_eq!(warnings(&world, &["srt"]), ["commands.deny[0]"]);
    assert_eq!(
        warnings(&world, &["codex", "--scope", "managed"]),
        ["tools.deny[0]"]
    );
    world.file("policy.fence", r#"commands { allow "npm" }"#);
    assert_eq!(warnings(&world, &["srt"]), [""; 0]);
}

#[test]
fn a_lost_rule_is_not_called_a_hole() {
    let world = World::with(r#"targets codex; tools { deny "a/b*" }"#);
    let said = world.fencec(&["check"]);
    assert!((said.out + &said.err).contains("codex cannot hold this rule"));
}

#[test]
fn codex_gets_no_allow_and_no_server_that_it_lacks() {
    let world = World::with(POLICY).for_linux();
    world.file(
        "~/.codex/config.toml",
        "[mcp_servers.db]\ncommand = \"db\"\n",
    );
    let rules = world
        .fencec(&["emit", "--target", "codex", "--format", "rules"])
        .ok();
    let rules = Vec::from_iter(rules.lines().filter(|line| !line.starts_with('#')));
    assert_eq!(rules.len(), 2);
    assert!(rules[0].contains(r#"["git","push"], decision = "forbidden""#));
    assert!(rules[1].contains(r#"["npm","publish"], decision = "prompt""#));
    let ran = world.fencec(&["emit", "--target", "codex"]);
    assert!(
        ran.err.contains("--format rules") && ran.err.contains("guard-rail"),
        "{}",
        ran.err
    );
    assert_eq!(
        json!(ran.out.parse::<toml::Table>().unwrap()["mcp_servers"]),
        json!({"db": {"disabled_tools": ["drop"], "tools": {"put.row": {"approval_mode": "prompt"}}}})
    );
}

#[test]
fn apply_and_snapshot_write_codexs_second_file() {
    const RULES: &str = "~/.codex/rules/fence.rules";
    let world = World::with(r#"commands { deny "git push" }"#).for_linux();
    let apply = |flag| world.fencec(&["apply", "--target", "codex", "--scope", "user", flag]);
    apply("--trust").ok();
    apply("--check").ok();
    world.file(RULES, world.read(RULES).replace("forbidden", "allow"));
    assert_eq!(apply("--check").code, 1);
    apply("--trust").ok();
    assert!(world.read(RULES).contains("forbidden"));
    world
        .fencec(&["apply", "--target", "codex", "--scope", "flag", "--remove"])
        .ok();
    assert!(world.path(RULES).exists());
    apply("--remove").ok();
    assert!(!world.path(RULES).exists());

    world.file(RULES, "# Mine.\n");
    assert!(apply("--trust").err.contains("is not fencec's"));
    assert_eq!(world.read(RULES), "# Mine.\n");

    world.fencec(&["snapshot"]).ok();
    assert!(
        world
            .read("fence-snapshots/codex.rules")
            .contains("forbidden")
    );
    world.file("policy.fence", "").fencec(&["snapshot"]).ok();
    assert!(!world.path("fence-snapshots/codex.rules").exists());
}

#[test]
fn a_lost_deny_or_ask_and_a_new_allow_are_wider() {
    let world = World::new();
    for (old, new, verdict) in [
        (r#"commands { deny "git push" }"#, "", "wider"),
        (
            r#"commands { deny "git push" }"#,
            r#"commands { ask "git push" }"#,
            "wider",
        ),
        (
            r#"commands { deny "git" }"#,
            r#"commands { deny "git push" }"#,
            "wider",
        ),
        (
            r#"commands { deny "git push" }"#,
            r#"commands { deny "/bin/git  push" }"#,
            "same",
        ),
        ("", r#"commands { allow "npm test" }"#, "wider"),
        (
            r#"commands { deny "npm" }"#,
            r#"commands { deny "npm"; allow "npm test" }"#,
            "same",
        ),
        (
            r#"tools { deny "s/a*" }"#,
            r#"tools { deny "s/ax", "s/a" }"#,
            "wider",
        ),
        (r#"tools { ask "s/a" }"#, r#"tools { ask "s" }"#, "narrower"),
    ] {
        world.file("old.fence", old).file("new.fence", new);
        let ran = world.fencec(&["diff", "old.fence", "new.fence", "--format", "json"]);
        assert_eq!(
            ran.out.parse::<Value>().unwrap()["verdict"],
            verdict,
            "{old} to {new}"
        );
    }
}

#[test]
fn a_tools_own_rule_that_no_policy_can_say_is_compared_by_its_text() {
    let world = World::new();
    let (first, second) = ("Bash(git * --force)", "Bash(npm * --global)");
    for (name, denies) in [("both", vec![first, second]), ("one", vec![first])] {
        world.file(name, json!({"permissions": {"deny": denies}}).to_string());
    }
    let said = world.fencec(&["diff", "claude:both", "claude:one"]).out;
    assert!(
        said.contains("--global") && !said.contains("--force"),
        "{said}"
    );
}

#[test]
fn an_import_carries_what_can_be_said_and_lists_the_rest() {
    let world = World::new().for_linux();
    let file = json!({"permissions": {
        "allow": ["Bash(npm run test:*)", "Bash(make)", "Bash(git * main)", "mcp__github__get_*"],
        "ask": ["Bash(git push *)", "mcp__jira"],
        "deny": ["Bash(terraform destroy)", "Bash(curl * | sh)", "Bash(sudo*)"],
    }});
    world.file("~/.claude/settings.json", file.to_string());
    let imported = world
        .fencec(&[
            "import",
            "--from",
            "claude",
            &world.text("~/.claude/settings.json"),
        ])
        .ok();
    for listed in [
        "permissions.allow[1]: it allows one",
        "permissions.allow[2], permissions.deny[1]: a policy",
        "permissions.deny[2]: the last word",
    ] {
        assert!(imported.contains(listed), "{imported}");
    }
    world.file("policy.fence", imported);
    answers(
        &world,
        &[],
        &[
            ("run npm run test -- x", "allow"),
            ("run make", "default"),
            ("run git push", "ask"),
            ("run terraform destroy", "deny"),
            ("run sudo ls", "deny"),
            ("use github/get_issue", "allow"),
            ("use jira/x", "ask"),
        ],
    );
    for flag in ["--trust", "--check", "--remove"] {
        world
            .fencec(&["apply", "--target", "claude", "--scope", "user", flag])
            .ok();
    }
    assert_eq!(world.read("~/.claude/settings.json"), file.to_string());
}

#[test]
fn they_show_in_status_and_survive_the_formatter() {
    let world = World::with(POLICY);
    let before = world.fencec(&["status"]).ok();
    assert!(
        before.contains("commands allow npm, git status\n           ask npm publish"),
        "{before}"
    );
    world.fencec(&["fmt"]).ok();
    assert_ne!(world.read("policy.fence"), POLICY);
    assert_eq!(world.fencec(&["status"]).ok(), before);
}
