//! What every profile holds: enough for programs to start, and denies for what `(deny default)`
//! leaves open.

use std::sync::Arc;

use super::filter::Filter;
use super::profile::Profile;
use crate::policy::Origin;
use crate::policy::Verdict::{Allow, Deny};

pub const LIMITS: &[&str] = &[
    "this profile is written from published measurements, and has not been run on a Mac",
    "the metadata of folders and links on the way to a readable path can be read",
    "the folders above a denied path can be neither renamed nor removed",
    "a hard link to a denied file that exists already is not denied",
    "descriptors that the command inherits are not governed",
    "there is no private loopback: a command can bind and reach only the ports that the policy \
     names. For servers on random ports, see the gap `loopback`",
    "the semaphores and the shared memory that Python names are open, other Python programs' too; \
     all others take the class `shared-memory`",
    "whether file events show the names in a hidden folder is not known",
    "a port in `listen` can be reached from the local network too",
    "hiding other processes' arguments and environment rests on one report",
    "setuid programs, such as ps and sudo, do not run",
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
    let python = "What Python's multiprocessing and joblib name";
    profile.allow(
        python,
        "ipc-posix-sem*",
        raw([
            "(ipc-posix-name-prefix \"/mp-\")",
            "(ipc-posix-name-prefix \"/loky-\")",
        ]),
    );
    profile.allow(
        python,
        "ipc-posix-shm*",
        raw(["(ipc-posix-name-prefix \"/psm_\")"]),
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

pub fn shared_memory(profile: &mut Profile, grant: &Arc<Origin>) {
    profile.heading("All of the user's shared memory and semaphores: no filter tells them apart");
    profile.unfiltered(
        grant,
        Allow,
        "ipc-sysv-shm ipc-sysv-sem ipc-posix-shm* ipc-posix-sem*",
    );
}
