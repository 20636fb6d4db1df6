//! What every profile holds: enough for programs to start, and denies for what `(deny default)`
//! leaves open.

use super::filter::Filter;
use super::profile::Profile;
use crate::backend::lowering::Lowering;
use crate::bind::Rules;
use crate::pattern::{AbsPath, Glob, Wildcard};
use crate::policy::Rule;
use crate::policy::Verdict::{Allow, Deny};

pub const LIMITS: &[&str] = &[
    "this profile is written from published measurements, and has not been run on a Mac",
    "of the devices, only null, zero, random, the command's own descriptors and its own terminals \
     are open",
    "the metadata of folders and links on the way to a readable path can be read",
    "a hard link to a denied file that exists already is not denied",
    "descriptors that the command inherits are not governed",
    "services for user names, notifications, file events, logging and network settings are \
     reachable",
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

const ALL_DEVICES: &str = "(regex \"^/dev/.\")";
const TERMINALS: &str = "(regex \"^/dev/ttys[0-9]+$\")";

fn raw<const N: usize>(texts: [&'static str; N]) -> [Filter; N] {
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

/// After the policy's rules, so that no allow of `/` opens a disk or someone else's terminal.
pub fn devices(cx: &Lowering, profile: &mut Profile) {
    let dev = AbsPath::new("/dev");
    profile.heading("Devices and terminals");
    for (operation, rules) in [
        ("file-read*", &cx.bound.reads),
        ("file-write*", &cx.bound.writes),
    ] {
        profile.deny(
            "Closed, but for those that the policy names",
            operation,
            [Filter::raw(ALL_DEVICES).excepting(allowed_beneath(&dev, rules))],
        );
    }
    profile.allow(
        "Randomness",
        "file-read*",
        raw(["(literal \"/dev/random\")", "(literal \"/dev/urandom\")"]),
    );
    let streams = raw([
        "(literal \"/dev/null\")",
        "(literal \"/dev/zero\")",
        "(subpath \"/dev/fd\")",
        "(regex \"^/dev/std(in|out|err)$\")",
    ]);
    profile.allow("Redirection", "file-read* file-write*", streams);
    terminals(profile);
    // The policy's denies come again, so that they beat the allows above.
    for rule in cx.read_denies() {
        if rule.pattern.base().is_within(&dev) {
            profile.deny(
                &rule.origin,
                "file-read* file-write*",
                [where_it_wins(rule, &cx.bound.reads)],
            );
        }
    }
    for rule in cx.write_denies() {
        if rule.pattern.base().is_within(&dev) {
            profile.deny(
                &rule.origin,
                "file-write*",
                [where_it_wins(rule, &cx.bound.writes)],
            );
        }
    }
}

fn allowed_beneath(folder: &AbsPath, rules: &Rules<Glob>) -> impl Iterator<Item = Filter> {
    rules
        .list()
        .iter()
        .filter(|rule| rule.allows() && rule.pattern.base().is_beneath(folder))
        .map(|rule| Filter::Tree(rule.pattern.clone()))
}

/// What `deny` covers, less its exceptions and its overriders.
fn where_it_wins(deny: &Rule<Glob>, rules: &Rules<Glob>) -> Filter {
    let allows = rules.overriders(deny).map(|allow| &allow.pattern);
    let openings = deny.except.iter().chain(allows).cloned();
    Filter::Tree(deny.pattern.clone()).excepting(openings.map(Filter::Tree))
}

fn terminals(profile: &mut Profile) {
    let own = "The controlling terminal, and terminals that are made inside";
    profile.unfiltered(own, Allow, "pseudo-tty");
    let made_inside = Filter::All(raw([TERMINALS, "(extension \"com.apple.sandbox.pty\")"]).into());
    profile.allow(
        own,
        "file-read* file-write* file-ioctl",
        raw(["(literal \"/dev/tty\")", "(literal \"/dev/ptmx\")"])
            .into_iter()
            .chain([made_inside]),
    );
    profile.allow(
        "The inherited terminal's modes and size; no other can be opened",
        "file-ioctl",
        raw([TERMINALS]),
    );
    profile.deny(
        "No typing into a terminal (TIOCSTI)",
        "file-ioctl",
        raw(["(ioctl-command #x80017472)"]),
    );
}

pub fn services(profile: &mut Profile) {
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
