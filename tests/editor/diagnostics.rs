//! Diagnostics while typing, and their quick fixes.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, apply, each, quote, text};
use crate::common::{World, diagnostics, project};

const NONE: [&str; 0] = [];

/// An editor is not shown the related places that it cannot open.
fn without_related(diagnostic: &Value) -> Value {
    let mut diagnostic = diagnostic.clone();
    diagnostic["relatedInformation"].take();
    diagnostic
}

#[test]
fn they_are_those_of_check_and_each_fix_is_offered() {
    let world = World::new();
    let mut client = Client::new(&world);
    let mut fixes = 0;
    let faults = fs::read_dir(project("tests/compile/faults")).unwrap();
    let policies = faults.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok());
    for policy in policies.filter(|policy| !policy.contains("--- ")) {
        world.file("policy.fence", &policy);
        client.open("policy.fence", &policy);
        let expected = diagnostics(&world.fencec(&["check", "--os=linux", "--format=json"]).out);
        let shown = client.diagnostics("policy.fence");
        let expected: Vec<Value> = expected.iter().map(without_related).collect();
        let comparable: Vec<Value> = shown.iter().map(without_related).collect();
        for found in &expected {
            assert!(comparable.contains(found), "{policy}");
        }
        for found in &comparable {
            // An editor marks a gap on more rules than `check` does.
            let is_gap = !found["data"]["gap"].is_null();
            assert!(is_gap || expected.contains(found), "{policy}");
        }
        for found in shown.iter().filter(|found| !found["data"]["fix"].is_null()) {
            let edit = json!({"changes": {client.uri("policy.fence"): [found["data"]["fix"]]}});
            let actions = client.actions("policy.fence", &found["range"]);
            assert!(
                actions
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|action| action["edit"] == edit),
                "{policy}"
            );
            fixes += 1;
        }
    }
    assert!(fixes > 20);
}

#[test]
fn they_follow_unsaved_text_and_count_columns_in_utf16() {
    let world = World::with("");
    let mut client = Client::new(&world);
    for name in [
        "policy.fence",
        "not saved/ü #1.fence",
        "untitled:Untitled-1",
    ] {
        for policy in [
            "reads { deny \"./🦀\" }; mode strct",
            "\u{feff}mode strct",
            "fence 1\r\nmode strct\r\n",
        ] {
            client.open(name, policy);
            assert_eq!(
                quote(policy, &client.diagnostics(name)[0]["range"]),
                "strct"
            );
        }
        client.change(name, "reads {\n  deny \"./a");
        assert_eq!(client.codes(name), ["unmatched-brace", "quotes"]);
        client.change(name, "mode strict");
        assert_eq!(client.codes(name), NONE);
    }
}

#[test]
fn an_edit_is_held_to_the_targets_at_once_and_proved_in_the_next_pause() {
    let world = World::new();
    let mut client = Client::new(&world);
    client.open("policy.fence", "");
    assert_eq!(client.codes("policy.fence"), NONE);
    client.change(
        "policy.fence",
        "targets codex; hosts { allow \"db.test:1\" }; expect { can connect \"db.test:1\" }",
    );
    assert_eq!(
        each(&client.receive()["params"]["diagnostics"], "code"),
        ["narrower-gap", "expectation"]
    );
    // Only a proof finds out that these exceptions leave nothing of the rule.
    let too_hard = r#"targets seatbelt; reads { deny "./*a#" except "./a#", "./?*a#" }"#;
    client.change("policy.fence", &too_hard.replace('#', &"?".repeat(30)));
    assert_eq!(client.receive()["params"]["diagnostics"], json!([]));
    assert_eq!(
        each(&client.receive()["params"]["diagnostics"], "code"),
        ["too-complex"]
    );
}

#[test]
fn an_included_file_is_checked_in_its_policy() {
    let world = World::new();
    world.file(
        "app/policy.fence",
        "class secrets { env \"KEY\" }\nagent ci { include \"../rules/all.fence\" }",
    );
    world
        .file("rules/all.fence", "include \"ci.fence\"")
        .file("rules/ci.fence", "");
    let mut client = Client::new(&world);
    client.open("rules/ci.fence", "grant secrets");
    assert_eq!(client.codes("rules/ci.fence"), NONE);
    // Each of these is fine in a policy of its own.
    client.change("rules/ci.fence", "grant credentials\ntargets bwrap");
    assert_eq!(client.codes("rules/ci.fence"), ["owner-only", "misplaced"]);
    client.open("rules/all.fence", "");
    assert_eq!(client.codes("rules/ci.fence"), NONE);
    client.change("rules/all.fence", "include \"ci.fence\"");
    assert_eq!(client.codes("rules/ci.fence"), ["owner-only", "misplaced"]);
}

#[test]
fn an_edit_reaches_the_other_files_and_closing_clears_them() {
    let world = World::with("include \"team.fence\"\ngrant secrets");
    world.file("team.fence", "class secrets { env \"KEY\" }");
    let mut client = Client::new(&world);
    client.open("team.fence", "class renamed { env \"KEY\" }");
    assert_eq!(client.codes("policy.fence"), ["unknown-name"]);
    client.close("team.fence");
    assert_eq!(client.codes("policy.fence"), NONE);

    client.open("policy.fence", "include \"new.fence\"");
    assert_eq!(client.codes("policy.fence"), ["include"]);
    client.open("new.fence", "include \"policy.fence\"");
    assert_eq!(
        [client.codes("policy.fence"), client.codes("new.fence")].concat(),
        ["include"]
    );
    client.close("new.fence");
    world.file("new.fence", "mode strct");
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert_eq!(client.codes("new.fence"), ["unknown-name"]);
}

#[test]
fn a_file_that_two_policies_share_gets_the_faults_of_both_once() {
    let world = World::new();
    world
        .file("a.fence", "include \"team.fence\"; class a {}")
        .file("b.fence", "include \"team.fence\"; class b {}");
    let mut client = Client::new(&world);
    let team = "grant a\ngrant b\nMode strict";
    client.open("team.fence", team);
    let mut marked: Vec<_> = client
        .diagnostics("team.fence")
        .iter()
        .map(|found| quote(team, &found["range"]))
        .collect();
    marked.sort();
    assert_eq!(marked, ["Mode", "a", "b"]);
}

#[test]
fn they_go_to_the_uri_as_the_editor_spells_it() {
    let world = World::with("include \"real/a b.fence\"");
    world.file("real/a b.fence", "").link("link", "real");
    let mut client = Client::new(&world);
    let uri = client.uri("link/a b.fence").replace("a%20b", "%61%20b");
    client.open(&uri, "grant credentials");
    assert_eq!(client.codes(&uri), ["owner-only"]);
    assert_eq!(client.shown.len(), 1);
}

#[test]
fn the_owner_file_counts_saved_or_not() {
    let world = World::new();
    let owner = "~/.config/fencec/owner.fence";
    world.file(owner, "");
    let mut client = Client::new(&world);
    client.open("policy.fence", "grant containers");
    assert_eq!(client.codes("policy.fence"), ["owner-only"]);
    client.open(owner, "delegate containers");
    assert_eq!(client.codes("policy.fence"), NONE);
    world.sh("cd ~/.config/fencec && rm owner.fence && mkdir owner.fence");
    client.close(owner);
    assert!(
        text(&client.diagnostics("policy.fence")[0]["message"])
            .starts_with("cannot read the owner file")
    );
}

#[test]
fn every_rule_with_a_gap_is_marked() {
    let hosts: Vec<String> = (0..12)
        .map(|number| format!("\"h{number}.test:1\""))
        .collect();
    let policy = format!(
        "targets codex\nhosts {{ allow \"fine.test\", {} }}",
        hosts.join(", ")
    );
    let world = World::new();
    let mut client = Client::new(&world);
    client.open("policy.fence", &policy);
    let shown = client.diagnostics("policy.fence");
    assert_eq!(
        shown
            .iter()
            .map(|found| quote(&policy, &found["range"]))
            .collect::<Vec<_>>(),
        hosts
    );
    assert!(
        text(&shown[11]["message"])
            .starts_with("codex denies more than the policy (host-port): Codex")
    );
    assert_eq!(shown[11]["data"]["field"], "hosts.allow[12]");
}

#[test]
fn no_tolerate_is_offered_for_what_holds_at_launch() {
    let policy = "targets codex\nwrites { deny \"**/*.lock\" }";
    let world = World::with(policy);
    let mut client = Client::new(&world);
    client.open("policy.fence", policy);
    let note = client.diagnostics("policy.fence")[0].clone();
    assert_eq!(note["code"], "at-launch-gap");
    assert_eq!(client.actions("policy.fence", &note["range"]), json!([]));
}

#[test]
fn a_tolerate_line_goes_into_the_policy_and_settles_the_gap() {
    let policy = "targets codex\ninclude \"team.fence\" # no line end";
    let world = World::with(policy);
    let mut client = Client::new(&world);
    client.open(
        "team.fence",
        "agent ci { hosts { allow \"db.test:5432\" } }",
    );
    let range = client.diagnostics("team.fence")[0]["range"].clone();
    let actions = client.actions("team.fence", &range);
    let titles = ["narrower", "wider"]
        .map(|way| format!("add `tolerate {way} host-port on codex` to policy.fence"));
    assert_eq!(each(&actions, "title"), titles);
    for (action, code) in actions
        .as_array()
        .unwrap()
        .iter()
        .zip(["narrower-gap", "wider-gap"])
    {
        assert_eq!(action["isPreferred"], false);
        client.open(
            "policy.fence",
            &apply(
                policy,
                &action["edit"]["changes"][client.uri("policy.fence")],
            ),
        );
        let [note] = &client.diagnostics("team.fence")[..] else {
            panic!()
        };
        assert_eq!(
            (&note["code"], &note["severity"]),
            (&json!(code), &json!(3))
        );
        assert_eq!(
            (
                client.codes("policy.fence").len(),
                client.actions("team.fence", &range)
            ),
            (0, json!([]))
        );
    }
}

#[test]
fn no_fix_offers_to_widen_the_owners_rule() {
    let world = World::new();
    let owner = "~/.config/fencec/owner.fence";
    world.file(owner, "");
    let mut client = Client::new(&world);
    client.open(owner, "reads { deny \"/proc/cpuinfo\" }");
    client.open("policy.fence", "targets codex");
    let [gap] = &client.diagnostics(owner)[..] else {
        panic!()
    };
    assert_eq!(
        (&gap["code"], client.actions(owner, &gap["range"])),
        (&json!("wider-gap"), json!([]))
    );
}
