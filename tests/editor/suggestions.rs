//! Completion and hover.

use crate::client::{Client, apply, each, text};
use crate::common::World;

#[test]
fn completion_offers_what_may_stand_there() {
    let world = World::new();
    world
        .file("src/main.rs", "")
        .file("team.fence", "")
        .file("~/notes/a", "");
    let mut client = Client::new(&world);
    for (policy, offered, withheld) in [
        ("‸", "agent", "allow"),
        ("agent ci {\n  ‸\n}", "grant", "targets"),
        ("hosts { li‸", "listen", "set"),
        (
            "hosts { allow \"a.test\" }\nenv {\n  deny \"A\",\n  ‸\n}",
            "mask",
            "listen",
        ),
        ("hosts { mode ‸ }", "open", "strict"),
        ("hosts {}; mode ‸", "strict", "open"),
        ("reads { deny \"./a\" ‸ }", "except", "deny"),
        ("reads { allow \"./a\" b‸ }", "because", "except"),
        ("class mine {}\ngrant ‸", "mine", "node"),
        ("grant cred‸", "credentials", "ci"),
        ("grant credentials only \"‸\"", "~/.kube/", "$GNUPGHOME/"),
        ("use rust, ‸", "node", "credentials"),
        ("targets ‸", "codex", "node"),
        ("tolerate wider ‸", "host-port", "codex"),
        ("tolerate wider host-port on ‸", "codex", "host-port"),
        ("agent ci {}\nexpect except ‸ {}", "ci", "credentials"),
        ("expect on bwrap, ‸ {}", "codex", "credentials"),
        ("agent ci {}\nexpect on bwrap except ‸ {}", "ci", "codex"),
        ("expect { cannot ‸ }", "connect", "reads"),
        ("reads { deny \"‸\" }", "~/", "main.rs"),
        ("reads { deny \"./a\", \"./src/‸", "main.rs", "src/"),
        ("writes { allow \"~/no‸\" }", "notes/", "src/"),
        ("include \"‸\"", "team.fence", "~/"),
    ] {
        let at = client.open("policy.fence", policy);
        let labels = each(&client.ask("completion", "policy.fence", at), "label");
        assert!(
            labels.contains(&offered.into()) && !labels.contains(&withheld.into()),
            "{policy}: {labels:?}"
        );
    }
    for policy in [
        "# say \"‸",
        "hosts { allow \"‸\" }",
        "reads { deny \"./a\" because \"‸\" }",
        "agent ‸",
    ] {
        let at = client.open("policy.fence", policy);
        assert_eq!(
            each(&client.ask("completion", "policy.fence", at), "label"),
            [""; 0],
            "{policy}"
        );
    }
}

#[test]
fn a_choice_replaces_what_is_typed_and_escapes_a_name() {
    let world = World::new();
    world
        .file("🦀 #/a*\"b", "")
        .file("policy.fence", "include \"rules/team.fence\"")
        .file("rules/other.fence", "");
    let mut client = Client::new(&world);
    for (policy, label, result) in [
        ("use no‸", "node", "use node"),
        (
            "reads { deny \"./🦀 #/a‸\" }",
            "a\\*\\\"b",
            "reads { deny \"./🦀 #/a\\*\\\"b\" }",
        ),
        (
            "reads { deny \"ru‸\" }",
            "rules/",
            "reads { deny \"./rules/\" }",
        ),
        ("include \"o‸\"", "other.fence", "include \"other.fence\""),
    ] {
        let at = client.open("rules/team.fence", policy);
        let items = client.ask("completion", "rules/team.fence", at);
        let item = items
            .as_array()
            .unwrap()
            .iter()
            .find(|item| item["label"] == label)
            .expect(policy);
        assert_eq!(
            apply(policy, &vec![item["textEdit"].clone()].into()),
            result
        );
    }
}

pub fn hover(client: &mut Client, policy: &str) -> String {
    let at = client.open("policy.fence", policy);
    text(&client.ask("hover", "policy.fence", at)["contents"]["value"])
}

#[test]
fn hover_lists_members() {
    let world = World::new();
    world.file(
        "team.fence",
        "class a { env \"A\" }\nclass b {\n  env \"B\"\n}",
    );
    let mut client = Client::new(&world);
    assert_eq!(
        hover(&mut client, "include \"team.fence\"\ngrant ‸b"),
        "```fence\nclass b {\n  env \"B\"\n}\n```"
    );
    assert!(hover(&mut client, "grant cred‸entials").contains("\"~/.ssh/\""));
    assert!(hover(&mut client, "use rust, node‸").contains("npm_config_cache"));
    assert!(
        hover(&mut client, "tolerate wider ‸link on codex because \"x\"")
            .contains("**claude** (any): as for bubblewrap")
    );
}

#[test]
fn hover_shows_what_a_rule_becomes() {
    let world = World::new();
    let mut client = Client::new(&world);
    let shown = hover(
        &mut client,
        "agent a {}\nagent b { reads { deny \"~/one\", \"~/t‸wo\", \"~/three\" } }",
    );
    for part in [
        "For agent `b`",
        "**seatbelt**",
        "(subpath \"/Users/user/two\")",
        "+ close hide '/home/user/two'",
        "+ permissions.fencec.filesystem.\"/home/user/two\": \"deny\"",
        "+ permissions.deny: \"Read(//home/user/two)\"",
    ] {
        assert!(shown.contains(part), "{part} is not in\n{shown}");
    }
    assert!(
        !shown.contains("user/one") && !shown.contains("user/three"),
        "{shown}"
    );

    let shown = hover(
        &mut client,
        "targets codex\nhosts { allow \"a.test\", \"db.test:5432‸\" }",
    );
    assert!(
        shown.starts_with(
            "**codex**: the artifact is the same without it\n\n- narrower gap `host-port`"
        ),
        "{shown}"
    );
    assert!(!shown.contains("claude"));
    assert!(
        hover(&mut client, "targets bwrap; mode ‸strict").contains("+ close hide '/home/user'")
    );
    assert!(
        hover(&mut client, "targets claude; env { set \"CI\" = \"‸1\" }")
            .contains("+ env.CI: \"1\"")
    );
}

#[test]
fn a_users_text_cannot_leave_its_block_of_code() {
    let world = World::new();
    let shown = hover(
        &mut Client::new(&world),
        "class ‸a {\n````\n![x](https://a.test)\n# \u{1b}[2J\n}",
    );
    assert!(
        shown.starts_with("`````fence\n")
            && shown.ends_with("}\n`````")
            && !shown.contains('\u{1b}'),
        "{shown}"
    );
}
