//! The code has the shape that the architecture page describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::common::project;

pub struct Source {
    /// From `src`.
    pub path: PathBuf,
    pub text: String,
}

pub fn sources() -> Vec<Source> {
    let root = project("src");
    let files = WalkDir::new(&root)
        .min_depth(2)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let code = files.filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    code.map(|file| Source {
        text: fs::read_to_string(&file).unwrap(),
        path: file.strip_prefix(&root).unwrap().to_owned(),
    })
    .collect()
}

impl Source {
    fn room(&self) -> &str {
        self.path.iter().next().unwrap().to_str().unwrap()
    }

    fn is_test(&self) -> bool {
        self.room() == "fuzzing"
            || self
                .path
                .with_extension("")
                .iter()
                .any(|name| name == "tests")
    }
}

#[test]
fn a_folder_imports_only_from_the_rows_above_its_own() {
    let page = fs::read_to_string(project("book/src/architecture.md")).unwrap();
    let rows = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once('`'));
    let rooms: Vec<&str> = rows
        .map(|(name, _)| name)
        .filter(|name| !name.contains('/'))
        .collect();
    for source in sources().iter().filter(|source| !source.is_test()) {
        let own = rooms
            .iter()
            .position(|name| *name == source.room())
            .unwrap();
        for later in &rooms[own + 1..] {
            assert!(
                !source.text.contains(&format!("crate::{later}")),
                "{:?} imports {later}",
                source.path
            );
        }
    }
}

#[test]
fn only_the_command_line_knows_clap_and_only_the_backends_name_a_target() {
    for source in sources().iter().filter(|source| !source.is_test()) {
        let code = source
            .text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        for line in code {
            assert!(
                source.room() == "cli" || !line.contains("clap::"),
                "{:?}: {line}",
                source.path
            );
            for name in ["Seatbelt", "Bwrap", "Codex", "Claude", "Srt", "Copilot"] {
                let names_it = line.contains(&format!("Target::{name}"));
                assert!(
                    source.room() == "backend" || !names_it,
                    "{:?}: {line}",
                    source.path
                );
            }
        }
    }
}

type Imports = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

/// Each file or folder, with those beside it that it imports by name.
fn imports_of_neighbours(sources: &[Source]) -> Imports {
    let mut imports = Imports::new();
    for source in sources.iter().filter(|source| !source.is_test()) {
        let mut module = source.path.with_extension("");
        if module.ends_with("mod") {
            module.pop();
        }
        for used in source
            .text
            .lines()
            .filter_map(|line| used_module(&module, line))
        {
            let shared = module.iter().zip(&used).take_while(|(a, b)| a == b).count();
            if shared < module.iter().count() && shared < used.iter().count() {
                let [from, to] =
                    [&module, &used].map(|path| PathBuf::from_iter(path.iter().take(shared + 1)));
                imports.entry(from).or_default().insert(to);
            }
        }
    }
    imports
}

fn used_module(module: &Path, line: &str) -> Option<PathBuf> {
    let mut used = module.to_owned();
    let path = line.strip_prefix("use ")?;
    if !path.starts_with("crate::") && !path.starts_with("super::") {
        return None;
    }
    for name in path.trim_end_matches(';').split("::") {
        match name {
            "crate" => used.clear(),
            "super" => _ = used.pop(),
            _ => used.push(name),
        }
    }
    Some(used)
}

/// What is left once every file that imports none of the others has been taken away, again and
/// again.
fn in_circles(mut imports: Imports) -> Imports {
    loop {
        let left: BTreeSet<PathBuf> = imports.keys().cloned().collect();
        imports
            .values_mut()
            .for_each(|used| used.retain(|file| left.contains(file)));
        imports.retain(|_, used| !used.is_empty());
        if imports.len() == left.len() {
            return imports;
        }
    }
}

#[test]
fn the_files_of_a_folder_form_no_circle() {
    assert_eq!(
        in_circles(imports_of_neighbours(&sources())),
        Imports::new()
    );
}

#[test]
fn a_circle_would_be_found() {
    let planted = [
        ("room/a.rs", "use super::b::B;"),
        ("room/b/mod.rs", "use crate::room::a::A;"),
        ("room/c.rs", ""),
    ];
    let planted = planted.map(|(path, text)| Source {
        path: path.into(),
        text: text.to_owned(),
    });
    assert_eq!(in_circles(imports_of_neighbours(&planted)).len(), 2);
}
