//! Where Bash may write, and what stays read-only there.

use super::super::paths::{self, Spelt};
use super::super::permissions::Permissions;
use super::closed::Closed;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{
    List, can_be_opened, with_missing_parents, with_real_name,
};
use crate::backend::lists::model::protected::{FILES, FOLDERS};
use crate::backend::lists::model::syntax::Syntax;
use crate::host::{Kind, Os};
use crate::pattern::Glob;
use crate::policy::{Origin, Role, Rule, Verdict};

/// What Claude Code adds to the names that stay read-only in the current folder.
const PROTECTED: [&str; 6] = [
    ".git/config",
    ".git/hooks",
    ".claude/hooks",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
];

pub struct Entries {
    pub denies: List,
    pub allows: List,
}

pub fn entries(file: &File, permissions: &Permissions, closed: &[Closed]) -> Entries {
    let mut denies = Vec::new();
    let mut allows = Vec::new();
    for rule in as_written(file, permissions, closed) {
        if rule.denies() {
            let globs =
                with_real_name(file, rule.pattern).map(|glob| with_missing_parents(file, glob));
            denies.extend(globs.map(|glob| Rule::new(Verdict::Deny, glob, &rule.origin)));
        } else if can_be_opened(file, rule.pattern.base()) {
            allows.push(rule);
        }
    }
    denies.extend(protected(file));
    Entries { denies, allows }
}

/// The write lists, the Edit rules and the folders, before links and missing paths count.
fn as_written(file: &File, permissions: &Permissions, closed: &[Closed]) -> List {
    let layout = file.layout;
    let mut written = Vec::new();
    for (key, verdict) in [
        ("sandbox.filesystem.denyWrite", Verdict::Deny),
        ("sandbox.filesystem.allowWrite", Verdict::Allow),
        ("sandbox.filesystem.allow", Verdict::Allow),
    ] {
        for (entry, _) in file.spread(key, "path") {
            let glob =
                paths::of_list(file, &entry).and_then(|path| of_list(file, &path, &entry.origin));
            written.extend(glob.map(|glob| Rule::new(verdict, glob, &entry.origin)));
        }
    }
    for Closed {
        path,
        origin,
        is_hidden,
    } in closed
    {
        // There the mount over each match keeps it from being written.
        let is_mounted_over =
            *is_hidden && layout.os == Os::Linux && !path.glob(layout, Syntax::List).is_plain();
        if !is_mounted_over {
            let glob = of_list(file, path, origin);
            written.extend(glob.map(|glob| Rule::new(Verdict::Deny, glob, origin)));
        }
    }
    for rule in &permissions.edits {
        if let Some(verdict) = rule.effect.for_bash()
            && let Some(path) = &rule.subject
        {
            written.extend(
                of_rule(file, path, &rule.origin)
                    .map(|glob| Rule::new(verdict, glob, &rule.origin)),
            );
        }
    }
    let folders = permissions.folders.iter();
    written.extend(
        folders.map(|(path, origin)| Rule::new(Verdict::Allow, layout.plain(path.clone()), origin)),
    );

    written
}

fn protected(file: &File) -> List {
    let layout = file.layout;
    let origin = Origin::built_in(Role::Baseline, "Claude Code's own list of read-only names");
    let is_repository = file.machine.kind(&layout.workspace.join(".git")) == Some(Kind::Folder);
    let names = PROTECTED
        .into_iter()
        .chain(FOLDERS)
        .chain(FILES)
        .filter(|name| is_repository || !name.starts_with(".git/"));
    names
        .map(|name| layout.plain(layout.workspace.join(name)))
        .map(|glob| Rule::new(Verdict::Deny, glob, &origin))
        .collect()
}

/// On Linux a write list knows no wildcards, so a `*` or `[` counts only as part of a real name.
fn of_list(file: &File, path: &Spelt, origin: &Origin) -> Option<Glob> {
    let layout = file.layout;
    if layout.os == Os::Macos {
        return Some(path.glob(layout, Syntax::List));
    }
    let literal = path.literal(layout);
    if !path.glob(layout, Syntax::List).is_plain() && file.machine.kind(&literal).is_none() {
        file.remark(
            &origin.field,
            "on Linux an entry with a wildcard is dropped from this list",
        );
        return (!layout.shows_absence(&literal)).then(|| layout.plain(literal));
    }
    Some(layout.plain(literal))
}

fn of_rule(file: &File, path: &Spelt, origin: &Origin) -> Option<Glob> {
    let glob = path.glob(file.layout, Syntax::List);
    if file.layout.os == Os::Linux && !glob.is_plain() {
        file.remark(
            &origin.field,
            "on Linux an Edit rule with a wildcard binds the file tools, and not Bash",
        );
        return None;
    }
    (!path.rest.contains('\\')).then_some(glob)
}
