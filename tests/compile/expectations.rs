//! `can` and `cannot`, and the warnings that take a comparison.

use crate::common::{World, diagnostics};

/// The first line of each message with this code.
fn messages(world: &World, code: &str) -> Vec<String> {
    let found = diagnostics(&world.fencec(&["check", "--os=linux", "--format=json"]).out)
        .into_iter()
        .filter(|found| found["code"] == code);
    found
        .map(|found| {
            found["message"]
                .as_str()
                .unwrap()
                .lines()
                .next()
                .unwrap()
                .replace("this expectation fails: ", "")
        })
        .collect()
}

fn failures(policy: &str) -> Vec<String> {
    messages(&World::with(policy), "expectation")
}

#[test]
fn cannot_is_about_all_that_its_patterns_cover() {
    let deny = "reads { deny \"**/*.pem\" except \"./a/b/c/test.pem\" }\n";
    assert_eq!(
        failures(&format!("{deny}expect {{ cannot read \"**/*.pem\" }}")),
        ["the policy allows /home/user/workspace/a/b/c/test.pem"]
    );
    assert_eq!(
        failures(&format!(
            "{deny}expect {{ cannot read \"**/*.pem\" except \"./a\"; cannot write \"./k*.pem\", \
             \"~/.ssh\" }}"
        )),
        [""; 0]
    );
    assert_eq!(
        failures("hosts { allow \"*.a.test:22\" }\nexpect { cannot connect \"**.test\" }"),
        ["the policy allows x.a.test:22"]
    );
    assert_eq!(
        failures("env { deny \"*_TOKEN\" }\nexpect { cannot see \"A*_TOKEN\", \"*TOKEN\" }"),
        ["the policy allows xTOKEN"]
    );
}

#[test]
fn can_is_about_one_subject() {
    assert_eq!(
        failures(
            "hosts { allow \"a.test:443\" }\nexpect { can write \".\"; can connect \"a.test\"; \
             can see \"PATH\" }"
        ),
        [""; 0]
    );
    assert_eq!(
        failures("expect { can write \"~/a\"; can connect \"a.test:80\" }"),
        [
            "the policy denies /home/user/a",
            "the policy denies a.test:80"
        ]
    );
}

#[test]
fn a_request_needs_its_host_and_a_can_means_port_443() {
    let hosts = r#"hosts { allow "*.a.test", "c.test:443"; deny "*.a.test" except "a.a.test" }"#;
    let failing = |claim: &str| failures(&format!("{hosts}\nexpect {{ {claim} }}"));
    assert_eq!(
        failing(r#"cannot request "POST a.a.test/x""#),
        ["the policy allows POST a.a.test/x"]
    );
    assert_eq!(failing(r#"cannot request "POST b.a.test/x""#), [""; 0]);
    assert_eq!(failing(r#"can request "GET c.test/x""#), [""; 0]);
}

#[test]
fn a_can_is_not_held_against_what_an_artifact_leaves_out_on_purpose() {
    let own_files = World::with("use claude\nexpect { can write \"~/.claude/projects/a\" }");
    own_files.fencec(&["emit", "--target", "claude"]).ok();
    let workspace = World::with("expect { can write \"./a\" }");
    workspace
        .fencec(&["emit", "--target", "claude", "--scope", "managed"])
        .ok();
}

#[test]
fn a_top_level_block_holds_for_each_agent_that_is_not_excepted() {
    let agent = "agent deploy { grant credentials only \"~/.kube\" }\n";
    assert_eq!(
        failures(&format!("{agent}expect {{ cannot read \"~/.kube\" }}")),
        ["the policy allows /home/user/.kube"]
    );
    assert_eq!(
        failures(&format!(
            "{agent}expect except deploy {{ cannot read \"~/.kube\" }}"
        )),
        [""; 0]
    );
    assert_eq!(
        failures(&format!(
            "{agent}agent other {{ expect {{ cannot read \"~/.kube\" }} }}"
        )),
        [""; 0]
    );
    assert_eq!(
        failures("sandbox none\nexpect { cannot see \"GH_TOKEN\" }"),
        ["the policy allows GH_TOKEN"]
    );
}

#[test]
fn the_owners_ceiling_caps_the_policy() {
    let world = World::with("hosts { allow \"a.example.com\" }");
    world.file(
        "~/.config/fencec/owner.fence",
        "hosts { defaults off }\nexpect { cannot connect \"**\" except \"**.example.com\" }",
    );
    world.fencec(&["emit", "--target=codex"]).ok();
    world.file("policy.fence", "agent a { hosts { allow \"a.test\" } }");
    assert_eq!(
        messages(&world, "expectation"),
        ["the policy allows a.test:443"]
    );
    assert_eq!(world.fencec(&["emit", "--target=codex"]).code, 1);
}

#[test]
fn an_expectation_must_hold_in_each_listed_target() {
    let policy = "hosts { allow \"a.test:443\" }\nexpect { can connect \"a.test\"; \
        cannot connect \"a.test:22\" }\n";
    assert_eq!(failures(policy), [""; 0]);
    assert_eq!(failures(&format!("{policy}targets claude, bwrap")), [""; 0]);
    assert_eq!(
        failures(&format!("{policy}targets codex")),
        ["Codex does not let a command connect to `a.test:443`"]
    );
    assert_eq!(
        failures(&format!(
            "{policy}targets codex\ntolerate wider host-port on codex because \"x\""
        )),
        ["Codex lets a command connect to `a.test:22`"]
    );
}

#[test]
fn expect_on_limits_a_block_to_the_policy_and_the_named_targets() {
    let rules = "targets bwrap, codex\nhosts { allow \"a.test:443\" }\nagent ci {}\n";
    for (heading, status) in [
        ("", 1),
        ("on codex", 1),
        ("on codex except ci", 1),
        ("on bwrap, srt", 0),
    ] {
        let policy = format!("{rules}expect {heading} {{ can connect \"a.test\" }}");
        let ran = World::with(&policy).fencec(&["check", "--os=linux"]);
        assert_eq!(ran.code, status, "{heading}: {ran:?}");
    }
    let of_policy = failures("expect on bwrap { can connect \"a.test\" }");
    assert_eq!(of_policy, ["the policy denies a.test:443"]);
    assert_eq!(
        messages(&World::with("expect on bwarp {}"), "unknown-name").len(),
        1
    );
}

#[test]
fn the_owners_ceiling_holds_in_an_artifact_that_the_policy_does_not_list() {
    let world = World::with(
        "hosts { allow \"a.test:443\" }\ntolerate wider host-port on codex because \"x\"",
    );
    world.fencec(&["emit", "--target=codex"]).ok();
    world.file(
        "~/.config/fencec/owner.fence",
        "expect { cannot connect \"**:22\" except \"**.github.com\", \"*.githubusercontent.com\" }",
    );
    let ran = world.fencec(&["emit", "--target=codex"]);
    assert!(
        ran.code == 1
            && ran
                .err
                .contains("Codex lets a command connect to `a.test:22`"),
        "{}",
        ran.err
    );
}

fn idle_rules(policy: &str) -> usize {
    messages(&World::with(policy), "no-effect").len()
}

#[test]
fn a_rule_has_no_effect_only_if_it_loses_everywhere_for_everyone() {
    assert_eq!(idle_rules("reads { deny \"**/a\"; allow \"./b/a/c\" }"), 1);
    assert_eq!(
        idle_rules("hosts { allow \"**.a.test\"; deny \"a.test\", \"*.a.test\" }"),
        1
    );
    assert_eq!(
        idle_rules("hosts { allow \"**.a.test\"; deny \"*.a.test\" }"),
        0
    );
    assert_eq!(idle_rules("hosts { mode none; allow \"a.test\" }"), 1);
    assert_eq!(
        idle_rules("hosts { allow \"a.test\" }\nagent a { hosts { mode none } }"),
        0
    );
    assert_eq!(idle_rules("env { deny \"A*\" except \"A*\" }"), 1);
    assert_eq!(
        idle_rules("writes { allow \"./a\" }\nagent a { writes { deny \"./a\" } }"),
        0
    );
}

fn count(policy: &str, code: &str) -> usize {
    messages(&World::with(policy), code).len()
}

#[test]
fn denies_that_are_got_round_earn_a_warning() {
    assert_eq!(
        count(
            "writes { allow \"./a\" }\nagent r { writes { deny \".\" } }",
            "deeper-allow"
        ),
        1
    );
    assert_eq!(
        count(
            "writes { allow \"./a\" }\nagent r { writes { deny \".\", \"./a\" } }",
            "deeper-allow"
        ),
        0
    );
    assert_eq!(
        count(
            "agent r { writes { deny \".\"; allow \"./a\" } }",
            "deeper-allow"
        ),
        0
    );
    assert_eq!(
        count(
            "reads { deny \"~/.config\" }\ngrant credentials",
            "grant-overrides-deny"
        ),
        1
    );
    assert_eq!(
        count(
            "reads { deny \"~/.config\" }\ngrant credentials only \"~/.kube\"",
            "grant-overrides-deny"
        ),
        0
    );
}
