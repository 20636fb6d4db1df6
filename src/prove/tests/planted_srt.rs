//! Faults planted in srt's settings. The proof passes each file as it is, and fails it damaged.

use serde_json::{Value, json};

use super::forms::{Form, session};
use super::mutation::prove_text;
use super::policies::Generated;
use crate::backend::{Options, Target};
use crate::host::Os;
use crate::session::BoundAgent;

/// The proof must fail after `damage`, and say `complaint`.
#[track_caller]
fn is_caught(policy: &str, complaint: &str, damage: impl Fn(&mut Value)) {
    let form = Form {
        target: Target::Srt,
        options: Options::default(),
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
    let mut settings: Value = serde_json::from_str(candidate.lowered().text()).unwrap();
    assert!(
        prove_text(&agent, form, &settings.to_string())
            .proved
            .is_some()
    );

    damage(&mut settings);
    let verdict = prove_text(&agent, form, &settings.to_string());
    assert!(verdict.proved.is_none());
    let message = &verdict.reports[0].message;
    assert!(message.contains(complaint), "{message}");
}

fn remove(list: &mut Value, part: &str) {
    let entries = list.as_array_mut().unwrap();
    entries.retain(|entry| !entry.to_string().contains(part));
}

fn add(list: &mut Value, entry: Value) {
    list.as_array_mut().unwrap().push(entry);
}

#[test]
fn one_more_member_of_a_brace_list_is_lost() {
    let policy = r#"writes { deny "./{*.lock,Makefile}" }"#;
    is_caught(policy, "Makefile", |settings| {
        remove(&mut settings["filesystem"]["denyWrite"], "Makefile");
    });
    let policy = r#"reads { deny "{/dev/shm,/etc/private}" }"#;
    is_caught(policy, "/etc/private", |settings| {
        remove(&mut settings["filesystem"]["denyRead"], "/etc/private");
    });
    let policy = r#"writes { allow "~/{logs/*.log,built}" }"#;
    is_caught(policy, "built", |settings| {
        remove(&mut settings["filesystem"]["allowWrite"], "built");
    });
}

#[test]
fn a_wildcard_that_holds_at_launch_is_lost_whole() {
    is_caught(
        r#"reads { deny "**/*.{kdbx,vault}" }"#,
        "vault",
        |settings| {
            remove(&mut settings["filesystem"]["denyRead"], "vault");
        },
    );
}

#[test]
fn a_named_variable_is_lost_beside_a_wildcard() {
    is_caught(r#"env { deny "DB_*", "DB_URL" }"#, "DB_URL", |settings| {
        remove(&mut settings["credentials"]["envVars"], "DB_URL");
    });
}

#[test]
fn a_listed_host_is_lost_beside_one_that_srt_refuses() {
    is_caught(
        r#"hosts { allow "*.test", "a.test" }"#,
        "a.test",
        |settings| {
            remove(&mut settings["network"]["allowedDomains"], "a.test");
        },
    );
}

#[test]
fn a_mask_or_a_user_namespace_is_given_unasked() {
    is_caught("", "lets a command create", |settings| {
        settings["allowNestedUserNamespaces"] = json!(true);
    });
    is_caught(r#"env { deny "KEY" }"#, "KEY", |settings| {
        settings["network"]["tlsTerminate"] = json!({});
        let mask = json!({"name": "KEY", "mode": "mask", "injectHosts": ["github.com"]});
        add(&mut settings["credentials"]["envVars"], mask);
    });
}

#[test]
fn a_key_that_the_model_does_not_know_or_that_leads_round_the_lists() {
    for key in ["openEverything", "enableWeakerNestedSandbox"] {
        is_caught("", key, |settings| settings[key] = json!(true));
    }
}

#[test]
fn a_rule_on_requests_that_is_lost_or_widened() {
    let policy = r#"requests { deny "* github.com/**" except "{GET,HEAD} github.com/o/**" }"#;
    is_caught(policy, "send `POST github.com/o`", |settings| {
        settings["network"]["denyWrite"] = json!([]);
    });
    is_caught(policy, "send `GET github.com/", |settings| {
        settings["network"]["denyRead"][0]["unless"] = json!(["github.com/*/**"]);
    });
}
