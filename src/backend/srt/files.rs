//! Paths: the four lists, mended where srt has habits of its own.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::protected;
use super::settings::{Entry, Filesystem, HiddenFile};
use crate::backend::Loss;
use crate::backend::lists::wildcards::WILD;
use crate::backend::lists::{Lists, Tool, missing, paths};
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Direction, GapKind};
use crate::host::{Kind, Layout, Os};
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::region::Region;

pub fn lower(cx: &mut Lowering) -> Lists {
    cx.report_mount_gaps();
    cx.report_closed_devices();
    let layout = cx.layout;
    let is_linux = layout.os == Os::Linux;
    let tool = Tool {
        writable_by_default: writable_by_default(layout),
        protected: &[".claude/agents", ".claude/commands"],
        hiding_protects: is_linux,
        is_personal: |_, _| false,
    };
    protected::report(cx, &tool);
    let places = paths::places(cx, &tool);
    let mut lists = paths::lower(cx, &tool, &places);
    lists.deny_write.sort_by_cached_key(spell);
    lists.deny_write.dedup();
    if is_linux {
        show_own_programs(cx, &mut lists);
        keep_writable(cx, &mut lists);
        let early = early_placeholders(cx, &tool, &lists);
        lists.deny_write.splice(..0, early);
    }
    lists
}

fn writable_by_default(layout: &Layout) -> Vec<AbsPath> {
    vec![
        layout.temp().join("claude"),
        layout.home.join(".npm/_logs"),
        layout.home.join(".claude/debug"),
    ]
}

/// What nothing but an entry of `denyWrite` keeps read-only.
pub fn held_by_write_denies(cx: &Lowering, lists: &Lists) -> Region<Glob> {
    let mut writable = lists.allow_write.clone();
    for folder in writable_by_default(cx.layout) {
        if !missing::is_known_missing(cx, &folder) {
            writable.push(cx.layout.plain(folder));
        }
    }
    Region::any_of(&lists.deny_write).and(&Region::any_of(&writable))
}

pub fn spell_lists(lists: &Lists) -> Filesystem {
    Filesystem {
        deny_read: spell_all(&lists.deny_read),
        allow_read: spell_all(&lists.allow_read),
        allow_write: spell_all(&lists.allow_write),
        deny_write: lists.deny_write.iter().map(spell).collect(),
        disabled: false,
    }
}

/// srt shows its own temp folder whatever the lists say, so only a credential's deny hides it.
pub fn hidden_temp(cx: &mut Lowering) -> Option<HiddenFile> {
    let folder = cx.layout.plain(cx.layout.temp().join("claude"));
    let deny = cx.bound.reads.decide(folder.base());
    if !deny.denies() {
        return None;
    }
    cx.always_narrower(
        GapKind::READ_IN_DENY,
        &deny.origin,
        "nothing can be shown inside a hidden /tmp/claude",
        Loss::access(&folder),
    );
    Some(HiddenFile {
        path: folder.base().to_string(),
        mode: "deny",
    })
}

/// srt starts its seccomp loader inside the sandbox, and a version manager keeps that in home.
fn show_own_programs(cx: &mut Lowering, lists: &mut Lists) {
    let package = cx.machine.program("srt").and_then(|srt| {
        srt.real
            .ancestors()
            .find(|folder| folder.name() == "sandbox-runtime")
    });
    let programs = package
        .map(|package| package.join("vendor"))
        .filter(|path| cx.access(path) == Access::Hidden)
        .map(|path| cx.layout.plain(path));
    cx.limit(
        Direction::Wider,
        "srt's own helper programs must be readable; where they are hidden, those of the srt \
         that was on the PATH when the settings were emitted are shown",
        Loss::read(Region::any_of(&programs)),
    );
    lists.allow_read.extend(programs);
}

/// Inside a hidden folder, srt mounts what is shown over what is writable. A writable folder that
/// is hidden as well is mounted in a later round of its own, and so comes out on top.
fn keep_writable(cx: &mut Lowering, lists: &mut Lists) {
    let shown: FxHashSet<&AbsPath> = lists.allow_read.iter().map(Glob::base).collect();
    for writable in &lists.allow_write {
        let path = writable.base();
        if !path.ancestors().any(|folder| shown.contains(&folder)) {
            continue;
        }
        let place = cx.place(path.clone());
        if place.outer == Access::Hidden || missing::is_known_missing(cx, path) {
            continue;
        }
        match place.kind {
            Some(Kind::File) => cx.narrower(
                GapKind::WRITE_IN_DENY,
                &place.cause.origin,
                "a lone file cannot be writable in a read-only folder that is shown inside a \
                 hidden one",
                Loss::write(writable),
            ),
            _ => lists.deny_read.push(writable.clone()),
        }
    }
}

/// With the workspace in a hidden folder, srt makes the placeholders for its own names last, and
/// does not start if their folder is read-only by then. Those that are listed are made in their
/// turn.
fn early_placeholders(cx: &Lowering, tool: &Tool, lists: &Lists) -> Vec<Glob> {
    let workspace = &cx.layout.workspace;
    if !lists
        .deny_read
        .iter()
        .any(|hidden| hidden.matches(workspace))
    {
        return Vec::new();
    }
    paths::protected_paths(cx, tool)
        .filter(|path| cx.machine.kind(path).is_none() && is_in_read_only_folder(cx, lists, path))
        .map(|path| cx.layout.plain(path))
        .collect()
}

fn is_in_read_only_folder(cx: &Lowering, lists: &Lists, path: &AbsPath) -> bool {
    let mut denied = lists.deny_write.iter().map(Glob::base);
    denied.any(|folder| path.is_beneath(folder) && is_folder(cx, folder))
}

fn is_folder(cx: &Lowering, path: &AbsPath) -> bool {
    cx.machine.kind(path) == Some(Kind::Folder)
}

fn spell_all(globs: &[Glob]) -> BTreeSet<Entry> {
    globs.iter().map(spell).collect()
}

fn spell(glob: &Glob) -> Entry {
    let base = glob.base().as_str();
    if glob.is_plain() && base.contains(WILD) {
        return Entry::Literal {
            path: base.to_owned(),
            literal: true,
        };
    }
    if glob.is_plain() {
        return Entry::Pattern(base.to_owned());
    }
    let mut text: String = base.trim_end_matches('/').chars().map(escape).collect();
    for segment in glob.tail() {
        text.push('/');
        match segment.wildcard() {
            Some(name) => text += &name.spell("*", "?", escape),
            None => text += "**",
        }
    }
    Entry::Pattern(text)
}

fn escape(c: char) -> String {
    match c {
        '*' | '?' | '[' => format!("[{c}]"),
        _ => c.into(),
    }
}
