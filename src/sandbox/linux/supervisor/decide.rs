//! What is refused, and by which rule. The rules are those of the proved plan.

use std::cell::OnceCell;
use std::os::fd::OwnedFd;

use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::{Errno, Result};
use walkdir::WalkDir;

use super::lookup::Spot;
use crate::bind::Rules;
use crate::pattern::{AbsPath, Case, Glob, Pattern, Segment};
use crate::policy::Rule;

#[cfg(test)]
mod tests;

/// ext4, XFS, Btrfs, F2FS, tmpfs and overlayfs, in which a flag marks a folder that ignores case.
const SAY_HOW_THEY_COMPARE: [u32; 6] = [
    0xef53,
    0x5846_5342,
    0x9123_683e,
    0xf2f5_2010,
    0x0102_1994,
    0x794c_7630,
];
const IGNORES_CASE: u32 = 0x4000_0000;

pub struct Denial<'a> {
    pub path: AbsPath,
    pub rule: &'a Rule<Glob>,
}

pub struct Judge<'a> {
    pub rules: &'a Rules<Glob>,
    /// For a folder in which `.ENVRC` is `.envrc`.
    in_any_case: OnceCell<Rules<Glob>>,
}

impl<'a> Judge<'a> {
    pub fn new(rules: &'a Rules<Glob>) -> Self {
        Self {
            rules,
            in_any_case: OnceCell::new(),
        }
    }

    pub fn on_writing(&self, path: &AbsPath) -> Option<Denial<'_>> {
        on_writing(self.rules, path)
    }

    /// On putting a new thing of some kind at `spot`.
    pub fn on_making(&self, spot: &Spot, kind: FileType) -> Option<Denial<'_>> {
        on_making(self.rules, &spot.path, kind).or_else(|| {
            on_making(self.in_any_case(), &spot.path, kind)
                .filter(|_| may_ignore_case(&spot.folder))
        })
    }

    /// On moving what stands at `from`, with all that it holds.
    pub fn on_moving(&self, from: &Spot, to: &Spot) -> Result<Option<Denial<'_>>> {
        let kind = from.kind().ok_or_else(|| from.why_missing())?;
        let denial = self
            .on_writing(&from.path)
            .or_else(|| self.on_making(to, kind));
        if denial.is_some() || kind != FileType::Directory {
            return Ok(denial);
        }
        let denial = on_carrying(self.rules, from, &to.path)?;
        if denial.is_none() && may_ignore_case(&to.folder) {
            return on_carrying(self.in_any_case(), from, &to.path);
        }
        Ok(denial)
    }

    /// The protected path for whose sake a folder cannot be moved.
    pub fn pinning(&self, folder: &Spot) -> Option<Denial<'_>> {
        let found = first_inside(folder, &folder.path, |path, _| self.on_writing(path));
        found.ok().flatten()
    }

    fn in_any_case(&self) -> &Rules<Glob> {
        let blind = |glob: &Glob| Glob::new(glob.base(), glob.tail(), Case::Ignored);
        let blind_rule = |rule: &Rule<Glob>| Rule {
            pattern: blind(&rule.pattern),
            except: rule.except.iter().map(blind).collect(),
            ..rule.clone()
        };
        self.in_any_case.get_or_init(|| {
            let list = self.rules.list().iter().map(blind_rule).collect();
            Rules::new(list, blind_rule(self.rules.fallback()), Case::Ignored)
        })
    }
}

fn on_writing<'r>(rules: &'r Rules<Glob>, path: &AbsPath) -> Option<Denial<'r>> {
    let rule = rules.decide(path);
    rule.denies().then(|| Denial {
        path: path.clone(),
        rule,
    })
}

fn on_making<'r>(rules: &'r Rules<Glob>, path: &AbsPath, kind: FileType) -> Option<Denial<'r>> {
    let denial = on_writing(rules, path);
    if denial.is_some() || kind != FileType::Symlink {
        return denial;
    }
    // With a link at `a`, whatever it leads to would answer to the denied name `a/b`.
    let place = Glob::plain(path.clone(), rules.case());
    let rule = rules.touching(&place).find(|rule| {
        let mut exceptions = rule.except.iter();
        if rule.denies() {
            leads_through(&rule.pattern, path) && !rules.is_beaten(rule)
        } else {
            exceptions.any(|except| leads_through(except, path))
        }
    })?;
    let path = path.clone();
    Some(Denial { path, rule })
}

/// Whether a pattern counts on a folder at `path`. A `**` does not, since it follows no link.
fn leads_through(pattern: &Glob, path: &AbsPath) -> bool {
    if pattern.matches(path) {
        return false;
    }
    let mut rests = pattern.moved(path, path).into_iter();
    pattern.base().is_within(path)
        || rests.any(|rest| rest.base() != path || rest.tail().first() != Some(&Segment::AnyDepth))
}

/// On what the folder at `from` holds, once it stands at `to`.
fn on_carrying<'r>(
    rules: &'r Rules<Glob>,
    from: &Spot,
    to: &AbsPath,
) -> Result<Option<Denial<'r>>> {
    let places = [&from.path, to].map(|path| Glob::plain(path.clone(), rules.case()));
    let near = places.iter().flat_map(|place| rules.overlapping(place));
    let mut patterns = near.flat_map(|rule| rule.except.iter().chain([&rule.pattern]));
    if patterns.all(|pattern| pattern.moved(&from.path, to) == pattern.moved(to, to)) {
        return Ok(None);
    }
    first_inside(from, to, |path, kind| on_making(rules, path, kind))
}

/// Judges all that a folder holds, as if it stood at `place`. What cannot be listed may hold
/// anything, and is an error.
fn first_inside<'r>(
    folder: &Spot,
    place: &AbsPath,
    judge: impl Fn(&AbsPath, FileType) -> Option<Denial<'r>>,
) -> Result<Option<Denial<'r>>> {
    rustix::process::fchdir(&folder.folder)?;
    let name = folder.bare_name();
    for entry in WalkDir::new(name).follow_root_links(false).min_depth(1) {
        let entry = entry.map_err(|_| Errno::ACCESS)?;
        let inside = entry.path().strip_prefix(name).map_err(|_| Errno::ACCESS)?;
        let kind = if entry.path_is_symlink() {
            FileType::Symlink
        } else {
            FileType::Unknown
        };
        if let Some(denial) = judge(&place.join(&inside.to_string_lossy()), kind) {
            return Ok(Some(denial));
        }
    }
    Ok(None)
}

/// Unless its file system says otherwise.
fn may_ignore_case(folder: &OwnedFd) -> bool {
    let says = |found: rustix::fs::StatFs| SAY_HOW_THEY_COMPARE.contains(&(found.f_type as u32));
    let flags = || {
        let listing = rustix::fs::openat(
            folder,
            ".",
            OFlags::DIRECTORY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        rustix::fs::ioctl_getflags(listing)
    };
    !rustix::fs::fstatfs(folder).is_ok_and(says)
        || flags().map_or_else(
            |error| error != Errno::NOTTY,
            |flags| flags.bits() & IGNORES_CASE != 0,
        )
}
