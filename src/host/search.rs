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
                .extend(within_reach(machine, &machine.on_disk(base)));
        }
    }
    for paths in [&mut found.matches, &mut found.links, &mut found.unsearched] {
        paths.sort();
        paths.dedup();
    }
    found
}

fn walk(machine: &dyn Machine, base: &AbsPath, globs: &[&Glob], found: &mut Found) {
    let case = machine.layout().case();
    let sieve = sieve(globs, case);
    let depth = globs
        .iter()
        .map(|glob| {
            if glob.has_any_depth() {
                usize::MAX
            } else {
                glob.tail().len()
            }
        })
        .max();
    let reaches_everything = globs
        .iter()
        .any(|glob| glob.tail().first() == Some(&Segment::AnyDepth));

    let lossy = |path: &Path| {
        machine
            .named(Path::new(path.to_string_lossy().as_ref()))
            .unwrap_or_else(AbsPath::root)
    };
    let is_reached = |path: &Path| {
        reaches_everything
            || globs
                .iter()
                .any(|glob| glob.overlaps(&Glob::plain(lossy(path), case)))
    };

    let walker = WalkDir::new(machine.on_disk(base))
        .follow_root_links(false)
        .max_depth(depth.unwrap_or(0));
    let entries = walker.into_iter().filter_entry(|entry| {
        !entry.file_type().is_dir()
            || (is_reached(entry.path())
                && !NOT_SEARCHED
                    .iter()
                    .any(|name| entry.path() == Path::new(name)))
    });
    for entry in entries {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let is_there = !error.io_error().is_some_and(has_vanished);
                // A listing that breaks off names no path.
                let folder = error
                    .path()
                    .map_or_else(|| machine.on_disk(base), Path::to_owned);
                found
                    .unsearched
                    .extend(is_there.then(|| within_reach(machine, &folder)).flatten());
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
        if may_match
            && globs
                .iter()
                .any(|glob| glob.starts_at(&lossy(entry.path())))
        {
            match reached(machine, entry.path()) {
                Some(path) => found.matches.push(path),
                None if entry
                    .path()
                    .symlink_metadata()
                    .is_err_and(|error| has_vanished(&error)) => {}
                None => found.unsearched.extend(within_reach(machine, entry.path())),
            }
        }
    }
}

fn has_vanished(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The path, if it can be named and looked at. Anything else would pass for missing, and get no mount.
fn reached(machine: &dyn Machine, path: &Path) -> Option<AbsPath> {
    machine
        .named(path)
        .filter(|path| path.as_str().len() <= LONGEST_PATH && machine.kind(path).is_some())
}

fn within_reach(machine: &dyn Machine, path: &Path) -> Option<AbsPath> {
    path.ancestors().find_map(|folder| reached(machine, folder))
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
