//! Faults planted in a Seatbelt profile. The proof passes each profile as it is, and fails it
//! damaged.

use super::forms::{Form, session};
use super::mutation::complaints_about;
use super::policies::Generated;
use crate::backend::{Options, Target};
use crate::host::Os;
use crate::session::BoundAgent;

const WORKSPACE: &str = "/Users/user/workspace";

/// Gives `work` the agent of `policy` on a portable Mac.
pub fn with_agent<T>(policy: &str, options: Options, work: impl Fn(&BoundAgent, Form) -> T) -> T {
    let form = Form {
        target: Target::Seatbelt,
        options,
        os: Os::Macos,
    };
    let session = session(&Generated {
        policy: policy.to_owned(),
        owner: None,
    });
    let (policy, machine) = (session.policy(), form.portable());
    let agent = BoundAgent::new(
        policy,
        &policy.profiles[0],
        Some(form.target),
        machine.as_ref(),
    );
    work(&agent, form)
}

/// Puts `damage` in the place of `part`. The proof must then fail, and say `complaint`.
#[track_caller]
fn is_caught(policy: &str, part: &str, damage: &str, complaint: &str) {
    is_caught_in(Options::default(), policy, part, damage, complaint);
}

#[track_caller]
fn is_caught_in(options: Options, policy: &str, part: &str, damage: &str, complaint: &str) {
    let (intact, damaged) = with_agent(policy, options, |agent, form| {
        let candidate = agent.lower(form.target, form.options);
        let text = candidate.lowered().text();
        (
            complaints_about(agent, form, text),
            complaints_about(agent, form, &text.replacen(part, damage, 1)),
        )
    });
    assert_eq!(intact, "");
    assert!(damaged.contains(complaint), "{damage}: {damaged}");
}

fn proved_text(policy: &str) -> String {
    with_agent(policy, Options::for_launcher(), |agent, form| {
        let verdict = agent.lower(form.target, form.options).prove();
        verdict.proved.unwrap().text().to_owned()
    })
}

/// Whether the proof upholds that `path` cannot be written, under a deny of `**/gen`.
fn is_kept(path: &str) -> bool {
    let policy = format!("writes {{ deny \"**/gen\" }}; expect {{ cannot write \"{path}\" }}");
    with_agent(&policy, Options::for_launcher(), |agent, form| {
        let verdict = agent.lower(form.target, form.options).prove();
        verdict.proved.is_some()
    })
}

#[test]
fn a_baseline_rule_that_allows_the_root() {
    is_caught("", r#"(literal "/dev/random")"#, r#"(subpath "/")"#, "read");
    is_caught("", r#"(subpath "/dev/fd")"#, r#"(subpath "/")"#, "renamed");
    is_caught(
        "",
        r#"(literal "/dev/null")"#,
        r#"(literal "/dev/null") (literal "/")"#,
        "renamed",
    );
    is_caught(
        "",
        r#"(literal "/dev/zero")"#,
        r#"(literal "/dev/disk0")"#,
        "/dev/disk0",
    );
}

#[test]
fn a_printer_that_drops_a_line() {
    let policy = r#"reads { deny "./a/b", "./*/key" }"#;
    let lines = [
        (
            format!(r#"(deny file-read* (subpath "{WORKSPACE}/a/b"))"#),
            "a/b",
        ),
        (
            format!(r#"(deny file-write* (subpath "{WORKSPACE}/.envrc"))"#),
            ".envrc",
        ),
        (format!(r#"(literal "{WORKSPACE}/a")"#), "can be renamed"),
        (r#"(literal "/dev/null")"#.to_owned(), "/dev/null"),
        ("(deny default)".to_owned(), "it lacks"),
        (
            "(deny file-clone (vnode-type DIRECTORY))".to_owned(),
            "it lacks",
        ),
    ];
    for (line, complaint) in &lines {
        is_caught(policy, line, "", complaint);
    }
    let pin = format!(r#""^{WORKSPACE}/[^/]+$""#);
    is_caught(policy, &pin, r#""^/elsewhere/[^/]+$""#, "key");
}

#[test]
fn a_wrong_listen_port() {
    let policy = "hosts { listen 3000 }";
    is_caught(policy, "localhost:3000", "localhost:3001", "3001");
    is_caught(policy, "localhost:3000", "localhost:*", "any port");
}

#[test]
fn a_further_service_socket_or_port() {
    let last = "(deny lsopen)";
    for (rule, complaint) in [
        (
            r#"(allow mach-lookup (global-name "com.example.a"))"#,
            "com.example.a",
        ),
        (
            r#"(allow network-outbound (literal "/private/a.sock"))"#,
            "a.sock",
        ),
        (
            r#"(allow network-outbound (remote ip "localhost:22"))"#,
            "localhost:22",
        ),
        ("(allow lsopen)", "launchservicesd"),
        (
            r#"(allow iokit-open (iokit-user-client-class "RootDomainUserClient"))"#,
            "Rendezvous",
        ),
        (
            r#"(allow user-preference-read (preference-domain "com.openai.codex"))"#,
            "cfprefsd",
        ),
        (
            "(allow ipc-sysv-shm ipc-sysv-sem ipc-posix-shm* ipc-posix-sem*)",
            "shared memory",
        ),
        (
            r#"(allow file-clone (subpath "/Users/user"))"#,
            "what is hidden in it",
        ),
        (
            r#"(allow file-read-data (require-all (literal "/Users/user/.ssh") (vnode-type DIRECTORY)))"#,
            ".ssh",
        ),
        (
            r#"(allow network-bind network-inbound network-outbound (subpath "/private/tmp"))"#,
            "/private/tmp",
        ),
    ] {
        is_caught("", last, rule, complaint);
    }
}

#[test]
fn a_form_that_is_never_emitted() {
    for rule in [
        "(allow file-read*)",
        "(allow network-outbound)",
        "(allow job-creation)",
        "(allow user-preference-read)",
        "(allow ipc-posix-shm*)",
        r#"(allow mach-lookup mach-register (global-name "com.apple.logd"))"#,
        r#"(deny lsopen (with message (param "LOG_TAG")))"#,
        r#"(allow file-read-data (subpath "/"))"#,
        r#"(allow file-read-metadata (subpath "/"))"#,
        r#"(allow file-read* (prefix "/a"))"#,
        r#"(allow file-read* (subpath (param "CLIENT_FOLDER")))"#,
        r#"(deny file-read* (subpath "/a/"))"#,
        r#"(deny file-read* (regex "^/a(?:/.*)?$"))"#,
        r#"(allow network-outbound (local ip "localhost:1"))"#,
        r#"(import "system.sb")"#,
    ] {
        is_caught("", "(deny lsopen)", rule, "is not known");
    }
}

#[test]
fn what_the_launcher_needs_stands_in_the_proved_text() {
    let text = proved_text(r#"hosts { allow "localhost:5432", "db.test:6543" }"#);
    for part in [
        r#"(param "PROXY_PORT")"#,
        r#"(param "CLIENT_FOLDER")"#,
        "localhost:5432",
    ] {
        assert!(text.contains(part), "{part}");
    }
    assert!(!text.contains("6543"));
    assert_eq!(
        text.matches("(deny ").count(),
        text.matches("LOG_TAG").count()
    );
    let open = proved_text("hosts { mode open }");
    assert!(!open.contains("PROXY_PORT") && !open.contains("CLIENT_FOLDER"));
}

#[test]
fn a_name_that_a_moved_folder_brings_in_breaks_an_expectation() {
    assert!(is_kept("./gen"));
    assert!(!is_kept("**/gen"));
}

#[test]
fn a_damaged_script() {
    let script = Options {
        as_script: true,
        ..Options::default()
    };
    let policy = r#"use rust; env { deny "A_*"; set "CI" = "1" }"#;
    for (part, damage, complaint) in [
        ("named 'A_*'", "named 'A_B*'", "A_"),
        (
            "'GH_TOKEN' \"$1\" && return 1",
            "'GH_TOKEN' \"$1\" && return 0",
            "GH_TOKEN",
        ),
        ("assign 'CI' '1'", "assign 'CI' '2'", "CI"),
        ("assign 'CI' '1'", "", "CI"),
        (
            "assign 'CI' '1'",
            "assign 'CI' '1'\nassign 'BASH_ENV' 'a'",
            "BASH_ENV",
        ),
        (
            "assign 'CI' '1'",
            "assign 'CI' \"$GH_TOKEN\"",
            "is not known",
        ),
        ("assign 'TMPDIR' '/tmp", "assign 'TMPDIR' '/var", "TMPDIR"),
        ("assign_if_unset 'GODEBUG'", "assign 'GODEBUG'", "GODEBUG"),
        (
            "make_folder '/Users/user/.cache",
            "make_folder '/Users/user/.ssh",
            "it makes",
        ),
        ("/Users/user/.ssh", "/Users/user/.other", ".ssh"),
        (
            "(subpath \"/private/tmp/fencec-tmp-",
            "(subpath \"/private/tmp/other-",
            "fencec-tmp",
        ),
        ("\ndrop_variables\n", "\n", "fixed part"),
    ] {
        is_caught_in(script, policy, part, damage, complaint);
    }
}

/// What the profile opens or closes unasked gives way to an expectation.
#[test]
fn no_convenience_breaks_an_expectation() {
    for (policy, expectation, part) in [
        (
            "hosts { listen 3000 }",
            r#"cannot connect "localhost""#,
            r#"(remote ip "localhost:3000")"#,
        ),
        (
            "mode strict; use node",
            r#"cannot read "~" except "~/*""#,
            "file-read-data",
        ),
        (
            "grant keychain",
            r#"cannot write "/var/folders/*/*/C""#,
            "mds",
        ),
        (
            "",
            r#"can write "/var/folders/a/b/T/c""#,
            "read-only, and a private one",
        ),
        (
            "",
            r#"can see "TMPDIR""#,
            "(subpath \"/private/tmp/fencec-tmp-",
        ),
    ] {
        let with = |head| proved_text(&format!("{policy}\n{head} {{ {expectation} }}"));
        assert!(with("expect on bwrap").contains(part), "{part}");
        assert!(!with("expect").contains(part), "{part}");
    }
}
