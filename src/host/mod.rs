//! All that is asked of a machine: its files, its `PATH` and git. Knows no policy.

mod git;
mod layout;
mod links;
mod os;
mod portable;
mod real;
mod search;

pub use git::{Git, is_work_tree};
pub use layout::Layout;
pub use links::{Link, MOST_LINKS};
pub use os::Os;
pub use portable::Portable;
pub use real::Real;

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

    /// Whether a folder above `path` forbids the look, so that something may be there although `kind` finds nothing.
    fn is_barred(&self, _path: &AbsPath) -> bool {
        false
    }

    /// What stands in a folder, in order.
    fn children(&self, folder: &AbsPath) -> Vec<AbsPath>;

    /// Searches beneath the bases of `globs`, following no link.
    fn search(&self, _globs: &[&Glob]) -> Found {
        Found::default()
    }

    fn git(&self) -> Git {
        Git::default()
    }

    /// The files that git tracks in the work tree that holds the workspace.
    fn tracked(&self) -> Vec<AbsPath> {
        Vec::new()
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

    /// Where a program on the `PATH` really is.
    fn program(&self, _name: &str) -> Option<AbsPath> {
        None
    }

    /// Where `path` really is, and the links on the way there. Missing names are kept as they are.
    fn resolve(&self, path: &AbsPath) -> (AbsPath, Vec<Link>) {
        links::resolve(self, path.as_str())
    }

    /// Whether `path` is the real name. One in a loop of links is not, though following them may lead back to it.
    fn is_real(&self, path: &AbsPath) -> bool {
        let (real, links) = self.resolve(path);
        real == *path && links.is_empty()
    }

    /// The same as `resolve` for a path with `..`, which goes up from where a link leads.
    fn resolve_text(&self, path: &str) -> (AbsPath, Vec<Link>) {
        links::resolve(self, path)
    }
}
