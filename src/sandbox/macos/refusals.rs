//! From what the system log reports, to the journal.

use std::sync::Arc;

use super::denial::Denial;
use crate::bind::{Bound, List, READS, SOCKETS, WRITES};
use crate::journal::{Cause, Refusal, Subject};
use crate::pattern::{AbsPath, Endpoint, Glob, Host};
use crate::policy::{Origin, Role};
use crate::sandbox::job::Job;

/// What nearly every program asks for, and does without.
const ROUTINE: [&str; 7] = [
    "/dev/dtracehelper",
    "/dev/autofs_nowait",
    "/private/var/run/syslog",
    "com.apple.bsd.dirhelper",
    "com.apple.system.opendirectoryd.membership",
    "com.apple.diagnosticd",
    "com.apple.analyticsd",
];

/// Parts of the names of the services whose refusal is known to stop programs. The others are as
/// common as refused reads, and are recorded with those.
const VITAL_SERVICES: [&str; 3] = ["SecurityServer", "trustd", "MachPortRendezvousServer"];

const RESOLVER: &str = "/private/var/run/mDNSResponder";
const PAST_THE_PROXY: &str = "the program did not use the proxy that HTTPS_PROXY names";
const BASELINE: &str =
    "Seatbelt keeps it closed; `fencec status --target seatbelt` lists such limits";

/// `enforced` is the profile as it was read back.
pub fn record(
    job: &Job,
    enforced: &Bound,
    Denial {
        operation, target, ..
    }: Denial,
) {
    let is_path = target.starts_with('/');
    let is_vital = VITAL_SERVICES.iter().any(|part| target.contains(part));
    let path = |list, subject: fn(AbsPath) -> Subject| {
        let path = AbsPath::new(&target);
        job.refused_by(
            &closer_of(&path, list, job.bound, enforced),
            subject(path),
            false,
        );
    };
    let system = |origin: &Arc<Origin>| {
        let text = format!("{operation} {target}").trim_end().to_owned();
        job.refused_by(origin, Subject::System(text), false);
    };
    match operation.as_str() {
        _ if ROUTINE.contains(&target.as_str()) => {}
        read if read.starts_with("file-read") && is_path && job.records_reads => {
            path(READS, Subject::Read)
        }
        write if write.starts_with("file-write") && is_path => path(WRITES, Subject::Write),
        "network-outbound" if target == RESOLVER => system(&baseline(PAST_THE_PROXY)),
        "network-outbound" | "network-bind" if is_path => path(SOCKETS, Subject::Socket),
        "network-outbound" if let Some((host, port)) = address(&target) => {
            connection(job, host, port)
        }
        "network-bind" if let Some((_, port)) = address(&target) => job.opened_port(port),
        "mach-lookup" | "mach-register" if job.records_reads || is_vital => {
            let rule = job.bound.services.decide(&target);
            system(&if rule.denies() {
                Arc::clone(&rule.origin)
            } else {
                baseline(BASELINE)
            });
        }
        "ipc-sysv-shm" | "ipc-sysv-sem" => system(&Arc::new(Origin {
            role: Role::Member,
            class: Some("shared-memory".into()),
            text: "class shared-memory".to_owned(),
            ..Origin::default()
        })),
        _ if job.records_reads => system(&baseline(BASELINE)),
        _ => {}
    }
}

fn baseline(text: &str) -> Arc<Origin> {
    Origin::built_in(Role::Baseline, text)
}

/// The policy's rule, or else the profile's own.
fn closer_of(path: &AbsPath, list: &List<Glob>, policy: &Bound, enforced: &Bound) -> Arc<Origin> {
    let (written, emitted) = (
        (list.of)(policy).decide(path),
        (list.of)(enforced).decide(path),
    );
    if written.denies() {
        Arc::clone(&written.origin)
    } else if emitted.denies() {
        baseline(&emitted.origin.text)
    } else {
        baseline(BASELINE)
    }
}

/// Of `remote:HOST:PORT`, `local:HOST:PORT` or `HOST:PORT`. The host is often just `*`.
fn address(target: &str) -> Option<(&str, u16)> {
    let (host, port) = target.rsplit_once(':')?;
    let bare = ["remote:", "local:"]
        .iter()
        .find_map(|side| host.strip_prefix(side));
    Some((bare.unwrap_or(host), port.parse().ok()?))
}

fn connection(job: &Job, host: &str, port: u16) {
    if !["localhost", "127.0.0.1", "::1", "[::1]"].contains(&host) {
        let why = format!("{PAST_THE_PROXY}, or no rule names this port of `localhost`");
        return job.refused_by(
            &baseline(&why),
            Subject::Host(format!("{host}:{port}")),
            false,
        );
    }
    let endpoint = Endpoint {
        host: Host::Loopback,
        port,
    };
    let subject = Subject::Host(endpoint.to_string());
    let rule = job.bound.hosts.decide(&endpoint);
    if rule.allows() {
        job.refused_by(&baseline(BASELINE), subject, false);
    } else if std::ptr::eq(rule, job.bound.hosts.fallback()) {
        job.record(Refusal {
            subject,
            why: format!("no rule allows it ({})", rule.origin.text),
            cause: Cause::UnlistedHost(endpoint),
            is_folder: false,
        });
    } else {
        job.refused_by(&rule.origin, subject, false);
    }
}
