//! What every profile holds: enough for programs to start, and denies for what `(deny default)`
//! leaves open.

use super::filter::Filter;
use super::profile::Profile;
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss};
use crate::pattern::Wildcard;
use crate::policy::Verdict::{Allow, Deny};
use crate::region::Region;

pub const LIMITS: &[&str] = &[
    "this profile is written from published measurements, and has not been run on a Mac",
    "the metadata of folders and links on the way to a readable path can be read",
    "the folders above a denied path can be neither renamed nor removed",
    "a hard link to a denied file that exists already is not denied",
    "descriptors that the command inherits are not governed",
    "there is no private loopback: a command can bind and reach only the ports and sockets that \
     the policy names",
    "a port in `listen` can be reached from the local network too",
    "hiding other processes' arguments and environment rests on one report",
    "setuid programs, such as ps and sudo, do not run",
];

pub const SERVICES: [&str; 8] = [
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.notification_center",
    "com.apple.oahd",
    "com.apple.FSEvents",
    "com.apple.SystemConfiguration.configd",
    "com.apple.SystemConfiguration.DNSConfiguration",
    "com.apple.logd",
    "com.apple.system.logger",
];

pub fn raw<const N: usize>(texts: [&'static str; N]) -> [Filter; N] {
    texts.map(Filter::raw)
}

pub fn base(profile: &mut Profile) {
    profile.unfiltered("Whatever is not allowed below is denied", Deny, "default");
    processes(profile);
    ways_round_file_rules(profile);
}

fn processes(profile: &mut Profile) {
    profile.heading("Processes");
    profile.unfiltered(
        "Programs start, and stay inside this sandbox",
        Allow,
        "process-exec* process-fork file-map-executable",
    );
    let others = "Other processes can be neither inspected nor signalled";
    profile.unfiltered(others, Deny, "process-info*");
    profile.allow(
        others,
        "process-info* signal",
        raw(["(target same-sandbox)"]),
    );
    let facts = "Facts about the machine, but no process's arguments or environment";
    profile.unfiltered(facts, Allow, "sysctl-read");
    profile.deny(
        facts,
        "sysctl-read",
        raw(["(sysctl-name-prefix \"kern.procargs\")"]),
    );
    profile.allow(
        "V8 and the JVM set these for themselves",
        "sysctl-write",
        raw([
            "(sysctl-name \"kern.tcsm_enable\")",
            "(sysctl-name \"kern.grade_cputype\")",
        ]),
    );
    profile.unfiltered(
        "Semaphores, for Python's multiprocessing",
        Allow,
        "ipc-posix-sem*",
    );
    profile.allow(
        "The C library's notifications",
        "ipc-posix-shm*",
        raw(["(ipc-posix-name \"apple.shm.notification_center\")"]),
    );
    profile.allow(
        "A Unix socket can be made; where it may connect is said below",
        "system-socket",
        raw(["(socket-domain AF_UNIX)"]),
    );
}

fn ways_round_file_rules(profile: &mut Profile) {
    profile.heading("Ways round the file rules");
    profile.deny(
        "Cloning a folder would copy the denied files inside it",
        "file-clone",
        raw(["(vnode-type DIRECTORY)"]),
    );
    profile.deny(
        "These two change a file through a read-only descriptor",
        "system-fcntl",
        raw(["(fcntl-command 80 110)"]),
    );
}

pub fn services(cx: &mut Lowering, profile: &mut Profile) {
    report_services(
        cx,
        "services for user names, notifications, file events, logging and network settings are \
         reachable",
        &SERVICES,
    );
    profile.deny(
        "No XPC service",
        "mach-lookup",
        raw(["(xpc-service-name-prefix \"\")"]),
    );
    let names = SERVICES.map(|name| Filter::Service(Wildcard::literal(name)));
    profile.allow(
        "User names, notifications, Rosetta, file events, network settings and logging",
        "mach-lookup",
        names,
    );
}

/// Services that the profile opens unasked. A deny of the policy closes them again.
pub fn report_services(cx: &mut Lowering, text: &'static str, names: &[&str]) {
    let rules = &cx.bound.services;
    let open: Vec<_> = names
        .iter()
        .filter(|name| rules.candidates(name).next().is_none())
        .map(|name| Wildcard::literal(name))
        .collect();
    cx.limit(Direction::Wider, text, Loss::service(Region::any_of(&open)));
}
