//! Paths for Read, Edit and Write: any deny beats any allow, and the rest needs approval.

use super::paths::Spelt;
use super::permissions::{Mode, Permission, Permissions};
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::with_real_name;
use crate::backend::lists::model::syntax::Syntax;
use crate::bind::{Bound, Rules};
use crate::host::Kind;
use crate::pattern::{AbsPath, Glob, Segment};
use crate::policy::{Origin, Role, Rule, Verdict};

const BLOCK_READS: &str = "permissions.blockReadsOutsideWorkingDirectories";
const BLOCK_WRITES: &str = "permissions.blockWritesOutsideWorkingDirectories";

/// Wherever these stand, no allow rule approves an edit of them.
const PROTECTED: [&str; 17] = [
    ".git",
    ".claude",
    ".husky",
    ".idea",
    ".vscode",
    ".bash_profile",
    ".bashrc",
    ".claude.json",
    ".envrc",
    ".gitconfig",
    ".gitmodules",
    ".mcp.json",
    ".npmrc",
    ".profile",
    ".ripgreprc",
    ".zprofile",
    ".zshrc",
];

type List = Vec<Rule<Glob>>;

pub fn model(file: &File, permissions: &Permissions, bound: &mut Bound) {
    let layout = file.layout;
    let (mut reads, read_allows) = denies_and_allows(file, &permissions.reads);
    let (edit_denies, mut edit_allows) = denies_and_allows(file, &permissions.edits);
    let mut writes = [reads.clone(), edit_denies].concat();

    let folders = permissions
        .folders
        .iter()
        .filter(|(path, _)| file.machine.kind(path) != Some(Kind::File));
    let folders: List = folders
        .map(|(path, origin)| Rule::new(Verdict::Allow, layout.plain(path.clone()), origin))
        .collect();
    if matches!(permissions.mode, Mode::AcceptEdits | Mode::Bypass) {
        let origin = file.origin("permissions.defaultMode");
        edit_allows.extend(
            folders
                .iter()
                .map(|folder| Rule::new(Verdict::Allow, folder.pattern.clone(), &origin)),
        );
    }
    let protected = if permissions.mode == Mode::Bypass {
        Vec::new()
    } else {
        protected(file)
    };
    writes.extend(protected.iter().cloned());

    let fallback = |blocker: Option<&str>| match blocker {
        Some(key) => Rule::new(
            Verdict::Deny,
            layout.plain(AbsPath::root()),
            &file.origin(key),
        ),
        None => Rule::new(
            permissions.fallback(),
            layout.plain(AbsPath::root()),
            &permissions.mode_origin,
        ),
    };
    let read_blocker = Some(BLOCK_READS).filter(|key| file.is_on(key));
    // The tools change no file that they have not read.
    let write_blocker = Some(BLOCK_WRITES)
        .filter(|key| file.is_on(key))
        .or(read_blocker);

    reads.extend(folders.iter().cloned());
    if read_blocker.is_none() {
        // What may be edited may be read.
        reads.extend(
            read_allows
                .into_iter()
                .chain(protected)
                .chain(edit_allows.iter().cloned()),
        );
    }
    match write_blocker {
        Some(_) => writes.extend(within(
            &Rules::new(folders, fallback(write_blocker), layout.case()),
            &edit_allows,
        )),
        None => writes.extend(edit_allows),
    }
    bound.reads = Rules::new(reads, fallback(read_blocker), layout.case());
    bound.writes = Rules::new(writes, fallback(write_blocker), layout.case());
}

fn protected(file: &File) -> List {
    let origin = Origin::built_in(
        Role::Baseline,
        "Claude Code's own list of names whose edits need approval",
    );
    let anywhere = |name: &str| {
        Glob::new(
            &AbsPath::root(),
            &[Segment::AnyDepth, Segment::Name(name.to_owned())],
            file.layout.case(),
        )
    };
    PROTECTED
        .map(|name| Rule::new(Verdict::Deny, anywhere(name), &origin))
        .into()
}

fn denies_and_allows(file: &File, permissions: &[Permission<Spelt>]) -> (List, List) {
    let (layout, mut denies, mut allows) = (file.layout, Vec::new(), Vec::new());
    for Permission {
        effect,
        subject,
        origin,
    } in permissions
    {
        let glob = subject.as_ref().map_or_else(
            || layout.plain(AbsPath::root()),
            |path| path.glob(layout, Syntax::Rule),
        );
        match effect.for_tools() {
            Verdict::Deny => {
                denies.extend(
                    with_real_name(file, glob).map(|glob| Rule::new(Verdict::Deny, glob, origin)),
                );
            }
            Verdict::Allow => allows.push(Rule::new(Verdict::Allow, glob, origin)),
        }
    }
    (denies, allows)
}

/// The parts of `allows` that lie in the folders.
fn within(folders: &Rules<Glob>, allows: &[Rule<Glob>]) -> List {
    let mut parts = Vec::new();
    for allow in allows {
        if folders.decide(allow.pattern.base()).allows() {
            parts.push(allow.clone());
            continue;
        }
        for folder in folders
            .touching(&allow.pattern)
            .map(|folder| folder.pattern.base())
        {
            let inside = allow.pattern.moved(folder, folder).into_iter();
            parts.extend(inside.map(|glob| Rule::new(Verdict::Allow, glob, &allow.origin)));
        }
    }
    parts
}
