//! Finds where git keeps a workspace's history and hooks.
//!
//! A `.git` file may be an agent's work, so it is believed only if the folder that it names points
//! back.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::command::Git;
use crate::diagnostic::Result;
use crate::host::{GitFacts, Kind, Machine, work_tree};
use crate::pattern::AbsPath;

const LARGEST_SETTINGS: u64 = 1 << 20;
const LONGEST_POINTER: u64 = 8192;

pub fn inspect(machine: &dyn Machine) -> Result<GitFacts> {
    let layout = machine.layout();
    let Some(top) = top(machine) else {
        return Ok(GitFacts::default());
    };
    let dot_git = top.join(".git");
    let folder = match machine.kind(&dot_git) {
        Some(Kind::Folder) if top != layout.workspace => Some(dot_git),
        Some(Kind::File) => pointed_to(machine, &top)?,
        _ => None,
    };
    Ok(GitFacts {
        folder: folder
            .filter(|folder| is_git_folder(machine, folder) && !layout.home.is_within(folder)),
        hooks: hooks(machine, &top)?,
        pointers: pointers(machine, &top)?,
    })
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

fn hooks(machine: &dyn Machine, top: &AbsPath) -> Result<Option<AbsPath>> {
    if !may_move_hooks(machine, top) {
        return Ok(None);
    }
    let setting = git_in(machine, top)?
        .settings(&["--type=path", "--get", "core.hooksPath"])?
        .pop();
    let folder = setting
        .filter(|path| !path.is_empty())
        .map(|path| top.join(&path));
    Ok(folder.filter(|path| !path.is_within(&AbsPath::new("/dev"))))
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

/// False if none of git's usual files can be setting `core.hooksPath`. Asking git costs a tenth of
/// a `run`.
fn may_move_hooks(machine: &dyn Machine, top: &AbsPath) -> bool {
    let layout = machine.layout();
    let is_usual = cfg!(target_os = "linux")
        && machine.kind(&top.join(".git")) == Some(Kind::Folder)
        && machine.kind(&top.join(".git/commondir")).is_none()
        && !layout
            .variables
            .keys()
            .any(|name| name.starts_with("GIT_CONFIG") || name == "GIT_COMMON_DIR");
    let prefix = machine
        .program("git")
        .and_then(|git| git.real.parent()?.parent());
    let mut files = vec![
        AbsPath::new("/etc/gitconfig"),
        layout.home.join(".config/git/config"),
        layout.home.join(".gitconfig"),
        top.join(".git/config"),
        top.join(".git/config.worktree"),
    ];
    files.extend(prefix.map(|prefix| prefix.join("etc/gitconfig")));
    files.extend(
        layout
            .variable("XDG_CONFIG_HOME")
            .map(|folder| folder.join("git/config")),
    );
    !is_usual
        || files
            .iter()
            .any(|file| may_mention_hooks(&machine.on_disk(file)))
}

fn may_mention_hooks(settings: &Path) -> bool {
    let is_small = settings
        .metadata()
        .is_ok_and(|found| found.is_file() && found.len() < LARGEST_SETTINGS);
    if is_small && let Ok(text) = fs::read_to_string(settings) {
        let text = text.to_ascii_lowercase();
        return text.contains("hookspath") || text.contains("include");
    }
    settings.exists()
}

/// The git folder of the linked worktree or submodule at `top`.
fn pointed_to(machine: &dyn Machine, top: &AbsPath) -> Result<Option<AbsPath>> {
    let pointer = first_line(machine, &top.join(".git")).unwrap_or_default();
    let Some(named) = pointer.strip_prefix("gitdir: ") else {
        return Ok(None);
    };
    let folder = follow(machine, top, named);
    if let Some(back) = first_line(machine, &folder.join("gitdir")) {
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

/// The real name of `path`, which may be relative to `from`.
fn follow(machine: &dyn Machine, from: &AbsPath, path: &str) -> AbsPath {
    let whole = if path.starts_with('/') {
        path.to_owned()
    } else {
        format!("{from}/{path}")
    };
    machine.resolve_text(&whole).0
}

fn is_git_folder(machine: &dyn Machine, folder: &AbsPath) -> bool {
    ["HEAD", "objects"]
        .iter()
        .all(|name| machine.on_disk(&folder.join(name)).exists())
}

fn first_line(machine: &dyn Machine, file: &AbsPath) -> Option<String> {
    let path = machine.on_disk(file);
    if !path.is_file() {
        return None;
    }
    let mut text = String::new();
    File::open(path)
        .ok()?
        .take(LONGEST_POINTER)
        .read_to_string(&mut text)
        .ok()?;
    Some(text.trim_end_matches(['\r', '\n']).to_owned())
}
