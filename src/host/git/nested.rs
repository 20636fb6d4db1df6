//! Finds the repositories beneath a folder.
//!
//! A search of a large tree takes longer than all the rest of a start. So a start looks only at the
//! top of it, and adds the repositories that earlier searches have found.

use std::collections::{BTreeSet, VecDeque};
use std::fs;

use super::keys::may_run_a_program;
use super::named::Survey;
use super::pointers::{common_folder, git_folder, is_git_folder};
use crate::diagnostic::{Failure, Result};
use crate::host::repository::GENERATED;
use crate::host::{Kind, Layout, Machine, Repository, write_private_file};
use crate::pattern::AbsPath;

/// How much a start reads. Opening a folder counts as [`OPENING`] names.
const NAMES_AT_A_START: usize = 3000;
const OPENING: usize = 40;
const PLAIN_SIZE: u64 = 1 << 16;

pub fn repositories(machine: &dyn Machine, place: &AbsPath) -> Vec<Repository> {
    let mut found = search(machine, place, NAMES_AT_A_START);
    found.extend(remembered(machine).filter(|path| path.is_within(place)));
    let described = found.into_iter().map(|path| describe(machine, path));
    described.flatten().collect()
}

/// Every repository of the workspace, at any depth.
pub fn all_in_workspace(machine: &dyn Machine) -> BTreeSet<AbsPath> {
    search(machine, &machine.layout().workspace, usize::MAX)
}

/// From now on each of `found` is protected, however large the tree grows round it.
pub fn remember(machine: &dyn Machine, mut found: BTreeSet<AbsPath>) -> Result<()> {
    if found.is_empty() {
        return Ok(());
    }
    let known = BTreeSet::from_iter(remembered(machine));
    if found.is_subset(&known) {
        return Ok(());
    }
    found.extend(known);
    let names = Vec::from_iter(found.iter().map(AbsPath::as_str));
    let text = serde_json::to_string_pretty(&names).map_err(|error| Failure(error.to_string()))?;
    write_private_file(record(machine.layout()).as_ref(), &text)
}

fn record(layout: &Layout) -> AbsPath {
    let name = format!("repositories/{}.json", layout.workspace_key());
    layout.records().join(&name)
}

/// A command can take away the right to search a folder, and give it back at the next run.
fn remembered(machine: &dyn Machine) -> impl Iterator<Item = AbsPath> {
    let text = fs::read(record(machine.layout())).unwrap_or_default();
    let names: Vec<String> = serde_json::from_slice(&text).unwrap_or_default();
    let paths = names.into_iter().map(|name| AbsPath::new(&name));
    paths.filter(|path| machine.kind(path).is_some() || machine.is_barred(path))
}

/// Each `.git` and each bare repository but the workspace's own, level by level.
fn search(machine: &dyn Machine, place: &AbsPath, mut names_left: usize) -> BTreeSet<AbsPath> {
    let mut found = BTreeSet::new();
    let mut folders = VecDeque::from([place.clone()]);
    while let Some(folder) = folders.pop_front() {
        if folder.name().ends_with(".git") && is_git_folder(machine, &folder) {
            found.insert(folder);
            continue;
        }
        if names_left == 0 {
            break;
        }
        names_left = names_left.saturating_sub(OPENING);
        let entries = fs::read_dir(machine.on_disk(&folder)).into_iter().flatten();
        let mut inside = Vec::new();
        for entry in entries.flatten().take(names_left) {
            names_left -= 1;
            let name = entry.file_name();
            match name.to_str() {
                Some(".git") => drop(found.insert(folder.join(".git"))),
                Some(name) if GENERATED.contains(&name) => {}
                Some(name) if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                    inside.push(folder.join(name));
                }
                _ => {}
            }
        }
        inside.sort();
        folders.extend(inside);
    }
    found.remove(&machine.layout().workspace.join(".git"));
    found
}

fn describe(machine: &dyn Machine, found_as: AbsPath) -> Option<Repository> {
    let folder = git_folder(machine, &found_as)?;
    let is_pointer = machine.kind(&found_as) == Some(Kind::File);
    // A linked worktree has its repository's hooks and settings, and must stay removable.
    if is_pointer && (common_folder(machine, &folder) != folder || !is_git_folder(machine, &folder))
    {
        return None;
    }
    let is_bare = found_as.name() != ".git";
    let top = found_as.parent().filter(|_| !is_bare);
    let top = top.unwrap_or_else(|| folder.clone());
    let mut survey = Survey::new(machine, &top);
    // Git refuses to work with settings that it cannot list, and they stay as they are.
    let _ = survey.read_repository(&folder, false);
    survey.read_moved_hooks();
    let mut named = survey.named;
    // An agent may have made this repository, so its word counts only within its own tree.
    named.retain(|named| named.path.is_beneath(&top));
    Some(Repository {
        // Git would prefer a `.git` inside a bare repository to the repository itself.
        pointer: (is_pointer || is_bare).then(|| top.join(".git")),
        runs_programs: runs_programs(machine, &folder),
        found_as,
        folder,
        named,
    })
}

fn runs_programs(machine: &dyn Machine, folder: &AbsPath) -> bool {
    let settings = machine.on_disk(&folder.join("config"));
    let is_plain = settings
        .metadata()
        .is_ok_and(|found| found.is_file() && found.len() < PLAIN_SIZE)
        && fs::read_to_string(settings).is_ok_and(|text| !may_run_a_program(&text));
    let hooks = machine.children(&folder.join("hooks"));
    !is_plain || hooks.iter().any(|hook| !hook.name().contains('.'))
}
