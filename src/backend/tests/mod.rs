//! A backend gets every command from its own file and one line in the list.

pub mod schemas;
pub mod toy;

use crate::backend::{Direction, Scope, Target};
use crate::policy::resolve::{Document, NoIncludes};
use crate::policy::{Action, Ruling, Word};
use crate::session::{Session, Setup};
use crate::workflow::diff::{self, Side};
use crate::workflow::explain;

const POLICY: &str = r#"
targets toy
reads { deny "~/private" }
hosts { allow "a.test" }
"#;

fn session(policy: &str) -> Session {
    let setup = Setup {
        is_portable: true,
        ..Setup::default()
    };
    Session::new(
        &setup,
        Document::in_memory("policy", policy),
        None,
        &NoIncludes,
    )
}

fn codes(policy: &str) -> Vec<String> {
    session(policy)
        .check()
        .into_iter()
        .map(|diagnostic| diagnostic.code)
        .collect()
}

#[test]
fn check_reports_its_gaps_and_a_policy_can_tolerate_them() {
    assert_eq!(codes(POLICY), ["narrower-gap"]);
    let tolerant = format!("{POLICY}tolerate narrower files-only on toy because \"offline\"");
    let gaps = session(&tolerant).emit(Target::Toy).unwrap().gaps;
    assert!(gaps[0].is_tolerated);
}

#[test]
fn emit_prints_its_artifact() {
    let artifact = session(POLICY).emit(Target::parse("toy").unwrap()).unwrap();
    assert!(
        artifact
            .text
            .lines()
            .any(|line| line.starts_with("read deny") && line.contains("/private"))
    );
    let gap = &artifact.gaps[0];
    assert_eq!(
        (gap.direction, gap.kind),
        (Direction::Narrower, "files-only")
    );
}

#[test]
fn explain_answers_from_its_model() {
    let session = session(POLICY);
    let mut decider = session.decider(session.setup.os()).unwrap().value.unwrap();
    assert_eq!(
        decider.ask(Action::Connect, "a.test").unwrap().ruling(),
        Ruling::Allow
    );

    let model = explain::model(
        &session,
        Target::Toy,
        Scope::Flag,
        None,
        decider.machine.as_ref(),
    );
    decider.bound = model.unwrap().commands;
    for (action, subject, verdict) in [
        (Action::Connect, "a.test", Ruling::Deny),
        (Action::Read, "~/private/a", Ruling::Deny),
        (Action::Read, "~/public/a", Ruling::Allow),
    ] {
        assert_eq!(
            decider.ask(action, subject).unwrap().ruling(),
            verdict,
            "{subject}"
        );
    }
}

#[test]
fn diff_reads_its_files() {
    let (folder, setup) = (tempfile::tempdir().unwrap(), Setup::default());
    let [old, new] = [("old", POLICY), ("new", "")].map(|(name, policy)| {
        let file = folder.path().join(name);
        std::fs::write(&file, session(policy).emit(Target::Toy).unwrap().text).unwrap();
        Side::load(&setup, format!("toy:{}", file.display()).as_ref(), None).unwrap()
    });
    let text = diff::of_sides(&setup, &old, &new).unwrap().plain();
    assert!(
        text.starts_with("wider") && text.contains("+ read ~/private"),
        "{text}"
    );
    assert!(!diff::of_sides(&setup, &old, &old).unwrap().opens());
}

#[test]
fn the_proof_finds_its_fault() {
    let policy = format!("targets toy\nreads {{ deny \"~/{}\" }}", toy::FORGOTTEN);
    assert_eq!(codes(&policy), ["proof-failed"]);
    assert!(session(&policy).emit(Target::Toy).is_err());
    assert_eq!(codes(&policy.replace(toy::FORGOTTEN, "kept")), [""; 0]);
}
