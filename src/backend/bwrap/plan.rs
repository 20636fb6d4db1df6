//! What to mount where, before anything is known of the moment of launch.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::missing::if_missing;
use super::step::{Effect, Step};
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::backend::{Access, GapKind};
use crate::bind::Rules;
use crate::host::{Link, Machine};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role};

/// bwrap takes 9,000 arguments, and its time grows with the square of its mounts.
pub const MOST_MOUNTS: usize = 1000;

/// What under /run holds programs or removable disks, and no sockets.
const KEPT_IN_RUN: [&str; 5] = [
    "current-system",
    "booted-system",
    "wrappers",
    "opengl-driver",
    "media",
];

/// Which of the namespaces' limits the policy lifts.
#[derive(Clone, Copy)]
pub struct Isolation {
    pub shares_network: bool,
    pub allows_nesting: bool,
}

pub struct Plan {
    /// Each folder before what it holds.
    pub steps: Vec<Step>,
    pub sockets: Rules<Glob>,
    /// To be made anew wherever the folder that holds them is hidden.
    pub links: Vec<Link>,
    pub namespaces: Vec<&'static str>,
    pub allows_nesting: bool,
}

impl Plan {
    pub fn new(cx: &mut Lowering, isolation: Isolation) -> Self {
        cx.report_mount_gaps();
        let mut links = cx.bound.links.clone();
        let mut needed = BTreeSet::from([AbsPath::new("/run")]);
        for path in system_paths(isolation) {
            if cx.machine.kind(&path).is_some() {
                let (real, through) = cx.machine.resolve(&path);
                needed.insert(real);
                links.extend(through);
            }
        }
        let steps = steps(cx, &needed);
        report_size(cx, &steps);
        Self {
            steps,
            sockets: cx.bound.sockets.clone(),
            links,
            namespaces: namespaces(isolation),
            allows_nesting: isolation.allows_nesting,
        }
    }

    /// The folder of the kernel's settings, if it is to be read-only: root needs no capability to
    /// change them. No sandbox can nest under such a mount, so with nesting only root gets it.
    pub fn kernel_settings(&self, machine: &dyn Machine) -> Option<&'static str> {
        (machine.is_root() || !self.allows_nesting).then_some("/proc/sys")
    }

    pub fn kernel_arguments(&self, machine: &dyn Machine) -> impl Iterator<Item = &'static str> {
        let folder = self.kernel_settings(machine).into_iter();
        folder.flat_map(|folder| ["--ro-bind", folder, folder])
    }
}

/// A script looks at the machine each time it starts. The other forms name what is there now.
pub fn is_script(cx: &Lowering) -> bool {
    !cx.options.as_json && !cx.options.has_launcher
}

/// What programs need, though it lies in /run or may lead there.
fn system_paths(isolation: Isolation) -> Vec<AbsPath> {
    let run = AbsPath::new("/run");
    let mut paths = Vec::from(KEPT_IN_RUN.map(|name| run.join(name)));
    if isolation.shares_network {
        paths.push(AbsPath::new("/etc/resolv.conf"));
    }
    paths
}

fn namespaces(isolation: Isolation) -> Vec<&'static str> {
    let mut arguments = vec![
        "--unshare-all",
        "--unshare-user",
        "--die-with-parent",
        "--cap-drop",
        "ALL",
    ];
    if isolation.shares_network {
        arguments.push("--share-net");
    }
    arguments
}

/// `needed` are the paths that must show even inside a folder that the sandbox replaces.
fn steps(cx: &mut Lowering, needed: &BTreeSet<AbsPath>) -> Vec<Step> {
    let matches: &[AbsPath] = if is_script(cx) {
        &[]
    } else {
        &cx.bound.matches
    };
    let mut steps = Vec::new();
    // The folders that the sandbox replaces with its own, unasked: the temp folder and /run.
    let mut replaced: Vec<AbsPath> = Vec::new();
    for place in cx.places(needed.iter().chain(matches).cloned()) {
        let is_replaced = replaced.iter().any(|folder| place.path.is_beneath(folder));
        let must_show = is_replaced && is_asked_for(cx, &place, needed);
        let Some(mut effect) = effect_at(cx, &place, must_show) else {
            continue;
        };
        let mut origin = Arc::clone(&place.cause.origin);
        let hides_run = effect == Effect::Close(Access::Hidden) && is_readable_run(&place);
        if hides_run {
            origin = Origin::built_in(Role::Default, "the machine's sockets live here");
        }
        if hides_run || effect == Effect::Private {
            replaced.push(place.path.clone());
        }
        // Home keeps its own rules inside the temp folder, so it must show there.
        if is_replaced && place.path == cx.layout.home && place.access == Access::Read {
            effect = Effect::Open(Access::Read);
        }
        steps.push(Step {
            if_missing: if_missing(cx, &place, effect),
            path: place.path,
            effect,
            origin,
        });
    }
    steps
}

/// None where the mount above will do.
fn effect_at(cx: &Lowering, place: &Place, must_show: bool) -> Option<Effect> {
    let path = &place.path;
    match path.names().next() {
        Some("dev") if place.access == Access::Write && path.as_str() != "/dev" => {
            return Some(Effect::Device);
        }
        Some("dev" | "proc") => return None,
        _ => {}
    }
    let is_hidden = place.access == Access::Hidden;
    if place.is_default_temp(cx.layout) && !is_named(cx, path) {
        Some(Effect::Private)
    } else if is_readable_run(place) && !is_named(cx, path) {
        Some(Effect::Close(Access::Hidden))
    } else if place.access < place.outer || (path.is_root() && is_hidden) {
        Some(Effect::Close(place.access))
    } else if place.access > place.outer || (must_show && !is_hidden) {
        Some(Effect::Open(place.access))
    } else {
        None
    }
}

fn is_readable_run(place: &Place) -> bool {
    place.path.as_str() == "/run" && place.access == Access::Read
}

/// Whether more speaks for showing a place than the default that everything is readable.
fn is_asked_for(cx: &Lowering, place: &Place, needed: &BTreeSet<AbsPath>) -> bool {
    place.cause.origin.is_written
        || place.access == Access::Write
        || needed.contains(&place.path)
        || is_named(cx, &place.path)
}

/// Whether a rule other than a default names exactly this path.
fn is_named(cx: &Lowering, path: &AbsPath) -> bool {
    let glob = cx.layout.plain(path.clone());
    let reads = cx.bound.reads.above(path);
    reads.chain(cx.bound.writes.above(path)).any(|rule| {
        rule.origin.role != Role::Default
            && (rule.allows() || rule.origin.is_written)
            && (rule.pattern == glob || rule.except.contains(&glob))
    })
}

fn report_size(cx: &mut Lowering, steps: &[Step]) {
    if steps.len() <= MOST_MOUNTS || cx.options.has_launcher {
        return;
    }
    if let Some(step) = steps.iter().rfind(|step| step.origin.is_written) {
        cx.narrower(
            GapKind::SIZE,
            &step.origin,
            "over 1,000 places need a mount, and bubblewrap may refuse to start",
            Loss::side_effect(),
        );
    }
}
