//! What srt keeps read-only by itself.

use crate::backend::lists::model::file::File;
use crate::backend::lists::model::mounts::{List, with_missing_parents};
use crate::backend::lists::model::protected::{FILES, FOLDERS};
use crate::host::{Kind, Os};
use crate::pattern::{AbsPath, Glob, Segment};
use crate::policy::{Origin, Role, Rule, Verdict};

const USUAL_DEPTH: u64 = 3;

pub fn names(file: &File) -> List {
    let layout = file.layout;
    let origin = Origin::built_in(Role::Baseline, "srt's own list of read-only names");
    let globs: Vec<Glob> = match layout.os {
        Os::Macos => FILES
            .into_iter()
            .chain(FOLDERS)
            .chain(in_git(file))
            .map(|name| at_any_depth(file, name))
            .collect(),
        Os::Linux => paths_on_linux(file)
            .into_iter()
            .map(|path| with_missing_parents(file, layout.plain(path)))
            .collect(),
    };
    globs
        .into_iter()
        .map(|glob| Rule::new(Verdict::Deny, glob, &origin))
        .collect()
}

/// The names at the top of the workspace, and those that a search finds beneath it.
fn paths_on_linux(file: &File) -> Vec<AbsPath> {
    let workspace = &file.layout.workspace;
    let names = FILES.iter().chain(&FOLDERS);
    let mut paths: Vec<AbsPath> = names.map(|name| workspace.join(name)).collect();
    let git = workspace.join(".git");
    match file.machine.kind(&git) {
        Some(Kind::Folder) => paths.extend(in_git(file).map(|name| workspace.join(name))),
        Some(Kind::File) => paths.push(git),
        Some(Kind::Link(_)) | None => {}
    }
    let depth = file
        .get("mandatoryDenySearchDepth")
        .and_then(|depth| depth.as_u64());
    search(file, workspace, depth.unwrap_or(USUAL_DEPTH), &mut paths);
    paths
}

fn in_git(file: &File) -> impl Iterator<Item = &'static str> {
    let names: &[&str] = if file.is_on("filesystem.allowGitConfig") {
        &[".git/hooks"]
    } else {
        &[".git/hooks", ".git/config"]
    };
    names.iter().copied()
}

fn at_any_depth(file: &File, name: &str) -> Glob {
    let names = name.split('/').map(|name| Segment::Name(name.into()));
    Glob::new(
        &file.layout.workspace,
        &Vec::from_iter([Segment::AnyDepth].into_iter().chain(names)),
        file.layout.case(),
    )
}

/// Files are found `depth` levels down and in any letter case, and a folder by a file inside it.
fn search(file: &File, folder: &AbsPath, depth: u64, found: &mut Vec<AbsPath>) {
    let goes_on = depth > 1 && folder.name() != "node_modules";
    if goes_on {
        found.extend(
            FOLDERS
                .iter()
                .map(|name| folder.join(name))
                .filter(|path| holds_a_file(file, path)),
        );
        if holds_a_file(file, &folder.join(".git")) {
            found.extend(in_git(file).map(|name| folder.join(name)));
        }
    }
    for child in file.machine.children(folder) {
        if FILES
            .iter()
            .any(|name| name.eq_ignore_ascii_case(child.name()))
            && file.machine.kind(&child) == Some(Kind::File)
        {
            found.push(child);
        } else if goes_on && file.machine.kind(&child) == Some(Kind::Folder) {
            search(file, &child, depth - 1, found);
        }
    }
}

fn holds_a_file(file: &File, folder: &AbsPath) -> bool {
    let children = file.machine.children(folder);
    children
        .iter()
        .any(|child| file.machine.kind(child) == Some(Kind::File))
}
