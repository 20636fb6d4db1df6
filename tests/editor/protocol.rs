//! Nothing that an editor sends brings the server down.

use serde_json::{Value, json};

use crate::client::{Client, position};
use crate::common::World;
use crate::common::random::{damaged, samples};

#[test]
fn a_malformed_request_gets_an_error_and_the_server_lives_on() {
    let world = World::new();
    let mut client = Client::new(&world);
    client.open("policy.fence", "mode strict");
    let hover = |params| {
        json!({"jsonrpc": "2.0", "id": 7, "method": "textDocument/hover", "params": params})
            .to_string()
    };
    let (open, start) = (
        json!({"uri": client.uri("policy.fence")}),
        json!({"line": 0, "character": 0}),
    );
    for (body, id, code) in [
        (b"{\"id\": 7, ".to_vec(), Value::Null, -32700),
        (b"\"\xff\"".to_vec(), Value::Null, -32700),
        (b"[".repeat(100_000), Value::Null, -32700),
        (b"[1]".to_vec(), Value::Null, -32600),
        (
            b"{\"id\": \"a\", \"method\": 5}".to_vec(),
            json!("a"),
            -32600,
        ),
        (
            b"{\"id\": 7, \"method\": \"dance\"}".to_vec(),
            json!(7),
            -32601,
        ),
        (hover(json!(5)).into(), json!(7), -32602),
        (
            hover(json!({"textDocument": open, "position": {"line": -1, "character": 0}})).into(),
            json!(7),
            -32602,
        ),
        (
            hover(json!({"textDocument": {"uri": "file:///closed"}, "position": start})).into(),
            json!(7),
            -32602,
        ),
    ] {
        client.send(&body);
        let response = client.response();
        assert_eq!(
            (&response["id"], &response["error"]["code"]),
            (&id, &json!(code))
        );
    }
    client.notify("textDocument/didOpen", json!({"textDocument": 5}));
    assert!(
        client.ask("hover", "policy.fence", json!({"position": start}))["contents"].is_object()
    );
    assert_eq!(client.other[0]["method"], "window/logMessage");
    let far = json!({"position": {"line": u64::MAX, "character": u64::MAX}});
    assert!(client.ask("completion", "policy.fence", far).is_array());
}

#[test]
fn a_session_has_a_start_and_an_end() {
    let world = World::new();
    let mut client = Client::uninitialized(&world);
    assert_eq!(
        client.request("shutdown", Value::Null)["error"]["code"],
        -32002
    );
    client.request(
        "initialize",
        json!({"capabilities": {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}}),
    );
    client.notify("initialized", json!({}));
    client.send(b"{\"id\": \"client/registerCapability\", \"result\": null}");
    assert_eq!(
        client.request("shutdown", Value::Null).get("result"),
        Some(&Value::Null)
    );
    assert_eq!(client.other[0]["method"], "client/registerCapability");
    assert_eq!(
        client.request("shutdown", Value::Null)["error"]["code"],
        -32600
    );
    client.notify("exit", Value::Null);
    assert_eq!(client.server.wait().unwrap().code(), Some(0));

    for (input, code) in [
        ("", 1),
        ("Content-Length: 99999999999999\r\n\r\n{}", 1),
        ("hello\n", 2),
    ] {
        assert_eq!(world.feed(&["lsp", "--stdio"], input).code, code, "{input}");
    }
}

#[test]
fn damaged_text_gets_an_answer_to_every_request() {
    let pieces = [
        "{", "}", "\"", "'", "\\", ",", "\n", "\r", "/", "🦀", "“", "\u{202e}", "\0", "[", "#",
        " except ", "",
    ];
    let world = World::new();
    let mut client = Client::new(&world);
    let cases = (damaged(&["team", "ci"], &pieces, 12), proptest::bool::ANY);
    for (damage, is_after) in samples(4, 30, cases) {
        let policy = damage.text;
        let cursor = if is_after {
            damage.last_piece.end
        } else {
            damage.last_piece.start
        };
        client.open("policy.fence", &policy);
        let at = position(&policy, cursor);
        let params = json!({"position": at, "range": {"start": at, "end": at}, "newName": "x"});
        for method in [
            "codeAction",
            "completion",
            "definition",
            "documentSymbol",
            "formatting",
            "hover",
            "semanticTokens/full",
        ] {
            client.ask(method, "policy.fence", params.clone());
        }
        assert_eq!(client.try_ask("rename", "policy.fence", params)["id"], 1);
    }
}
