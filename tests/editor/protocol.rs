//! A wrong request gets an error, and input that is no message ends the server with one.

use serde_json::{Value, json};

use crate::client::{Client, position, with_header};
use crate::common::random::{damaged, samples};
use crate::common::{Ran, World};

const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const NOT_INITIALIZED: i32 = -32002;

#[test]
fn a_wrong_request_gets_an_error_and_the_server_lives_on() {
    let world = World::new();
    let mut client = Client::new(&world);
    let start = client.open("policy.fence", "mode strict");
    assert_eq!(
        client.request("dance", Value::Null)["error"]["code"],
        METHOD_NOT_FOUND
    );
    let negative = json!({"position": {"line": -1, "character": 0}});
    let too_far = json!({"position": {"line": u64::MAX, "character": 0}});
    for response in [
        client.request("textDocument/hover", json!(5)),
        client.try_ask("hover", "policy.fence", negative),
        client.try_ask("hover", "policy.fence", too_far),
        client.try_ask("hover", "file:///closed", start.clone()),
    ] {
        assert_eq!(response["id"], 1);
        assert_eq!(response["error"]["code"], INVALID_PARAMS);
    }
    client.notify("textDocument/didOpen", json!({"textDocument": 5}));
    assert!(client.ask("hover", "policy.fence", start)["contents"].is_object());
    assert_eq!(client.other[0]["method"], "window/logMessage");
    let far = json!({"position": {"line": u32::MAX, "character": u32::MAX}});
    assert!(client.ask("completion", "policy.fence", far).is_array());
}

#[test]
fn input_that_is_no_message_ends_the_server_with_one_short_line() {
    let world = World::new();
    for (input, why) in [
        (with_header(b"{\"id\": 7, "), "malformed LSP payload"),
        (with_header(b"\"\xff\""), "invalid utf-8"),
        (with_header(&b"[".repeat(100_000)), "malformed LSP payload"),
        (with_header(b"[1]"), "malformed LSP payload"),
        (
            with_header(b"{\"id\": \"a\", \"method\": 5}"),
            "malformed LSP payload",
        ),
        (b"hello\n".to_vec(), "malformed header"),
        (b"Content-Type: x\r\n\r\n{}".to_vec(), "no Content-Length"),
        (b"a: b\r\n".repeat(1000), "header is too long"),
        (
            b"Content-Length: 99999999999999\r\n\r\n{}".to_vec(),
            "larger than 256 MiB",
        ),
        (
            format!("content-length: +{}\r\n\r\n", u64::MAX).into(),
            "larger than 256 MiB",
        ),
    ] {
        let ran = Ran::of(
            world.command(env!("CARGO_BIN_EXE_fencec")).arg("lsp"),
            &input,
        );
        assert_eq!(ran.code, 2, "{ran:?}");
        assert!(ran.err.contains("cannot read from the editor: "), "{ran:?}");
        assert!(ran.err.contains(why), "{ran:?}");
        assert!(
            ran.err.lines().count() == 1 && ran.err.len() < 2000,
            "{ran:?}"
        );
    }
}

#[test]
fn a_session_has_a_start_and_an_end() {
    let world = World::new();
    let mut client = Client::uninitialized(&world);
    assert_eq!(
        client.request("shutdown", Value::Null)["error"]["code"],
        NOT_INITIALIZED
    );
    let workspace = json!({"didChangeWatchedFiles": {"dynamicRegistration": true}});
    client.request(
        "initialize",
        json!({"capabilities": {"workspace": workspace}}),
    );
    client.notify("initialized", json!({}));
    client.send(json!({"id": "client/registerCapability", "result": null}));
    assert_eq!(
        client.request("shutdown", Value::Null).get("result"),
        Some(&Value::Null)
    );
    assert_eq!(client.other[0]["method"], "client/registerCapability");
    assert_eq!(
        client.request("shutdown", Value::Null)["error"]["code"],
        INVALID_REQUEST
    );
    client.notify("exit", Value::Null);
    assert_eq!(client.server.wait().unwrap().code(), Some(0));

    for cut_short in ["", "Content-Length: 99\r\n\r\n{}"] {
        let ran = world.feed(&["lsp", "--stdio"], cut_short);
        assert!(ran.code == 1 && ran.err.is_empty(), "{ran:?}");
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
        let params = json!({
            "position": at,
            "range": {"start": at, "end": at},
            "context": {"diagnostics": [], "triggerKind": 1},
            "options": {"tabSize": 2, "insertSpaces": true},
            "newName": "x",
        });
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
