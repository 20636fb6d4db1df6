//! What a command says to the proxy, and what a server answers.

use std::io;

use crate::bind::bind;
use crate::host::{Layout, Os, Portable};
use crate::pattern::Endpoint;
use crate::proxy::Rehearsal;

const POLICY: &str = r#"
hosts { defaults off; allow "*.test", "192.0.2.9:80"; deny "denied.test", "open.test:22" }
env { mask "TOKEN" for "masked.test" }
"#;
const PASSWORD: &str = "word";

thread_local! {
    /// Without a password and with one. Their certificates take too long to make for each input.
    static STAGE: io::Result<(String, [Rehearsal; 2])> = stage();
}

fn stage() -> io::Result<(String, [Rehearsal; 2])> {
    let policy = super::session(POLICY.as_bytes(), None, b"").resolved.policy;
    let bound = bind(
        &policy,
        &policy.profiles[0],
        &Portable::new(Layout::portable(Os::Linux, None, None)),
    )
    .bound;
    // No input can hold it by chance, or learn it from the comparisons that the fuzzer watches.
    let secret = format!(
        "{:x}",
        std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
    )
    .repeat(8);
    let proxies = [
        Rehearsal::new(&bound, &secret, None)?,
        Rehearsal::new(&bound, &secret, Some(PASSWORD))?,
    ];
    Ok((secret, proxies))
}

/// The input is a client's bytes, and after a form feed a server's. `$` stands for the masked variable.
pub fn proxy(input: &[u8]) {
    let served = serve(input);
    assert!(served.is_ok(), "{served:?}");
}

/// Each connection that left the proxy, and whether it carried the secret.
pub(super) fn serve(input: &[u8]) -> Result<Vec<(String, bool)>, String> {
    let mut parts = input.splitn(2, |byte| *byte == b'\x0c');
    let (request, answer) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    STAGE.with(|stage| {
        let (secret, [open, locked]) = stage.as_ref().map_err(io::Error::to_string)?;
        let mut connections = Vec::new();
        for (proxy, tunnel) in [
            (open, None),
            (locked, None),
            (open, Endpoint::parse("masked.test").ok()),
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
                let (to, has_secret) = (
                    to.to_string(),
                    String::from_utf8_lossy(&bytes).contains(secret),
                );
                let is_open = to.starts_with("open.test:") && to != "open.test:22";
                assert!(
                    is_open || to.starts_with("masked.test:") || to == "192.0.2.9:80",
                    "{to} was dialled"
                );
                assert!(
                    !has_secret || to == "masked.test:443",
                    "{to} got the secret"
                );
                connections.push((to, has_secret));
            }
        }
        Ok(connections)
    })
}
