//! What the launcher and the proxy make of a launch plan.

use rustc_hash::FxHashSet;

use super::arguments::{Arguments, hide_replaced_variables, lets_nest, set_nesting};
use super::stack::{Stack, in_mounting_order, sockets_at_launch};
use super::supervisor;
use crate::backend::Access;
use crate::backend::bwrap::launch::LaunchPlan;
use crate::backend::bwrap::step::{Effect, IfMissing, Step};
use crate::bind::Bound;
use crate::host::Machine;
use crate::pattern::AbsPath;

pub fn of_launch_plan(launch: &LaunchPlan, machine: &dyn Machine) -> Result<Bound, String> {
    let LaunchPlan { plan, rules, .. } = launch;
    let arguments = Arguments::parse_without_mounts(&plan.namespaces)?;
    let allows_nesting = lets_nest(&launch.seccomp)?;
    if allows_nesting != plan.allows_nesting || allows_nesting != rules.nesting.is_some() {
        return Err("its parts disagree on whether a sandbox may nest".to_owned());
    }
    if allows_nesting && launch.supervision.is_some() {
        return Err("no sandbox can nest under a supervisor".to_owned());
    }
    let stack = mounts(launch, machine);
    // A portable machine is not searched, so nothing counts as being there.
    let is_there = |path: &AbsPath| {
        machine.layout().shows_absence(path)
            && machine.kind(path).is_some()
            && stack.around(path) != Some(Effect::Private)
    };
    let mounted = stack.clone().finish();
    let writes = match &launch.supervision {
        Some(supervision) => {
            let writes = supervisor::writes(&mounted.writes, supervision, is_there);
            supervisor::with_git_settings(writes, supervision)?
        }
        None => mounted.writes.clone(),
    };
    let replaces_tmpdir = stack.loses_tmpdir();
    let mut bound = Bound {
        sockets: sockets_at_launch(&plan.sockets),
        env: rules.env.clone(),
        sets: rules.sets.clone(),
        links: plan.links.clone(),
        writes,
        ..mounted
    };
    arguments.apply_to(&mut bound);
    // A proxy confines only a sandbox that has no other way out.
    let has_proxy = !launch.shares_network;
    if has_proxy && !arguments.shares_network() {
        bound.hosts = rules.hosts.clone();
        bound.requests = rules.requests.clone();
        bound.listens = rules.listens.clone();
        bound.masks = rules.masks.clone();
    }
    let commands = launch
        .supervision
        .as_ref()
        .and_then(|own| own.commands.clone());
    bound.guard_rails = commands.unwrap_or_default();
    hide_replaced_variables(&mut bound, replaces_tmpdir);
    set_nesting(&mut bound, allows_nesting);
    Ok(bound)
}

fn mounts<'a>(launch: &LaunchPlan, machine: &'a dyn Machine) -> Stack<'a> {
    let made = FxHashSet::from_iter(&launch.folders);
    let mut stack = Stack::new(machine);
    for step in in_mounting_order(&launch.plan.steps) {
        let outer = stack.around(&step.path);
        let is_private = outer == Some(Effect::Private);
        let is_closing = matches!(step.effect, Effect::Close(_));
        // The machine's own file does not show there, so the name is free.
        if is_private && is_closing && step.if_missing == IfMissing::Skip {
            continue;
        }
        // A missing path that the supervisor denies is as good as mounted.
        let supervision = launch.supervision.as_ref();
        if step.if_missing == IfMissing::Refuse
            && supervision.is_some_and(|own| own.writes.decide(&step.path).denies())
        {
            stack.assume(step);
            continue;
        }
        let is_put_there = match step.if_missing {
            IfMissing::Make => made.contains(&step.path),
            IfMissing::Hold => is_private || launch.placeholder_at(&step.path).is_some(),
            IfMissing::Skip | IfMissing::HoldInFolder | IfMissing::Refuse => false,
        };
        let is_mounted = if is_put_there {
            stack.take(step)
        } else {
            stack.take(&Step {
                if_missing: IfMissing::Skip,
                ..step.clone()
            })
        };
        if is_mounted {
            continue;
        }
        let lacks_placeholder = step.if_missing == IfMissing::Hold && !is_put_there;
        if lacks_placeholder && let Some((folder, _)) = stack.nearest_existing(&step.path) {
            stack.mount(&folder, Effect::Close(Access::Read), &step.origin);
        }
        if step.effect == Effect::Close(Access::Hidden) {
            stack.hide_from_reading(&step.path, &step.origin);
        }
    }
    stack
}
