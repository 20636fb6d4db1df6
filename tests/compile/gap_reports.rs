//! How `check` sums up gaps and reports them.

use serde_json::Value;

use crate::common::{World, diagnostics};

fn summary(policy: &str, target: &str) -> String {
    let said = World::with(policy).for_linux().fencec(&["check"]).ok();
    let line = said
        .lines()
        .find_map(|line| line.trim().strip_prefix(target));
    line.unwrap().trim().to_owned()
}

#[test]
fn a_summary_leads_with_what_a_gap_or_else_the_baseline_opens() {
    let both = r#"writes { deny "**/*.lock" }; reads { deny "./a" except "./a/*.md" }"#;
    for (policy, target, start) in [
        ("", "codex", "lets a command create `.claude`; "),
        (
            "",
            "bwrap",
            "lets a command create `.git/worktrees/x/config.worktree`; ",
        ),
        (
            "grant project-hooks",
            "bwrap",
            "lets a command write `/dev/shm` (/dev and /proc are made afresh",
        ),
        (
            both,
            "codex",
            "lets a command create `x.lock`; does not let a command read `a/x.md`",
        ),
    ] {
        let summary = summary(policy, target);
        assert!(summary.starts_with(start), "{summary}");
    }
}

fn checked(policy: &str) -> Vec<Value> {
    let world = World::with(policy).for_linux();
    diagnostics(&world.fencec(&["check", "--format=json"]).out)
}

#[test]
fn a_tolerate_is_idle_unless_a_gap_needs_it_on_some_machine() {
    let is_idle = |kind: &str, rules: &str| {
        let policy = format!("{rules}\ntolerate wider {kind} on codex because \"a test\"");
        checked(&policy)
            .iter()
            .any(|own| own["code"] == "idle-tolerate")
    };
    assert!(is_idle("glob", ""));
    assert!(!is_idle("glob", r#"writes { deny "**/*.lock" }"#));
    assert!(!is_idle("link", ""));
}

#[test]
fn one_report_shows_nine_places_and_counts_them_if_there_are_more() {
    let message = |count: usize| {
        let rules = (0..count).map(|number| format!("writes {{ deny \"**/*.{number}\" }}\n"));
        let reports = checked(&(String::from_iter(rules) + "targets codex"));
        reports[0]["message"].as_str().unwrap().to_owned()
    };
    assert!(!message(9).contains("more places"));
    assert!(message(10).contains("in 9 more places"));
}

#[test]
fn a_port_is_not_lost_where_every_port_is_given() {
    let policy = "targets seatbelt; hosts { listen any; listen 3000 }";
    assert_eq!(checked(policy), [] as [Value; 0]);
}
