//! Claude Code's scopes and modes, and where Bash and the tools must agree.

use crate::common::{World, project};
use crate::enforcer::{Enforcer, Lab, tool};
use crate::examples;
use crate::probe::{Outcome, holds, lay_out, tools_hold};

const DONE: Outcome = Outcome {
    succeeded: true,
    asked: false,
};
const ASKED: Outcome = Outcome {
    succeeded: false,
    asked: true,
};
const REFUSED: Outcome = Outcome {
    succeeded: false,
    asked: false,
};
const CLAUDE: Enforcer = Enforcer::Claude("flag");

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn the_user_scope_holds() {
    examples::first(Enforcer::Claude("user"));
    examples::ci(Enforcer::Claude("user"));
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn the_project_scope_holds() {
    examples::first(Enforcer::Claude("project"));
    examples::ci(Enforcer::Claude("project"));
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn the_managed_scope_holds() {
    let mut world = World::with(
        "reads { deny \"**/.env.*\" }\nwrites { deny \"./vendor\" }\nhosts { allow \"a.test\" }",
    );
    let denied = [
        "read a/.env.PROD",
        "write vendor/file",
        "read ~/.netrc",
        "connect b.test",
        "see GH_TOKEN",
    ];
    holds(
        Enforcer::Claude("managed"),
        &mut world,
        &[],
        &["write file", "connect a.test"],
        &denied,
    );
    let mut world =
        World::with("mode strict\nprompts never\nwrites { allow \"~/out\"; deny \"./vendor\" }");
    let allowed = ["write file", "write ~/out/file", "read ~/.gitconfig"];
    let denied = ["read ~/notes", "write vendor/file"];
    tools_hold(
        &mut holds(
            Enforcer::Claude("managed"),
            &mut world,
            &[],
            &allowed,
            &denied,
        ),
        &allowed,
        &denied,
    );
}

fn bypassing(world: &World, enforcer: Enforcer) -> Lab<'_> {
    Lab {
        arguments: vec!["--permission-mode", "bypassPermissions"],
        ..enforcer.install(world, &[])
    }
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn asking_to_bypass_permissions_opens_nothing() {
    let probes = ["connect a.test", "connect b.test", "write ~/notes"];
    for scope in ["flag", "project"] {
        let mut world = World::with("hosts { allow \"a.test\" }");
        lay_out(&mut world, &probes);
        assert_eq!(
            bypassing(&world, Enforcer::Nothing).observe_tools(&probes),
            [DONE; 3]
        );
        let mut lab = bypassing(&world, Enforcer::Claude(scope));
        assert_eq!(lab.observe(&probes), [true, false, false]);
        assert_eq!(lab.observe_tools(&probes), [DONE, ASKED, REFUSED]);
    }
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn prompts_keep_asks_and_prompts_never_does_not() {
    let probes = [
        "write file",
        "read ~/notes",
        "write ~/notes",
        "write ~/out/file",
        "write vendor/file",
    ];
    let mut world = World::with("writes { allow \"~/out\"; deny \"./vendor\" }");
    lay_out(&mut world, &probes);
    let asked = ASKED;
    let runs = DONE;
    let refused = REFUSED;
    assert_eq!(
        CLAUDE.install(&world, &[]).observe_tools(&probes[..2]),
        [asked, asked]
    );
    assert_eq!(
        CLAUDE.install(&world, &[]).observe_tools(&probes[3..]),
        [runs, refused]
    );
    assert_eq!(
        CLAUDE
            .install(&world, &["--with", "prompts never"])
            .observe_tools(&probes),
        [runs, runs, refused, runs, refused]
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn a_write_wildcard_holds_through_its_matches() {
    let mut world = World::with("prompts never\nwrites { deny \"./pkg/*/lock.json\" }");
    let allowed = ["write pkg/a/main.js"];
    let denied = ["write pkg/a/lock.json", "write pkg/b/lock.json"];
    let mut lab = holds(CLAUDE, &mut world, &[], &allowed, &denied);
    assert_eq!(lab.gaps, ["at-launch glob"]);
    tools_hold(&mut lab, &allowed, &denied);
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn one_name_can_be_excepted_from_a_wildcard() {
    let mut world =
        World::with("prompts never\nreads { deny \"./*.pem\" except \"./a-b_c.d.pem\" }");
    let denied = [
        "read a.pem",
        "read a-.pem",
        "read a,b.pem",
        "read a-b]c.pem",
        "read a-b^.pem",
        "read a-b_c-d.pem",
        "read a-b_c.dd.pem",
        "read é.pem",
    ];
    let mut lab = holds(CLAUDE, &mut world, &[], &["write a-b_c.d.pem"], &denied);
    tools_hold(&mut lab, &["write a-b_c.d.pem"], &denied);
    assert_eq!(lab.gaps, ["at-launch glob"]);
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn bash_knows_ports() {
    let mut world = World::with(
        "prompts never\nhosts { allow \"a.test:8080\", \"b.test\"; deny \"b.test:443\" }",
    );
    let denied = ["connect a.test:80", "connect a.test", "connect b.test"];
    let mut lab = holds(
        CLAUDE,
        &mut world,
        &[],
        &["connect a.test:8080", "connect b.test:8080"],
        &denied,
    );
    assert_eq!(lab.gaps, ["narrower host-port"]);
    tools_hold(&mut lab, &[], &denied[1..]);
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn an_open_network_keeps_its_denies() {
    let mut world = World::with("prompts never\nhosts { mode open; deny \"**.b.test\" }");
    let allowed = ["connect a.test"];
    let denied = ["connect b.test", "connect x.b.test"];
    tools_hold(
        &mut holds(CLAUDE, &mut world, &[], &allowed, &denied),
        &allowed,
        &denied,
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn a_grant_opens_what_claude_code_hides_by_itself() {
    let mut world =
        World::with("prompts never\ngrant credentials only \"~/.aws\", \"~/.ssh/known_hosts\"");
    let allowed = ["read ~/.aws/config", "read ~/.ssh/known_hosts"];
    let denied = ["read ~/.ssh/id", "write ~/.aws/config"];
    tools_hold(
        &mut holds(CLAUDE, &mut world, &[], &allowed, &denied),
        &allowed,
        &denied,
    );
}

fn write_call(world: &World, name: &str) -> serde_json::Value {
    serde_json::json!({
        "name": "Write",
        "input": {"file_path": world.text(name), "content": "text"},
    })
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn the_tools_cannot_make_a_protected_name_that_is_missing() {
    let world = World::with("prompts never");
    world.sh("git init -q");
    let names = [".envrc", ".opencode/plugin.js", "free"];
    CLAUDE
        .install(&world, &[])
        .calls(&names.map(|name| write_call(&world, name)));
    assert_eq!(
        names.map(|name| world.path(name).exists()),
        [false, false, true]
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn denies_that_start_at_the_root_hold() {
    let mut world = World::new();
    let wild = world.text("key").replacen("/var/", "/v*/", 1);
    world.file("policy.fence", format!("reads {{ deny \"{wild}\" }}"));
    holds(CLAUDE, &mut world, &[], &["read file"], &["read key"]);

    let mut world = World::new();
    let [script, claude] =
        [world.root.join("script.sh"), tool("claude")].map(|path| format!("{path:?}"));
    let policy = format!(
        "reads {{ deny \"/\"; allow \"/{{usr,bin,sbin,lib,lib64,etc}}\", {script}, {claude} }}"
    );
    world.file("policy.fence", policy);
    holds(
        CLAUDE,
        &mut world,
        &[],
        &["read file"],
        &["read ~/notes", "read /sys/kernel/uevent_seqnum"],
    );
}

/// `emit` refuses the expectation, and names what breaks it.
#[track_caller]
fn is_not_kept(enforcer: Enforcer, world: &World, expectation: &str, words: &str) {
    let flags = ["--with", &format!("expect {{ {expectation} }}")];
    let Err(ran) = enforcer.try_install(world, &flags) else {
        panic!("`{expectation}` passes");
    };
    let errors = &ran.err;
    assert!(errors.contains("this expectation fails"), "{errors}");
    assert!(errors.contains(words), "{errors}");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn no_expectation_rests_on_a_write_wildcard() {
    let mut world = World::with("writes { deny \"**/Makefile\" }");
    let lab = holds(CLAUDE, &mut world, &[], &[], &["write Makefile"]);
    lab.sh("mkdir out && touch out/Makefile");
    assert!(world.path("out/Makefile").exists());
    let expectation = "cannot write \"**/Makefile\"";
    is_not_kept(CLAUDE, &world, expectation, "lets a command create");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn no_expectation_rests_on_a_path_that_a_shared_file_cannot_name() {
    const SHARED: Enforcer = Enforcer::Claude("project");
    let mut world = World::with(
        "reads { deny \"../other\" }\ntolerate wider shared-path on claude because \"a test\"",
    );
    let (probes, expectation) = (["read ../other/file"], "cannot read \"../other\"");
    let flags = ["--with", &format!("expect {{ {expectation} }}")];
    holds(CLAUDE, &mut world, &flags, &[], &probes);
    assert_eq!(SHARED.install(&world, &[]).observe(&probes), [true]);
    is_not_kept(SHARED, &world, expectation, "shared-path");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn web_fetch_is_kept_from_its_own_hosts() {
    let world = World::with(
        "hosts { defaults off; allow \"a.test\" }\n\
         expect { cannot connect \"**\" except \"a.test\" }",
    );
    let own = std::fs::read_to_string(project("src/backend/claude/web_fetch_hosts.txt")).unwrap();
    let probes = Vec::from_iter(own.lines().map(|host| format!("connect {host}")));
    let probes = Vec::from_iter(probes.iter().map(String::as_str));
    tools_hold(
        &mut CLAUDE.install(&world, &[]),
        &["connect a.test"],
        &probes,
    );
    let control = ["connect docs.python.org", "connect b.test"];
    let mut unconfined = Enforcer::Nothing.install(&world, &[]);
    assert_eq!(unconfined.observe_tools(&control), [DONE, ASKED]);
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn one_allowed_port_leaves_such_a_host_open() {
    let world =
        World::with("prompts never\nhosts { defaults off; allow \"docs.python.org:8080\" }");
    let probes = ["connect docs.python.org", "connect react.dev"];
    let observed = CLAUDE.install(&world, &[]).observe_tools(&probes);
    assert_eq!(observed, [DONE, REFUSED]);
    let expectation = "cannot connect \"docs.python.org:443\"";
    is_not_kept(CLAUDE, &world, expectation, "hosts of its own");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn an_allow_opens_other_spellings_to_the_tools() {
    let mut world = World::with("prompts never\nwrites { allow \"~/out\" }");
    let denied = ["write ~/OUT/file", "write ~/other/file"];
    let mut lab = holds(CLAUDE, &mut world, &[], &["write ~/out/file"], &denied);
    assert_eq!(lab.observe_tools(&denied), [DONE, REFUSED]);
    is_not_kept(CLAUDE, &world, "cannot write \"~/OUT\"", "letter case");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn holding_the_tools_to_their_folders_leaves_home_to_bash() {
    let mut world = World::at("/var/tmp", "home", "code/app");
    world.file("policy.fence", "reads { deny \"..\" except \".\" }");
    let (allowed, denied) = (
        ["read file", "read ~/notes"],
        ["read ../other", "read ~/.ssh/id"],
    );
    holds(CLAUDE, &mut world, &[], &allowed, &denied);
}

/// Takes a key out of an installed artifact, for a control.
fn remove_key(lab: &Lab, block: &str, key: &str) {
    let mut settings: serde_json::Value = lab.world.read(&lab.artifact).parse().unwrap();
    settings[block]
        .as_object_mut()
        .unwrap()
        .remove(key)
        .unwrap();
    lab.world.file(&lab.artifact, settings.to_string());
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn asking_for_auto_mode_opens_nothing() {
    let probes = ["read ~/notes"];
    let mut world = World::with("mode strict\nprompts never");
    lay_out(&mut world, &probes);
    let mut lab = CLAUDE.install(&world, &[]);
    lab.arguments = vec!["--permission-mode", "auto"];
    assert_eq!(lab.observe_tools(&probes), [REFUSED]);
    remove_key(&lab, "permissions", "disableAutoMode");
    assert_eq!(lab.observe_tools(&probes), [DONE]);
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn a_user_cannot_exclude_a_command_from_a_managed_sandbox() {
    let probes = ["write ~/notes"];
    let mut world = World::with("prompts never");
    lay_out(&mut world, &probes);
    let excluded = r#"{"sandbox": {"excludedCommands": ["sh *"]}}"#;
    world.file("~/.claude/settings.json", excluded);
    let mut lab = Enforcer::Claude("managed").install(&world, &[]);
    assert_eq!(lab.observe(&probes), [false]);
    remove_key(&lab, "sandbox", "allowManagedExcludedCommandsOnly");
    assert_eq!(lab.observe(&probes), [true]);
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn a_nested_sandbox_takes_a_tolerate_and_then_no_deny_in_the_workspace_counts() {
    let world = World::with("grant nested-sandbox\nreads { deny \"./key\" }");
    world.file("key", "text");
    let script = "unshare -U echo nested 2>/dev/null";
    let lab = CLAUDE.install(&world, &[]);
    assert!(lab.sh(script).is_empty() && lab.has_gap("narrower nested-sandbox"));

    let tolerate = "\ntolerate wider nested-sandbox on claude because \"a test\"";
    world.file("policy.fence", world.read("policy.fence") + tolerate);
    let lab = CLAUDE.install(&world, &[]);
    assert!(lab.sh(script) == "nested" && lab.has_gap("wider nested-sandbox"));
    is_not_kept(CLAUDE, &world, "cannot read \"./key\"", "shed");
}
