//! Finds where git keeps a workspace's history and hooks.
//!
//! A `.git` file may be an agent's work, so it is believed only if the folder that it names points
//! back.

use super::command::Git;
use super::named::Survey;
use super::pointers::{alternates, common_folder, follow, git_folder, is_git_folder, short_text};
use crate::diagnostic::Result;
use crate::host::{GitFacts, Kind, Machine, work_tree};
use crate::pattern::AbsPath;

pub fn inspect(machine: &dyn Machine) -> Result<GitFacts> {
    let layout = machine.layout();
    let top = top(machine);
    let mut survey = Survey::new(machine, top.as_ref().unwrap_or(&layout.workspace));
    survey.read_users_settings()?;
    let Some(top) = &top else {
        return Ok(GitFacts {
            named: survey.named,
            ..GitFacts::default()
        });
    };
    let dot_git = top.join(".git");
    let folder = match machine.kind(&dot_git) {
        Some(Kind::Folder) if *top != layout.workspace => Some(dot_git.clone()),
        Some(Kind::File) => pointed_to(machine, top)?,
        _ => None,
    };
    let mut facts = GitFacts {
        folder: folder
            .filter(|folder| is_git_folder(machine, folder) && !layout.home.is_within(folder)),
        pointers: pointers(machine, top)?,
        ..GitFacts::default()
    };
    if let Some(own) = git_folder(machine, &dot_git) {
        let common = common_folder(machine, &own);
        let is_believed = common == *facts.folder.as_ref().unwrap_or(&dot_git);
        survey.read_repository(&own, is_believed)?;
        facts.alternates = alternates(machine, &common);
        facts.unproven = (!is_believed && is_git_folder(machine, &common)).then_some(common);
    }
    survey.read_settings_in_variables()?;
    survey.read_moved_hooks();
    facts.hooks = survey.hooks;
    facts.named = survey.named;
    Ok(facts)
}

pub fn tracked(machine: &dyn Machine) -> Result<Vec<AbsPath>> {
    let Some(top) = top(machine) else {
        return Ok(Vec::new());
    };
    // Where there is no git, nothing can show a tracked file.
    let Ok(git) = git_in(machine, &top) else {
        return Ok(Vec::new());
    };
    let names = git.text(&["ls-files", "-z"])?;
    Ok(names
        .split_terminator('\0')
        .map(|name| top.join(name))
        .collect())
}

fn git_in(machine: &dyn Machine, folder: &AbsPath) -> Result<Git> {
    Git::about_workspace(machine, &machine.on_disk(folder))
}

/// The top of the work tree that holds the workspace, if that lies beneath home or apart from it.
fn top(machine: &dyn Machine) -> Option<AbsPath> {
    let layout = machine.layout();
    let top = machine.named(work_tree(&machine.on_disk(&layout.workspace))?)?;
    let is_too_high = layout.home.is_within(&top) || top == layout.temp();
    (top == layout.workspace || !is_too_high).then_some(top)
}

/// The `.git` files of the work tree at `top`, and of its submodules at any depth.
fn pointers(machine: &dyn Machine, top: &AbsPath) -> Result<Vec<AbsPath>> {
    let mut trees = vec![top.clone()];
    let mut pointers = Vec::new();
    while let Some(tree) = trees.pop() {
        if machine.kind(&tree.join(".git")) == Some(Kind::File) {
            pointers.push(tree.join(".git"));
        }
        if machine.kind(&tree.join(".gitmodules")) != Some(Kind::File) {
            continue;
        }
        let rows = git_in(machine, &tree)?.settings(&[
            "--file",
            ".gitmodules",
            "--get-regexp",
            r"\.path$",
        ])?;
        for (_key, path) in rows.iter().filter_map(|row| row.split_once('\n')) {
            let submodule = machine.resolve(&tree.join(path)).0;
            if submodule.is_beneath(&tree) {
                trees.push(submodule);
            }
        }
    }
    Ok(pointers)
}

/// The git folder of the linked worktree or submodule at `top`.
fn pointed_to(machine: &dyn Machine, top: &AbsPath) -> Result<Option<AbsPath>> {
    let pointer = short_text(machine, &top.join(".git")).unwrap_or_default();
    let Some(named) = pointer.strip_prefix("gitdir: ") else {
        return Ok(None);
    };
    let folder = follow(machine, top, named);
    if let Some(back) = short_text(machine, &folder.join("gitdir")) {
        let is_linked = follow(machine, &folder, &back) == top.join(".git")
            && folder
                .parent()
                .is_some_and(|above| above.name() == "worktrees");
        return Ok(is_linked.then(|| folder.join("../..")));
    }
    let settings = machine.on_disk(&folder.join("config"));
    let query = [
        "--file",
        &settings.to_string_lossy(),
        "--get",
        "core.worktree",
    ];
    let back = git_in(machine, &AbsPath::root())?.settings(&query)?.pop();
    let points_back = back.is_some_and(|back| follow(machine, &folder, &back) == *top);
    Ok(points_back.then_some(folder))
}
