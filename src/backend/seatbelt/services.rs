//! Mach services, and the operations without which some of them are of no use.

use super::filter::Filter;
use super::profile::Profile;
use super::system::raw;
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss};
use crate::bind::Rules;
use crate::pattern::{AbsPath, Glob, Pattern, Segment, Wildcard};
use crate::policy::{Rule, Verdict};
use crate::region::Region;

pub const RESOLVER: &str = "com.apple.dnssd.service";
pub const KEYCHAIN: &str = "com.apple.SecurityServer";
pub const TRUST: &str = "com.apple.trustd.agent";
const PREFERENCES: &str = "com.apple.cfprefsd.agent";
/// One name that stands for every browser's.
const BROWSER: &str = "org.chromium.Chromium.MachPortRendezvousServer.1";

const ALWAYS_OPEN: [&str; 8] = [
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.notification_center",
    "com.apple.oahd",
    "com.apple.FSEvents",
    "com.apple.SystemConfiguration.configd",
    "com.apple.SystemConfiguration.DNSConfiguration",
    "com.apple.logd",
    "com.apple.system.logger",
];

/// What is open wherever `service` is.
struct Companion {
    service: &'static str,
    operations: &'static str,
    filter: &'static str,
    /// Its line in the baseline, and its comment in the profile.
    limit: &'static str,
}

const COMPANIONS: [Companion; 4] = [
    Companion {
        service: KEYCHAIN,
        operations: "ipc-posix-shm-read-data ipc-posix-shm-write-create ipc-posix-shm-write-data",
        filter: r#"(ipc-posix-name "com.apple.AppleDatabaseChanged")"#,
        limit: "with the keychain, the shared memory that announces its changes is open",
    },
    Companion {
        service: PREFERENCES,
        operations: "ipc-posix-shm-read*",
        filter: r#"(ipc-posix-name-prefix "apple.cfprefs.")"#,
        limit: WITH_PREFERENCES,
    },
    Companion {
        service: PREFERENCES,
        operations: "user-preference-read",
        filter: r#"(preference-domain "com.openai.codex")"#,
        limit: WITH_PREFERENCES,
    },
    Companion {
        service: BROWSER,
        operations: "iokit-open",
        filter: r#"(iokit-user-client-class "RootDomainUserClient")"#,
        limit: "with a browser's services, the driver for power management is open; the GPU is not",
    },
];

const WITH_PREFERENCES: &str =
    "with the preferences' service, its shared memory and Codex's own preferences can be read";

pub fn rules(cx: &mut Lowering, profile: &mut Profile, services: &Rules<Wildcard>) {
    profile.heading(
        "Mach services. The keychain, the clipboard and Apple Events are closed unless they stand \
         here",
    );
    always_open(cx, profile);
    for rule in services.list().iter().rev() {
        let meets_an_allow = services
            .list()
            .iter()
            .any(|other| other.allows() && other.pattern.overlaps(&rule.pattern));
        let mut opened_unasked = ALWAYS_OPEN.iter().chain([&RESOLVER]);
        if !meets_an_allow && !opened_unasked.any(|name| rule.matches(name)) {
            continue;
        }
        let exceptions = rule.except.iter().cloned().map(Filter::Service);
        let filter = Filter::Service(rule.pattern.clone()).excepting(exceptions);
        profile.add(
            &rule.origin,
            rule.verdict,
            service_operations(&rule.pattern),
            [filter],
        );
    }
    acts_outside(profile, services);
    companions(cx, profile, services);
}

/// The system gates these two by an operation, beside their service.
fn acts_outside(profile: &mut Profile, services: &Rules<Wildcard>) {
    for (service, operation) in [
        ("com.apple.coreservices.appleevents", "appleevent-send"),
        ("com.apple.coreservices.launchservicesd", "lsopen"),
    ] {
        let rule = services.decide(service);
        if rule.allows() {
            profile.unfiltered(&rule.origin, Verdict::Allow, operation);
        } else {
            profile.unfiltered(
                "Closed: it acts outside the sandbox",
                Verdict::Deny,
                operation,
            );
        }
    }
}

fn companions(cx: &mut Lowering, profile: &mut Profile, services: &Rules<Wildcard>) {
    for companion in COMPANIONS {
        if services.decide(companion.service).allows() {
            profile.allow(
                companion.limit,
                companion.operations,
                raw([companion.filter]),
            );
            cx.limits(&[companion.limit]);
        }
    }
    if services.decide(KEYCHAIN).allows() {
        keychains_lock(cx, profile);
    }
}

/// Without it a login can be read from the keychain, but not renewed.
fn keychains_lock(cx: &mut Lowering, profile: &mut Profile) {
    const LIMIT: &str =
        "with the keychain, its lock file in the user's cache folder can be written";
    let any = || Segment::Wild(Wildcard::any());
    let name = |name: &str| Segment::Name(name.to_owned());
    let tail = [any(), any(), name("C"), name("mds"), name("mds.lock")];
    let lock = Glob::new(
        &AbsPath::new("/private/var/folders"),
        &tail,
        cx.layout.case(),
    );
    let forbids = |rule: &Rule<Glob>| rule.denies() && rule.touches(&lock);
    if cx.bound.writes.overlapping(&lock).any(forbids)
        || cx.is_held_to(&cx.bound.expected.writes, forbids)
    {
        return;
    }
    cx.limit(Direction::Wider, LIMIT, Loss::write(&lock));
    profile.allow(LIMIT, "file-write*", [Filter::Tree(lock)]);
}

/// A browser registers these services itself, for its own processes to look up.
fn service_operations(name: &Wildcard) -> &'static str {
    let name = name.to_string();
    if name.contains("MachPortRendezvousServer") || name.contains("crashpad.child_port_handshake") {
        "mach-lookup mach-register"
    } else {
        "mach-lookup"
    }
}

fn always_open(cx: &mut Lowering, profile: &mut Profile) {
    report_unasked(
        cx,
        "services for user names, notifications, file events, logging and network settings are \
         reachable",
        &ALWAYS_OPEN,
    );
    profile.deny(
        "No XPC service",
        "mach-lookup",
        raw(["(xpc-service-name-prefix \"\")"]),
    );
    let names = ALWAYS_OPEN.map(|name| Filter::Service(Wildcard::literal(name)));
    profile.allow(
        "User names, notifications, Rosetta, file events, network settings and logging",
        "mach-lookup",
        names,
    );
}

/// Services that the profile opens unasked. A deny of the policy closes them again.
pub fn report_unasked(cx: &mut Lowering, text: &'static str, names: &[&str]) {
    let rules = &cx.bound.services;
    let open: Vec<_> = names
        .iter()
        .filter(|name| rules.candidates(name).next().is_none())
        .map(|name| Wildcard::literal(name))
        .collect();
    cx.limit(Direction::Wider, text, Loss::service(Region::any_of(&open)));
}
