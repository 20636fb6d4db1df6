//! A bound policy to the artifact, with its gaps and the baseline.

use super::json::Launch;
use super::model;
use super::plan::{Isolation, Plan};
use super::script::Script;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, GapKind, Model, Scope};
use crate::bind::Bound;
use crate::host::Machine;

const EVERY_FORM: &[&str] = &[
    "/dev and /proc are made afresh, with harmless devices and the sandbox's own processes",
    "/tmp is private and /run is hidden, but for the paths that the policy names there",
    "the names on the way to a readable path inside a hidden folder can be looked up",
    "a hard link to a denied file that exists already is not denied",
    "a file that alone is writable cannot be replaced by a rename, only changed in place",
];
const ARTIFACT: &[&str] = &[
    "Unix sockets elsewhere are closed if they are bound when the command starts",
    "a denied file that the machine replaces by a rename loses its protection until the next start",
    "on a terminal, a signal to the command's own process group reaches that group outside too",
];
const LAUNCHER: &[&str] = &[
    "a denied path that the machine replaces, removes or makes lies open for a moment, \
     until it is protected again",
    "a hidden folder that is partly open shows the names that git tracks there",
    "the command can read from the terminal and from the files that its output goes to",
];
const SHARED_NETWORK: &str = "the machine's network is shared: its abstract sockets are \
    reachable, and it can reach every port inside";

pub fn lower<'a>(cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
    let Bound {
        unconfined,
        listens,
        masks,
        nesting,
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
        // Linux has no Mach services, nobody is asked, and what could not be searched is denied
        // already.
        services: _,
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
    cx.limits(EVERY_FORM);
    let shares_network = if cx.options.has_launcher {
        cx.limits(LAUNCHER);
        !cx.needs_proxy()
    } else {
        cx.limits(ARTIFACT);
        cx.opens_network()
    };
    if shares_network {
        cx.limits(&[SHARED_NETWORK]);
    }
    if !cx.options.has_launcher && !shares_network {
        for listen in listens {
            cx.narrower(
                GapKind::LISTEN,
                &listen.origin,
                "without a proxy the machine cannot reach a port inside",
                Loss::unstated(),
            );
        }
    }
    if !cx.options.has_launcher {
        for mask in masks {
            cx.narrower(
                GapKind::MASK,
                &mask.origin,
                "without a proxy a variable cannot be masked, so it is dropped",
                Loss::unstated(),
            );
        }
    }
    let isolation = Isolation {
        shares_network,
        allows_nesting: nesting.is_some(),
    };
    let plan = Plan::new(cx, isolation);
    if cx.options.as_json {
        Box::new(Launch::new(cx, &plan))
    } else {
        Box::new(Script::new(cx, Some(plan)))
    }
}

impl Artifact for Launch<'_> {
    fn model(&self, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        Ok(model::of_arguments(self, machine).into())
    }

    fn print(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

impl Artifact for Script<'_> {
    fn model(&self, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        Ok(model::of_script(self, machine).into())
    }

    fn print(&self) -> String {
        self.text()
    }
}
