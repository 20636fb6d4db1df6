//! Finds what wildcards match on the disk, with one walk for each base.

use std::collections::BTreeMap;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use super::{Found, Real};
use crate::pattern::{AbsPath, Case, Glob, Pattern, Segment};

/// The kernel's own file systems hold nothing that a wildcard is after.
const NOT_SEARCHED: [&str; 3] = ["/proc", "/sys", "/dev"];

pub fn search<'a>(machine: &Real, globs: impl Iterator<Item = &'a Glob>) -> Found {
    let mut by_base: BTreeMap<&AbsPath, Vec<&Glob>> = BTreeMap::new();
    for glob in globs {
        by_base.entry(glob.base()).or_default().push(glob);
    }
    let mut found = Found::default();
    for (base, globs) in by_base.into_iter().filter(|(base, _)| machine.on_disk(base).is_dir()) {
        walk(machine, base, &globs, &mut found);
    }
    for paths in [&mut found.matches, &mut found.links, &mut found.unsearched] {
        paths.sort();
        paths.dedup();
    }
    found
}

fn walk(machine: &Real, base: &AbsPath, globs: &[&Glob], found: &mut Found) {
    let case = super::Machine::site(machine).case();
    let sieve = sieve(globs, case);
    let depth = globs.iter().map(|glob| if glob.has_any_depth() { usize::MAX } else { glob.tail().len() }).max();
    let reaches_everything = globs.iter().any(|glob| glob.tail().first() == Some(&Segment::AnyDepth));
    let nameable = |path: &Path| path.ancestors().find_map(|folder| machine.named(folder));
    let lossy = |path: &Path| machine.named(Path::new(path.to_string_lossy().as_ref())).unwrap_or_else(AbsPath::root);
    let is_reached =
        |path: &Path| reaches_everything || globs.iter().any(|glob| glob.overlaps(&Glob::plain(lossy(path), case)));

    let walker = WalkDir::new(machine.on_disk(base)).follow_root_links(false).max_depth(depth.unwrap_or(0));
    let entries = walker.into_iter().filter_entry(|entry| {
        !entry.file_type().is_dir()
            || (is_reached(entry.path()) && !NOT_SEARCHED.iter().any(|name| entry.path() == Path::new(name)))
    });
    for entry in entries {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let has_vanished = error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound);
                found.unsearched.extend(error.path().filter(|_| !has_vanished).and_then(nameable));
                continue;
            }
        };
        if entry.file_type().is_symlink() {
            found.links.extend(machine.named(entry.path()));
        }
        let may_match = entry.depth() == 0 || sieve.as_ref().is_none_or(|sieve| sieve.is_match(entry.file_name()));
        if may_match && globs.iter().any(|glob| glob.starts_at(&lossy(entry.path()))) {
            match machine.named(entry.path()) {
                Some(path) => found.matches.push(path),
                None => found.unsearched.extend(nameable(entry.path())),
            }
        }
    }
}

/// Tests a file's name against every pattern's last segment at once. globset compares bytes, so it
/// is given a looser form of whatever turns on characters, and our own matcher has the last word.
fn sieve(globs: &[&Glob], case: Case) -> Option<GlobSet> {
    if case == Case::Ignored {
        return None;
    }
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let name = glob
            .tail()
            .last()?
            .wildcard()?
            .spell("*", "?*", |c| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.into() });
        set.add(
            GlobBuilder::new(&name.replace("?**", "?*")).literal_separator(true).backslash_escape(true).build().ok()?,
        );
    }
    set.build().ok()
}
