//! Faults planted in Claude Code's settings. The proof passes each artifact as it was made, and
//! fails it with the fault.

use super::forms::{Form, session};
use super::mutation::prove_text;
use super::policies::Generated;
use crate::backend::{Actor, Options, Scope, Target};
use crate::bind::Rules;
use crate::host::Os;
use crate::pattern::{Case, Request};
use crate::prove::sides::Sides;
use crate::session::BoundAgent;

/// Replaces each `right` by its `wrong`, and expects the proof to fail with `words` in its message.
#[track_caller]
fn is_caught(scope: Scope, policy: &str, faults: &[(&str, &str)], words: &str) {
    let form = Form {
        target: Target::Claude,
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
    let mut text = candidate.lowered().text().to_owned();
    assert!(prove_text(&agent, form, &text).proved.is_some());

    for (right, wrong) in faults {
        assert!(text.contains(right), "no {right} in {text}");
        text = text.replace(right, wrong);
    }
    let verdict = prove_text(&agent, form, &text);
    assert!(verdict.proved.is_none(), "the fault passes");
    let report = &verdict.reports[0];
    assert_eq!(report.code, "proof-failed");
    assert!(report.message.contains(words), "{}", report.message);
}

#[test]
fn a_rule_with_one_slash_for_two() {
    let policy = "prompts never\nreads { deny \"/srv/keys\" }";
    let fault = [("Read(//srv/keys)", "Read(/srv/keys)")];
    is_caught(
        Scope::Flag,
        policy,
        &fault,
        "the settings file's own folder",
    );
    is_caught(Scope::User, policy, &fault, "own tools read `/srv/keys`");
}

#[test]
fn a_rule_for_write_instead_of_edit() {
    let policy = "writes { deny \"./vendor\" }";
    let fault = [(
        "Edit(//home/user/workspace/vendor)",
        "Write(//home/user/workspace/vendor)",
    )];
    is_caught(Scope::Flag, policy, &fault, "`Write(…)` matches nothing");
}

#[test]
fn a_misspelt_key() {
    let fault = [("\"enabled\"", "\"enable\"")];
    is_caught(Scope::Flag, "", &fault, "did you mean `enabled`?");
}

#[test]
fn a_way_out_of_the_sandbox() {
    let fault = [("\"allowUnsandboxedCommands\": false,", "")];
    is_caught(Scope::Flag, "", &fault, "run outside the sandbox");
}

#[test]
fn a_dropped_prompts_never() {
    let faults = [
        ("\"defaultMode\": \"dontAsk\",", ""),
        ("\"denyInsteadOfPrompting\": true,", ""),
    ];
    is_caught(Scope::Flag, "prompts never", &faults, "ask the user");
}

#[test]
fn a_wrong_value_of_a_set() {
    let policy = "env { set \"MODE\" = \"test\" }";
    let fault = [("\"test\"", "\"production\"")];
    is_caught(Scope::Flag, policy, &fault, "a value of `MODE`");
}

#[test]
fn one_of_web_fetchs_own_hosts_left_open() {
    let policy = "hosts { defaults off; allow \"a.test\" }";
    let fault = [("\"WebFetch(domain:keras.io)\",", "")];
    is_caught(Scope::Flag, policy, &fault, "connect to `keras.io");
}

#[test]
fn a_deny_in_a_folder_whose_other_spellings_are_open() {
    let policy = "prompts never\nwrites { deny \"**/Makefile\" }";
    let fault = [("/**/Makefile)", "/**/Makefile.in)")];
    is_caught(Scope::Flag, policy, &fault, "own tools create `Makefile`");
}

#[test]
fn a_written_allow_that_the_user_is_asked_about() {
    let policy = "reads { allow \"~/notes\" }";
    let fault = [("Read(//home/user/notes", "Read(//home/user/other")];
    is_caught(Scope::Flag, policy, &fault, "own tools read `~/notes/.git`");
}

#[test]
fn a_lock_that_is_left_out() {
    let auto = [(r#""disableAutoMode": "disable","#, "")];
    is_caught(Scope::Flag, "mode strict", &auto, "auto mode");
    let excluded = [(r#""allowManagedExcludedCommandsOnly": true,"#, "")];
    is_caught(Scope::Managed, "", &excluded, "excludedCommands");
}

#[test]
fn a_key_that_the_model_does_not_know() {
    let added = [(r#""sandbox": {"#, r#""openEverything": true, "sandbox": {"#)];
    is_caught(Scope::Flag, "", &added, "openEverything");
}

#[test]
fn a_request_of_its_own_tools_needs_a_host_of_theirs() {
    let form = Form {
        target: Target::Claude,
        options: Options::default(),
        os: Os::Linux,
    };
    let session = session(&Generated {
        policy: "hosts { allow \"a.test\" }".to_owned(),
        owner: None,
    });
    let (policy, machine) = (session.policy(), form.portable());
    let machine = machine.as_ref();
    let agent = BoundAgent::new(policy, &policy.profiles[0], Some(form.target), machine);
    let candidate = agent.lower(form.target, form.options);
    let read = form
        .target
        .read_back(candidate.lowered(), form.options, machine);
    let mut model = read.unwrap();
    let no_host = Rules::new(
        Vec::new(),
        agent.bound().hosts.fallback().clone(),
        Case::Sensitive,
    );
    model.commands.hosts = no_host;
    let sides = Sides {
        policy: agent.bound(),
        model: &model,
        machine,
    };
    let (request, _) = Request::parse("GET a.test/x").unwrap();
    let views = sides.views_of_requests().into_iter();
    let answers = Vec::from_iter(views.map(|view| (view.actor, view.allowed.holds(&request))));
    assert_eq!(answers, [(Actor::Commands, false), (Actor::Tools, true)]);
}
