//! Paths: the four lists, mended where srt has habits of its own.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::settings::{Entry, Filesystem, HiddenFile};
use crate::backend::Access;
use crate::backend::GapKind;
use crate::backend::lists::paths::{self, Lists, Tool};
use crate::backend::lists::wildcards::WILD;
use crate::backend::lowering::Lowering;
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, Glob, Pattern, Segment};

pub fn lower(cx: &mut Lowering) -> Filesystem {
    cx.report_mount_gaps();
    cx.report_closed_devices();
    let (layout, is_linux) = (cx.layout, cx.layout.os == Os::Linux);
    let open = vec![
        layout.temp().join("claude"),
        layout.home.join(".npm/_logs"),
        layout.home.join(".claude/debug"),
    ];
    let tool = Tool {
        open,
        protected: &[".claude/agents", ".claude/commands"],
        hiding_protects: is_linux,
    };
    let places = paths::places(cx, &tool);
    let mut lists = paths::lower(cx, &tool, &places);
    if is_linux {
        show_own_programs(cx, &mut lists);
        keep_writable(cx, &mut lists);
    }
    let first = if is_linux {
        early_placeholders(cx, &tool, &lists)
    } else {
        Vec::new()
    };
    let [deny_read, allow_read, allow_write, deny_write]: [BTreeSet<Entry>; 4] = [
        lists.deny_read,
        lists.allow_read,
        lists.allow_write,
        lists.deny_write,
    ]
    .map(|globs| globs.iter().map(spell).collect());
    let deny_write = first.iter().map(spell).chain(deny_write).collect();
    Filesystem {
        deny_read,
        allow_read,
        allow_write,
        deny_write,
        disabled: false,
    }
}

/// srt shows its own temp folder whatever the lists say, so only a credential's deny hides it.
pub fn hidden_temp(cx: &mut Lowering) -> Option<HiddenFile> {
    let folder = cx.layout.plain(cx.layout.temp().join("claude"));
    let reads = &cx.bound.reads;
    let deny = Some(reads.decide(folder.base())).filter(|rule| rule.denies())?;
    cx.always_narrower(
        GapKind::READ_IN_DENY,
        &deny.origin,
        "nothing can be shown inside a hidden /tmp/claude",
    );
    Some(HiddenFile {
        path: folder.base().to_string(),
        mode: "deny",
    })
}

/// srt starts its seccomp loader inside the sandbox, and a version manager keeps that in home.
fn show_own_programs(cx: &mut Lowering, lists: &mut Lists) {
    cx.limits(&["srt's own helper programs must be readable; where they are hidden, those of the srt that was on the PATH when the settings were emitted are shown"]);
    let package = cx.machine.program("srt").and_then(|srt| {
        srt.real
            .ancestors()
            .find(|it| it.name() == "sandbox-runtime")
    });
    cx.own_program = package
        .map(|package| package.join("vendor"))
        .filter(|path| cx.access(path) == Access::Hidden);
    lists
        .allow_read
        .extend(cx.own_program.clone().map(|path| cx.layout.plain(path)));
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
        match place.kind {
            _ if place.outer == Access::Hidden => {}
            Some(Kind::File) => cx.narrower(
                GapKind::WRITE_IN_DENY,
                &place.cause.origin,
                "a lone file cannot be writable in a read-only folder that is shown inside a hidden one",
            ),
            _ => lists.deny_read.push(writable.clone()),
        }
    }
}

/// With the workspace in a hidden folder, srt makes the placeholders for its own names last, and does
/// not start if their folder is read-only by then. Those that are listed are made in their turn.
fn early_placeholders(cx: &Lowering, tool: &Tool, lists: &Lists) -> Vec<Glob> {
    let workspace = &cx.layout.workspace;
    if !lists
        .deny_read
        .iter()
        .any(|hidden| hidden.matches(workspace))
    {
        return Vec::new();
    }
    let is_folder = |path: &AbsPath| cx.machine.kind(path) == Some(Kind::Folder);
    let is_sealed_in = |path: &AbsPath| {
        lists
            .deny_write
            .iter()
            .map(Glob::base)
            .any(|denied| path.is_beneath(denied) && is_folder(denied))
    };
    let names = tool
        .protected_names()
        .filter(|name| !name.starts_with(".git/") || is_folder(&workspace.join(".git")));
    let missing = names
        .map(|name| workspace.join(name))
        .filter(|path| cx.machine.kind(path).is_none());
    missing
        .filter(is_sealed_in)
        .map(|path| cx.layout.plain(path))
        .collect()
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
    let plain = |c: char| {
        if matches!(c, '*' | '?' | '[') {
            format!("[{c}]")
        } else {
            c.into()
        }
    };
    let name = |segment: &Segment| {
        segment
            .wildcard()
            .map_or("**".to_owned(), |name| name.spell("*", "?", plain))
    };
    let start: String = base.trim_end_matches('/').chars().map(plain).collect();
    Entry::Pattern(
        glob.tail()
            .iter()
            .fold(start, |text, segment| text + "/" + &name(segment)),
    )
}
