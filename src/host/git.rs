//! Where git keeps a workspace's history and hooks.
//!
//! A `.git` file may be an agent's work, so it is believed only if the folder that it names points back.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Kind, Machine, Real};
use crate::pattern::AbsPath;

#[derive(Clone, Debug, Default)]
pub struct Git {
    /// The git folder, where that is not `./.git`.
    pub folder: Option<AbsPath>,
    /// `core.hooksPath`.
    pub hooks: Option<AbsPath>,
    /// The `.git` files of the work tree and of its submodules.
    pub pointers: Vec<AbsPath>,
}

pub fn inspect(machine: &Real) -> Git {
    let layout = machine.layout();
    let Some(top) = top(machine) else {
        return Git::default();
    };
    let dot_git = top.join(".git");
    let folder = match machine.kind(&dot_git) {
        Some(Kind::Folder) => Some(dot_git).filter(|_| top != layout.workspace),
        Some(Kind::File) => pointed_to(machine, &top),
        _ => None,
    };
    let ask = || {
        query(
            machine,
            &top,
            &["config", "-z", "--type=path", "--get", "core.hooksPath"],
        )
        .pop()
    };
    let hooks = may_move_hooks(machine, &top).then(ask).flatten();
    let mut trees = vec![top.clone()];
    let mut pointers = Vec::new();
    while let Some(tree) = trees.pop() {
        pointers
            .extend(Some(tree.join(".git")).filter(|file| machine.kind(file) == Some(Kind::File)));
        if machine.kind(&tree.join(".gitmodules")) == Some(Kind::File) {
            let rows = query(
                machine,
                &tree,
                &[
                    "config",
                    "-z",
                    "--file",
                    ".gitmodules",
                    "--get-regexp",
                    r"\.path$",
                ],
            );
            let paths = rows
                .iter()
                .filter_map(|row| Some(machine.resolve(&tree.join(row.split_once('\n')?.1)).0));
            trees.extend(paths.filter(|path| path.is_beneath(&tree)));
        }
    }
    Git {
        folder: folder
            .filter(|folder| is_git_folder(machine, folder) && !layout.home.is_within(folder)),
        hooks: hooks
            .filter(|path| !path.is_empty())
            .map(|path| top.join(&path))
            .filter(|path| !path.is_within(&AbsPath::new("/dev"))),
        pointers,
    }
}

/// Whether a folder has a `.git`, other than the placeholder that `run` puts where one is missing.
pub fn is_work_tree(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).symlink_metadata().is_ok();
    has(".git") && (has(".git/HEAD") || !has(".git/.gitignore"))
}

pub fn tracked(machine: &Real) -> Vec<AbsPath> {
    let Some(top) = top(machine) else {
        return Vec::new();
    };
    query(machine, &top, &["ls-files", "-z"])
        .iter()
        .map(|path| top.join(path))
        .collect()
}

/// The top of the work tree that holds the workspace, if that lies beneath home or apart from it.
fn top(machine: &Real) -> Option<AbsPath> {
    let layout = machine.layout();
    let above = layout
        .workspace
        .ancestors()
        .take_while(|folder| !layout.home.is_within(folder) && *folder != layout.temp());
    [layout.workspace.clone()]
        .into_iter()
        .chain(above)
        .find(|top| is_work_tree(&machine.on_disk(top)))
}

/// False if none of git's usual files can be setting `core.hooksPath`. Asking git costs a tenth of a `run`.
fn may_move_hooks(machine: &Real, top: &AbsPath) -> bool {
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
        .and_then(|git| git.parent()?.parent());
    let systems = [AbsPath::root()]
        .into_iter()
        .chain(prefix)
        .map(|prefix| prefix.join("etc/gitconfig"));
    let users = [layout.home.join(".config")]
        .into_iter()
        .chain(layout.variable("XDG_CONFIG_HOME"));
    let own = [
        layout.home.join(".gitconfig"),
        top.join(".git/config"),
        top.join(".git/config.worktree"),
    ];
    let mentions_them = |file: AbsPath| {
        let path = machine.on_disk(&file);
        let is_small = |found: std::fs::Metadata| found.is_file() && found.len() < 1 << 20;
        let text = path
            .metadata()
            .is_ok_and(is_small)
            .then(|| std::fs::read_to_string(&path).ok())
            .flatten();
        let text = text.map(|text| text.to_ascii_lowercase());
        text.map_or_else(
            || path.exists(),
            |text| text.contains("hookspath") || text.contains("include"),
        )
    };
    !is_usual
        || systems
            .chain(users.map(|folder| folder.join("git/config")))
            .chain(own)
            .any(mentions_them)
}

/// The git folder of the linked worktree or submodule at `top`.
fn pointed_to(machine: &Real, top: &AbsPath) -> Option<AbsPath> {
    let follow = |from: &AbsPath, path: &str| {
        machine
            .resolve_text(&if path.starts_with('/') {
                path.to_owned()
            } else {
                format!("{from}/{path}")
            })
            .0
    };
    let own = follow(
        top,
        line(machine, &top.join(".git"))?.strip_prefix("gitdir: ")?,
    );
    if let Some(back) = line(machine, &own.join("gitdir")) {
        let is_linked =
            follow(&own, &back) == top.join(".git") && own.parent()?.name() == "worktrees";
        return is_linked.then(|| own.join("../.."));
    }
    let config = machine.on_disk(&own.join("config"));
    let back = query(
        machine,
        &AbsPath::root(),
        &[
            "config",
            "-z",
            "--file",
            config.to_str()?,
            "--get",
            "core.worktree",
        ],
    )
    .pop()?;
    (follow(&own, &back) == *top).then_some(own)
}

fn is_git_folder(machine: &Real, folder: &AbsPath) -> bool {
    ["HEAD", "objects"]
        .iter()
        .all(|name| machine.on_disk(&folder.join(name)).exists())
}

fn line(machine: &Real, file: &AbsPath) -> Option<String> {
    const LONGEST: u64 = 8192;
    let mut text = String::new();
    let path = Some(machine.on_disk(file)).filter(|path| path.is_file())?;
    File::open(path)
        .ok()?
        .take(LONGEST)
        .read_to_string(&mut text)
        .ok()?;
    Some(text.trim_end_matches(['\r', '\n']).to_owned())
}

/// The NUL-separated answers of a git command that only reads. Without git there are none.
fn query(machine: &Real, folder: &AbsPath, arguments: &[&str]) -> Vec<String> {
    let layout = machine.layout();
    // No sandbox stands yet, so the system's own comes before one in a folder that a policy may have opened.
    let systems = Some(AbsPath::new("/usr/bin/git"))
        .filter(|git| cfg!(target_os = "linux") && machine.on_disk(git).is_file());
    let output = systems.or_else(|| machine.program("git")).and_then(|git| {
        let mut command = Command::new(machine.on_disk(&git));
        // The repository's own configuration must not get to start a program.
        command
            .args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*"])
            .args(arguments);
        command
            .current_dir(machine.on_disk(folder))
            .env("HOME", machine.on_disk(&layout.home));
        command
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE");
        command
            .stdin(Stdio::null())
            .stderr(Stdio::null())
            .output()
            .ok()
    });
    let text = output
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default();
    text.split_terminator('\0').map(str::to_owned).collect()
}
