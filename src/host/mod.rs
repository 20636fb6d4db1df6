//! All that is asked of a machine: its files, its `PATH` and git. Knows no policy.

mod git;
mod layout;
mod links;
mod os;
mod portable;
mod process;
mod processors;
mod programs;
mod real;
mod repository;
mod search;
mod variables;
mod write;

pub use git::{
    ChangedPath, Git, History, all_in_workspace as all_repositories,
    remember as remember_repositories,
};
pub use layout::{Layout, SHARED_IN_HOME};
pub use links::{Link, MOST_LINKS};
pub use os::Os;
pub use portable::Portable;
pub use process::{absolute, current_folder, own_home, own_program, own_variables};
pub use processors::Processor;
pub use programs::{Program, hear, program_folders};
pub use real::Real;
pub use repository::{GitFacts, Named, Purpose, Repository, work_tree};
pub use variables::paths_in_variables;
pub use write::{
    ORDINARY_FILE, PRIVATE_FILE, create_file, make_private_folder, remove_drafts, write_file,
    write_private_file,
};

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
use crate::pattern::{AbsPath, Glob};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Folder,
    /// Anything that is neither a folder nor a link.
    File,
    Link(String),
}

/// What a search for wildcards met.
#[derive(Debug, Default)]
pub struct Found {
    pub matches: Vec<AbsPath>,
    pub links: Vec<AbsPath>,
    /// Folders that could not be searched, or that hold a match which no artifact can name.
    pub unsearched: Vec<AbsPath>,
}

pub trait Machine {
    fn layout(&self) -> &Layout;

    /// What stands at `path`, without following a link in its last name.
    fn kind(&self, path: &AbsPath) -> Option<Kind>;

    /// Whether a folder above `path` forbids the look, so that something may be there although
    /// `kind` finds nothing.
    fn is_barred(&self, _path: &AbsPath) -> bool {
        false
    }

    /// Whether a folder is another user's, and takes no new name from this one.
    fn is_out_of_reach(&self, _folder: &AbsPath) -> bool {
        false
    }

    /// Whether a repository keeps its references in a reftable.
    fn has_reftable(&self, _git_folder: &AbsPath) -> bool {
        false
    }

    /// What stands in a folder, in order.
    fn children(&self, folder: &AbsPath) -> Vec<AbsPath>;

    /// What a file of text holds.
    fn text(&self, _file: &AbsPath) -> Option<String> {
        None
    }

    /// Searches beneath the bases of `globs`, following no link.
    fn search(&self, _globs: &[&Glob]) -> Found {
        Found::default()
    }

    fn git(&self) -> GitFacts {
        GitFacts::default()
    }

    /// Those at or beneath `place`, but for the workspace's own.
    fn repositories(&self, _place: &AbsPath) -> Vec<Repository> {
        Vec::new()
    }

    /// The files that git tracks in the work tree that holds the workspace.
    fn tracked(&self) -> Result<Vec<AbsPath>> {
        Ok(Vec::new())
    }

    fn has_second_hard_link(&self, _file: &AbsPath) -> bool {
        false
    }

    fn is_socket(&self, _path: &AbsPath) -> bool {
        false
    }

    /// Whether fencec runs as the machine's administrator.
    fn is_root(&self) -> bool {
        false
    }

    /// The Unix sockets that processes have bound.
    fn sockets(&self) -> Vec<AbsPath> {
        Vec::new()
    }

    /// Every program of this name on the `PATH`, in order.
    fn programs(&self, _name: &str) -> Vec<Program> {
        Vec::new()
    }

    /// The first of them outside the workspace, where it could be an agent's work.
    fn program(&self, name: &str) -> Option<Program> {
        let Layout {
            home, workspace, ..
        } = self.layout();
        let mut found = self.programs(name).into_iter();
        found.find(|program| !program.real.is_within(workspace) || home.is_within(workspace))
    }

    /// Compiling for macOS on Linux, the paths have a Mac's spelling and the disk does not.
    fn on_disk(&self, path: &AbsPath) -> PathBuf {
        if self.layout().os == Os::Macos && Os::CURRENT != Os::Macos {
            for prefix in ["/private", "/System/Volumes/Data"] {
                if let Some(rest) = path.relative_to(&AbsPath::new(prefix)) {
                    return AbsPath::new(rest).as_str().into();
                }
            }
        }
        path.as_str().into()
    }

    /// The reverse of `on_disk`. None for a path that is not UTF-8.
    fn named(&self, path: &Path) -> Option<AbsPath> {
        Some(Layout::spelling(
            self.layout().os,
            AbsPath::new(path.to_str()?),
        ))
    }

    /// Where `path` really is, and the links on the way there. Missing names are kept as they are.
    fn resolve(&self, path: &AbsPath) -> (AbsPath, Vec<Link>) {
        if links::is_plainly_real(self, path) {
            return (path.clone(), Vec::new());
        }
        links::resolve(self, path.as_str())
    }

    /// Whether `path` is the real name. One in a loop of links is not, though following them may
    /// lead back to it.
    fn is_real(&self, path: &AbsPath) -> bool {
        let (real, links) = self.resolve(path);
        real == *path && links.is_empty()
    }

    /// The same as `resolve` for a path with `..`, which goes up from where a link leads.
    fn resolve_text(&self, path: &str) -> (AbsPath, Vec<Link>) {
        links::resolve(self, path)
    }
}
