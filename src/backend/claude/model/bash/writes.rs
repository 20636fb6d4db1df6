//! Where Bash may write, and what stays read-only there.

use super::super::paths::{self, Spelt};
use super::super::permissions::Permissions;
use super::List;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{can_be_opened, with_missing_parents, with_real_name};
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

/// The denies, and the allows.
pub fn entries(file: &File, permissions: &Permissions) -> (List, List) {
    let layout = file.layout;
    let mut written = Vec::new();
    for (key, verdict) in [
        ("sandbox.filesystem.denyWrite", Verdict::Deny),
        ("sandbox.filesystem.allowWrite", Verdict::Allow),
    ] {
        for entry in file.list(key) {
            let glob =
                paths::of_list(file, &entry).and_then(|path| of_list(file, &path, &entry.origin));
            written.extend(glob.map(|glob| Rule::new(verdict, glob, &entry.origin)));
        }
    }
    for rule in &permissions.edits {
        if let (Some(verdict), Some(path)) = (rule.effect.for_bash(), &rule.subject) {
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

    let (mut denies, mut allows) = (Vec::new(), Vec::new());
    for rule in written {
        if rule.denies() {
            let globs =
                with_real_name(file, rule.pattern).map(|glob| with_missing_parents(file, glob));
            denies.extend(globs.map(|glob| Rule::new(Verdict::Deny, glob, &rule.origin)));
        } else if can_be_opened(file, rule.pattern.base()) {
            allows.push(rule);
        }
    }
    let origin = Origin::built_in(Role::Baseline, "Claude Code's own list of read-only names");
    let is_repository = file.machine.kind(&layout.workspace.join(".git")) == Some(Kind::Folder);
    let names = PROTECTED
        .into_iter()
        .chain(FOLDERS)
        .chain(FILES)
        .filter(|name| is_repository || !name.starts_with(".git/"));
    denies.extend(names.map(|name| {
        Rule::new(
            Verdict::Deny,
            layout.plain(layout.workspace.join(name)),
            &origin,
        )
    }));
    (denies, allows)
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
        return layout.is_portable.then(|| layout.plain(literal));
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
