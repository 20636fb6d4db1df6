//! The proof holds, and does not give up, on policies such as people write.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::forms::{Form, forms, session, tree};
use super::policies::{Generated, generate};
use crate::host::Machine;
use crate::session::{BoundAgent, Session};

/// The message of each proof that fails or gives up.
fn failures(session: &Session, form: Form, machine: &dyn Machine) -> Vec<String> {
    let mut failures = Vec::new();
    for profile in &session.policy().profiles {
        let agent = BoundAgent::new(session.policy(), profile, Some(form.target), machine);
        for report in agent.compile(form.target, form.options).reports {
            if ["proof-failed", "too-complex"].contains(&report.code.as_str()) {
                failures.push(report.message);
            }
        }
    }
    failures
}

#[test]
fn every_form_is_proved() {
    let (tree, generated) = (tree(), generate(24));
    // Each message once, with the shortest policy that earns it.
    let mut found: BTreeMap<String, String> = BTreeMap::new();
    let mut valid = 0;
    for (number, case) in generated.iter().enumerate() {
        let session = session(case);
        if !session
            .errors(&session.portable_layout(session.setup.os()))
            .is_empty()
        {
            continue;
        }
        valid += 1;
        for (index, form) in forms().into_iter().enumerate() {
            let is_portable = (number + index) % 2 == 0;
            let machine = if is_portable {
                form.portable()
            } else {
                form.on(&tree)
            };
            for message in failures(&session, form, machine.as_ref()) {
                let policy = case.policy.replace("because \"a test\"\ntolerate", "…");
                let owner = case.owner.as_deref().unwrap_or("none");
                let input =
                    format!("{form:?}, portable: {is_portable}\n{policy:.900}\nowner: {owner}");
                let known = found.entry(message).or_insert_with(|| input.clone());
                if input.len() < known.len() {
                    *known = input;
                }
            }
        }
    }
    let listed: String = found
        .iter()
        .map(|(message, input)| format!("== {message}\n{input}\n"))
        .collect();
    assert!(
        found.is_empty(),
        "{} kinds of failure:\n{listed}",
        found.len()
    );
    assert!(
        valid * 2 > generated.len(),
        "only {valid} policies were valid"
    );
}

/// Every form of a policy, on a portable machine and on `tree`.
fn assert_proved(policy: &str, tree: &TempDir) {
    let session = session(&Generated {
        policy: policy.to_owned(),
        owner: None,
    });
    for form in forms() {
        for machine in [form.portable(), form.on(tree)] {
            let found = failures(&session, form, machine.as_ref());
            let is_portable = machine.layout().is_portable;
            assert!(
                found.is_empty(),
                "{policy}, {form:?}, portable: {is_portable}: {found:?}"
            );
        }
    }
}

#[test]
fn a_wildcard_may_match_what_every_workspace_has() {
    let tree = tree();
    for pattern in ["**/*.fence", "**/*config*", "**/hooks", "**/.*", "*", "~/*"] {
        for section in ["reads", "writes"] {
            assert_proved(&format!(r#"{section} {{ deny "{pattern}" }}"#), &tree);
        }
    }
}

#[test]
fn a_wildcard_may_lie_over_other_rules() {
    let tree = tree();
    for policy in [
        r#"writes { allow "~/*" }"#,
        r#"writes { deny "."; allow "./*" }"#,
        r#"reads { deny "./*" except "./**/.cache" }"#,
        r#"reads { deny "./**/*" except "./.github" }"#,
        r#"reads { deny "./sr?", "./*" }"#,
        r#"mode strict; reads { deny "**/*.tfvars" except "**/example.tfvars" }
           agent helper { reads { deny "**/*.tfvars" except "**/example.tfvars" } }"#,
        r#"reads { deny "../*.pem" }"#,
        r#"reads { deny "./.github" except "./.github/notes" }"#,
        r#"writes { deny "**" }"#,
        r#"reads { deny "**/*" }; writes { deny "**/*.md" }"#,
        r#"reads { deny "**/.ssh" }; writes { deny "../*" except "./src/" }"#,
    ] {
        assert_proved(policy, &tree);
    }
}

#[test]
fn a_protected_name_may_be_a_link_into_a_missing_folder() {
    let tree = tree();
    symlink("missing/settings", tree.path().join("code/app/.codex")).unwrap();
    assert_proved("", &tree);
}
