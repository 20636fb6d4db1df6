//! A bound policy to the artifact, with its gaps and the baseline.

use super::filter::Filter;
use super::profile::Profile;
use super::{devices, files, network, renames, system};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, Loss};
use crate::bind::{Bound, Provision, Rules, Topic};
use crate::pattern::{Pattern, Wildcard};
use crate::policy::Verdict;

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
    profile.heading("Reading");
    let reads = files::rules(cx, &mut profile, "file-read*", reads, Loss::read);
    profile.heading("Writing");
    let writes = files::rules(cx, &mut profile, "file-write*", writes, Loss::write);
    files::show_ways_in(cx, &mut profile, links);
    renames::pin_folders(cx, &mut profile, matches);
    renames::report_moves(cx, &reads, &writes);
    devices::rules(cx, &mut profile);
    network::hosts(cx, &mut profile);
    network::listens(&mut profile, listens);
    network::unix_sockets(cx, &mut profile, sockets);
    mach_services(cx, &mut profile, services);

    if let Some(grant) = nesting {
        cx.narrower(
            GapKind::NESTED_SANDBOX,
            grant,
            "Seatbelt profiles do not nest, so a sandbox inside cannot start",
            Loss::provisions([Provision::NestedSandbox]),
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
            Loss::side_effect(),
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
            Loss::see(env.scope_of(rule)),
        );
    }
    let mut values = cx.bound.provisions();
    values.retain(|provision| matches!(provision.topic(), Topic::Set | Topic::Mask));
    if !values.is_empty() {
        cx.limit(
            Direction::Narrower,
            "a `set` or a `mask` gives no value, unless whatever starts `sandbox-exec` does",
            Loss::provisions(values),
        );
    }
}

fn mach_services(cx: &mut Lowering, profile: &mut Profile, services: &Rules<Wildcard>) {
    profile.heading(
        "Mach services. The keychain, the clipboard and Apple Events are closed unless they stand \
         here",
    );
    system::services(cx, profile);
    for rule in services.list().iter().rev() {
        let meets_an_allow = services
            .list()
            .iter()
            .any(|other| other.allows() && other.pattern.overlaps(&rule.pattern));
        let mut opened_unasked = system::SERVICES.iter().chain([&network::RESOLVER_SERVICE]);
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
