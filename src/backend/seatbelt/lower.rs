//! A bound policy to the artifact, with its gaps and the baseline.

use super::network::Reach;
use super::preparation::Preparation;
use super::profile::Profile;
use super::{bun, devices, files, folders, network, renames, services, system, temp, variables};
use crate::backend::lowering::Lowering;
use crate::backend::{GapKind, Loss};
use crate::bind::{Bound, Provision};
use crate::policy::Verdict;

/// Larger profiles overflow the system's compiler.
const MOST_FILTERS: usize = 2000;

const NO_ARGUMENTS: &str =
    "Seatbelt does not see a command's arguments; `apply` the policy to the agent as well";

/// The profile, and what is done around it if a launcher or a script is there to do that.
pub fn lower(cx: &mut Lowering) -> (String, Option<Preparation>) {
    let Bound {
        unconfined,
        reads,
        writes,
        sockets,
        services,
        listens,
        nesting,
        shared_memory,
        links,
        matches,
        guard_rails,
        // Read through the shared host functions.
        hosts: _,
        requests: _,
        // Read in `variables` and `folders`.
        env: _,
        sets: _,
        masks: _,
        folders: _,
        // Asked wherever something is opened or closed unasked.
        expected: _,
        // No question is ever asked, and nothing is mounted.
        prompts: _,
        tolerances: _,
        unsearched: _,
        crossed: _,
    } = cx.bound;
    let mut profile = Profile::default();
    if let Some(origin) = unconfined {
        profile.unfiltered(origin, Verdict::Allow, "default");
        return (profile.text(false), None);
    }
    cx.limits(system::LIMITS);
    cx.report_lost_guard_rails(&guard_rails.commands, NO_ARGUMENTS);
    cx.report_lost_tool_rules();
    let is_prepared = cx.options.has_launcher || cx.options.as_script;
    let (folders, temp_folder) = if is_prepared {
        (folders::to_make(cx), temp::private_folder(cx))
    } else {
        (Vec::new(), None)
    };

    system::base(&mut profile);
    profile.heading("Reading");
    let reads = files::rules(cx, &mut profile, "file-read*", reads, Loss::read);
    profile.heading("Writing");
    let writes = files::rules(cx, &mut profile, "file-write*", writes, Loss::write);
    let in_temp = temp::close_shared(cx, &mut profile, temp_folder.as_ref());
    files::show_ways_in(cx, &mut profile, links);
    renames::pin_folders(cx, &mut profile, matches, &in_temp, &folders);
    renames::keep_links_out(cx, &mut profile, &writes);
    renames::report_moves(cx, &reads, &writes);
    devices::rules(cx, &mut profile);
    let reach = network::hosts(cx, &mut profile);
    network::listens(cx, &mut profile, listens, reach);
    network::unix_sockets(cx, &mut profile, sockets, temp_folder.as_ref());
    services::rules(cx, &mut profile, services);
    bun::rules(cx, &mut profile);
    if let Some(grant) = shared_memory {
        system::shared_memory(&mut profile, grant);
    }

    if let Some(grant) = nesting {
        cx.narrower(
            GapKind::NESTED_SANDBOX,
            grant,
            "Seatbelt profiles do not nest, so a sandbox inside cannot start",
            Loss::provisions([Provision::NestedSandbox]),
        );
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
    let text = profile.text(cx.options.has_launcher);
    if !is_prepared {
        variables::report_unfiltered(cx);
        return (text, None);
    }
    let preparation = Preparation {
        variables: variables::needed(cx, temp_folder.as_ref(), reach),
        rules: rules_beside_the_profile(cx),
        has_proxy: reach == Reach::LaunchersProxy,
        folders,
        temp_folder,
    };
    (text, Some(preparation))
}

fn rules_beside_the_profile(cx: &mut Lowering) -> Bound {
    let Bound {
        env,
        sets,
        hosts,
        requests,
        masks,
        ..
    } = cx.bound;
    if !cx.options.has_launcher {
        cx.report_dropped_masks(
            masks,
            "only `fencec run` can mask a variable, so it is dropped",
        );
    }
    Bound {
        env: env.clone(),
        sets: sets.clone(),
        hosts: hosts.clone(),
        requests: requests.clone(),
        masks: masks.clone(),
        ..Bound::uniform(Verdict::Deny, &env.fallback().origin, cx.layout.case())
    }
}
