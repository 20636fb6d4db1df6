//! A machine in memory: a plain repository without links, the same everywhere.

use rustc_hash::FxHashMap;

use super::{Found, Kind, Layout, Link, Machine};
use crate::pattern::{AbsPath, Glob};

pub struct Portable {
    layout: Layout,
    entries: FxHashMap<AbsPath, Kind>,
}

impl Portable {
    pub fn new(layout: Layout) -> Self {
        let git = layout.workspace.join(".git");
        let files = [git.join("config")]
            .into_iter()
            .chain(layout.own_files.iter().cloned());
        let folders = [layout.home.clone(), layout.temp(), git.join("hooks")];
        let mut entries = FxHashMap::default();
        for (path, kind) in files
            .map(|path| (path, Kind::File))
            .chain(folders.map(|path| (path, Kind::Folder)))
        {
            entries.extend(path.ancestors().map(|folder| (folder, Kind::Folder)));
            entries.insert(path, kind);
        }
        Self { layout, entries }
    }
}

impl Machine for Portable {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn kind(&self, path: &AbsPath) -> Option<Kind> {
        self.entries.get(path).cloned()
    }

    fn children(&self, folder: &AbsPath) -> Vec<AbsPath> {
        let mut children: Vec<_> = self
            .entries
            .keys()
            .filter(|path| path.parent().as_ref() == Some(folder))
            .cloned()
            .collect();
        children.sort();
        children
    }

    fn resolve(&self, path: &AbsPath) -> (AbsPath, Vec<Link>) {
        (path.clone(), Vec::new())
    }

    /// Only what lies in the workspace can match. The other names differ from one user to the next.
    fn search(&self, globs: &[&Glob]) -> Found {
        let mut found = Found::default();
        for path in self.entries.keys() {
            if path.is_beneath(&self.layout.workspace)
                && globs.iter().any(|glob| glob.starts_at(path))
            {
                found.matches.push(path.clone());
            }
        }
        found.matches.sort();
        found
    }
}
