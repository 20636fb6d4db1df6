//! Which file includes which, so that a file can be checked as part of its policy.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::buffers::{Buffers, key_beside, key_of};
use crate::host::work_tree;
use crate::syntax::{self, Kind};

/// The search for policies looks at so many names, the nearest first.
const MOST_NAMES: usize = 20_000;
const SKIPPED: [&str; 4] = [".git", ".venv", "node_modules", "target"];

#[derive(Default)]
pub struct Includes {
    /// The keys of the files that each file includes directly.
    by_key: BTreeMap<String, Vec<String>>,
}

impl Includes {
    /// Reads the open files and the policies around them.
    pub fn search(buffers: &Buffers, editor_folders: &[PathBuf]) -> Self {
        let mut keys = Vec::new();
        let mut searched = BTreeSet::new();
        for buffer in buffers.by_uri.values() {
            keys.push(buffer.key.clone());
            if let Some(path) = &buffer.path {
                keys.extend(policies_around(path, editor_folders, &mut searched));
            }
        }
        let mut includes = Self::default();
        includes.read(keys, buffers);
        includes
    }

    pub fn update(&mut self, key: &str, buffers: &Buffers) {
        self.by_key.remove(key);
        self.read(vec![key.to_owned()], buffers);
    }

    /// Reads those of the files that are not known yet, and all that they include.
    fn read(&mut self, mut keys: Vec<String>, buffers: &Buffers) {
        while let Some(key) = keys.pop() {
            if !self.by_key.contains_key(&key)
                && let Ok(document) = buffers.document(&key)
            {
                let paths = included_paths(&document.bytes);
                let included: Vec<_> = paths.iter().map(|path| key_beside(&key, path)).collect();
                keys.extend(included.iter().cloned());
                self.by_key.insert(key, included);
            }
        }
    }

    /// The files that lead to `key` and that nothing includes, which may be that file itself.
    /// A loop has none.
    pub fn policies_of<'a>(&'a self, key: &'a str) -> Vec<&'a str> {
        let mut policies = Vec::new();
        let mut seen = BTreeSet::from([key]);
        let mut pending = vec![key];
        while let Some(key) = pending.pop() {
            let includers = self.includers_of(key);
            if includers.is_empty() {
                policies.push(key);
            }
            for includer in includers {
                if seen.insert(includer) {
                    pending.push(includer);
                }
            }
        }
        policies
    }

    fn includers_of(&self, key: &str) -> Vec<&str> {
        self.by_key
            .iter()
            .filter(|(_, included)| included.iter().any(|included| included == key))
            .map(|(includer, _)| includer.as_str())
            .collect()
    }
}

fn included_paths(bytes: &[u8]) -> Vec<String> {
    let (text, _) = syntax::decode(bytes);
    // Most files include nothing, and are then spared a second parse with each edit.
    if !text.to_ascii_lowercase().contains("include") {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for outer in &syntax::parse(&text, 0).statements {
        for statement in outer.body().iter().chain([outer]) {
            if let Kind::Include(path) = &statement.kind {
                paths.push(path.plain());
            }
        }
    }
    paths
}

/// The file's repository, else the editor's folder that holds it, else its own folder.
fn top_folder<'a>(file: &'a Path, editor_folders: &'a [PathBuf]) -> Option<&'a Path> {
    let mut folders = editor_folders.iter().map(PathBuf::as_path);
    work_tree(file)
        .or_else(|| folders.find(|folder| file.starts_with(folder)))
        .or(file.parent())
}

/// The keys of the `.fence` files below the file's top folder, but for the folders in `searched`.
fn policies_around(
    file: &Path,
    editor_folders: &[PathBuf],
    searched: &mut BTreeSet<PathBuf>,
) -> Vec<String> {
    let Some(top) = top_folder(file, editor_folders) else {
        return Vec::new();
    };
    let above = file
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(top));
    let mut pending: VecDeque<PathBuf> = above.map(Path::to_owned).collect();
    let mut found = Vec::new();
    let mut names_left = MOST_NAMES;
    while names_left > 0
        && let Some(folder) = pending.pop_front()
    {
        if !searched.insert(folder.clone()) {
            continue;
        }
        let Ok(entries) = fs::read_dir(&folder) else {
            continue;
        };
        for entry in entries.flatten().take(names_left) {
            names_left -= 1;
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !SKIPPED.iter().any(|name| entry.file_name() == *name) {
                    pending.push_back(path);
                }
            } else if path.extension() == Some("fence".as_ref()) {
                found.push(key_of(&path));
            }
        }
    }
    found
}
