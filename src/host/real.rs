//! The machine on which fencec runs.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::Os;
use super::{Found, Git, Kind, Layout, Machine, git, search};
use crate::pattern::{AbsPath, Glob};

pub struct Real {
    layout: Layout,
    /// One answer for each path, so that all of an artifact rests on the same facts.
    kinds: RefCell<HashMap<AbsPath, Option<Kind>>>,
    git: OnceCell<Git>,
}

impl Real {
    /// Takes home and the workspace under their real names.
    pub fn new(layout: Layout) -> Self {
        let all_seeing = Self {
            layout: Layout {
                is_shared: false,
                ..layout.clone()
            },
            kinds: RefCell::default(),
            git: OnceCell::new(),
        };
        let real = |path: &AbsPath| all_seeing.resolve(path).0;
        let layout = Layout {
            home: real(&layout.home),
            workspace: real(&layout.workspace),
            output: layout.output.as_ref().map(real),
            ..layout
        };
        Self {
            layout,
            kinds: RefCell::default(),
            git: OnceCell::new(),
        }
    }

    /// The same machine, had git said this.
    pub fn with_git(self, git: Git) -> Self {
        Self {
            git: git.into(),
            ..self
        }
    }

    /// What lies outside the workspace has no place in an artifact that people share.
    fn may_see(&self, path: &AbsPath) -> bool {
        !self.layout.is_shared
            || path.is_within(&self.layout.workspace)
            || self.layout.workspace.is_within(path)
    }

    /// Compiling for macOS on Linux, the paths have a Mac's spelling and the disk does not.
    pub(super) fn on_disk(&self, path: &AbsPath) -> PathBuf {
        let is_foreign = self.layout.os == Os::Macos && !cfg!(target_os = "macos");
        let mut prefixes = ["/private", "/System/Volumes/Data"]
            .into_iter()
            .filter(|_| is_foreign);
        let local =
            prefixes.find_map(|prefix| path.relative_to(&AbsPath::new(prefix)).map(AbsPath::new));
        local.as_ref().unwrap_or(path).as_str().into()
    }

    pub(super) fn named(&self, path: &Path) -> Option<AbsPath> {
        Some(Layout::spelling(
            self.layout.os,
            AbsPath::new(path.to_str()?),
        ))
    }
}

impl Machine for Real {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn kind(&self, path: &AbsPath) -> Option<Kind> {
        let look = || match fs::symlink_metadata(self.on_disk(path))
            .ok()
            .filter(|_| self.may_see(path))
        {
            Some(found) if found.is_symlink() => Some(Kind::Link(
                fs::read_link(self.on_disk(path))
                    .ok()?
                    .to_string_lossy()
                    .into_owned(),
            )),
            Some(found) => Some(if found.is_dir() {
                Kind::Folder
            } else {
                Kind::File
            }),
            None => (self.layout.output.as_ref() == Some(path)).then_some(Kind::File),
        };
        self.kinds
            .borrow_mut()
            .entry(path.clone())
            .or_insert_with(look)
            .clone()
    }

    fn is_barred(&self, path: &AbsPath) -> bool {
        fs::symlink_metadata(self.on_disk(path))
            .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    }

    fn children(&self, folder: &AbsPath) -> Vec<AbsPath> {
        let entries = fs::read_dir(self.on_disk(folder))
            .into_iter()
            .flatten()
            .flatten();
        let mut children: Vec<AbsPath> = entries
            .filter_map(|entry| self.named(&entry.path()))
            .filter(|path| self.may_see(path))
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

    fn git(&self) -> Git {
        let mut facts = self.git.get_or_init(|| git::inspect(self)).clone();
        facts.folder.take_if(|_| self.layout.is_shared);
        facts.hooks.take_if(|hooks| !self.may_see(hooks));
        facts
    }

    fn tracked(&self) -> Vec<AbsPath> {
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

    fn program(&self, name: &str) -> Option<AbsPath> {
        let folders = self
            .layout
            .variables
            .get("PATH")?
            .split(':')
            .filter(|folder| folder.starts_with('/'));
        let found = folders.map(|folder| self.resolve(&AbsPath::new(folder).join(name)).0);
        let is_program = |path: &AbsPath| {
            fs::metadata(self.on_disk(path))
                .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
        };
        // A program in the workspace may be an agent's work.
        let is_trusted = |path: &AbsPath| {
            !path.is_within(&self.layout.workspace)
                || self.layout.home.is_within(&self.layout.workspace)
        };
        found.filter(is_trusted).find(is_program)
    }
}
