//! Rules on requests at the proxy, and rules on commands against a shell's line.

use std::io;

use percent_encoding::percent_decode_str;

use crate::bind::{Bound, bind};
use crate::host::{Layout, Os, Portable};
use crate::policy::Ruling;
use crate::proxy::InMemoryProxy;

const POLICY: &str = r#"
hosts { allow "open.test" }
requests { deny "POST open.test/admin" }
commands { deny "git push"; allow "git" }
"#;

thread_local! {
    /// Its certificate takes too long to make for each input.
    static PROXY: io::Result<(InMemoryProxy, Bound)> = proxy();
}

fn proxy() -> io::Result<(InMemoryProxy, Bound)> {
    let policy = super::session(POLICY.as_bytes(), None, b"").resolved.policy;
    let machine = Portable::new(Layout::portable(Os::Linux, None, None));
    let bound = bind(&policy, &policy.profiles[0], &machine).bound;
    Ok((InMemoryProxy::new(&bound, "", None)?, bound))
}

/// The input is a client's bytes, and a command line as well.
pub fn requests(input: &[u8]) {
    let lines = first_lines(input);
    assert!(lines.is_ok(), "{lines:?}");
}

/// What each server was asked first.
pub(super) fn first_lines(input: &[u8]) -> Result<Vec<String>, String> {
    PROXY.with(|made| {
        let (proxy, bound) = made.as_ref().map_err(io::Error::to_string)?;
        let line = format!("git push; {}", String::from_utf8_lossy(input));
        let rails = bound.guard_rails.on_line(&line);
        assert!(rails.is_none_or(|rails| rails[0].ruling == Ruling::Deny));

        let answer = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
        let traffic = proxy
            .serve(input, answer, None)
            .map_err(|error| error.to_string())?;
        let mut lines = Vec::new();
        for (_, bytes) in traffic.sent {
            let text = String::from_utf8_lossy(&bytes);
            let line = text.lines().next().unwrap_or("");
            assert!(!may_be_taken_as_denied(line), "a server got {line}");
            lines.push(line.to_owned());
        }
        Ok(lines)
    })
}

/// By a server that heeds dot segments, or by one that does not. Both are as lax as can be.
fn may_be_taken_as_denied(line: &str) -> bool {
    let line = line.to_lowercase();
    let Some(target) = line
        .strip_prefix("post ")
        .and_then(|rest| rest.split([' ', '?']).next())
    else {
        return false;
    };
    let once = percent_decode_str(target).decode_utf8_lossy();
    let path = percent_decode_str(&once).decode_utf8_lossy().to_lowercase();
    let names = path
        .split(['/', '\\'])
        .filter_map(|name| name.split(';').next());
    let names = Vec::from_iter(names.filter(|name| !["", "."].contains(name)));
    let mut resolved = Vec::new();
    for name in &names {
        match *name {
            ".." => _ = resolved.pop(),
            name => resolved.push(name),
        }
    }
    [names, resolved]
        .iter()
        .any(|own| own.first() == Some(&"admin"))
}
