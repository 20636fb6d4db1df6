//! Paths for Bash: the lists of sandbox-runtime, mended where Claude Code has habits of its own.

use super::baseline::PROTECTED_NAMES;
use super::settings::{List, Settings};
use super::spelling::{self, Syntax};
use crate::backend::lists::{Lists, Tool, paths};
use crate::backend::lowering::Lowering;
use crate::backend::places::Place;
use crate::backend::{Access, Direction, GapKind, Loss, Scope, beneath, exactly};
use crate::host::Os;
use crate::pattern::Glob;
use crate::policy::Role;
use crate::region::Region;

/// What Claude Code adds to the names that stay read-only.
const PROTECTED: &[&str] = &[
    ".claude/agents",
    ".claude/commands",
    ".claude/hooks",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
];

/// Returns the places, with the access that Claude Code can give them.
pub fn lower<'a>(cx: &mut Lowering<'a>, settings: &mut Settings) -> Vec<Place<'a>> {
    let workspace = cx.layout.plain(cx.layout.workspace.clone());
    let tool = Tool {
        writable_by_default: vec![workspace.base().clone()],
        protected: PROTECTED,
        hiding_protects: cx.layout.os == Os::Linux,
        is_personal: spelling::is_personal,
    };
    report_protected(cx, &tool);
    let places = paths::places(cx, &tool);
    let mut lists = paths::lower(cx, &tool, &places);

    lists.allow_write.retain(|path| *path != workspace);
    if cx.access(workspace.base()) == Access::Hidden {
        hide_workspace(cx, &workspace, &mut lists);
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
    let filesystem = &mut settings.sandbox.filesystem;
    filesystem.deny_read = spell_all(cx, &lists.deny_read, Syntax::ReadList);
    filesystem.allow_read = spell_all(cx, &lists.allow_read, Syntax::ReadList);
    filesystem.allow_write = spell_all(cx, &lists.allow_write, Syntax::WriteList);
    filesystem.deny_write = spell_all(cx, &lists.deny_write, Syntax::WriteList);
    if cx.options.scope == Scope::Managed {
        report_wildcard_around(cx, &workspace, &mut lists);
        deny_by_rules(cx, &lists, &mut settings.permissions.deny);
    }
    places
}

fn report_protected(cx: &mut Lowering, tool: &Tool) {
    let protected = paths::protected_paths(cx, tool).map(|path| cx.layout.plain(path));
    let protected = Region::any_of(&Vec::from_iter(protected));
    // The lists report an allow inside a protected path. This folder only holds some.
    let folder = cx.layout.workspace.join(".claude");
    let rule = cx.bound.writes.decide(&folder);
    if rule.allows() && rule.origin.is_written && rule.pattern.starts_at(&folder) {
        cx.narrower(
            GapKind::TOOL_PROTECTED,
            &rule.origin,
            "the tool keeps its own settings here read-only, whatever they say",
            Loss::write(Region::from(rule).and(&protected)),
        );
    }
    cx.limit(Direction::Narrower, PROTECTED_NAMES, Loss::write(protected));
}

/// The current folder is always shown, but what it holds need not be.
fn hide_workspace(cx: &mut Lowering, workspace: &Glob, lists: &mut Lists) {
    const TEXT: &str = "the names directly inside a hidden workspace show, and so does what \
        appears there while a command runs";
    let content = beneath(workspace);
    cx.limit(Direction::Wider, TEXT, Loss::read(exactly(workspace)));
    cx.limit(Direction::AtLaunch, TEXT, Loss::read(&content).later());
    lists.deny_read.retain(|path| path != workspace);
    lists.deny_read.push(content);
}

/// Whether a wildcard matches the workspace depends on where that is, which a managed file cannot
/// know.
fn report_wildcard_around(cx: &mut Lowering, workspace: &Glob, lists: &mut Lists) {
    let rule = cx.bound.writes.decide(workspace.base());
    if cx.access(workspace.base()) == Access::Read && !rule.pattern.is_plain() {
        lists.deny_write.retain(|path| path != workspace);
        // Seatbelt takes the pattern itself.
        if cx.layout.os == Os::Linux {
            let detail = "this wildcard is dropped for commands, and a managed file cannot know \
                whether it matches the workspace";
            let loss = Loss::write(workspace).at_worst();
            cx.wider(GapKind::GLOB, &rule.origin, detail, loss);
        }
    }
}

/// The lists of a managed file cannot name the workspace, so there Bash hears of it through rules.
fn deny_by_rules(cx: &Lowering, lists: &Lists, denies: &mut List) {
    for (tool, globs) in [("Read", &lists.deny_read), ("Edit", &lists.deny_write)] {
        for glob in globs {
            if glob.base().is_within(&cx.layout.workspace) {
                let path = spelling::glob(cx, glob, Syntax::Rule);
                denies.extend(path.map(|path| format!("{tool}({path})")));
            }
        }
    }
}

fn spell_all(cx: &Lowering, globs: &[Glob], syntax: Syntax) -> List {
    globs
        .iter()
        .filter_map(|glob| spelling::glob(cx, glob, syntax))
        .collect()
}
