//! Faults planted in bubblewrap's three forms. The proof passes each as it is, and fails it
//! damaged.

use super::forms::{Form, session, tree};
use super::mutation::complaints_about;
use super::policies::Generated;
use crate::backend::{Input, Lowered, Options, Target};
use crate::host::{Machine, Os};
use crate::prove::Candidate;
use crate::session::{BoundAgent, Session};

const PRIVATE: &str = "record private '/tmp'";

fn form(options: Options) -> Form {
    Form {
        target: Target::Bwrap,
        options,
        os: Os::Linux,
    }
}

fn script() -> Form {
    form(Options::default())
}

fn json() -> Form {
    form(Options {
        as_json: true,
        ..Options::default()
    })
}

fn load(policy: &str) -> Session {
    let loaded = session(&Generated {
        policy: policy.to_owned(),
        owner: None,
    });
    assert!(loaded.is_resolved(), "{policy}");
    loaded
}

fn agent<'a>(session: &'a Session, machine: &'a dyn Machine) -> BoundAgent<'a> {
    let policy = session.policy();
    BoundAgent::new(policy, &policy.profiles[0], Some(Target::Bwrap), machine)
}

fn lower<'a>(agent: &'a BoundAgent, form: Form) -> Lowered<'a> {
    Target::Bwrap.lower(Input::new(agent.bound(), agent.machine), form.options)
}

/// What the proof has against `lowered`.
fn complaints<'a>(agent: &'a BoundAgent, form: Form, lowered: Lowered<'a>) -> String {
    let verdict = Candidate::new(agent.subject(), form.target, form.options, lowered).prove();
    assert_eq!(verdict.proved.is_some(), verdict.reports.is_empty());
    String::from_iter(verdict.reports.into_iter().map(|report| report.message))
}

/// `run` is handed the plan of `other`, with the gaps of `policy`.
#[track_caller]
fn other_plan_is_caught(policy: &str, other: &str, complaint: &str) {
    let (form, tree) = (form(Options::for_launcher()), tree());
    let (session, other_session) = (load(policy), load(other));
    for machine in [form.portable(), form.on(&tree)] {
        let own = agent(&session, machine.as_ref());
        let other = agent(&other_session, machine.as_ref());
        assert_eq!(complaints(&own, form, lower(&own, form)), "");
        let mut swapped = lower(&own, form);
        swapped.artifact = lower(&other, form).artifact;
        let found = complaints(&own, form, swapped);
        assert!(found.contains(complaint), "{found}");
    }
}

/// Puts `damage` in the place of the first `part`.
#[track_caller]
fn damage_is_caught(form: Form, policy: &str, part: &str, damage: &str, complaint: &str) {
    let (session, machine) = (load(policy), form.portable());
    let agent = agent(&session, machine.as_ref());
    let text = lower(&agent, form).text().to_owned();
    let found = complaints_about(&agent, form, &text.replacen(part, damage, 1));
    assert!(found.contains(complaint), "{part}: {found}");
    assert_eq!(complaints_about(&agent, form, &text), "");
}

fn hosts(rules: &str) -> String {
    format!("hosts {{ {rules} }}")
}

fn env(rules: &str) -> String {
    format!("hosts {{ allow \"a.test\", \"b.test\" }}\nenv {{ {rules} }}")
}

fn after_private(line: &str) -> String {
    format!("{PRIVATE}\n  {line}")
}

#[test]
fn a_plan_with_other_mounts() {
    other_plan_is_caught("", r#"writes { allow "~/out" }"#, "out");
    other_plan_is_caught(r#"writes { allow "~/out" }"#, "", "out");
    other_plan_is_caught(r#"reads { deny "~/notes" }"#, "", "notes");
    other_plan_is_caught(r#"writes { deny "./missing" }"#, "", "missing");
}

#[test]
fn a_plan_without_one_match_of_a_wildcard() {
    let (form, tree) = (form(Options::for_launcher()), tree());
    let machine = form.on(&tree);
    let session = load(r#"reads { deny "**/*.pem" }"#);
    let other_session = load(r#"reads { deny "**/*.pem" except "**/cacert.pem" }"#);
    let own = agent(&session, machine.as_ref());
    let other = agent(&other_session, machine.as_ref());
    let mut swapped = lower(&own, form);
    swapped.artifact = lower(&other, form).artifact;
    let found = complaints(&own, form, swapped);
    assert!(found.contains("cacert.pem"), "{found}");
    assert_eq!(complaints(&own, form, lower(&own, form)), "");
}

#[test]
fn a_plan_whose_supervisor_has_other_rules_or_is_missing() {
    let locks = r#"writes { deny "**/*.new" }"#;
    other_plan_is_caught(locks, "", ".new");
    other_plan_is_caught("", locks, ".new");

    let form = form(Options::for_launcher());
    let unsupervised = self::form(Options {
        lacks_supervisor: true,
        ..form.options
    });
    let (session, machine) = (load(locks), form.portable());
    let own = agent(&session, machine.as_ref());
    let mut swapped = lower(&own, form);
    swapped.artifact = lower(&own, unsupervised).artifact;
    assert!(complaints(&own, form, swapped).contains(".new"));
}

#[test]
fn a_plan_with_other_hosts_or_ports() {
    for (own, other, complaint) in [
        (r#"allow "a.test""#, r#"allow "a.test", "b.test""#, "b.test"),
        (r#"allow "a.test:443""#, r#"allow "a.test""#, "a.test"),
        (r#"allow "a.test""#, "mode open", "connect"),
        ("listen 3000", "listen 3001", "port 3001"),
        ("listen 3000", "listen any", "any port"),
    ] {
        other_plan_is_caught(&hosts(own), &hosts(other), complaint);
    }
}

#[test]
fn a_plan_with_other_variables_or_grants() {
    for (own, other, complaint) in [
        (r#"deny "A", "B""#, r#"deny "A""#, "`B`"),
        (r#"set "A" = "1""#, r#"set "A" = "2""#, "value of `A`"),
        (
            r#"mask "A" for "a.test""#,
            r#"mask "A" for "b.test""#,
            "b.test",
        ),
    ] {
        other_plan_is_caught(&env(own), &env(other), complaint);
    }
    other_plan_is_caught("", "grant nested-sandbox", "sandbox of its own");
}

#[test]
fn a_printer_that_drops_any_line_about_a_rule() {
    const POLICY: &str = r#"
        reads { deny "~/mine" except "~/mine/open"; deny "**/*mine" except "**/open-mine" }
        writes { allow "~/out-mine"; deny "./not-mine-at-all", "./a/*.mine2" }
        sockets { allow "~/mine.sock" }
        env { deny "mine_*"; set "A" = "mine" }"#;
    let (form, session) = (script(), load(POLICY));
    let machine = form.portable();
    let agent = agent(&session, machine.as_ref());
    let text = lower(&agent, form).text().to_owned();
    let mut dropped = 0;
    for line in text.lines().filter(|line| line.contains("mine")) {
        // The mounts alone see to a plain path, and the kernel's list to a socket that is bound.
        let first_word = line.split_whitespace().next().unwrap();
        let is_plain_verdict = line.contains("' '' \"$1\" && ") && !line.contains(".sock");
        if !["#", "socket"].contains(&first_word) && !is_plain_verdict {
            let damaged = text.replacen(&format!("{line}\n"), "", 1);
            assert_ne!(complaints_about(&agent, form, &damaged), "", "{line}");
            dropped += 1;
        }
    }
    assert!(dropped >= 12, "{dropped}");
    assert_eq!(complaints_about(&agent, form, &text), "");
}

#[test]
fn a_script_with_a_wrong_line() {
    let policy = r#"writes { deny "./a" }; reads { deny "**/.env" }; env { set "A" = "1" }"#;
    let hooks = "open write '/home/user/workspace/.git/hooks/x' make";
    for (part, damage, complaint) in [
        ("/a' hold", "/a'", "create `a/.env`"),
        ("--setenv 'A' '1'", "--setenv 'A' '2'", "value of `A`"),
        ("--cap-drop ALL", "--cap-drop ALL --share-net", "connect"),
        (" --cap-drop ALL", "", "`--cap-drop` is missing"),
        ("--setenv 'A' '1'", "--bind '/' '/'", "among the options"),
        ("--setenv 'A' '1'", "--setenv 'A' $B", "not known"),
        ("search hide", "search open", ".env"),
        (PRIVATE, &after_private(hooks), "hooks/x"),
        (
            PRIVATE,
            &after_private("close hide '/home/user/workspace/b' hold"),
            "`b`",
        ),
        (
            PRIVATE,
            &after_private("record device '/dev/sda'"),
            "/dev/sda",
        ),
        (PRIVATE, &after_private("true"), "not known"),
        ("_seccomp='\\40", "_seccomp='\\6", "seccomp"),
        ("\nsearches\n", "\n", "fixed part"),
    ] {
        damage_is_caught(script(), policy, part, damage, complaint);
    }
}

#[test]
fn arguments_with_a_wrong_word() {
    let policy = r#"env { set "A" = "one" }"#;
    for (part, damage, complaint) in [
        (r#""--ro-bind""#, r#""--bind""#, "write"),
        (r#""one""#, r#""two""#, "value of `A`"),
        (r#""--unshare-all","#, "", "`--unshare-all` is missing"),
        (r#""--remount-ro""#, r#""--chdir""#, "lets a command"),
        (r#""--chdir""#, r#""--overlay-src""#, "not known"),
        (r#""bpf_base64": "IA"#, r#""bpf_base64": "Bg"#, "seccomp"),
        (r#""fd": 9"#, r#""fd": 8"#, "seccomp"),
    ] {
        damage_is_caught(json(), policy, part, damage, complaint);
    }
}
