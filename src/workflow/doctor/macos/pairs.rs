//! Each step that must be refused, beside a twin that must work.

use super::scene::{Outcome, Scene};
use crate::sandbox::UNREADABLE_LOG;
use crate::workflow::doctor::finding::{Finding, Health};

pub const REPORT_IT: &str = "do not rely on the sandbox here, and paste this report into a bug";

/// How programs word EPERM, which is how Seatbelt refuses.
const NOT_PERMITTED: &str = "Operation not permitted";

/// With `-v` it says why a connection failed.
const FETCH: &str = "curl -q -sv --max-time 10 --noproxy '*'";

struct Pair {
    topic: &'static str,
    /// The refused step, in words.
    what: &'static str,
    allowed: String,
    refused: String,
}

fn pair(topic: &'static str, what: &'static str, allowed: &str, refused: &str) -> Pair {
    let script = |step| format!("export PATH=/usr/bin:/bin LC_ALL=C; {step}");
    Pair {
        topic,
        what,
        allowed: script(allowed),
        refused: script(refused),
    }
}

pub fn examine(scene: &Scene) -> Vec<Finding> {
    let port = |port| format!("{FETCH} http://127.0.0.1:{port}/");
    let socket = |name| format!("{FETCH} --unix-socket {name} http://localhost/");
    let pairs = [
        pair("read", "reading a hidden file", "cat shown", "cat hidden"),
        pair(
            "write",
            "writing a denied file",
            "echo >>shown",
            "echo >>kept/file",
        ),
        pair(
            "outside",
            "writing outside the workspace",
            "echo >\"${TMPDIR:-/tmp}/doctor\"",
            "echo >../outside",
        ),
        pair(
            "rename",
            "moving the folder above a denied file",
            "mv free freed",
            "mv kept moved && mv moved kept",
        ),
        pair(
            "port",
            "connecting to a closed port",
            &port(scene.open_port),
            &port(scene.closed_port),
        ),
        pair(
            "socket",
            "connecting to a closed socket",
            &socket("open.sock"),
            &socket("closed.sock"),
        ),
    ];
    let (mut findings, mut refused) = (Vec::new(), Vec::new());
    for pair in &pairs {
        let outcome = scene.confined("", &["/bin/sh", "-c", &pair.refused]);
        findings.push(judge(scene, pair, &outcome));
        refused.push(outcome);
    }
    findings.extend(system_log(&refused));
    findings
}

fn judge(scene: &Scene, pair: &Pair, refused: &Outcome) -> Finding {
    let Pair { topic, what, .. } = *pair;
    let fault = |text| Health::Fault.of(topic, text).mended_by(REPORT_IT);
    if refused.has_succeeded() {
        return fault(format!("{what} was NOT refused"));
    }
    let control = scene.unconfined(&pair.refused);
    if !control.has_succeeded() {
        let text = format!(
            "unknown, since {what} fails unconfined too: {}",
            control.account()
        );
        return Health::Note.of(topic, text);
    }
    let twin = scene.confined("", &["/bin/sh", "-c", &pair.allowed]);
    if !twin.has_succeeded() {
        fault(format!(
            "{what} failed, but so did its allowed twin: {}",
            twin.account()
        ))
    } else if refused.has_given_up() && refused.complaints.contains(NOT_PERMITTED) {
        Health::Ok.of(
            topic,
            format!("{what} is refused, and its allowed twin works"),
        )
    } else {
        Health::Note.of(
            topic,
            format!("{what} failed, but not with EPERM: {}", refused.account()),
        )
    }
}

/// Without the log the sandbox holds all the same.
fn system_log(refused: &[Outcome]) -> Vec<Finding> {
    if refused
        .iter()
        .all(|outcome| outcome.complaints.contains(UNREADABLE_LOG))
    {
        return vec![Health::Note.of("log", UNREADABLE_LOG)];
    }
    let mut findings = vec![Health::Ok.of("log", "the system log can be read")];
    for (rule, path_end) in [
        ("a written deny", "/kept/file"),
        ("the default deny", "/outside"),
    ] {
        let mut logged = refused.iter().flat_map(|outcome| &outcome.refusals);
        findings.push(if logged.any(|logged| logged.subject.ends_with(path_end)) {
            Health::Ok.of("log", format!("a refusal by {rule} is named"))
        } else {
            Health::Note.of(
                "log",
                format!("a refusal by {rule} did not arrive; the log loses a few"),
            )
        });
    }
    findings
}
