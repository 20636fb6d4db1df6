//! What the launcher adds to the plan for git's sake.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::backend::bwrap::missing::{is_supervised, keep_missing, takes_no_placeholder};
use crate::backend::bwrap::mounts::{Mount, Mounts};
use crate::backend::bwrap::plan::Plan;
use crate::backend::bwrap::step::{Effect, Step};
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::backend::{Access, Direction, Loss};
use crate::host::{Kind, Machine};
use crate::pattern::AbsPath;

/// A `.git` without its protected files would be a broken repository, and as a file it could point
/// anywhere. So it is closed whole.
pub fn close_missing_repository(cx: &mut Lowering, plan: &mut Plan) {
    let dot_git = cx.layout.workspace.join(".git");
    let is_missing = matches!(cx.machine.kind(&dot_git), None | Some(Kind::Folder))
        && cx.machine.kind(&dot_git.join("HEAD")).is_none();
    // A portable machine stands for a repository, though it has few of its files.
    if !is_missing || cx.layout.is_portable {
        return;
    }
    let config = dot_git.join("config");
    let mut steps = plan.steps.iter();
    let Some(held) = steps.find(|step| step.path == config && step.if_missing == keep_missing(cx))
    else {
        return;
    };
    let origin = Arc::clone(&held.origin);
    let hides = plan
        .steps
        .iter()
        .any(|step| step.path.is_within(&dot_git) && step.effect == Effect::Close(Access::Hidden));
    plan.steps.retain(|step| !step.path.is_within(&dot_git));
    let inside = cx.layout.plain(dot_git.clone());
    let (access, loss) = if hides {
        (Access::Hidden, Loss::access(&inside))
    } else {
        (Access::Read, Loss::write(&inside))
    };
    let text = "where there is no repository, none can be made from inside";
    cx.limit(Direction::Narrower, text, loss);
    let whole = Step {
        path: dot_git,
        effect: Effect::Close(access),
        if_missing: keep_missing(cx),
        origin,
    };
    put_step(plan, whole);
}

/// The git folders of submodules and worktrees are protected by wildcards, which match only what
/// is there. But one new file in them would hand the machine's git another configuration.
pub fn hold_gits_pointers(cx: &Lowering, plan: &mut Plan) {
    let git_folders = cx
        .bound
        .matches
        .iter()
        .filter(|path| matches!(path.name(), "config" | "gitdir"))
        .filter_map(AbsPath::parent)
        .filter(|folder| cx.machine.kind(&folder.join("HEAD")).is_some());
    for folder in git_folders {
        for name in ["commondir", "config.worktree", "hooks"] {
            hold_if_denied(cx, plan, cx.place(folder.join(name)));
        }
    }
}

fn hold_if_denied(cx: &Lowering, plan: &mut Plan, place: Place) {
    let is_denied = place.outer == Access::Write && place.access < place.outer;
    let stays_missing = place.kind.is_none() && takes_no_placeholder(cx, &place.path);
    if is_denied && !stays_missing && !matches!(place.kind, Some(Kind::Link(_))) {
        let step = Step {
            effect: Effect::Close(place.access),
            if_missing: keep_missing(cx),
            origin: Arc::clone(&place.cause.origin),
            path: place.path,
        };
        put_step(plan, step);
    }
}

/// Keeps the steps in order, and replaces any at the same path.
fn put_step(plan: &mut Plan, step: Step) {
    let start = plan.steps.partition_point(|own| own.path < step.path);
    let end = plan.steps.partition_point(|own| own.path <= step.path);
    plan.steps.splice(start..end, [step]);
}

/// A folder that shows only some of its names would have git stage the others as deleted, so those
/// that git tracks are there and hidden. Returns whether such a folder lies between the workspace
/// and its repository.
pub fn mask_tracked(machine: &dyn Machine, mounts: &mut Mounts) -> bool {
    let workspace = &machine.layout().workspace;
    let is_cut_off = machine.kind(&workspace.join(".git/HEAD")).is_none()
        && mounts
            .above(workspace)
            .is_some_and(|(top, _)| is_partly_shown(mounts, &top));
    if !is_cut_off && !holds_partly_shown_folder(mounts, workspace) {
        return false;
    }
    // If git fails, the user has had a warning, and the files just stay hidden.
    let tracked = machine.tracked().unwrap_or_default();
    let names: BTreeSet<_> = tracked
        .iter()
        .filter_map(|file| first_name_not_shown(mounts, file))
        .collect();
    for name in names {
        if machine.kind(&name).is_some() {
            mounts.insert(name, Mount::Bind(Access::Hidden));
        }
    }
    if !is_cut_off {
        return false;
    }
    let mut above = workspace.ancestors();
    let Some(top) = above.find(|folder| mounts.tree.contains_key(&folder.join(".git"))) else {
        return false;
    };
    // Git finds new files only by listing each folder from the top.
    let on_the_way = workspace
        .ancestors()
        .filter(|folder| folder.is_within(&top));
    mounts.listed.extend(on_the_way);
    true
}

/// Whether the mount at `top` shows nothing but the way to other mounts.
fn is_partly_shown(mounts: &Mounts, top: &AbsPath) -> bool {
    let starts_empty = mounts
        .tree
        .get(top)
        .is_some_and(|mount| mount.starts_empty());
    starts_empty && mounts.between.contains_key(top)
}

fn holds_partly_shown_folder(mounts: &Mounts, workspace: &AbsPath) -> bool {
    mounts.between.keys().any(|top| {
        top.is_within(workspace) && !mounts.listed.contains(top) && is_partly_shown(mounts, top)
    })
}

/// The topmost path on the way to `file` that a partly shown folder leaves out.
fn first_name_not_shown(mounts: &Mounts, file: &AbsPath) -> Option<AbsPath> {
    let (top, mount) = mounts.around(file)?;
    if !mount.starts_empty() {
        return None;
    }
    let shown = mounts.between.get(&top)?;
    std::iter::once(file.clone())
        .chain(file.ancestors())
        .take_while(|at| *at != top && !shown.contains(at))
        .last()
}

/// The model takes the file for writable, since its bytes can change.
pub fn report_amendable_settings(cx: &mut Lowering) {
    if let Some(file) = cx
        .bound
        .amendable_git_settings(cx.machine)
        .filter(|_| is_supervised(cx))
    {
        let text =
            "git can record tracking branches and new remotes in .git/config, and nothing else";
        cx.limit(Direction::Wider, text, Loss::write(&cx.layout.plain(file)));
    }
}
