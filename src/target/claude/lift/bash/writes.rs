//! Where Bash may write, and what stays read-only there.

use super::super::file::File;
use super::super::paths::{self, Spelt};
use super::super::permissions::Permissions;
use super::super::syntax::Syntax;
use super::List;
use crate::machine::Kind;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Os, Role, Rule, Verdict};

/// What Claude Code keeps read-only in the current folder.
const PROTECTED: [&str; 19] = [
    ".git/config",
    ".git/hooks",
    ".claude/agents",
    ".claude/commands",
    ".claude/hooks",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".idea",
    ".vscode",
    ".bash_profile",
    ".bashrc",
    ".gitconfig",
    ".gitmodules",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".zprofile",
    ".zshrc",
];

/// The denies, and the allows.
pub fn entries(file: &File, permissions: &Permissions) -> (List, List) {
    let site = file.site;
    let mut written = Vec::new();
    for (key, verdict) in
        [("sandbox.filesystem.denyWrite", Verdict::Deny), ("sandbox.filesystem.allowWrite", Verdict::Allow)]
    {
        for entry in file.list(key) {
            let glob = paths::of_list(file, &entry).and_then(|path| of_list(file, &path, &entry.origin));
            written.extend(glob.map(|glob| Rule::new(verdict, glob, &entry.origin)));
        }
    }
    for rule in &permissions.edits {
        if let (Some(verdict), Some(path)) = (rule.effect.for_bash(), &rule.subject) {
            written.extend(of_rule(file, path, &rule.origin).map(|glob| Rule::new(verdict, glob, &rule.origin)));
        }
    }
    let folders = permissions.folders.iter();
    written.extend(folders.map(|(path, origin)| Rule::new(Verdict::Allow, site.plain(path.clone()), origin)));

    let (mut denies, mut allows) = (Vec::new(), Vec::new());
    for rule in written {
        if rule.denies() {
            let globs = paths::with_real_name(file, rule.pattern).map(|glob| with_missing_parents(file, glob));
            denies.extend(globs.map(|glob| Rule::new(Verdict::Deny, glob, &rule.origin)));
        } else if can_be_opened(file, rule.pattern.base()) {
            allows.push(rule);
        }
    }
    let origin = Origin::built_in(Role::Baseline, "Claude Code's own list of read-only names");
    let is_repository = file.machine.kind(&site.workspace.join(".git")) == Some(Kind::Folder);
    let names = PROTECTED.into_iter().filter(|name| is_repository || !name.starts_with(".git/"));
    denies.extend(names.map(|name| Rule::new(Verdict::Deny, site.plain(site.workspace.join(name)), &origin)));
    (denies, allows)
}

/// On Linux a write list knows no wildcards, so a `*` or `[` counts only as part of a real name.
fn of_list(file: &File, path: &Spelt, origin: &Origin) -> Option<Glob> {
    let site = file.site;
    if site.os == Os::Macos {
        return Some(path.glob(site, Syntax::List));
    }
    let literal = path.literal(site);
    if !path.glob(site, Syntax::List).is_plain() && file.machine.kind(&literal).is_none() {
        file.remark(&origin.field, "on Linux an entry with a wildcard is dropped from this list");
        return site.is_portable.then(|| site.plain(literal));
    }
    Some(site.plain(literal))
}

fn of_rule(file: &File, path: &Spelt, origin: &Origin) -> Option<Glob> {
    let glob = path.glob(file.site, Syntax::List);
    if file.site.os == Os::Linux && !glob.is_plain() {
        file.remark(&origin.field, "on Linux an Edit rule with a wildcard binds the file tools, and not Bash");
        return None;
    }
    (!path.rest.contains('\\')).then_some(glob)
}

/// Only what exists can be mounted.
fn is_missing(file: &File, path: &AbsPath) -> bool {
    file.site.os == Os::Linux && !file.site.is_portable && file.machine.kind(path).is_none()
}

fn can_be_opened(file: &File, path: &AbsPath) -> bool {
    !is_missing(file, path) && file.machine.resolve(path).1.is_empty()
}

/// The placeholder for a missing path stands at its first missing name.
fn with_missing_parents(file: &File, glob: Glob) -> Glob {
    let missing = glob.base().ancestors().take_while(|folder| is_missing(file, folder));
    missing.last().map_or(glob, |folder| file.site.plain(folder))
}
