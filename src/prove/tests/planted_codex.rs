//! Faults planted in a Codex profile. The proof passes each profile as it is, and fails it damaged.

use super::forms::{Form, session};
use super::mutation::complaints_about;
use super::policies::Generated;
use crate::backend::{Options, Target};
use crate::host::Os;
use crate::session::BoundAgent;

/// Puts `damage` in the place of `part`. The proof must then fail, and say `complaint`.
#[track_caller]
fn is_caught(policy: &str, part: &str, damage: &str, complaint: &str) {
    let form = Form {
        target: Target::Codex,
        options: Options::default(),
        os: Os::Linux,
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
    let text = agent
        .lower(form.target, form.options)
        .lowered()
        .text()
        .to_owned();
    assert!(text.contains(part), "{text}");
    assert_eq!(complaints_about(&agent, form, &text), "");
    let damaged = complaints_about(&agent, form, &text.replacen(part, damage, 1));
    assert!(damaged.contains(complaint), "{damage}: {damaged}");
}

#[test]
fn a_further_host_beside_a_wider_gap() {
    let policy = r#"hosts { allow "*.a.test:443"; deny "bad.a.test" }
                    tolerate wider host-port on codex because "a test""#;
    let allow = r#""*.a.test" = "allow""#;
    is_caught(
        policy,
        allow,
        &format!("{allow}\n\"b.test\" = \"allow\""),
        "b.test",
    );
    is_caught(policy, r#""bad.a.test" = "deny""#, "", "bad.a.test");
}

#[test]
fn a_printer_that_drops_a_line() {
    let policy = r#"mode strict
                    reads { deny "**/*.{key,pem}", "/etc/secret" }
                    writes { deny "./Makefile" }"#;
    for (line, complaint) in [
        (r#""/home/user/workspace/**/*.pem" = "deny""#, ".pem"),
        (r#""/home/user/workspace/Makefile" = "read""#, "Makefile"),
        (r#""/home/user/.gitconfig" = "read""#, ".gitconfig"),
        (r#""/etc/secret" = "deny""#, "/etc/secret"),
        (r#""GH_TOKEN","#, "GH_TOKEN"),
        ("network_proxy = true", "every host"),
    ] {
        is_caught(policy, line, "", complaint);
    }
}

#[test]
fn a_wrong_value_of_a_set_variable() {
    let policy = r#"env { set "MODE" = "test" }"#;
    is_caught(policy, r#"MODE = "test""#, r#"MODE = "live""#, "`MODE`");
}

#[test]
fn a_gap_that_is_reported_and_not_real() {
    // With the folder closed whole, no new match of the wildcard can be made.
    let policy = r#"writes { deny "./out/*.lock" }"#;
    let root = r#"":root" = "read""#;
    let closed = format!("{root}\n\"/home/user/workspace/out\" = \"read\"");
    is_caught(policy, root, &closed, "does not have (glob)");
}

#[test]
fn a_key_that_the_model_does_not_know_or_that_leads_round_the_lists() {
    for key in ["open_everything = true", r#"sandbox_mode = "read-only""#] {
        let name = key.split(' ').next().unwrap();
        is_caught("", "[features]", &format!("{key}\n[features]"), name);
    }
    is_caught(
        "",
        "[features]",
        "[features]\nuse_legacy_landlock = true",
        "landlock",
    );
}

#[test]
fn a_hook_that_lets_more_through() {
    let push = "lets a command send `POST github.com/";
    let fetch = r#""pattern:/*/git-upload-pack""#;
    is_caught("use no-push", fetch, r#""pattern:/*/git-*-pack""#, push);
    is_caught(
        "use no-push",
        r#""PUT","#,
        r#""POST", "PUT","#,
        "a gap that its artifact does not have",
    );
}

#[test]
fn a_rule_on_tools_that_is_lost() {
    let policy = r#"tools { deny "db/drop" }"#;
    is_caught(policy, r#""drop""#, r#""drip""#, "to `use db/dr");
}
