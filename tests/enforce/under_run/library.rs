//! `Session::command` starts real sandboxes. Each test runs itself again inside the lab.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{self, Stdio};
use std::time::{Duration, Instant};

use fencec::{Action, Child, Command, ErrorKind, Exit, Session};

use crate::common::rerun::{is_rerun, rerun_through};
use crate::common::{Ran, World};
use crate::enforcer::{Enforcer, Lab};

const FENCEC: &str = env!("CARGO_BIN_EXE_fencec");

/// A lab without a sandbox, whose web server answers to three names.
fn lab(world: &World) -> Lab<'_> {
    Lab {
        hosts: ["a.test", "b.test", "example.com"].map(String::from).into(),
        ..Enforcer::Nothing.install(world, &[])
    }
}

/// Runs `test` in a scratch workspace, with fencec on the `PATH`.
fn in_the_lab(test: fn()) {
    if is_rerun() {
        return test();
    }
    let mut world = World::new();
    world.put_fencec_on_path();
    rerun_through(lab(&world).command());
}

fn session(policy: &str) -> Session {
    Session::builder().policy_text(policy).open().unwrap()
}

fn sh<'a>(session: &'a Session, script: &str) -> Command<'a> {
    session.command("sh").args(["-c", script])
}

fn finish(command: Command) -> Exit {
    command.spawn().unwrap().wait().unwrap()
}

fn output(command: Command) -> String {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let printed = io::read_to_string(child.stdout.take().unwrap()).unwrap();
    child.wait().unwrap();
    printed
}

#[track_caller]
fn why_not_started(command: Command) -> String {
    let error = command.spawn().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotStarted);
    error.to_string()
}

/// Returns once `script` has printed a line.
fn start(session: &Session, script: &str) -> Child {
    let command = sh(session, script)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.as_mut().unwrap());
    assert_ne!(stdout.read_line(&mut String::new()).unwrap(), 0);
    child
}

fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

/// The lab has a process namespace, so these are all the test's own.
fn sleepers() -> usize {
    let table = Ran::of(
        process::Command::new("ps").args(["-eo", "state=,comm="]),
        b"",
    )
    .ok();
    table
        .lines()
        .filter(|row| row.ends_with(" sleep") && !row.starts_with('Z'))
        .count()
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_command_is_confined_and_wait_gives_its_status() {
    in_the_lab(|| {
        let script = "touch free; touch denied/file || exit 7";
        fs::create_dir("denied").unwrap();
        let strict = session(r#"writes { deny "./denied" }"#);
        assert_eq!(finish(sh(&strict, script)).status.code(), Some(7));
        assert!(exists("free") && !exists("denied/file"));

        assert!(finish(sh(&session(""), script)).status.success());
        assert!(exists("denied/file"));
        assert_eq!(
            finish(sh(&strict, "kill -TERM $$")).status.code(),
            Some(143)
        );
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn kill_ends_the_descendants_and_leaves_no_placeholder() {
    in_the_lab(|| {
        let session = session(r#"writes { deny "./later" }; grant nested-sandbox"#);
        let mut child = start(&session, "setsid sleep 600 & sleep 600 & echo ready; wait");
        eventually(|| sleepers() == 2);
        assert!(child.try_wait().unwrap().is_none() && exists("later"));

        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().status.signal(), Some(9));
        eventually(|| sleepers() == 0 && !exists("later"));
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_dropped_child_goes_on_and_so_does_one_whose_thread_has_ended() {
    in_the_lab(|| {
        let starter = std::thread::spawn(|| start(&session(""), "echo; read -r _; touch done"));
        let mut child = starter.join().unwrap();
        let stdin = child.stdin.take();
        drop(child);
        assert!(!exists("done"));
        drop(stdin);
        eventually(|| exists("done"));
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn all_three_streams_can_be_piped() {
    in_the_lab(|| {
        let session = session("");
        let mut child = sh(&session, "tr a-z A-Z; echo aside >&2")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.as_mut().unwrap().write_all(b"words").unwrap();
        let stdout = child.stdout.take().unwrap();
        let stderr = child.stderr.take().unwrap();
        // `tr` ends only because `wait` closes its input.
        assert!(child.wait().unwrap().status.success());
        assert_eq!(io::read_to_string(stdout).unwrap(), "WORDS");
        assert_eq!(io::read_to_string(stderr).unwrap(), "aside\n");
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_command_holds_no_channel_to_the_program() {
    in_the_lab(|| {
        for policy in ["", "sandbox none"] {
            assert_eq!(
                output(sh(&session(policy), "ls /proc/$$/fd; :")),
                "0\n1\n2\n"
            );
        }
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_policy_filters_added_variables() {
    in_the_lab(|| {
        for (policy, printed) in [("", "a,b\n"), (r#"env { deny "B" }"#, "a,\n")] {
            let session = session(policy);
            let command = sh(&session, "echo $A,$B").env("A", "a").env("B", "b");
            assert_eq!(output(command), printed);
        }
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_variable_of_the_loader_is_refused_and_the_policy_can_set_it() {
    in_the_lab(|| {
        let session = session(r#"env { set "LD_LIBRARY_PATH" = "lib" }"#);
        let why = why_not_started(session.command("true").env("LD_LIBRARY_PATH", "lib"));
        assert!(why.contains("LD_LIBRARY_PATH"), "{why}");
        assert_eq!(output(sh(&session, "echo $LD_LIBRARY_PATH")), "lib\n");
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn current_dir_moves_the_command_and_not_the_workspace() {
    in_the_lab(|| {
        let script = "touch made ../ws/made 2>/dev/null; basename $PWD";
        fs::create_dir("../other").unwrap();
        let here = session("");
        assert_eq!(output(sh(&here, script).current_dir("../other")), "other\n");
        assert!(exists("made") && !exists("../other/made"));

        let there = Session::builder().policy_text("").workspace("../other");
        assert_eq!(output(sh(&there.open().unwrap(), script)), "other\n");
        assert!(exists("../other/made"));

        let why = why_not_started(here.command("true").current_dir("nowhere"));
        assert!(why.contains("nowhere"), "{why}");
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn refused_connections_are_listed_with_their_rule() {
    in_the_lab(|| {
        let script = "for host in a b b; do curl -fs http://$host.test; done >pages";
        let strict = session(r#"hosts { allow "*.test"; deny "b.test" because "it leaks" }"#);
        let refusals = finish(sh(&strict, script)).refusals;
        let [refusal] = refusals.as_slice() else {
            panic!("{refusals:?}");
        };
        assert_eq!(refusal.action, Action::Connect);
        assert_eq!(refusal.subject, "b.test:80");
        assert_eq!(refusal.times, 2);
        assert!(refusal.rule.contains("it leaks"), "{refusal:?}");
        assert_eq!(
            fs::read_to_string("pages")
                .unwrap()
                .matches("greetings")
                .count(),
            1
        );

        let open = session(r#"hosts { allow "*.test" }"#);
        assert!(finish(sh(&open, script)).refusals.is_empty());
        assert_eq!(
            fs::read_to_string("pages")
                .unwrap()
                .matches("greetings")
                .count(),
            3
        );
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_policy_file_needs_approval_or_trust() {
    in_the_lab(|| {
        fs::write("policy.fence", "").unwrap();
        let builder = Session::builder().policy_file("policy.fence");
        let untrusted = builder.clone().open().unwrap();
        assert!(why_not_started(sh(&untrusted, "touch ran")).contains("needs approval"));
        assert!(!exists("ran"));

        finish(sh(&builder.clone().trust().open().unwrap(), "touch ran"));
        assert!(exists("ran"));
        assert!(why_not_started(untrusted.command("true")).contains("needs approval"));

        Ran::of(
            process::Command::new(FENCEC).args(["approve", "--yes"]),
            b"",
        )
        .ok();
        assert!(finish(untrusted.command("true")).status.success());

        fs::write("policy.fence", r#"writes { allow "~" }"#).unwrap();
        let wider = builder.open().unwrap();
        assert!(why_not_started(wider.command("true")).contains("needs approval"));
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_session_keeps_the_policy_that_it_read_and_protects_its_file() {
    in_the_lab(|| {
        let script = "touch ~/made; echo '# more' >>policy.fence";
        let wider = r#"writes { allow "~" }"#;
        fs::write("policy.fence", "").unwrap();
        let earlier = Session::builder().trust().open().unwrap();
        fs::write("policy.fence", wider).unwrap();
        finish(sh(&earlier, script));
        assert!(!exists("../made"));
        assert_eq!(fs::read_to_string("policy.fence").unwrap(), wider);

        // As a text, the same policy has no file to protect.
        finish(sh(&session(wider), script));
        assert!(exists("../made"));
        assert_ne!(fs::read_to_string("policy.fence").unwrap(), wider);
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_missing_program_exits_127_and_a_missing_supervisor_starts_nothing() {
    in_the_lab(|| {
        let session = session("");
        assert_eq!(
            finish(session.command("no-such-program")).status.code(),
            Some(127)
        );
        for supervisor in ["/no/such/fencec", "/bin/true"] {
            let why = why_not_started(sh(&session, "touch ran").supervisor(supervisor));
            assert!(why.contains(supervisor) && !exists("ran"), "{why}");
        }
        finish(sh(&session, "touch ran").supervisor(FENCEC));
        assert!(exists("ran"));
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn two_children_run_at_once_each_under_its_own_block() {
    in_the_lab(|| {
        let policy = r#"agent a { writes { deny "./b" } }; agent b { writes { deny "./a" } }"#;
        fs::create_dir("a").unwrap();
        fs::create_dir("b").unwrap();
        let mut children = Vec::new();
        for agent in ["a", "b"] {
            let session = Session::builder()
                .policy_text(policy)
                .agent(agent)
                .open()
                .unwrap();
            children.push(start(
                &session,
                &format!("echo; read -r _; touch a/{agent} b/{agent}"),
            ));
        }
        for child in children {
            assert_eq!(child.wait().unwrap().status.code(), Some(1));
        }
        assert!(exists("a/a") && exists("b/b"));
        assert!(!exists("a/b") && !exists("b/a"));
    });
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_example_runs_two_agents_with_no_fencec_installed() {
    // Cargo builds examples for a plain `cargo test`, but not for `--test enforce`.
    let example = Path::new(FENCEC).with_file_name("examples/two_agents");
    assert!(example.exists(), "run `cargo build --examples` first");
    let world = World::new();
    let fetch = "curl -fs http://example.com >/dev/null; touch";
    let for_writer = format!("{fetch} written");
    let for_reviewer = format!("{fetch} reviewed");
    let printed = lab(&world)
        .run(&[example.to_str().unwrap(), &for_writer, &for_reviewer])
        .ok();
    let expected = "writer: exit status: 0\nreviewer: exit status: 1\n  refused example.com:80: ";
    assert!(printed.starts_with(expected), "{printed}");
    assert!(world.path("written").exists() && !world.path("reviewed").exists());
}
