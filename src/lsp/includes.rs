//! Which file includes which, so that a file can be judged as part of its policy.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::buffers::{Buffers, key_beside, key_of};
use crate::host::work_tree;
use crate::syntax::{self, Kind};

/// The search for policies looks at so many names, the nearest first.
const MOST_NAMES: usize = 20_000;
const SKIPPED: [&str; 4] = [".git", ".venv", "node_modules", "target"];

/// Each file's own includes, by key.
#[derive(Default)]
pub struct Includes(BTreeMap<String, Vec<String>>);

impl Includes {
    /// Reads the open files and the policies around them. `folders` are the editor's.
    pub fn survey(buffers: &Buffers, folders: &[PathBuf]) -> Self {
        let (mut includes, mut searched) = (Self::default(), BTreeSet::new());
        let paths = buffers
            .0
            .values()
            .filter_map(|buffer| buffer.path.as_deref());
        let around: Vec<String> = paths
            .flat_map(|path| policies_around(path, folders, &mut searched))
            .collect();
        includes.learn(
            buffers
                .0
                .values()
                .map(|buffer| buffer.key.clone())
                .chain(around)
                .collect(),
            buffers,
        );
        includes
    }

    pub fn update(&mut self, key: &str, buffers: &Buffers) {
        self.0.remove(key);
        self.learn(vec![key.to_owned()], buffers);
    }

    fn learn(&mut self, mut keys: Vec<String>, buffers: &Buffers) {
        while let Some(key) = keys.pop() {
            if !self.0.contains_key(&key)
                && let Ok(document) = buffers.document(&key)
            {
                let own: Vec<String> = included(&document.bytes)
                    .iter()
                    .map(|path| key_beside(&key, path))
                    .collect();
                keys.extend(own.iter().cloned());
                self.0.insert(key, own);
            }
        }
    }

    /// The files that lead to `key` and that nothing includes, which may be that file itself. A loop has none.
    pub fn policies_of<'a>(&'a self, key: &'a str) -> Vec<&'a str> {
        let (mut seen, mut pending, mut found) = (BTreeSet::from([key]), vec![key], Vec::new());
        while let Some(key) = pending.pop() {
            let including = self
                .0
                .iter()
                .filter(|(_, own)| own.iter().any(|own| own == key));
            let including: Vec<&str> = including.map(|(from, _)| from.as_str()).collect();
            found.extend(including.is_empty().then_some(key));
            pending.extend(including.into_iter().filter(|from| seen.insert(from)));
        }
        found
    }
}

fn included(bytes: &[u8]) -> Vec<String> {
    let text = syntax::decode(bytes).0;
    // Most files include nothing, and are then spared a second parse with each edit.
    if !text.to_ascii_lowercase().contains("include") {
        return Vec::new();
    }
    let tree = syntax::parse(&text, 0);
    let statements = tree
        .statements
        .iter()
        .flat_map(|statement| statement.body().iter().chain([statement]));
    let paths = statements.filter_map(|statement| match &statement.kind {
        Kind::Include(path) => Some(path.plain()),
        _ => None,
    });
    paths.collect()
}

/// In the file's repository, else in the editor's folder that holds it, else in its own.
fn policies_around(
    file: &Path,
    folders: &[PathBuf],
    searched: &mut BTreeSet<PathBuf>,
) -> Vec<String> {
    let editors = || {
        folders
            .iter()
            .map(PathBuf::as_path)
            .find(|folder| file.starts_with(folder))
    };
    let Some(top) = work_tree(file).or_else(editors).or(file.parent()) else {
        return Vec::new();
    };
    let above = file
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(top));
    let mut pending: VecDeque<PathBuf> = above.map(Path::to_owned).collect();
    let (mut found, mut left) = (Vec::new(), MOST_NAMES);
    while let Some(folder) = pending.pop_front().filter(|_| left > 0) {
        if !searched.insert(folder.clone()) {
            continue;
        }
        for entry in fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .take(left)
        {
            left -= 1;
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.extend(
                    SKIPPED
                        .iter()
                        .all(|name| entry.file_name() != *name)
                        .then_some(path),
                );
            } else if path
                .extension()
                .is_some_and(|extension| extension == "fence")
            {
                found.push(key_of(&path));
            }
        }
    }
    found
}
