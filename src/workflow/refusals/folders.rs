//! The folder that a program owns, which is what an allow should name: `~/.cache/tool`, and neither
//! its forty files nor `~/.cache`.

use std::path::Path;

use crate::host::{Layout, SHARED_IN_HOME};
use crate::pattern::AbsPath;

/// More folders in which each program has a name of its own.
const ALSO_SHARED_IN_HOME: [&str; 10] = [
    ".local/bin",
    ".local/lib",
    ".local/share/pipx",
    ".local/share/pipx/venvs",
    "bin",
    "Library",
    "Library/Application Support",
    "Library/Caches",
    "Library/Logs",
    "Library/Preferences",
];
const SHARED_ELSEWHERE: [&str; 7] = [
    "/opt",
    "/srv",
    "/var/cache",
    "/var/lib",
    "/var/log",
    "/var/tmp",
    "/usr/local/lib",
];
const VARIABLES: [&str; 5] = [
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
];
/// What an installed program has in its folder.
const PARTS_OF_A_PROGRAM: [&str; 4] = ["bin", "lib", "libexec", "node_modules"];

/// What an allow names.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: AbsPath,
    pub is_folder: bool,
}

pub struct Folders<'a> {
    layout: &'a Layout,
    shared: Vec<AbsPath>,
}

impl<'a> Folders<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let in_home = SHARED_IN_HOME.iter().chain(&ALSO_SHARED_IN_HOME);
        let mut shared = Vec::from_iter(in_home.map(|name| layout.home.join(name)));
        shared.extend(SHARED_ELSEWHERE.map(|path| Layout::spelling(layout.os, AbsPath::new(path))));
        shared.extend(VARIABLES.iter().filter_map(|name| layout.variable(name)));
        // What holds home or the workspace is no program's.
        shared.retain(|folder| !layout.home.is_within(folder));
        Self { layout, shared }
    }

    /// Whether opening the folder would open the files of many programs, or other projects.
    pub fn is_too_wide(&self, folder: &AbsPath) -> bool {
        let Layout {
            home, workspace, ..
        } = self.layout;
        let mut held = self.shared.iter().chain([home, workspace]);
        folder.names().count() < 2 || held.any(|own| own.is_within(folder))
    }

    /// The place to open for `path`. `is_new` says that the command wants to make it.
    pub fn place_for(&self, path: &AbsPath, is_folder: bool, is_new: bool) -> Place {
        let mut upwards = std::iter::once(path.clone()).chain(path.ancestors());
        let owned = upwards.find(|at| self.is_a_programs_own(at));
        // A rule can open a missing folder, but for a missing file its folder must be opened.
        let holder = path.parent().filter(|_| is_new && !is_folder);
        let mut wider = [owned, installation(path), holder].into_iter().flatten();
        let chosen = wider.find(|at| !self.is_too_wide(at));
        let chosen = chosen.unwrap_or_else(|| path.clone());
        Place {
            is_folder: is_folder || chosen != *path || Path::new(chosen.as_str()).is_dir(),
            path: chosen,
        }
    }

    fn is_a_programs_own(&self, path: &AbsPath) -> bool {
        path.parent().is_some_and(|folder| {
            self.shared.contains(&folder)
                || (folder == self.layout.home && path.name().starts_with('.'))
        })
    }
}

/// The folder in which a program is installed, if `path` is a part of one.
fn installation(path: &AbsPath) -> Option<AbsPath> {
    let parts = path.ancestors();
    let parts = parts.filter(|folder| PARTS_OF_A_PROGRAM.contains(&folder.name()));
    let top = parts.last()?.parent()?;
    (!top.is_within(&AbsPath::new("/usr"))).then_some(top)
}
