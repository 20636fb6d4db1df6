//! Paths for Bash: the lists of sandbox-runtime, mended where Claude Code has habits of its own.

use super::settings::{Filesystem, List};
use super::spelling::{self, Syntax};
use crate::backend::Access;
use crate::backend::lists::{Tool, paths};
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::pattern::{Glob, Segment, Wildcard};
use crate::policy::Role;

/// Returns the places, with the access that Claude Code can give them.
pub fn lower<'a>(cx: &mut Lowering<'a>, filesystem: &mut Filesystem) -> Vec<Place<'a>> {
    let workspace = cx.layout.plain(cx.layout.workspace.clone());
    let tool = Tool {
        writable_by_default: vec![workspace.base().clone()],
        protected: &[".claude"],
        hiding_protects: true,
        is_personal: spelling::is_personal,
    };
    let places = paths::places(cx, &tool);
    let mut lists = paths::lower(cx, &tool, &places);

    // The current folder is always shown, but what it holds need not be.
    lists.allow_write.retain(|path| *path != workspace);
    if cx.access(workspace.base()) == Access::Hidden {
        lists.deny_read.retain(|path| *path != workspace);
        lists
            .deny_read
            .push(workspace.with_tail(&[Segment::Wild(Wildcard::any())]));
        cx.limits(&["the names directly inside a hidden workspace show"]);
    }
    // A grant is named even where all is readable, since Claude Code hides some credentials by
    // itself.
    for Place { path, access, .. } in &places {
        if *access != Access::Hidden && cx.bound.reads.decide(path).origin.role == Role::Grant {
            lists.allow_read.push(cx.layout.plain(path.clone()));
            if *access == Access::Write && !path.is_within(workspace.base()) {
                lists.allow_write.push(cx.layout.plain(path.clone()));
            }
        }
    }
    filesystem.deny_read = spell_all(cx, &lists.deny_read, Syntax::ReadList);
    filesystem.allow_read = spell_all(cx, &lists.allow_read, Syntax::ReadList);
    filesystem.allow_write = spell_all(cx, &lists.allow_write, Syntax::WriteList);
    filesystem.deny_write = spell_all(cx, &lists.deny_write, Syntax::WriteList);
    places
}

fn spell_all(cx: &Lowering, globs: &[Glob], syntax: Syntax) -> List {
    globs
        .iter()
        .filter_map(|glob| spelling::glob(cx, glob, syntax))
        .collect()
}
