//! `filesystem.deny` and `filesystem.ask`, which close a path for reading and writing at once. What
//! the user would be asked about counts as closed.

use std::sync::Arc;

use super::super::paths::{self, Spelt};
use crate::backend::lists::model::file::File;
use crate::policy::Origin;

pub struct Closed<'a> {
    pub path: Spelt<'a>,
    pub origin: Arc<Origin>,
    /// If not, it is only read-only.
    pub is_hidden: bool,
}

pub fn read<'a>(file: &File<'a>) -> Vec<Closed<'a>> {
    let mut all = Vec::new();
    for key in ["sandbox.filesystem.deny", "sandbox.filesystem.ask"] {
        for (entry, item) in file.spread(key, "path") {
            all.extend(paths::of_list(file, &entry).map(|path| Closed {
                path,
                origin: entry.origin,
                is_hidden: item.get("access").is_none(),
            }));
        }
    }
    all
}
