use std::sync::Arc;

use super::Narrator;
use crate::host::{Layout, Os};
use crate::journal::{Cause, Journal, Refusal, Subject};
use crate::policy::resolve::{Document, NoIncludes};
use crate::policy::{Origin, Profile, Role};
use crate::session::{Session, Setup};

fn narrator() -> Narrator {
    Narrator::new(
        &Layout::portable(Os::Linux, None, None),
        &Profile::default(),
    )
}

/// Each of `attempts` is an action and a path in home, which ends in a slash for a folder.
fn refuse(journal: &Journal, cause: &Cause, attempts: &[&str]) {
    for attempt in attempts {
        let (action, name) = attempt.split_once(' ').unwrap();
        let path = narrator().layout.home.join(name);
        journal.record(Refusal {
            subject: match action {
                "read" => Subject::Read(path),
                "write" => Subject::Write(path),
                "socket" => Subject::Socket(path),
                _ => Subject::Port(name.parse().unwrap()),
            },
            why: "why".to_owned(),
            cause: cause.clone(),
            is_folder: name.ends_with('/'),
        });
    }
}

/// Also asserts that the text is a valid policy.
#[track_caller]
fn learnt(cause: &Cause, attempts: &[&str]) -> String {
    let journal = Journal::default();
    refuse(&journal, cause, attempts);
    let text = narrator().lesson(&journal).text();
    let policy = Document::in_memory("learnt", &text);
    let session = Session::new(&Setup::default(), policy, None, &NoIncludes);
    assert!(session.errors(&narrator().layout).is_empty(), "{text}");
    text
}

#[test]
fn the_programs_own_folder_is_learnt_once() {
    let attempts = [
        "write .cache/tool/a/b",
        "write .cache/tool/c",
        "read .cache/tool/d",
        "read .config/tool/settings",
        "read tools/x/bin/x",
        "read tools/x/lib/x.so",
        "write .npm/_logs/a",
        "write .pyenv/lib/__pycache__/a.pyc",
        "port 3000",
    ];
    assert_eq!(
        learnt(&Cause::Unlisted, &attempts),
        "use node\nhosts {\n  listen 3000\n}\n\
         reads {\n  allow \"~/.config/tool/\"\n  allow \"~/tools/x/\"\n}\n\
         writes {\n  allow \"~/.cache/tool/\"\n}\n"
    );
}

#[test]
fn what_is_wide_or_closed_is_only_a_comment() {
    let member = Cause::Closed(Arc::new(Origin {
        role: Role::Member,
        class: Some("credentials".into()),
        ..Origin::default()
    }));
    let closed = learnt(&member, &["read .ssh/id"]);
    assert!(closed.contains("grant credentials only \"~/.ssh/id\""));
    let attempts = ["write .cache/", "write ./", "write .history", "socket a"];
    for text in [closed, learnt(&Cause::Unlisted, &attempts)] {
        assert!(text.lines().all(|line| line.starts_with("# Left closed")));
    }
}

#[test]
fn a_name_cannot_smuggle_a_statement_or_a_wildcard_in() {
    let attempts = ["write .cache/*\", \"~/", "write .cache/a\n}\nsandbox none/"];
    let text = learnt(&Cause::Unlisted, &attempts);
    let statements = Vec::from_iter(text.lines().filter(|line| !line.starts_with('#')));
    assert_eq!(
        statements,
        ["writes {", r#"  allow "~/.cache/\*\", \"~/""#, "}"]
    );
}

#[test]
fn the_summary_is_grouped_and_short_with_the_latest_first() {
    let journal = Journal::default();
    let attempts = ["write .a/1", "write .a/2", "write .b/1", "port 80"];
    refuse(&journal, &Cause::Unlisted, &attempts);
    assert_eq!(
        narrator().summary(&journal, true),
        [
            "refused write ~/.b/1: why; to allow it: writes { allow \"~/.b/\" }",
            "refused write ~/.a/1 and 1 more: why; to allow it: writes { allow \"~/.a/\" }",
            "port 80 was opened inside only: why; to allow it: hosts { listen 80 }",
        ]
    );
    let more = ["write .c/", "write .d/", "write .e/", "write .f/"];
    refuse(&journal, &Cause::Unlisted, &more);
    let lines = narrator().summary(&journal, false);
    assert_eq!(
        lines[5..],
        ["and 2 other refusals; --learn or --log shows all"]
    );
}
