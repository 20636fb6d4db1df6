//! What the tests under `run` cannot reach on Linux: the password, and addresses that must not be
//! dialled.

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

/// Whether `a.test:80` may be reached at `address`. Nothing is dialled.
fn passes(hosts: &str, address: &str) -> bool {
    let egress = Egress {
        rules: bound(&format!("hosts {{ {hosts} }}")).hosts,
        outer_proxy: Matcher::builder().build(),
        network: Box::new(System::new()),
        tls: Tls::default(),
        journal: Arc::default(),
    };
    let to = Endpoint::parse("a.test:80").unwrap();
    egress
        .address_refusal(&to, address.parse().unwrap())
        .is_none()
}

#[test]
fn a_name_may_not_lead_to_a_local_or_a_denied_address() {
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
    assert!(passes("allow \"a.test\"", "192.0.2.1"));
    assert!(!passes("allow \"a.test\"; deny \"192.0.2.1\"", "192.0.2.1"));
    assert!(passes("allow \"a.test\", \"localhost:80\"", "::1"));
    assert!(!passes("allow \"a.test\", \"localhost:81\"", "::1"));
    assert!(passes("allow \"a.test\", \"169.254.7.7\"", "169.254.7.7"));
    assert!(passes(
        "mode open; deny \"**\" except \"a.test\"",
        "192.0.2.1"
    ));
}

/// The first `length` bytes of the proxy's answer.
fn ask(port: u16, request: &[u8], length: u64) -> Vec<u8> {
    let mut client = TcpStream::connect(("127.0.0.1", port)).unwrap();
    client.write_all(request).unwrap();
    let mut answer = Vec::new();
    let _ = client.take(length).read_to_end(&mut answer);
    answer
}

fn http_connect(target: u16, password: Option<&str>) -> Vec<u8> {
    let mut request = format!("CONNECT localhost:{target} HTTP/1.1\r\n");
    if let Some(password) = password {
        let login = BASE64_STANDARD.encode(format!("x:{password}"));
        request += &format!("Proxy-Authorization: Basic {login}\r\n");
    }
    (request + "\r\n").into_bytes()
}

fn socks_login(password: &str) -> Vec<u8> {
    [
        &[5, 1, 2, 1, 1, b'x', password.len() as u8],
        password.as_bytes(),
    ]
    .concat()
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
    let port = listening.port;
    let password = listening.password.clone().unwrap();
    listening.serve().unwrap();

    for (given, answer) in [
        (Some(password.as_str()), b"HTTP/1.1 200"),
        (Some("wrong"), b"HTTP/1.1 407"),
        (None, b"HTTP/1.1 407"),
    ] {
        assert_eq!(ask(port, &http_connect(target, given), 12), answer);
    }

    let mut request = socks_login(&password);
    request.extend([5, 1, 0, 1, 127, 0, 0, 1]);
    request.extend(target.to_be_bytes());
    assert_eq!(ask(port, &request, 6), [5, 2, 1, 0, 5, 0]);
    assert_eq!(ask(port, &socks_login("wrong"), 6), [5, 2, 1, 1]);
    assert_eq!(ask(port, &[5, 1, 0], 6), [5, 0xff]);
}
