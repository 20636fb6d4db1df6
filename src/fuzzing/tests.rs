//! The targets reach what they are meant to, and what the fuzzer once found stays mended.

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

#[test]
fn the_proxy_in_memory_connects_and_refuses() {
    // The last connection is always the tunnel's own.
    let through = |request: &[u8]| {
        let mut connections =
            proxy::serve(&[request, b"\x0cHTTP/1.1 204 No Content\r\n\r\n"].concat()).unwrap();
        connections.pop();
        connections
    };
    let get =
        |url: &str| through(format!("GET {url} HTTP/1.1\r\nAuthorization: $\r\n\r\n").as_bytes());
    assert_eq!(
        get("https://masked.test/"),
        [("masked.test:443".to_owned(), true)]
    );
    assert_eq!(
        get("http://masked.test/"),
        [("masked.test:80".to_owned(), false)]
    );
    assert_eq!(
        get("https://open.test/"),
        [("open.test:443".to_owned(), false)]
    );
    assert!(get("http://denied.test/").is_empty() && get("http://local.test/").is_empty());

    let socks = |port| {
        through(
            &[
                b"\x05\x01\x00\x05\x01\x00\x03\x09open.test\x00".as_slice(),
                &[port],
            ]
            .concat(),
        )
    };
    assert_eq!((socks(80).len(), socks(22).len()), (1, 0));
}
