//! One key of a `domains` table, as Codex's proxy reads it.

use std::net::Ipv6Addr;

use super::remarks::Remarks;
use super::section::Result;
use crate::pattern::HostPattern;
use crate::policy::{Origin, Verdict};

/// The hosts that the key matches. Where they have no spelling, more for an allow and none for a
/// deny.
pub fn patterns(
    key: &str,
    verdict: Verdict,
    origin: &Origin,
    remarks: &mut Remarks,
) -> Result<Vec<HostPattern>> {
    let field = &origin.field;
    let key = key.trim();
    if key.contains('/') {
        return Err(format!(
            "{field}: a host cannot be a URL, a path or an address range"
        ));
    }
    let host = match key.rsplit_once(':') {
        _ if key.parse::<Ipv6Addr>().is_ok() => format!("[{key}]"),
        Some((host, _)) if !key.ends_with(']') => {
            report_port(verdict, field, remarks);
            host.to_owned()
        }
        _ => key.to_owned(),
    };
    if matches!(host.as_str(), "*" | "**" | "**.*") {
        return match verdict {
            Verdict::Allow => Ok(vec![HostPattern::ANY]),
            Verdict::Deny => Err(format!("{field}: `*` can only be allowed")),
        };
    }
    // Codex compares text, so a name that is not in punycode meets no request.
    if host.is_ascii()
        && let Ok(patterns) = HostPattern::parse(&host)
    {
        return Ok(patterns);
    }
    let Some((_, after_wildcard)) = host.rsplit_once(['*', '?', ']']) else {
        report_no_match(&host, verdict, field, remarks);
        return Ok(Vec::new());
    };
    if verdict == Verdict::Deny {
        remarks.unknown(
            field,
            "fencec cannot follow this wildcard, and answers as if the deny were not there",
        );
        return Ok(Vec::new());
    }
    let wider = match after_wildcard.split_once('.') {
        Some((_, domain)) => format!("*.{domain}"),
        None => "**".to_owned(),
    };
    remarks.unknown(
        field,
        format!("fencec cannot follow this wildcard, and answers as for `{wider}`"),
    );
    Ok(HostPattern::parse(&wider).unwrap_or_else(|_| vec![HostPattern::ANY]))
}

fn report_port(verdict: Verdict, field: &str, remarks: &mut Remarks) {
    match verdict {
        Verdict::Allow => remarks.bypass(
            field,
            "Codex ignores the port, and allows the host on every port",
        ),
        Verdict::Deny => remarks.note(
            field,
            "Codex ignores the port, and denies the host on every port",
        ),
    }
}

fn report_no_match(host: &str, verdict: Verdict, field: &str, remarks: &mut Remarks) {
    let mut text = "this pattern matches no host".to_owned();
    if host.starts_with('.') {
        text += &format!("; did you mean `*{host}`?");
    }
    match verdict {
        Verdict::Allow => remarks.note(field, text),
        Verdict::Deny => remarks.bypass(field, text),
    }
}
