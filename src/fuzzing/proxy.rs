//! What a command says to the proxy, and what a server answers.

use std::hash::{BuildHasher, RandomState};
use std::io;

use crate::bind::bind;
use crate::host::{Layout, Os, Portable};
use crate::pattern::Endpoint;
use crate::proxy::InMemoryProxy;

const POLICY: &str = r#"
hosts { defaults off; allow "*.test", "192.0.2.9:80"; deny "denied.test", "open.test:22" }
env { mask "TOKEN" for "masked.test" }
"#;
const PASSWORD: &str = "word";

/// A connection that left the proxy.
#[derive(Debug, PartialEq)]
pub(super) struct Connection {
    pub to: String,
    pub has_secret: bool,
}

struct Proxies {
    /// The value of the masked variable.
    secret: String,
    open: InMemoryProxy,
    with_password: InMemoryProxy,
}

thread_local! {
    /// Their certificates take too long to make for each input.
    static PROXIES: io::Result<Proxies> = proxies();
}

fn proxies() -> io::Result<Proxies> {
    let policy = super::session(POLICY.as_bytes(), None, b"").resolved.policy;
    let machine = Portable::new(Layout::portable(Os::Linux, None, None));
    let bound = bind(&policy, &policy.profiles[0], &machine).bound;
    // No input can hold it by chance, or learn it from the comparisons that the fuzzer watches.
    let secret = format!("{:x}", RandomState::new().hash_one(())).repeat(8);
    Ok(Proxies {
        open: InMemoryProxy::new(&bound, &secret, None)?,
        with_password: InMemoryProxy::new(&bound, &secret, Some(PASSWORD))?,
        secret,
    })
}

/// The input is a client's bytes, and after a form feed a server's. `$` stands for the masked
/// variable.
pub fn proxy(input: &[u8]) {
    let served = serve(input);
    assert!(served.is_ok(), "{served:?}");
}

pub(super) fn serve(input: &[u8]) -> Result<Vec<Connection>, String> {
    let mut parts = input.splitn(2, |byte| *byte == b'\x0c');
    let request = parts.next().unwrap_or_default();
    let answer = parts.next().unwrap_or_default();
    PROXIES.with(|proxies| {
        let proxies = proxies.as_ref().map_err(io::Error::to_string)?;
        let mut connections = Vec::new();
        for (proxy, tunnel) in [
            (&proxies.open, None),
            (&proxies.with_password, None),
            (&proxies.open, Endpoint::parse("masked.test").ok()),
        ] {
            let request = Vec::from_iter(request.split(|byte| *byte == b'$'))
                .join(proxy.stand_in().as_bytes());
            let traffic = proxy
                .serve(&request, answer, tunnel)
                .map_err(|error| error.to_string())?;
            for name in traffic.looked_up {
                assert!(
                    name.ends_with(".test") && name != "denied.test",
                    "{name} was looked up"
                );
            }
            for (to, bytes) in traffic.sent {
                let to = to.to_string();
                let has_secret = String::from_utf8_lossy(&bytes).contains(&proxies.secret);
                let is_open = to.starts_with("open.test:") && to != "open.test:22";
                assert!(
                    is_open || to.starts_with("masked.test:") || to == "192.0.2.9:80",
                    "{to} was dialled"
                );
                assert!(
                    !has_secret || to == "masked.test:443",
                    "{to} got the secret"
                );
                connections.push(Connection { to, has_secret });
            }
        }
        Ok(connections)
    })
}
