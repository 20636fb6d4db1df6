//! What the tests under `run` cannot reach on Linux: the password, and addresses that must not be dialled.

use std::io::{Read, Write};
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::bind::bind;
use crate::host::{Layout, Os, Portable};
use crate::pattern::Endpoint;
use crate::policy::resolve::{Document, Inputs, NoIncludes, resolve};

fn bound(text: &str) -> Bound {
    let inputs = Inputs {
        policy: Document::in_memory("policy", text),
        owner: None,
        with: Vec::new(),
    };
    let policy = resolve(&inputs, &NoIncludes, crate::backend::vocabulary()).policy;
    bind(
        &policy,
        &policy.profiles[0],
        &Portable::new(Layout::portable(Os::Linux, None, None)),
    )
    .bound
}

#[test]
fn a_name_may_not_lead_to_a_local_or_a_denied_address() {
    let passes = |hosts: &str, address: &str| {
        let rules = bound(&format!("hosts {{ {hosts} }}")).hosts;
        let (parent, network) = (Matcher::builder().build(), Box::new(System));
        let gate = Gate {
            rules,
            parent,
            network,
            tls: Tls::default(),
            journal: Arc::default(),
        };
        gate.judge(
            &Endpoint::parse("a.test:80").unwrap(),
            address.parse().unwrap(),
        )
        .is_none()
    };
    for address in [
        "127.0.0.1",
        "127.9.9.9",
        "::1",
        "::ffff:127.0.0.1",
        "0.0.0.0",
        "::",
        "169.254.7.7",
        "fe80::7",
    ] {
        assert!(!passes("allow \"a.test\"", address), "{address}");
        assert!(passes("mode open", address), "{address}");
        let is_link_local = address.starts_with("169") || address.starts_with("fe80");
        assert_eq!(
            passes("mode open; deny \"localhost:80\"", address),
            is_link_local,
            "{address}"
        );
    }
    assert!(
        passes("allow \"a.test\"", "192.0.2.1")
            && !passes("allow \"a.test\"; deny \"192.0.2.1\"", "192.0.2.1")
    );
    assert!(
        passes("allow \"a.test\", \"localhost:80\"", "::1")
            && !passes("allow \"a.test\", \"localhost:81\"", "::1")
    );
    assert!(passes("allow \"a.test\", \"169.254.7.7\"", "169.254.7.7"));
    assert!(passes(
        "mode open; deny \"**\" except \"a.test\"",
        "192.0.2.1"
    ));
}

#[test]
fn on_a_shared_loopback_only_the_password_opens_the_proxy() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let target = server.local_addr().unwrap().port();
    let proxy = Proxy::new(
        &bound(&format!("hosts {{ allow \"localhost:{target}\" }}")),
        Arc::default(),
    )
    .unwrap();
    let listening = proxy.listen_with_password().unwrap();
    let (port, password) = (listening.port, listening.password.clone().unwrap());
    listening.serve().unwrap();
    let ask = |request: &[u8], length: u64| {
        let (mut client, mut answer) =
            (TcpStream::connect(("127.0.0.1", port)).unwrap(), Vec::new());
        client.write_all(request).unwrap();
        let _ = client.take(length).read_to_end(&mut answer);
        answer
    };
    let http = |header: &str| {
        ask(
            format!("CONNECT localhost:{target} HTTP/1.1\r\n{header}\r\n").as_bytes(),
            12,
        )
    };
    let login = |word: &str| {
        format!(
            "Proxy-Authorization: Basic {}\r\n",
            BASE64_STANDARD.encode(format!("x:{word}"))
        )
    };
    assert_eq!(http(&login(&password)), b"HTTP/1.1 200");
    assert_eq!([http(&login("wrong")), http("")], [b"HTTP/1.1 407"; 2]);

    let socks = |word: &str| [&[5, 1, 2, 1, 1, b'x', word.len() as u8], word.as_bytes()].concat();
    let connect = [&[5, 1, 0, 1, 127, 0, 0, 1][..], &target.to_be_bytes()].concat();
    assert_eq!(
        ask(&[socks(&password), connect].concat(), 6),
        [5, 2, 1, 0, 5, 0]
    );
    assert_eq!(ask(&socks("wrong"), 6), [5, 2, 1, 1]);
    assert_eq!(ask(&[5, 1, 0], 6), [5, 0xff]);
}
