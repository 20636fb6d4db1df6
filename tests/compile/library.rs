//! The library's answers and errors. `tests/enforce` has the commands that it starts.

use std::fs;

use fencec::{Action, Direction, ErrorKind, Fence, Scope, Session, Severity, Target};

use crate::common::World;
use crate::common::rerun::{is_rerun, rerun_through};

fn in_a_scratch_home(test: fn()) {
    if is_rerun() {
        test();
    } else {
        rerun_through(World::new().command("env"));
    }
}

fn session(policy: &str) -> Session {
    Session::builder().policy_text(policy).open().unwrap()
}

fn allows(session: &Session, action: Action, subject: &str) -> bool {
    session.decide(action, subject).unwrap().is_allowed
}

#[test]
fn a_faulty_policy_gives_each_code_field_and_place() {
    in_a_scratch_home(|| {
        let policy = "reads { denny \"./a\" }\nagent x { hosts { allow \"a.test:0\" } }\n";
        fs::write("faulty.fence", policy).unwrap();
        let error = Session::builder()
            .policy_file("faulty.fence")
            .open()
            .err()
            .unwrap();
        assert_eq!(error.kind(), ErrorKind::Policy);
        assert!(error.to_string().contains("error[bad-port]"), "{error}");

        let [keyword, port] = error.diagnostics() else {
            panic!("{error}");
        };
        assert_eq!(keyword.code, "unknown-keyword");
        assert_eq!(&policy[keyword.location.clone().unwrap().span], "denny");
        assert_eq!(port.code, "bad-port");
        assert_eq!(port.severity, Severity::Error);
        assert_eq!(port.field, "agents.x.hosts.allow[0]");
        let location = port.location.as_ref().unwrap();
        assert_eq!((location.file.as_str(), location.line), ("faulty.fence", 2));
    });
}

#[test]
fn a_question_that_cannot_be_asked_has_no_diagnostics() {
    in_a_scratch_home(|| {
        let builder = Session::builder().policy_text("agent reviewer {}");
        let session = builder.clone().agent("reviewer").open().unwrap();
        let errors = [
            (builder.clone().agent("reveiwer").open().err(), "reveiwer"),
            (
                builder.clone().owner_file("gone.fence").open().err(),
                "gone.fence",
            ),
            (builder.policy_file("gone.fence").open().err(), "gone.fence"),
            (Session::builder().open().err(), "policy.fence"),
            (session.decide(Action::Connect, "a b").err(), "a b"),
            (
                session.emit_for(Target::Bwrap, Scope::Managed).err(),
                "managed",
            ),
        ];
        for (error, cause) in errors {
            let error = error.unwrap_or_else(|| panic!("no error about {cause}"));
            assert_eq!(error.kind(), ErrorKind::Unanswerable, "{error}");
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!(error.diagnostics(), []);
        }
    });
}

#[test]
fn a_wider_gap_is_an_error_until_it_is_tolerated() {
    in_a_scratch_home(|| {
        let policy = r#"env { deny "KEY" }"#;
        let error = session(policy).emit(Target::Seatbelt).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Policy);
        assert!(
            error
                .diagnostics()
                .iter()
                .any(|found| found.code == "wider-gap"),
            "{error}"
        );

        let tolerant = format!("{policy}\ntolerate wider env-filter on seatbelt because \"x\"");
        let artifact = session(&tolerant).emit(Target::Seatbelt).unwrap();
        assert!(artifact.text.contains("(deny default"));
        let gap = artifact
            .gaps
            .iter()
            .find(|gap| gap.kind == "env-filter")
            .unwrap();
        assert!(gap.direction == Direction::Wider && gap.is_tolerated);
    });
}

#[test]
fn the_builders_choices_reach_the_decisions() {
    in_a_scratch_home(|| {
        fs::write("owner.fence", r#"hosts { deny "a.test" }"#).unwrap();
        let builder = Session::builder().policy_text(r#"hosts { allow "a.test" }"#);
        let plain = builder.clone().open().unwrap();
        let chosen = builder
            .owner_file("owner.fence")
            .with(r#"env { deny "KEY" }"#)
            .home("/srv/home")
            .open()
            .unwrap();
        for (action, subject) in [
            (Action::Connect, "a.test"),
            (Action::See, "KEY"),
            (Action::Read, "/srv/home/.ssh/id"),
        ] {
            assert!(allows(&plain, action, subject), "{subject}");
            assert!(!allows(&chosen, action, subject), "{subject}");
        }
        let decision = chosen.decide(Action::Connect, "a.test").unwrap();
        assert_eq!(decision.subject, "a.test:443");
        assert_eq!(decision.location.unwrap().file, "owner.fence");
    });
}

#[test]
fn a_fence_takes_the_command_lines_words() {
    in_a_scratch_home(|| {
        let policy = r#"hosts { allow "a.test:8443" }; agent reviewer { writes { deny "." } }"#;
        let top = Fence::compile(policy, ".".as_ref(), None).unwrap();
        let reviewer = Fence::compile(policy, ".".as_ref(), Some("reviewer")).unwrap();
        assert!(top.allows("write", "file").unwrap());
        assert!(!reviewer.allows("write", "file").unwrap());

        let (profile, gaps) = top.emit("codex").unwrap();
        assert!(
            profile
                .parse::<toml::Table>()
                .unwrap()
                .contains_key("permissions")
        );
        assert!(gaps.contains("host-port"), "{gaps}");

        assert!(
            top.allows("wirte", "file")
                .unwrap_err()
                .to_string()
                .contains("`write`")
        );
        assert!(
            top.emit("codx")
                .unwrap_err()
                .to_string()
                .contains("`codex`")
        );
        let error = Fence::compile("reads {", ".".as_ref(), None).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Policy);
    });
}
