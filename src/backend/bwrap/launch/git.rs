//! What the launcher adds to the plan for git's sake.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Placeholder;
use crate::backend::Access;
use crate::backend::bwrap::mounts::{Mount, Mounts};
use crate::backend::bwrap::plan::{Effect, IfMissing, Plan, Step};
use crate::backend::lowering::Lowering;
use crate::host::Kind;
use crate::pattern::AbsPath;

/// A `.git` that holds only placeholders would be a broken repository, so it is closed whole.
pub fn close_missing_repository(cx: &Lowering, plan: &mut Plan) {
    let dot_git = cx.layout.workspace.join(".git");
    let is_missing = cx
        .machine
        .kind(&dot_git)
        .is_none_or(|kind| kind == Kind::Folder)
        && cx.machine.kind(&dot_git.join("HEAD")).is_none();
    let config = dot_git.join("config");
    let is_held = |step: &Step| step.path == config && step.if_missing == IfMissing::Hold;
    if !is_missing || !plan.steps.iter().any(is_held) {
        return;
    }
    let inside: Vec<_> = plan
        .steps
        .extract_if(.., |step| step.path.is_within(&dot_git))
        .collect();
    let hides = inside
        .iter()
        .any(|step| step.effect == Effect::Close(Access::Hidden));
    let effect = Effect::Close(if hides { Access::Hidden } else { Access::Read });
    let position = plan.steps.partition_point(|step| step.path < dot_git);
    let whole = inside.into_iter().find(is_held).map(|step| Step {
        path: dot_git,
        effect,
        ..step
    });
    plan.steps.splice(position..position, whole);
}

/// Wildcards cover the git folders of submodules and worktrees, and so only what is there. But one new file in
/// them would hand the machine's git another configuration.
pub fn hold_gits_pointers(cx: &Lowering, plan: &mut Plan) {
    let found = cx
        .bound
        .matches
        .iter()
        .filter(|path| matches!(path.name(), "config" | "gitdir"));
    let folders = found
        .filter_map(AbsPath::parent)
        .filter(|folder| cx.machine.kind(&folder.join("HEAD")).is_some());
    let pointers = folders
        .flat_map(|folder| ["commondir", "config.worktree", "hooks"].map(|name| folder.join(name)));
    for place in pointers
        .map(|path| cx.place(path))
        .filter(|place| place.outer == Access::Write && place.access < place.outer)
    {
        let step = Step {
            effect: Effect::Close(place.access),
            if_missing: IfMissing::Hold,
            origin: Arc::clone(&place.cause.origin),
            path: place.path,
        };
        let known = plan.steps.partition_point(|own| own.path < step.path)
            ..plan.steps.partition_point(|own| own.path <= step.path);
        if !matches!(place.kind, Some(Kind::Link(_))) {
            plan.steps.splice(known, [step]);
        }
    }
}

/// A folder that shows only some of its names would have git stage the others as deleted, so those that git
/// tracks are there and closed. Returns whether such a folder lies between the workspace and its repository.
pub fn mask_tracked(cx: &Lowering, mounts: &mut Mounts) -> bool {
    let workspace = &cx.layout.workspace;
    let is_partial = |(top, mount): &(AbsPath, Mount)| {
        matches!(mount, Mount::Bind(Access::Hidden) | Mount::Private)
            && mounts.between.contains_key(top)
    };
    let has_repository = |folder: &AbsPath| cx.machine.kind(&folder.join(".git/HEAD")).is_some();
    let is_cut_off = !has_repository(workspace)
        && mounts
            .above(workspace)
            .is_some_and(|outer| is_partial(&outer));
    let mut inside = mounts
        .between
        .keys()
        .filter(|top| top.is_within(workspace) && !mounts.listed.contains(*top));
    if !is_cut_off && !inside.any(|top| mounts.around(top).is_some_and(|own| is_partial(&own))) {
        return false;
    }
    // If git fails, the user has had a warning, and the files just stay hidden.
    let tracked = cx.machine.tracked().unwrap_or_default();
    let first_missing_name = |file: &AbsPath| {
        let (top, _) = mounts.around(file).filter(is_partial)?;
        let shown = mounts.between.get(&top)?;
        [file.clone()]
            .into_iter()
            .chain(file.ancestors())
            .take_while(|at| *at != top && !shown.contains(at))
            .last()
    };
    let names: BTreeSet<_> = tracked.iter().filter_map(first_missing_name).collect();
    for name in names
        .into_iter()
        .filter(|name| cx.machine.kind(name).is_some())
    {
        mounts.insert(name, Mount::Bind(Access::Hidden));
    }
    let top = workspace
        .ancestors()
        .find(|folder| is_cut_off && mounts.tree.contains_key(&folder.join(".git")));
    // Git finds new files only by listing each folder from the top.
    mounts.listed.extend(
        workspace
            .ancestors()
            .filter(|folder| top.as_ref().is_some_and(|top| folder.is_within(top))),
    );
    top.is_some()
}

/// A folder, which git overlooks, unless a tool would trip over one.
pub fn placeholder(cx: &Lowering, path: &AbsPath) -> Placeholder {
    let is_gits = path.parent().is_some_and(|folder| {
        folder.name() == ".git" || cx.machine.kind(&folder.join("HEAD")) == Some(Kind::File)
    });
    let is_in_gits_sight =
        path.is_within(&cx.layout.workspace) && !cx.layout.home.is_within(&cx.layout.workspace);
    match (
        path.name(),
        path.name().rsplit_once('.').map(|(_, extension)| extension),
    ) {
        ("commondir", _) if is_gits => Placeholder::File(Placeholder::SAME_FOLDER),
        ("config" | "config.worktree", _) if is_gits => Placeholder::File(""),
        _ if is_in_gits_sight || cx.bound.folders.binary_search(path).is_ok() => {
            Placeholder::Folder
        }
        (_, Some("json")) => Placeholder::File(Placeholder::NO_JSON),
        (_, Some("toml" | "md" | "gitconfig")) => Placeholder::File(""),
        _ => Placeholder::Folder,
    }
}
