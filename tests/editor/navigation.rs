//! Definitions, renaming, symbols, colours and formatting.

use serde_json::{Value, json};

use crate::client::{Client, apply, each, quote, text};
use crate::common::World;

#[test]
fn definitions_lie_across_files() {
    let world = World::new();
    let team = "agent same {}\n# 🦀\nclass same {}";
    world.file("my team.fence", team);
    let mut client = Client::new(&world);
    for (usage, line, name) in [
        ("grant sa‸me", 2, "same"),
        ("expect except ‸same {}", 0, "same"),
        ("include \"my ‸team.fence\"", 0, ""),
    ] {
        let at = client.open(
            "policy.fence",
            &format!("include \"my team.fence\"\n{usage}"),
        );
        let found = client.ask("definition", "policy.fence", at);
        assert_eq!(each(&found, "uri"), [client.uri("my team.fence")]);
        assert_eq!(
            (
                &found[0]["range"]["start"]["line"],
                quote(team, &found[0]["range"])
            ),
            (&json!(line), name)
        );
    }
    let at = client.open("policy.fence", "grant ‸credentials");
    assert_eq!(client.ask("definition", "policy.fence", at), json!([]));
}

fn rename(client: &mut Client, name: &str, policy: &str, new: &str) -> Value {
    let mut params = client.open(name, policy);
    params["newName"] = json!(new);
    client.try_ask("rename", name, params)
}

#[test]
fn a_rename_reaches_every_policy_that_shares_the_name() {
    let world = World::new();
    let files = [
        (
            "policy.fence",
            "include \"team.fence\"\nagent prod { grant ‸§ } # prod",
        ),
        ("team.fence", "class § { env \"prod\" }"),
        (
            "other/policy.fence",
            "include \"../team.fence\"; delegate §; grant § only \"prod\"",
        ),
    ];
    for (name, policy) in files {
        world.file(name, policy.replace('§', "prod").replace('‸', ""));
    }
    world.file("unrelated.fence", "class prod {}");
    let mut client = Client::new(&world);
    let response = rename(
        &mut client,
        "policy.fence",
        &files[0].1.replace('§', "prod"),
        "live",
    );
    let changes = response["result"]["changes"].as_object().unwrap();
    assert_eq!(changes.len(), 3);
    for (name, policy) in files {
        assert_eq!(
            apply(&policy.replace('§', "prod"), &changes[&client.uri(name)]),
            policy.replace('§', "live").replace('‸', "")
        );
    }
    let policy = "agent ‸ci {}\nexpect except ci {}";
    let edits = &rename(&mut client, "policy.fence", policy, "bot")["result"]["changes"]
        [client.uri("policy.fence")];
    assert_eq!(apply(policy, edits), "agent bot {}\nexpect except bot {}");
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let world = World::new();
    let owner = "~/.config/fencec/owner.fence";
    world.file(owner, "agent held { mode strict }\nclass theirs {}");
    let mut client = Client::new(&world);
    for (name, policy, new, why) in [
        (
            "policy.fence",
            "grant ‸browser",
            "x",
            "`browser` is built in",
        ),
        (
            "policy.fence",
            "grant ‸theirs",
            "x",
            "`theirs` is declared in the owner file",
        ),
        (
            "policy.fence",
            "agent ‸held {}",
            "x",
            "`held` is declared in the owner file",
        ),
        (
            "policy.fence",
            "agent ‸mine {}",
            "held",
            "the name `held` is taken",
        ),
        (
            "policy.fence",
            "class ‸mine {}; grant typo",
            "typo",
            "the name `typo` is taken",
        ),
        (
            "policy.fence",
            "class ‸mine {}",
            "a {}; grant b",
            "a name starts with a letter",
        ),
        (owner, "agent ‸held {}", "x", "any policy on this machine"),
    ] {
        assert!(
            text(&rename(&mut client, name, policy, new)["error"]["message"]).starts_with(why),
            "{policy}"
        );
    }
    let at = client.open("policy.fence", "mode ‸strict");
    assert_eq!(client.ask("prepareRename", "policy.fence", at), Value::Null);
}

#[test]
fn symbols_nest_as_the_blocks_do() {
    let world = World::new();
    let policy = "mode strict\nclass prod {}\nagent ci {\n  reads {}\n} # end\nhosts {";
    let mut client = Client::new(&world);
    client.open("policy.fence", policy);
    let symbols = client.ask("documentSymbol", "policy.fence", json!({}));
    assert_eq!(each(&symbols, "name"), ["prod", "ci", "hosts"]);
    assert_eq!(each(&symbols[1]["children"], "name"), ["reads"]);
    assert_eq!(
        [
            quote(policy, &symbols[1]["range"]),
            quote(policy, &symbols[1]["selectionRange"])
        ],
        ["agent ci {\n  reads {}\n}", "ci"]
    );
}

#[test]
fn tokens_are_coloured_by_their_place() {
    let world = World::new();
    let policy = "agent use { grant use only \"🦀\"; use go } # 🦀\r\n\n\
        hosts { listen 80; mode open; oops }";
    let mut client = Client::uninitialized(&world);
    let capabilities = &client.request("initialize", json!({}))["result"]["capabilities"];
    let types = &capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    client.open("policy.fence", policy);
    let data: Vec<usize> = serde_json::from_value(
        client.ask("semanticTokens/full", "policy.fence", json!({}))["data"].take(),
    )
    .unwrap();
    let mut line = 0;
    let mut column = 0;
    let mut tokens = Vec::new();
    for &[lines_down, columns_on, length, kind, _] in data.as_chunks().0 {
        if lines_down > 0 {
            column = 0;
        }
        line += lines_down;
        column += columns_on;
        let range = json!({
            "start": {"line": line, "character": column},
            "end": {"line": line, "character": column + length},
        });
        tokens.push(format!("{}={}", quote(policy, &range), text(&types[kind])));
    }
    let expected = "agent=keyword use=function grant=keyword use=class only=keyword \
        \"🦀\"=string use=keyword go=namespace # 🦀=comment \
        hosts=keyword listen=keyword 80=number mode=keyword open=enumMember";
    assert_eq!(tokens.join(" "), expected);
}

fn format(client: &mut Client, policy: &str) -> Value {
    client.open("policy.fence", policy);
    let params = json!({"options": {"tabSize": 8, "insertSpaces": false}});
    client.ask("formatting", "policy.fence", params)
}

#[test]
fn formatting_edits_only_what_parses() {
    let world = World::new();
    let mut client = Client::new(&world);
    let policy = "use   go;use rust #🦀";
    assert_eq!(
        apply(policy, &format(&mut client, policy)),
        "use go\nuse rust #🦀\n"
    );
    assert_eq!(format(&mut client, "use go\n"), json!([]));
    assert_eq!(format(&mut client, "use  go {"), Value::Null);
    assert_eq!(format(&mut client, "use  go # \u{1b}"), Value::Null);
}
