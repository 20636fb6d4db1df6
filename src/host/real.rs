//! The machine on which fencec runs.

use std::cell::RefCell;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::unistd::{AccessFlags, faccessat, geteuid};
use rustc_hash::FxHashMap;

use super::{Found, GitFacts, Kind, Layout, Machine, Program, Repository, git, programs, search};
use crate::diagnostic::{Failure, Result};
use crate::pattern::{AbsPath, Glob};

pub struct Real {
    layout: Layout,
    /// One answer for each path, so that all of an artifact rests on the same facts.
    kinds: RefCell<FxHashMap<AbsPath, Option<Kind>>>,
    repositories: RefCell<FxHashMap<AbsPath, Vec<Repository>>>,
    git: GitFacts,
}

impl Real {
    /// Asks git about the workspace at once. Rules rest on the answer, so a failure is an error.
    pub fn open(layout: Layout) -> Result<Self> {
        let machine = Self::with_git(layout, GitFacts::default());
        let git = git::inspect(&machine).map_err(|why| {
            Failure(format!(
                "cannot ask git where the hooks and submodules to protect are: {why}"
            ))
        })?;
        Ok(Self { git, ..machine })
    }

    /// With given facts in place of asking git. Takes home and the workspace under their real
    /// names.
    pub fn with_git(layout: Layout, git: GitFacts) -> Self {
        let all_seeing = Self {
            layout: Layout {
                is_shared: false,
                ..layout.clone()
            },
            kinds: RefCell::default(),
            repositories: RefCell::default(),
            git: GitFacts::default(),
        };
        let layout = Layout {
            home: all_seeing.resolve(&layout.home).0,
            workspace: all_seeing.resolve(&layout.workspace).0,
            output: layout
                .output
                .as_ref()
                .map(|path| all_seeing.resolve(path).0),
            ..layout
        };
        Self {
            layout,
            kinds: RefCell::default(),
            repositories: RefCell::default(),
            git,
        }
    }

    /// For finding programs, where no rule is bound.
    pub fn without_repository(layout: Layout) -> Self {
        Self::with_git(layout, GitFacts::default())
    }

    fn look_at(&self, path: &AbsPath) -> Option<Kind> {
        let place = self.on_disk(path);
        match fs::symlink_metadata(&place) {
            Ok(_) if !self.layout.may_see(path) => self.planned(path),
            Ok(found) if found.is_symlink() => Some(Kind::Link(
                fs::read_link(place).ok()?.to_string_lossy().into_owned(),
            )),
            Ok(found) if found.is_dir() => Some(Kind::Folder),
            Ok(_) => Some(Kind::File),
            Err(_) => self.planned(path),
        }
    }

    /// The artifact that is about to be written counts as there.
    fn planned(&self, path: &AbsPath) -> Option<Kind> {
        (self.layout.output.as_ref() == Some(path)).then_some(Kind::File)
    }
}

impl Machine for Real {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn kind(&self, path: &AbsPath) -> Option<Kind> {
        self.kinds
            .borrow_mut()
            .entry(path.clone())
            .or_insert_with(|| self.look_at(path))
            .clone()
    }

    fn text(&self, file: &AbsPath) -> Option<String> {
        // A FIFO would never end.
        let file = Some(self.on_disk(file)).filter(|file| file.is_file())?;
        fs::read_to_string(file).ok()
    }

    fn is_barred(&self, path: &AbsPath) -> bool {
        fs::symlink_metadata(self.on_disk(path))
            .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    }

    fn is_out_of_reach(&self, folder: &AbsPath) -> bool {
        let folder = self.on_disk(folder);
        fs::metadata(&folder).is_ok_and(|found| found.uid() != geteuid().as_raw())
            && faccessat(AT_FDCWD, &folder, AccessFlags::W_OK, AtFlags::AT_EACCESS).is_err()
    }

    /// Its settings say so, and unlike its folders they are protected.
    fn has_reftable(&self, git_folder: &AbsPath) -> bool {
        let settings = self.on_disk(&git_folder.join("config"));
        let says_so = |line: &str| line.trim().eq_ignore_ascii_case("refstorage = reftable");
        settings.is_file()
            && fs::read_to_string(settings).is_ok_and(|text| text.lines().any(says_so))
    }

    fn children(&self, folder: &AbsPath) -> Vec<AbsPath> {
        let entries = fs::read_dir(self.on_disk(folder))
            .into_iter()
            .flatten()
            .flatten();
        let mut children: Vec<AbsPath> = entries
            .filter_map(|entry| self.named(&entry.path()))
            .filter(|path| self.layout.may_see(path))
            .collect();
        children.sort();
        children
    }

    fn search(&self, globs: &[&Glob]) -> Found {
        let globs = globs
            .iter()
            .filter(|glob| !self.layout.is_shared || glob.base().is_within(&self.layout.workspace));
        search::search(self, globs.copied())
    }

    fn git(&self) -> GitFacts {
        let mut facts = self.git.clone();
        if self.layout.is_shared {
            facts.folder = None;
            facts.unproven = None;
            facts
                .named
                .retain(|named| !named.is_users && self.layout.may_see(&named.path));
        }
        facts.hooks.take_if(|hooks| !self.layout.may_see(hooks));
        facts
    }

    fn repositories(&self, place: &AbsPath) -> Vec<Repository> {
        // They differ from one person's checkout to the next.
        if self.layout.is_shared {
            return Vec::new();
        }
        let mut known = self.repositories.borrow_mut();
        let found = known.entry(place.clone());
        found
            .or_insert_with(|| git::repositories(self, place))
            .clone()
    }

    fn tracked(&self) -> Result<Vec<AbsPath>> {
        git::tracked(self)
    }

    fn has_second_hard_link(&self, file: &AbsPath) -> bool {
        fs::metadata(self.on_disk(file)).is_ok_and(|found| found.is_file() && found.nlink() > 1)
    }

    fn is_socket(&self, path: &AbsPath) -> bool {
        fs::symlink_metadata(self.on_disk(path)).is_ok_and(|found| found.file_type().is_socket())
    }

    fn is_root(&self) -> bool {
        fs::metadata("/proc/self").is_ok_and(|own| own.uid() == 0)
    }

    fn sockets(&self) -> Vec<AbsPath> {
        let table = fs::read("/proc/net/unix").unwrap_or_default();
        let paths = String::from_utf8_lossy(&table)
            .lines()
            .filter_map(|row| Some(AbsPath::new(row.split_once(" /")?.1)))
            .collect::<Vec<_>>();
        paths
            .iter()
            .map(|path| self.resolve(path).0)
            .filter(|path| self.is_socket(path))
            .collect()
    }

    fn programs(&self, name: &str) -> Vec<Program> {
        programs::search(self, name)
    }
}
