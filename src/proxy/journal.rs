//! What the proxy tells the journal of a connection: hosts and ports only, never a URL or a header.

use serde::Serialize;
use serde_json::json;

use super::error::ConnectError;
use crate::journal::{Journal, Refusal, Subject};
use crate::pattern::Endpoint;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Http,
    /// HTTP over TLS that the proxy itself speaks.
    Tls,
    Connect,
    Socks,
    Forward,
}

pub fn record(
    journal: &Journal,
    to: &Endpoint,
    via: Via,
    rule: &str,
    error: Option<&ConnectError>,
) {
    let subject = Subject::Host(to.to_string());
    let (verdict, rule, failure) = match error {
        Some(ConnectError::Refused(refusal)) => ("deny", refusal.why.as_str(), None),
        Some(ConnectError::Unreachable(why)) => ("allow", rule, Some(why)),
        None => ("allow", rule, None),
    };
    let details = json!({
        "host": to.host.to_string(),
        "port": to.port,
        "via": via,
        "verdict": verdict,
        "rule": rule,
        "error": failure,
    });
    let Some(ConnectError::Refused(refusal)) = error else {
        return journal.log(&subject, details);
    };
    let refusal = Refusal {
        subject,
        why: refusal.why.clone(),
        cause: refusal.cause.clone(),
        is_folder: false,
    };
    journal.record_with(refusal, details);
}
