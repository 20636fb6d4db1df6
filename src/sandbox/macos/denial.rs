//! One line of `log stream --style ndjson`, as a refusal by Seatbelt.

use serde::Deserialize;

#[derive(Debug, PartialEq)]
pub struct Denial {
    pub operation: String,
    /// A path, an address or a name. It may be empty.
    pub target: String,
    /// What the profile's rule gave as its message.
    pub tag: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    process_image_path: String,
    sender_image_path: String,
    event_message: String,
}

impl Denial {
    /// Any program can write to the log, but only the kernel under its own name.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let event: Event = serde_json::from_str(&String::from_utf8_lossy(line)).ok()?;
        if event.process_image_path != "/kernel" || !event.sender_image_path.ends_with("/Sandbox") {
            return None;
        }
        // `Sandbox: NAME(PID) deny(N) OPERATION TARGET`. A path may hold line breaks.
        let (report, tag) = event.event_message.rsplit_once('\n')?;
        let (_, report) = report.split_once("Sandbox: ")?;
        let action = after_verdict(report)?;
        let (operation, target) = action.split_once(' ').unwrap_or((action, ""));
        Some(Self {
            operation: operation.to_owned(),
            target: target.to_owned(),
            tag: tag.to_owned(),
        })
    }
}

/// A program's name may hold spaces and parentheses.
fn after_verdict(report: &str) -> Option<&str> {
    const VERDICT: &str = ") deny(";
    let is_digit = |c: char| c.is_ascii_digit();
    report.match_indices(VERDICT).find_map(|(at, _)| {
        let (before, after) = report.split_at(at);
        before
            .strip_suffix(is_digit)?
            .trim_end_matches(is_digit)
            .strip_suffix('(')?;
        after
            .strip_prefix(VERDICT)?
            .trim_start_matches(is_digit)
            .strip_prefix(") ")
    })
}
