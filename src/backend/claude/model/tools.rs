//! Paths for Read, Edit and Write: any deny beats any allow, and the rest needs approval.

use super::paths::Spelt;
use super::permissions::{Mode, Permission, Permissions};
use crate::backend::beneath;
use crate::backend::claude::built_in::{GUARDED_FILES, GUARDED_FOLDERS, anywhere};
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{List, with_real_name};
use crate::backend::lists::model::syntax::Syntax;
use crate::bind::{Bound, Rules};
use crate::host::Kind;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

const BLOCK_READS: [&str; 2] = [
    "permissions.blockReadsOutsideWorkingDirectories",
    "permissions.blockFileToolReadsOutsideWorkingDirectories",
];
const BLOCK_WRITES: &str = "permissions.blockWritesOutsideWorkingDirectories";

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

    let read_blocker = BLOCK_READS.into_iter().find(|key| file.is_on(key));
    // The tools change no file that they have not read.
    let write_blocker = if file.is_on(BLOCK_WRITES) {
        Some(BLOCK_WRITES)
    } else {
        read_blocker
    };
    let mut read_fallback = fallback(file, permissions, read_blocker);
    if permissions.mode == Mode::Auto && read_blocker.is_none() {
        let origin = file.origin("permissions.defaultMode");
        read_fallback = Rule::new(Verdict::Allow, read_fallback.pattern, &origin);
    }
    let write_fallback = fallback(file, permissions, write_blocker);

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
    if write_blocker.is_some() {
        let folders = Rules::new(folders, write_fallback.clone(), layout.case());
        edit_allows = within(&folders, &edit_allows);
    }
    writes.extend(edit_allows);
    bound.reads = Rules::new(reads, read_fallback, layout.case());
    bound.writes = Rules::new(writes, write_fallback, layout.case());
}

/// What no rule decides is up to the mode, unless the key `blocker` denies it.
fn fallback(file: &File, permissions: &Permissions, blocker: Option<&str>) -> Rule<Glob> {
    let everywhere = file.layout.plain(AbsPath::root());
    match blocker {
        Some(key) => Rule::new(Verdict::Deny, everywhere, &file.origin(key)),
        None => Rule::new(permissions.fallback(), everywhere, &permissions.mode_origin),
    }
}

fn protected(file: &File) -> List {
    let origin = Origin::built_in(
        Role::Baseline,
        "Claude Code's own list of names whose edits need approval",
    );
    let mut list = List::new();
    for name in GUARDED_FOLDERS {
        list.push(Rule::new(
            Verdict::Deny,
            anywhere(file.layout, name),
            &origin,
        ));
    }
    for name in GUARDED_FILES {
        let rule = Rule::new(Verdict::Deny, anywhere(file.layout, name), &origin);
        list.push(rule.excepting([&beneath(&rule.pattern)]));
    }
    list
}

fn denies_and_allows(file: &File, permissions: &[Permission<Spelt>]) -> (List, List) {
    let layout = file.layout;
    let blindness = Origin::built_in(Role::Baseline, "a rule that ignores letter case");
    let mut rules = Vec::new();
    // These come last, so that a path which a rule spells out is decided in that rule's name.
    let mut in_any_case = Vec::new();
    for Permission {
        effect,
        subject,
        origin,
    } in permissions
    {
        let verdict = effect.for_tools();
        let Some(path) = subject else {
            rules.push(Rule::new(verdict, layout.plain(AbsPath::root()), origin));
            continue;
        };
        let glob = path.glob(layout, Syntax::Rule);
        let blind = glob.in_any_case(&path.start);
        in_any_case.extend(blind.map(|glob| Rule::new(verdict, glob, &blindness)));
        match verdict {
            Verdict::Deny => rules
                .extend(with_real_name(file, glob).map(|glob| Rule::new(verdict, glob, origin))),
            Verdict::Allow => rules.push(Rule::new(verdict, glob, origin)),
        }
    }
    rules.into_iter().chain(in_any_case).partition(Rule::denies)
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
