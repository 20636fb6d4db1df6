//! A gap may not claim to lose what the artifact gives.

use super::forms::{Form, session};
use super::policies::Generated;
use crate::backend::{Input, Loss, Options, Target};
use crate::bind::Provision;
use crate::host::Os;
use crate::prove::Candidate;
use crate::session::BoundAgent;

/// Whether the proof passes with one more gap, which says that the variable is not set to `1`.
fn passes_with_a_gap_on(name: &str) -> bool {
    let form = Form {
        target: Target::Codex,
        options: Options::default(),
        os: Os::Linux,
    };
    let session = session(&Generated {
        policy: r#"env { set "GIVEN" = "1" }; writes { deny "**/*.lock" }"#.to_owned(),
        owner: None,
    });
    let (policy, machine) = (session.policy(), form.portable());
    let agent = BoundAgent::new(
        policy,
        &policy.profiles[0],
        Some(form.target),
        machine.as_ref(),
    );
    let input = Input::new(agent.bound(), machine.as_ref());
    let mut lowered = form.target.lower(input, form.options);
    let mut planted = lowered.gaps[0].clone();
    planted.loss = Loss {
        closes: true,
        ..Loss::provisions([Provision::Set {
            name: name.to_owned(),
            value: "1".to_owned(),
        }])
    };
    lowered.gaps.push(planted);
    let proof = Candidate::new(agent.subject(), form.target, form.options, lowered).prove();
    proof.proved.is_some()
}

#[test]
fn a_gap_on_a_value_is_false_if_the_artifact_sets_it_and_idle_if_the_policy_does_not() {
    assert!(!passes_with_a_gap_on("GIVEN"));
    assert!(passes_with_a_gap_on("OTHER"));
}
