//! A machine in memory: a plain repository without links, the same everywhere.

use rustc_hash::FxHashMap;

use super::{Kind, Machine, Site};
use crate::pattern::AbsPath;

pub struct Portable {
    site: Site,
    entries: FxHashMap<AbsPath, Kind>,
}

impl Portable {
    pub fn new(site: Site) -> Self {
        let git = site.workspace.join(".git");
        let files = [git.join("config")].into_iter().chain(site.sealed.iter().cloned());
        let folders = [site.home.clone(), site.temp(), git.join("hooks")];
        let mut entries = FxHashMap::default();
        for (path, kind) in files.map(|path| (path, Kind::File)).chain(folders.map(|path| (path, Kind::Folder))) {
            entries.extend(path.ancestors().map(|folder| (folder, Kind::Folder)));
            entries.insert(path, kind);
        }
        Self { site, entries }
    }
}

impl Machine for Portable {
    fn site(&self) -> &Site {
        &self.site
    }

    fn kind(&self, path: &AbsPath) -> Option<Kind> {
        self.entries.get(path).cloned()
    }

    fn children(&self, folder: &AbsPath) -> Vec<AbsPath> {
        let mut children: Vec<_> =
            self.entries.keys().filter(|path| path.parent().as_ref() == Some(folder)).cloned().collect();
        children.sort();
        children
    }

    fn resolve(&self, path: &AbsPath) -> (AbsPath, Vec<crate::policy::Link>) {
        (path.clone(), Vec::new())
    }
}
