//! A bound policy to the artifact, with its gaps and the baseline.

use std::any::Any;

use super::json::Launch;
use super::launch::LaunchPlan;
use super::losses::report_losses;
use super::missing::is_supervised;
use super::model;
use super::plan::{Isolation, Plan};
use super::script::Script;
use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, Direction, GapKind, Loss, Model};
use crate::bind::{Bound, Provision};
use crate::host::Machine;
use crate::pattern::Wildcard;
use crate::region::Region;

const NO_PROXY: &str = "hosts cannot be told apart without a proxy, so there is no network; only \
                        `fencec run` can bring a proxy into the sandbox's own network";
const NO_SUPERVISOR: &str = "only the supervisor of `fencec run` sees what a command starts, and \
                             here there is none";
const COMMAND_RULES: &str = "a rule on commands misses a renamed program, and a script that does \
                             the same by itself; nobody is asked, so `ask` is `deny`";

const EVERY_FORM: &[&str] = &[
    "the names on the way to a readable path inside a hidden folder can be looked up",
    "a hard link to a denied file that exists already is not denied",
    "a file that alone is writable cannot be replaced by a rename, only changed in place",
];
const ARTIFACT: &[&str] = &[
    "a denied file that the machine replaces by a rename loses its protection until the next start",
    "on a terminal, a signal to the command's own process group reaches that group outside too",
];
const LAUNCHER: &[&str] = &[
    "a denied path that the machine replaces, removes or makes lies open for a moment, \
     until it is protected again",
    "a hidden folder that is partly open shows the names that git tracks there",
    "the command can read from the terminal and from the files that its output goes to",
];
const SUPERVISOR: &[&str] = &[
    "no symbolic link can be made on the way to a denied name",
    "a worktree's git folder can be removed whole, once its files in a writable place are gone",
    "a command cannot use Landlock or a seccomp listener of its own",
];
const LATE_SOCKETS: &str = "Unix sockets are closed if they are bound when the command starts";
const LATE_SOCKETS_UNDER_LAUNCHER: &str =
    "a Unix socket that is bound after the start is closed only where the kernel can do so";
const TMPDIR: &str = "TMPDIR is not passed on where its folder cannot be written inside";
const SHARED_NETWORK: &str = "the machine's network is shared: its abstract sockets are \
    reachable, and it can reach every port inside";

pub fn lower<'a>(cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
    let Bound {
        unconfined,
        listens,
        masks,
        nesting,
        guard_rails,
        // The plan takes the paths and sockets, and each format the variables.
        reads: _,
        writes: _,
        sockets: _,
        links: _,
        crossed: _,
        matches: _,
        folders: _,
        env: _,
        sets: _,
        // Read through the shared host functions.
        hosts: _,
        requests: _,
        // Linux has no Mach services, nobody is asked, and what could not be searched is denied
        // already.
        services: _,
        shared_memory: _,
        expected: _,
        prompts: _,
        unsearched: _,
        tolerances: _,
    } = cx.bound;
    if unconfined.is_some() {
        return if cx.options.as_json {
            Box::new(Launch::unconfined(cx))
        } else {
            Box::new(Script::new(cx, None))
        };
    }
    let shares_network = if cx.options.has_launcher {
        !cx.needs_proxy()
    } else {
        cx.close_hosts_with_request_rules();
        cx.opens_network(NO_PROXY)
    };
    cx.report_lost_tool_rules();
    if !is_supervised(cx) {
        cx.report_lost_guard_rails(&guard_rails.commands, NO_SUPERVISOR);
    } else if !guard_rails.commands.is_empty() {
        cx.limits(&[COMMAND_RULES]);
    }
    if !cx.options.has_launcher && !shares_network {
        for listen in listens {
            cx.narrower(
                GapKind::LISTEN,
                &listen.origin,
                "without a proxy the machine cannot reach a port inside",
                Loss::provisions([Provision::Listen(listen.port)]),
            );
        }
    }
    if !cx.options.has_launcher {
        cx.report_dropped_masks(
            masks,
            "without a proxy a variable cannot be masked, so it is dropped",
        );
    }
    let isolation = Isolation {
        shares_network,
        allows_nesting: nesting.is_some(),
    };
    let artifact = confined(cx, isolation);
    report_baseline(cx, isolation);
    artifact
}

fn confined<'a>(cx: &mut Lowering<'a>, isolation: Isolation) -> Box<dyn Artifact + 'a> {
    if cx.options.has_launcher {
        return Box::new(LaunchPlan::new(cx, isolation));
    }
    let plan = Plan::new(cx, isolation);
    report_losses(cx, &plan);
    if cx.options.as_json {
        Box::new(Launch::new(cx, &plan))
    } else {
        Box::new(Script::new(cx, Some(plan)))
    }
}

/// The limits that do not turn on the mounts.
fn report_baseline(cx: &mut Lowering, isolation: Isolation) {
    let (limits, late_sockets) = if cx.options.has_launcher {
        (LAUNCHER, LATE_SOCKETS_UNDER_LAUNCHER)
    } else {
        (ARTIFACT, LATE_SOCKETS)
    };
    cx.limits(EVERY_FORM);
    cx.limits(limits);
    if is_supervised(cx) {
        cx.limits(SUPERVISOR);
    }
    let any_socket = Loss::socket(Region::everything());
    cx.limit(Direction::AtLaunch, late_sockets, any_socket.later());
    let tmpdir = Loss::see(&Wildcard::literal("TMPDIR"));
    cx.limit(Direction::Narrower, TMPDIR, tmpdir);
    if isolation.shares_network {
        let every_port = Loss::provisions([Provision::Listen(None)]);
        cx.limit(Direction::Wider, SHARED_NETWORK, every_port);
    }
}

impl Artifact for LaunchPlan {
    fn print(&self) -> String {
        self.listing()
    }

    fn model_with_launcher(&self, machine: &dyn Machine) -> Option<Result<Model, String>> {
        Some(model::of_launch_plan(self, machine).map(Model::from))
    }

    fn plan_for_launcher(&self) -> Option<&dyn Any> {
        Some(self)
    }
}
