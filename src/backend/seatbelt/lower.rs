//! A bound policy to the artifact, with its gaps and the baseline.

use super::filter::Filter;
use super::profile::Profile;
use super::{files, system};
use crate::backend::GapKind;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::bind::{Bound, Rules};
use crate::pattern::{Glob, Pattern, Wildcard};
use crate::policy::{Listen, Verdict};

/// Larger profiles overflow the system's compiler.
const MOST_FILTERS: usize = 2000;

pub fn lower(cx: &mut Lowering) -> Profile {
    let Bound {
        unconfined,
        reads,
        writes,
        sockets,
        services,
        listens,
        env,
        nesting,
        links,
        matches,
        // Read through the shared host functions.
        hosts: _,
        // Each has its deny in `env`.
        sets: _,
        masks: _,
        // No question is ever asked, and nothing is mounted or made.
        prompts: _,
        tolerances: _,
        unsearched: _,
        crossed: _,
        folders: _,
    } = cx.bound;
    let mut profile = Profile::new(cx.header(";", "Use: /usr/bin/sandbox-exec -f FILE COMMAND"));
    if let Some(origin) = unconfined {
        profile.unfiltered(origin, Verdict::Allow, "default");
        return profile;
    }
    cx.limits(system::LIMITS);

    system::base(&mut profile);
    files::rules(cx, &mut profile, "Reading", "file-read*", reads);
    files::rules(cx, &mut profile, "Writing", "file-write*", writes);
    files::show_ways_in(cx, &mut profile, links);
    files::pin_folders(cx, &mut profile, matches);
    system::devices(cx, &mut profile);
    network(cx, &mut profile, listens);
    unix_sockets(cx, &mut profile, sockets);
    mach_services(&mut profile, services);

    if let Some(grant) = nesting {
        cx.narrower(
            GapKind::NESTED_SANDBOX,
            grant,
            "Seatbelt profiles do not nest, so a sandbox inside cannot start",
            Loss::unstated(),
        );
    }
    if !cx.options.has_launcher {
        report_variables(cx, env);
    }
    if profile.filter_count() > MOST_FILTERS
        && let Some(rule) = cx.path_rules().find(|rule| rule.origin.is_written)
    {
        cx.narrower(
            GapKind::SIZE,
            &rule.origin,
            "the profile has over 2,000 paths, and macOS may refuse to compile it",
            Loss::unstated(),
        );
    }
    profile
}

/// The denies include one for each `set` and `mask`, on the inherited value.
fn report_variables(cx: &mut Lowering, env: &Rules<Wildcard>) {
    let rules = env.list().iter().chain([env.fallback()]);
    for rule in rules.filter(|rule| rule.denies()) {
        cx.wider(
            GapKind::ENV_FILTER,
            &rule.origin,
            "a profile cannot drop or set variables; whatever starts `sandbox-exec` must",
            Loss::unstated(),
        );
    }
}

fn network(cx: &mut Lowering, profile: &mut Profile, listens: &[Listen]) {
    profile.heading("Network");
    let hosts = cx.allowed_hosts();
    let has_proxy = cx.options.has_launcher || cx.options.proxy_port.is_some();
    if (cx.is_network_open() || !has_proxy) && cx.opens_network() {
        profile.allow(
            "Every host; a bare `network-outbound` would open Unix sockets too",
            "network-outbound",
            [Filter::raw("(remote ip)")],
        );
        profile.allow(
            "Name look-ups",
            "network-outbound",
            [Filter::raw("(literal \"/private/var/run/mDNSResponder\")")],
        );
        profile.allow(
            "Name look-ups",
            "mach-lookup",
            [Filter::raw("(global-name \"com.apple.dnssd.service\")")],
        );
    } else if let Some(port) = cx.options.proxy_port
        && !hosts.is_empty()
    {
        cx.limits(&[
            "hosts are as the proxy at --proxy-port decides; the profile only forces traffic \
             through it",
        ]);
        profile.allow(
            "The proxy, which alone decides on hosts",
            "network-outbound",
            [Filter::raw(format!("(remote ip \"localhost:{port}\")"))],
        );
    }
    for Listen { port, origin } in listens {
        let port = port.map_or("*".to_owned(), |port| port.to_string());
        profile.allow(
            origin,
            "network-bind network-inbound",
            [Filter::raw(format!("(local ip \"localhost:{port}\")"))],
        );
    }
}

fn unix_sockets(cx: &mut Lowering, profile: &mut Profile, sockets: &Rules<Glob>) {
    let allows: Vec<_> = sockets.list().iter().filter(|rule| rule.allows()).collect();
    profile.heading("Unix sockets of the machine");
    for rule in sockets.list().iter().rev() {
        if !allows
            .iter()
            .any(|allow| allow.pattern.overlaps(&rule.pattern))
        {
            continue;
        }
        profile.add(
            &rule.origin,
            rule.verdict,
            "network-outbound",
            files::filter(cx, rule),
        );
    }
}

fn mach_services(profile: &mut Profile, services: &Rules<Wildcard>) {
    profile.heading(
        "Mach services. The keychain, the clipboard and Apple Events are closed unless they stand \
         here",
    );
    system::services(profile);
    for rule in services.list().iter().rev() {
        let meets_an_allow = services
            .list()
            .iter()
            .any(|other| other.allows() && other.pattern.overlaps(&rule.pattern));
        if !meets_an_allow && !system::SERVICES.iter().any(|name| rule.matches(name)) {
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
    // The system gates these two by an operation, beside their service.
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

/// A browser registers its rendezvous service itself, for its own processes to look up.
fn service_operations(name: &Wildcard) -> &'static str {
    if name.to_string().contains("MachPortRendezvousServer") {
        "mach-lookup mach-register"
    } else {
        "mach-lookup"
    }
}
