//! Faults planted in Copilot's settings. The proof passes each file as it is, and fails it damaged.

use super::forms::{Form, session};
use super::mutation::complaints_about;
use super::policies::Generated;
use crate::backend::{Options, Scope, Target};
use crate::host::Os;
use crate::session::BoundAgent;

/// Each fault is a part of the text, what takes its place, and what the proof must then say.
#[track_caller]
fn are_caught(scope: Scope, policy: &str, faults: &[(&str, &str, &str)]) {
    let form = Form {
        target: Target::Copilot,
        options: Options::for_scope(scope),
        os: Os::Linux,
    };
    let session = session(&Generated {
        policy: policy.to_owned(),
        owner: None,
    });
    let (policy, machine) = (session.policy(), form.portable());
    let profile = &policy.profiles[0];
    let agent = BoundAgent::new(policy, profile, Some(form.target), machine.as_ref());
    let candidate = agent.lower(form.target, form.options);
    let text = candidate.lowered().text();
    assert_eq!(complaints_about(&agent, form, text), "");
    for (part, damaged, complaint) in faults {
        assert!(text.contains(part), "{part} is not in {text}");
        let said = complaints_about(&agent, form, &text.replacen(part, damaged, 1));
        assert!(said.contains(complaint), "{damaged}: {said}");
    }
}

#[test]
fn a_value_that_costs_the_whole_sandbox() {
    let faults = [
        ("\"a.test\"", "\"a.test:443\"", "in silence"),
        ("\"a.test\"", "\"10.0.0.0/8\"", "in silence"),
        (
            "\"allowBypass\": false",
            "\"allowBypass\": null",
            "in silence",
        ),
        ("\"nowhere.invalid\"", "", "in silence"),
    ];
    are_caught(Scope::User, r#"hosts { allow "a.test" }"#, &faults);
}

#[test]
fn a_switch_is_left_at_its_default() {
    let faults = [
        ("\"enabled\": true,", "", "lets a command"),
        ("\"allowDevToolAccess\": false,", "", "~/.npmrc"),
        ("\"allowLocalNetwork\": false,", "", "localhost"),
        (
            "\"addCurrentWorkingDirectory\": false,",
            "\"addCwd\": false,",
            "addCwd",
        ),
    ];
    are_caught(Scope::User, r#"writes { deny "." }"#, &faults);
    let faults = [(
        "\"allowOutbound\": false",
        "\"allowOutbound\": true",
        "connect to",
    )];
    are_caught(Scope::User, "hosts { mode none }", &faults);
}

#[test]
fn a_rule_is_lost_or_spelt_as_copilot_does_not_take_it() {
    let policy = r#"
        reads { deny "~/private" }; writes { deny "./{Makefile,*.lock}" }; env { deny "KEY" }
        hosts { deny "gist.github.com" }; commands { deny "git push" }; tools { deny "jira" }"#;
    let faults = [
        ("/home/user/private", "$HOME/private", "~/private"),
        ("workspace/Makefile", "workspace/Make*", "Makefile"),
        (
            "\"gist.github.com\"",
            "\"*.gist.github.com\"",
            "gist.github.com",
        ),
        ("\"KEY\"", "\"KEY*\"", "KEY"),
        ("nowhere.invalid", "github.com", "github.com"),
        ("deny run", "ask run", "git push"),
        ("bash|.*-.*", "bash", "jira"),
    ];
    are_caught(Scope::User, policy, &faults);
}

#[test]
fn a_deny_above_the_workspace_shuts_the_file_tools_out() {
    let list = "\"deniedPaths\": [";
    let damaged = format!("{list}\"/home/user\",");
    are_caught(Scope::User, "mode strict", &[(list, &damaged, "own tools")]);
}

#[test]
fn a_managed_rule_or_lock_is_lost() {
    let policy =
        r#"reads { deny "./key" }; commands { deny "git push" }; tools { ask "db/put.row" }"#;
    let faults = [
        ("\"./key\"", "\"./other\"", "key"),
        (
            "Shell(/bin/git push *)",
            "Shell(git -* push *)",
            "all others with it",
        ),
        ("Mcp(db/put.row)", "Mcp(db/get)", "db/"),
        (
            "\"failIfUnavailable\": true",
            "\"failIfUnavailable\": false",
            "failIfUnavailable",
        ),
    ];
    are_caught(Scope::Managed, policy, &faults);
}
