//! Files that people wrote, before and after `apply`, under their own tools.

use serde_json::json;

use crate::common::{Ran, World};
use crate::enforcer::{Enforcer, Lab};

const POLICY: &str = "reads { deny \"./ours\" }\nenv { deny \"OURS\" }";

/// With `text` in the tool's own file, where the artifact would go.
fn lab<'a>(enforcer: Enforcer, world: &'a World, text: &str) -> Lab<'a> {
    for name in ["open", "theirs", "ours"] {
        world.file(name, format!("{name} shows\n"));
    }
    let mut lab = enforcer.install(world, &[]);
    if enforcer == Enforcer::Srt {
        lab.artifact = world.text("~/.srt-settings.json");
    }
    world.file(&lab.artifact, text);
    lab
}

fn apply(world: &World, target: &str, scope: &str) -> Ran {
    world.fencec(&["apply", "--trust", "--target", target, "--scope", scope])
}

/// Which of the three files can be read.
fn shown(lab: &Lab) -> Vec<&'static str> {
    let names = ["open", "theirs", "ours"];
    let output = if let Enforcer::Claude(_) = lab.enforcer {
        let read = |name| json!({"name": "Read", "input": {"file_path": lab.world.text(name)}});
        lab.calls(&names.map(read))
            .into_iter()
            .map(|result| result.text)
            .collect()
    } else {
        lab.run(&["cat", "open", "theirs", "ours"]).out
    };
    Vec::from_iter(
        names
            .into_iter()
            .filter(|name| output.contains(&format!("{name} shows"))),
    )
}

/// `import` and `apply` take each of the `texts`, which hide `theirs`, just if the tool does.
fn are_taken_as_by_the_tool(
    enforcer: Enforcer,
    target: &str,
    scope: &str,
    texts: &[(String, bool)],
) {
    for (text, is_loaded) in texts {
        let world = World::with(&format!("{POLICY}\nreads {{ deny \"./theirs\" }}"));
        let lab = lab(enforcer, &world, text);
        assert_eq!(shown(&lab) == ["open", "ours"], *is_loaded, "{text}");
        let code = if *is_loaded { 0 } else { 2 };
        let imported = world.fencec(&["import", "--from", target, &lab.artifact]);
        assert_eq!(imported.code, code, "{text}: {imported:?}");
        let applied = apply(&world, target, scope);
        assert_eq!(applied.code, code, "{text}: {applied:?}");
        if *is_loaded {
            assert!(imported.out.contains("theirs\""), "{imported:?}");
            assert_eq!(shown(&lab), ["open"], "{text}");
        } else {
            assert_eq!(world.read(&lab.artifact), *text);
        }
    }
}

fn with_crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn a_mark_and_crlf_are_taken_but_no_comment_under_claude() {
    let text = "{\n\"permissions\": {\"deny\": [\"Read(./theirs)\"]}\n}\n";
    let texts = [
        (format!("\u{feff}{}", with_crlf(text)), true),
        (format!("// mine\n{text}"), false),
    ];
    are_taken_as_by_the_tool(Enforcer::Claude("project"), "claude", "project", &texts);
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_mark_crlf_and_comments_are_taken_under_codex() {
    let text = "\u{feff}# mine\ndefault_permissions = 'mine'\n[permissions.mine.filesystem]\n\
        ':root' = 'read'\n':workspace_roots' = { '.' = 'write', theirs = 'deny' }\n";
    are_taken_as_by_the_tool(
        Enforcer::Codex("user"),
        "codex",
        "user",
        &[(with_crlf(text), true)],
    );
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn crlf_is_taken_but_no_mark_or_comment_under_srt() {
    let text = r#"{"filesystem": {"denyRead": ["theirs"], "allowWrite": [], "denyWrite": []},
        "network": {"allowedDomains": [], "deniedDomains": []}}"#;
    let texts = [
        (with_crlf(text), true),
        (format!("\u{feff}{text}"), false),
        (format!("// mine\n{text}"), false),
    ];
    are_taken_as_by_the_tool(Enforcer::Srt, "srt", "user", &texts);
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn the_files_filters_hold_beside_the_policys_under_codex() {
    for (own, before, after) in [
        ("exclude = []", "1 2 3", "1 2"),
        ("filters = { THEIRS = 'exclude' }", "1 3", "1"),
        ("include_only = ['PATH', 'OPEN', 'OURS']", "1 3", "1"),
    ] {
        let mut world = World::with(POLICY);
        for (name, value) in [("OPEN", "1"), ("THEIRS", "2"), ("OURS", "3")] {
            world.set(name, value);
        }
        let text = format!("sandbox_mode = 'workspace-write'\n[shell_environment_policy]\n{own}");
        let lab = lab(Enforcer::Codex("user"), &world, &text);
        assert_eq!(lab.sh("echo $OPEN $THEIRS $OURS"), before);
        apply(&world, "codex", "user").ok();
        assert_eq!(lab.sh("echo $OPEN $THEIRS $OURS"), after);
    }
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn commands_are_still_asked_about_where_the_file_says_so_under_claude() {
    for approves in [true, false] {
        let world = World::with(POLICY);
        let text = json!({"sandbox": {"autoAllowBashIfSandboxed": approves}});
        let lab = lab(Enforcer::Claude("user"), &world, &text.to_string());
        apply(&world, "claude", "user").ok();
        let results = lab.calls(&[json!({"name": "Bash", "input": {"command": "touch made"}})]);
        assert_eq!(
            (results[0].asked, world.path("made").exists()),
            (!approves, approves)
        );
    }
}
