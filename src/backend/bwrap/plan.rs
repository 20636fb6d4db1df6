//! What to mount where, before anything is known of the moment of launch.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::backend::Access;
use crate::backend::GapKind;
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::host::{Kind, Link};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule};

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Gives the place more access than the folder above has.
    Open(Access),
    /// Takes access away.
    Close(Access),
    /// An empty, writable folder of the sandbox's own.
    Private,
    /// A device, or a folder of them.
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfMissing {
    Skip,
    /// Make the folder, so that writes reach the machine.
    Make,
    /// Put a placeholder there, so that it cannot be made from inside.
    Hold,
    /// The same, unless its folder is missing too.
    HoldInFolder,
}

pub struct Step {
    pub path: AbsPath,
    pub effect: Effect,
    pub if_missing: IfMissing,
    pub origin: Arc<Origin>,
}

pub struct Plan<'a> {
    /// Each folder before what it holds.
    pub steps: Vec<Step>,
    /// The rules with wildcards that can make a difference.
    pub globs: Vec<&'a Rule<Glob>>,
    /// To be made anew wherever the folder that holds them is hidden.
    pub links: Vec<Link>,
    pub namespaces: Vec<&'static str>,
    pub allows_nesting: bool,
}

impl<'a> Plan<'a> {
    pub fn new(cx: &mut Lowering<'a>, shares_network: bool, allows_nesting: bool) -> Self {
        cx.report_mount_gaps();
        let run = AbsPath::new("/run");
        let resolver = Some(AbsPath::new("/etc/resolv.conf")).filter(|_| shares_network);
        let mut links = cx.bound.links.clone();
        let mut needed = BTreeSet::from([run.clone()]);
        for path in KEPT_IN_RUN
            .map(|name| run.join(name))
            .into_iter()
            .chain(resolver)
            .filter(|path| cx.machine.kind(path).is_some())
        {
            let (real, through) = cx.machine.resolve(&path);
            needed.insert(real);
            links.extend(through);
        }
        // A script expands wildcards when it starts; JSON can only name today's matches.
        let matches = cx
            .bound
            .matches
            .iter()
            .filter(|_| cx.options.as_json)
            .cloned();
        let mut steps = Vec::new();
        let mut replaced: Vec<AbsPath> = Vec::new();
        for place in cx.places(needed.iter().cloned().chain(matches)) {
            let origin = Arc::clone(&place.cause.origin);
            let is_replaced = replaced.iter().any(|folder| place.path.is_beneath(folder));
            let is_named = is_replaced
                && (origin.is_written
                    || place.access == Access::Write
                    || needed.contains(&place.path)
                    || names(cx, &place.path));
            let effect = match place.path.names().next() {
                Some("dev")
                    if place.access == Access::Write
                        && place.path.parent().is_some_and(|parent| !parent.is_root()) =>
                {
                    Effect::Device
                }
                Some("dev" | "proc") => continue,
                _ if place.is_default_temp(cx.layout) && !names(cx, &place.path) => Effect::Private,
                _ if place.path == run && place.access == Access::Read && !names(cx, &run) => {
                    Effect::Close(Access::Hidden)
                }
                _ if place.access < place.outer
                    || (place.path.is_root() && place.access == Access::Hidden) =>
                {
                    Effect::Close(place.access)
                }
                _ if place.access > place.outer || (is_named && place.access != Access::Hidden) => {
                    Effect::Open(place.access)
                }
                _ => continue,
            };
            let is_ours = effect == Effect::Private
                || (place.path == run
                    && effect == Effect::Close(Access::Hidden)
                    && place.access == Access::Read);
            replaced.extend(is_ours.then(|| place.path.clone()));
            let origin = if is_ours && place.path == run {
                Origin::built_in(Role::Default, "the machine's sockets live here")
            } else {
                origin
            };
            // Home keeps its own rules inside the temp folder, so it must show there.
            let effect =
                if is_replaced && place.path == cx.layout.home && place.access == Access::Read {
                    Effect::Open(Access::Read)
                } else {
                    effect
                };
            steps.push(Step {
                if_missing: if_missing(cx, &place, effect),
                path: place.path,
                effect,
                origin,
            });
        }
        if let Some(step) = steps
            .iter()
            .filter(|_| steps.len() > MOST_MOUNTS && !cx.options.has_launcher)
            .rfind(|step| step.origin.is_written)
        {
            cx.narrower(
                GapKind::SIZE,
                &step.origin,
                "over 1,000 places need a mount, and bubblewrap may refuse to start",
            );
        }
        let mut namespaces = vec![
            "--unshare-all",
            "--unshare-user",
            "--die-with-parent",
            "--cap-drop",
            "ALL",
        ];
        namespaces.extend(shares_network.then_some("--share-net"));
        Self {
            steps,
            globs: globs(cx),
            links,
            namespaces,
            allows_nesting,
        }
    }

    /// Root needs no capability to change the kernel's settings. But under a covered /proc no sandbox nests.
    pub fn kernel_settings(&self, cx: &Lowering) -> &'static [&'static str] {
        if cx.machine.is_root() || !self.allows_nesting {
            &["--ro-bind", "/proc/sys", "/proc/sys"]
        } else {
            &[]
        }
    }
}

/// Whether a rule other than a default names exactly this path.
fn names(cx: &Lowering, path: &AbsPath) -> bool {
    let glob = cx.layout.plain(path.clone());
    let is_here = |rule: &Rule<Glob>| {
        rule.origin.role != Role::Default
            && (rule.allows() || rule.origin.is_written)
            && (rule.pattern == glob || rule.except.contains(&glob))
    };
    cx.bound.reads.above(path).any(is_here) || cx.bound.writes.above(path).any(is_here)
}

/// Whether a deny without wildcards names exactly this path.
fn is_spelt_out(cx: &Lowering, path: &AbsPath) -> bool {
    cx.bound
        .writes
        .above(path)
        .any(|rule| rule.denies() && rule.pattern.as_plain() == Some(path))
}

fn if_missing(cx: &mut Lowering, place: &Place, effect: Effect) -> IfMissing {
    let (origin, is_missing) = (
        &place.cause.origin,
        place.kind.is_none() && !cx.layout.is_portable,
    );
    let is_folder = cx.bound.folders.binary_search(&place.path).is_ok();
    match effect {
        Effect::Close(_) if place.outer != Access::Write => IfMissing::Skip,
        // A launcher has placeholders that git can live with. A match that has vanished needs none.
        Effect::Close(_) if cx.options.has_launcher && !is_spelt_out(cx, &place.path) => {
            IfMissing::Skip
        }
        Effect::Close(_) if cx.options.has_launcher && place.is_in_gits_way(cx) => IfMissing::Hold,
        // Git reads its own files, so a folder in their place breaks it.
        Effect::Close(_)
            if place.is_in_gits_way(cx)
                && origin.text.contains("\".git/")
                && place.path.name() != "hooks" =>
        {
            if place.kind.is_none() && cx.blocking_file(&place.path).is_none() {
                cx.wider(
                    GapKind::MISSING_PATH,
                    origin,
                    "git's missing pointer files, such as .git/commondir, can be made",
                );
            }
            IfMissing::Skip
        }
        Effect::Close(_) if place.is_in_gits_way(cx) && place.path.name() == "hooks" => {
            IfMissing::HoldInFolder
        }
        Effect::Close(_) => {
            if is_missing {
                cx.at_launch(
                    GapKind::PLACEHOLDER,
                    origin,
                    "an empty folder stands in for a denied path that is missing",
                );
            }
            if is_missing
                && cx.options.as_json
                && place
                    .path
                    .parent()
                    .is_some_and(|folder| cx.machine.kind(&folder).is_none())
            {
                cx.narrower(
                    GapKind::MISSING_PATH,
                    origin,
                    "a missing folder above a denied path cannot be made from inside",
                );
            }
            if is_missing && cx.blocking_file(&place.path).is_some() {
                cx.narrower(
                    GapKind::MISSING_PATH,
                    origin,
                    "a file that stands where a denied path needs a folder is read-only",
                );
            }
            IfMissing::Hold
        }
        Effect::Open(Access::Write) => {
            let looks_like_a_file =
                !is_folder && place.path.name().trim_start_matches('.').contains('.');
            if is_missing && (looks_like_a_file || cx.options.as_json) {
                cx.narrower(
                    GapKind::MISSING_PATH,
                    origin,
                    "a writable path that is missing cannot be made from inside; make it first",
                );
            }
            if looks_like_a_file || place.kind == Some(Kind::File) {
                IfMissing::Skip
            } else {
                IfMissing::Make
            }
        }
        Effect::Open(_) | Effect::Private | Effect::Device => IfMissing::Skip,
    }
}

fn globs<'a>(cx: &mut Lowering<'a>) -> Vec<&'a Rule<Glob>> {
    let is_wild = |rule: &&Rule<Glob>| {
        !rule
            .except
            .iter()
            .chain([&rule.pattern])
            .all(Glob::is_plain)
    };
    let denies = cx
        .read_denies()
        .chain(cx.write_denies().filter(|rule| cx.lies_in_writable(rule)));
    let globs: Vec<_> = denies
        .chain(cx.bound.reads.list().iter().filter(|rule| rule.allows()))
        .filter(is_wild)
        .collect();
    for rule in &globs {
        match cx.options.as_json {
            true => cx.by_name(
                GapKind::GLOB,
                &rule.origin,
                "wildcards cover what exists when the arguments are emitted",
            ),
            false => cx.at_launch(
                GapKind::GLOB,
                &rule.origin,
                "wildcards cover what exists when the command starts",
            ),
        }
    }
    globs
}
