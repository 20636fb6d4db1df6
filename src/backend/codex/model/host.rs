//! One key of a `domains` table, as Codex's proxy reads it.

use std::net::Ipv6Addr;

use super::Result;
use super::section::Remarks;
use crate::pattern::HostPattern;
use crate::policy::{Origin, Verdict};

/// The hosts that the key matches. Where they have no spelling, more for an allow and none for a deny.
pub fn patterns(
    key: &str,
    verdict: Verdict,
    origin: &Origin,
    remarks: &mut Remarks,
) -> Result<Vec<HostPattern>> {
    let (field, is_allow) = (&origin.field, verdict == Verdict::Allow);
    let key = key.trim();
    if key.contains('/') {
        return Err(format!(
            "{field}: a host cannot be a URL, a path or an address range"
        ));
    }
    let host = match key.rsplit_once(':') {
        _ if key.parse::<Ipv6Addr>().is_ok() => format!("[{key}]"),
        Some((host, _)) if !key.ends_with(']') => {
            if is_allow {
                remarks.bypass(
                    field,
                    "Codex ignores the port, and allows the host on every port",
                );
            } else {
                remarks.note(
                    field,
                    "Codex ignores the port, and denies the host on every port",
                );
            }
            host.to_owned()
        }
        _ => key.to_owned(),
    };
    if matches!(host.as_str(), "*" | "**" | "**.*") {
        return if is_allow {
            Ok(vec![HostPattern::ANY])
        } else {
            Err(format!("{field}: `*` can only be allowed"))
        };
    }
    // Codex compares text, so a name that is not in punycode meets no request.
    if let Some(patterns) = HostPattern::parse(&host).ok().filter(|_| host.is_ascii()) {
        return Ok(patterns);
    }
    let Some((_, after)) = host.rsplit_once(['*', '?', ']']) else {
        let hint = if host.starts_with('.') {
            format!("; did you mean `*{host}`?")
        } else {
            String::new()
        };
        let report = if is_allow {
            Remarks::note
        } else {
            Remarks::bypass
        };
        report(
            remarks,
            field.clone(),
            format!("this pattern matches no host{hint}"),
        );
        return Ok(Vec::new());
    };
    if !is_allow {
        remarks.note(
            field,
            "fencec cannot follow this wildcard, and answers as if the deny were not there",
        );
        return Ok(Vec::new());
    }
    let wider = after
        .split_once('.')
        .map_or("**".to_owned(), |(_, top)| format!("*.{top}"));
    remarks.note(
        field,
        format!("fencec cannot follow this wildcard, and answers as for `{wider}`"),
    );
    Ok(HostPattern::parse(&wider).unwrap_or_else(|_| vec![HostPattern::ANY]))
}
