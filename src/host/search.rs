//! Finds what wildcards match on the disk, with one walk for each base.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use super::{Found, Machine};
use crate::pattern::{AbsPath, Case, Glob, Pattern, Segment};

/// The kernel's own file systems hold nothing that a wildcard is after.
const NOT_SEARCHED: [&str; 3] = ["/proc", "/sys", "/dev"];

/// The kernel takes 4,096 bytes, and tools put a prefix before what they mount.
const LONGEST_PATH: usize = 4000;

pub fn search<'a>(machine: &dyn Machine, globs: impl Iterator<Item = &'a Glob>) -> Found {
    let mut by_base: BTreeMap<&AbsPath, Vec<&Glob>> = BTreeMap::new();
    for glob in globs {
        by_base.entry(glob.base()).or_default().push(glob);
    }
    let mut found = Found::default();
    for (base, globs) in by_base {
        if machine.on_disk(base).is_dir() {
            walk(machine, base, &globs, &mut found);
        } else if machine.is_barred(base) {
            found
                .unsearched
                .extend(nearest_nameable(machine, &machine.on_disk(base)));
        }
    }
    for paths in [&mut found.matches, &mut found.links, &mut found.unsearched] {
        paths.sort();
        paths.dedup();
    }
    found
}

fn walk(machine: &dyn Machine, base: &AbsPath, globs: &[&Glob], found: &mut Found) {
    let sieve = sieve(globs, machine.layout().case());
    let depth = globs.iter().map(|glob| depth(glob)).max().unwrap_or(0);
    let reaches_everything = globs
        .iter()
        .any(|glob| glob.tail().first() == Some(&Segment::AnyDepth));
    let walker = WalkDir::new(machine.on_disk(base))
        .follow_root_links(false)
        .max_depth(depth);
    let entries = walker.into_iter().filter_entry(|entry| {
        if !entry.file_type().is_dir() {
            return true;
        }
        let folder = entry.path();
        !is_the_kernels(folder) && (reaches_everything || may_hold_match(machine, globs, folder))
    });
    for entry in entries {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.io_error().is_some_and(has_vanished) => continue,
            Err(error) => {
                // A listing that breaks off names no path.
                let folder = error
                    .path()
                    .map_or_else(|| machine.on_disk(base), Path::to_owned);
                found.unsearched.extend(nearest_nameable(machine, &folder));
                continue;
            }
        };
        if entry.file_type().is_symlink() {
            found.links.extend(machine.named(entry.path()));
        }
        let may_match = entry.depth() == 0
            || sieve
                .as_ref()
                .is_none_or(|sieve| sieve.is_match(entry.file_name()));
        if may_match {
            add_if_matched(machine, globs, entry.path(), found);
        }
    }
}

/// How far beneath its base a match can lie.
fn depth(glob: &Glob) -> usize {
    if glob.has_any_depth() {
        usize::MAX
    } else {
        glob.tail().len()
    }
}

fn is_the_kernels(folder: &Path) -> bool {
    NOT_SEARCHED.iter().any(|name| folder == Path::new(name))
}

fn may_hold_match(machine: &dyn Machine, globs: &[&Glob], folder: &Path) -> bool {
    let folder = Glob::plain(named_lossily(machine, folder), machine.layout().case());
    globs.iter().any(|glob| glob.overlaps(&folder))
}

fn add_if_matched(machine: &dyn Machine, globs: &[&Glob], path: &Path, found: &mut Found) {
    let name = named_lossily(machine, path);
    if !globs.iter().any(|glob| glob.starts_at(&name)) {
        return;
    }
    if let Some(path) = nameable(machine, path) {
        found.matches.push(path);
    } else if !path
        .symlink_metadata()
        .is_err_and(|error| has_vanished(&error))
    {
        found.unsearched.extend(nearest_nameable(machine, path));
    }
}

/// A wildcard matches names that are not UTF-8 too.
fn named_lossily(machine: &dyn Machine, path: &Path) -> AbsPath {
    let text = path.to_string_lossy();
    machine
        .named(Path::new(text.as_ref()))
        .unwrap_or_else(AbsPath::root)
}

fn has_vanished(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The path, if it can be named and looked at. Anything else would pass for missing, and get no
/// mount.
fn nameable(machine: &dyn Machine, path: &Path) -> Option<AbsPath> {
    machine
        .named(path)
        .filter(|path| path.as_str().len() <= LONGEST_PATH && machine.kind(path).is_some())
}

fn nearest_nameable(machine: &dyn Machine, path: &Path) -> Option<AbsPath> {
    path.ancestors()
        .find_map(|folder| nameable(machine, folder))
}

/// Tests a file's name against every pattern's last segment at once. globset compares bytes, so it
/// is given a looser form of whatever turns on characters, and our own matcher has the last word.
fn sieve(globs: &[&Glob], case: Case) -> Option<GlobSet> {
    if case == Case::Ignored {
        return None;
    }
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let name = glob.tail().last()?.wildcard()?.spell("*", "?*", |c| {
            if c.is_ascii_punctuation() {
                format!("\\{c}")
            } else {
                c.into()
            }
        });
        set.add(
            GlobBuilder::new(&name.replace("?**", "?*"))
                .literal_separator(true)
                .backslash_escape(true)
                .build()
                .ok()?,
        );
    }
    set.build().ok()
}
