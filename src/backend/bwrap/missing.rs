//! What to do about a path that is missing at launch.

use super::step::{Effect, IfMissing};
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::backend::{Access, GapKind};
use crate::host::Kind;
use crate::pattern::{AbsPath, Glob};
use crate::policy::Origin;

/// The names in `.git` from which git takes commands or settings.
const READ_BY_GIT: [&str; 6] = [
    "hooks",
    "config",
    "config.worktree",
    "commondir",
    "worktrees",
    "modules",
];

/// Landlock, on which the supervisor rests, forbids the mounts of a nested sandbox.
pub fn is_supervised(cx: &Lowering) -> bool {
    cx.options.has_launcher && !cx.options.lacks_supervisor && cx.bound.nesting.is_none()
}

/// How a launcher keeps a missing path from being made.
pub fn keep_missing(cx: &Lowering) -> IfMissing {
    if is_supervised(cx) {
        IfMissing::Refuse
    } else {
        IfMissing::Hold
    }
}

/// With any `commondir`, git opens a reftable twice and then waits for its own lock.
pub fn takes_no_placeholder(cx: &Lowering, path: &AbsPath) -> bool {
    !is_supervised(cx)
        && path.name() == "commondir"
        && path
            .parent()
            .is_some_and(|folder| cx.machine.has_reftable(&folder))
}

/// Whether a supervisor leaves new matches of this pattern alone. Git must make those names for a
/// new worktree or submodule.
pub fn is_left_to_git(cx: &Lowering, pattern: &Glob, origin: &Origin) -> bool {
    !pattern.is_plain() && !origin.is_written && protects_gits_files(cx, origin)
}

pub fn if_missing(cx: &mut Lowering, place: &Place, effect: Effect) -> IfMissing {
    match effect {
        Effect::Close(_) => if_denied_is_missing(cx, place),
        Effect::Open(Access::Write) => if_writable_is_missing(cx, place),
        Effect::Open(_) | Effect::Private | Effect::Device => IfMissing::Skip,
    }
}

fn if_denied_is_missing(cx: &mut Lowering, place: &Place) -> IfMissing {
    // The command cannot make it anyway.
    if place.outer != Access::Write {
        return IfMissing::Skip;
    }
    if is_supervised(cx) {
        return IfMissing::Refuse;
    }
    // A wildcard's match that has vanished needs no placeholder.
    if cx.options.has_launcher && !is_denied_by_name(cx, &place.path) {
        return IfMissing::Skip;
    }
    if place.is_in_gits_way(cx) {
        // A launcher has placeholders that git can live with.
        if cx.options.has_launcher && !takes_no_placeholder(cx, &place.path) {
            return IfMissing::Hold;
        }
        if place.path.name() == "hooks" {
            return IfMissing::HoldInFolder;
        }
        // Git reads its own files, so a folder in their place breaks it.
        if protects_gits_files(cx, &place.cause.origin) {
            return IfMissing::Skip;
        }
    }
    if place.kind.is_none() && !cx.layout.is_portable {
        cx.at_launch(
            GapKind::PLACEHOLDER,
            &place.cause.origin,
            "an empty folder stands in for a denied path that is missing",
            Loss::side_effect(),
        );
    }
    IfMissing::Hold
}

fn if_writable_is_missing(cx: &Lowering, place: &Place) -> IfMissing {
    let is_folder = cx.bound.folders.binary_search(&place.path).is_ok();
    let has_extension = place.path.name().trim_start_matches('.').contains('.');
    let looks_like_a_file = !is_folder && has_extension;
    if looks_like_a_file || place.kind == Some(Kind::File) {
        IfMissing::Skip
    } else {
        IfMissing::Make
    }
}

/// Whether a deny without wildcards names exactly this path.
fn is_denied_by_name(cx: &Lowering, path: &AbsPath) -> bool {
    let mut rules = cx.bound.writes.above(path);
    rules.any(|rule| rule.denies() && rule.pattern.as_plain() == Some(path))
}

/// Whether the rule names git's own files in the workspace's `.git`. Its copies for a git folder
/// that lies elsewhere have the same id, and so count too.
pub fn protects_gits_files(cx: &Lowering, origin: &Origin) -> bool {
    let dot_git = cx.layout.plain(cx.layout.workspace.join(".git"));
    let mut rules = cx.bound.writes.overlapping(&dot_git);
    rules.any(|rule| rule.origin.id == origin.id && is_read_by_git(&rule.pattern, dot_git.base()))
}

fn is_read_by_git(pattern: &Glob, dot_git: &AbsPath) -> bool {
    let inside = pattern.base().relative_to(dot_git);
    let first_name = inside.and_then(|path| path.split('/').next());
    first_name.is_some_and(|name| READ_BY_GIT.contains(&name))
}
