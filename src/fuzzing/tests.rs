//! The targets reach what they are meant to, and what the fuzzer once found stays mended.

use super::proxy::{Connection, serve};
use super::*;

#[test]
fn the_examples_keep_every_promise() {
    for example in [
        &include_bytes!("../../examples/first.fence")[..],
        include_bytes!("../../examples/team.fence"),
    ] {
        policy(example);
        formatter(example);
    }
    imports(br#"{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(./a/**)"]}}"#);
    patterns(b"*.a.test\n**.a.test\nb.a.test");
}

/// The connections that a request leads to, without the last, which is always the tunnel's own.
fn connections_for(request: &[u8]) -> Vec<Connection> {
    let input = [request, b"\x0cHTTP/1.1 204 No Content\r\n\r\n"].concat();
    let mut connections = serve(&input).unwrap();
    connections.pop();
    connections
}

fn get(url: &str) -> Vec<Connection> {
    connections_for(format!("GET {url} HTTP/1.1\r\nAuthorization: $\r\n\r\n").as_bytes())
}

fn socks(port: u8) -> Vec<Connection> {
    let mut request = b"\x05\x01\x00\x05\x01\x00\x03\x09open.test\x00".to_vec();
    request.push(port);
    connections_for(&request)
}

#[test]
fn the_proxy_in_memory_connects_and_refuses() {
    assert_eq!(
        get("https://masked.test/"),
        [Connection {
            to: "masked.test:443".to_owned(),
            has_secret: true
        }]
    );
    assert_eq!(
        get("http://masked.test/"),
        [Connection {
            to: "masked.test:80".to_owned(),
            has_secret: false
        }]
    );
    assert_eq!(
        get("https://open.test/"),
        [Connection {
            to: "open.test:443".to_owned(),
            has_secret: false
        }]
    );
    assert!(get("http://denied.test/").is_empty() && get("http://local.test/").is_empty());

    assert_eq!(socks(80).len(), 1);
    assert_eq!(socks(22).len(), 0);
}

#[test]
fn a_server_gets_only_the_request_that_was_judged() {
    for (sent, seen) in [
        ("/admin/../a", &["POST /a HTTP/1.1"][..]),
        ("/a/../%61dmin", &[]),
    ] {
        let request = format!("post http://open.test{sent} HTTP/1.1\r\n\r\n");
        assert_eq!(
            super::requests::first_lines(request.as_bytes()).unwrap(),
            seen
        );
    }
    super::requests(b"sh -c 'env A=1 git \"push");
}

#[test]
fn the_laws_hold_with_an_accent_after_a_wildcard() {
    let inputs: [&[u8]; 4] = [
        b"/{}/to)l*\n/$./+\xd4*n*\xcc\x87*/*\xd4\n./e0x",
        b"._'_+_\n0______ab*\xcc\x8780s..\n",
        b"\xd9\xcc\x87*/\x8dz*\n*\x22*C*\xcc\x87*/\x8dz*\n\xadt-C*\xad\n\xd8/",
        b"*\xff\xff\x10\x00\x00\x00\x00\x1f\xae\xaf{l,,,z}*\xcc\x87\n/m2a*\xaf*~\n",
    ];
    inputs.into_iter().for_each(super::patterns);
}
