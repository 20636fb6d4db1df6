//! The paths that get an entry in the profile, before they are spelt as keys.

use rustc_hash::FxHashMap;

use crate::backend::Access;
use crate::pattern::{AbsPath, Glob};
use crate::policy::Rule;

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub access: Access,
    /// The rule on which the entry's gaps are reported.
    pub cause: &'a Rule<Glob>,
}

#[derive(Default)]
pub struct Entries<'a> {
    pub by_path: FxHashMap<AbsPath, Entry<'a>>,
}

impl<'a> Entries<'a> {
    pub fn insert(&mut self, path: AbsPath, access: Access, cause: &'a Rule<Glob>) {
        self.by_path.insert(path, Entry { access, cause });
    }

    /// The entry for `path`, which is added if there is none.
    pub fn get_or_insert(
        &mut self,
        path: AbsPath,
        access: Access,
        cause: &'a Rule<Glob>,
    ) -> &mut Entry<'a> {
        self.by_path.entry(path).or_insert(Entry { access, cause })
    }

    /// What the entry for `path` itself gives.
    pub fn access_at(&self, path: &AbsPath) -> Option<Access> {
        self.by_path.get(path).map(|entry| entry.access)
    }

    /// The nearest entry above `path`. Where there is none, nothing shows.
    pub fn nearest_above(&self, path: &AbsPath) -> Option<(AbsPath, Entry<'a>)> {
        path.ancestors()
            .find_map(|above| self.by_path.get(&above).map(|entry| (above, *entry)))
    }

    /// What the nearest entry above `path` gives.
    pub fn inherited(&self, path: &AbsPath) -> Option<Access> {
        self.nearest_above(path).map(|(_, entry)| entry.access)
    }

    /// Whether any entry above `path` is writable, even with a read-only one between.
    pub fn is_in_writable(&self, path: &AbsPath) -> bool {
        path.ancestors()
            .any(|above| self.access_at(&above) == Some(Access::Write))
    }

    /// Whether `path` has an entry of its own that forbids writing.
    pub fn closes(&self, path: &AbsPath) -> bool {
        self.access_at(path)
            .is_some_and(|access| access != Access::Write)
    }
}
