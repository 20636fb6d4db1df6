//! A plan's steps as mounts, for what exists now. `runtime.sh` does the same at launch.

use std::collections::{BTreeMap, BTreeSet};

use super::devices::MASK;
use super::plan::Plan;
use super::step::{Effect, IfMissing};
use crate::backend::Access;
use crate::backend::places::blocking_file;
use crate::host::{Kind, Machine};
use crate::pattern::AbsPath;

#[derive(Clone, Copy, PartialEq)]
pub enum Mount<'a> {
    Bind(Access),
    Private,
    Socket,
    Device,
    Link(&'a AbsPath),
}

impl Mount<'_> {
    /// Whether the machine's files are out of sight beneath it.
    pub fn starts_empty(self) -> bool {
        matches!(self, Self::Bind(Access::Hidden) | Self::Private)
    }
}

/// Who sees to it that a missing denied path has something to mount on.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Holder {
    #[default]
    Bwrap,
    Launcher,
}

#[derive(Default)]
pub struct Mounts<'a> {
    pub holder: Holder,
    /// Under a launcher only.
    pub allows_nesting: bool,
    /// The machine's sockets, each of which is shown or masked.
    pub sockets: Vec<AbsPath>,
    pub tree: BTreeMap<AbsPath, Mount<'a>>,
    /// For each mount that holds others, the folders on the way to them. Inside a writable mount
    /// they are pinned, so that they cannot be renamed; inside a hidden one they are made.
    pub between: BTreeMap<AbsPath, BTreeSet<AbsPath>>,
    /// What bwrap will make on the machine.
    pub placeholders: Vec<AbsPath>,
    /// The folders that are read-only because a launcher could put no placeholder there.
    pub frozen: Vec<AbsPath>,
    /// The hidden folders that can be listed. Git warns about any that cannot.
    pub listed: BTreeSet<AbsPath>,
}

impl<'a> Mounts<'a> {
    pub fn new(machine: &dyn Machine, plan: &'a Plan, holder: Holder) -> Self {
        let sockets = Vec::from_iter(existing_sockets(machine, plan));
        let (allowed_sockets, denied_sockets): (BTreeSet<_>, BTreeSet<_>) = sockets
            .iter()
            .cloned()
            .partition(|path| plan.sockets.decide(path).allows());
        let mut steps = Vec::with_capacity(plan.steps.len() + denied_sockets.len());
        for step in &plan.steps {
            steps.push((step.path.clone(), step.effect, step.if_missing));
        }
        for path in denied_sockets {
            steps.push((path, Effect::Close(Access::Hidden), IfMissing::Skip));
        }
        steps.sort_by(|(a, ..), (b, ..)| a.cmp(b));

        let mut mounts = Self {
            holder,
            allows_nesting: plan.allows_nesting && holder == Holder::Launcher,
            sockets,
            ..Self::default()
        };
        for (path, effect, if_missing) in steps {
            match effect {
                Effect::Private => mounts.insert(path, Mount::Private),
                Effect::Device => mounts.insert(path, Mount::Device),
                Effect::Open(access) => mounts.open(machine, path, access),
                Effect::Close(access) => mounts.close(machine, path, access, if_missing),
            }
        }
        for path in allowed_sockets {
            mounts.insert(path, Mount::Socket);
        }
        for link in &plan.links {
            if mounts.holding(&link.path).is_some_and(Mount::starts_empty) {
                mounts.insert(link.path.clone(), Mount::Link(&link.target));
            }
        }
        mounts
    }

    fn open(&mut self, machine: &dyn Machine, path: AbsPath, access: Access) {
        if exists(machine, &path) && self.holding(&path) != Some(Mount::Bind(access)) {
            self.insert(path, Mount::Bind(access));
        }
    }

    fn close(
        &mut self,
        machine: &dyn Machine,
        path: AbsPath,
        access: Access,
        if_missing: IfMissing,
    ) {
        let outer = self.holding(&path);
        let is_closed_already = match outer {
            Some(Mount::Bind(outer)) => outer <= access,
            Some(Mount::Private) => matches!(if_missing, IfMissing::Skip | IfMissing::Refuse),
            _ => false,
        };
        if is_closed_already {
            return;
        }
        if exists(machine, &path) {
            self.insert(path, Mount::Bind(access));
            return;
        }
        let can_be_made = matches!(outer, Some(Mount::Bind(Access::Write) | Mount::Private));
        if !can_be_made || !(is_held(machine, &path, if_missing) || self.is_barred(machine, &path))
        {
            return;
        }
        if let Some(file) = blocking_file(machine, &path) {
            self.close(machine, file, Access::Read, IfMissing::Skip);
        } else if outer == Some(Mount::Private) {
            self.insert(first_missing(machine, path), Mount::Bind(Access::Hidden));
        } else if self.holder == Holder::Launcher {
            self.freeze_folder_above(machine, path);
        } else {
            let top = first_missing(machine, path.clone());
            let is_listed = top != path || access != Access::Hidden;
            self.add_placeholder(top, is_listed);
        }
    }

    /// Root's search finds paths in folders that its sandbox may not enter. They seem to be
    /// missing, but the command could reach them by changing the folder's mode.
    fn is_barred(&self, machine: &dyn Machine, path: &AbsPath) -> bool {
        self.holder == Holder::Launcher && machine.is_barred(path)
    }

    /// The launcher has made its placeholders by now, so a path that is still missing took none.
    fn freeze_folder_above(&mut self, machine: &dyn Machine, path: AbsPath) {
        let existing = path.ancestors().find(|folder| exists(machine, folder));
        let folder = existing.unwrap_or(path);
        // Nor can the command make anything there, or move a mount aside.
        if self.tree.contains_key(&folder) && machine.is_out_of_reach(&folder) {
            return;
        }
        self.frozen.push(folder.clone());
        self.insert(folder, Mount::Bind(Access::Read));
    }

    fn add_placeholder(&mut self, path: AbsPath, is_listed: bool) {
        self.placeholders.push(path.clone());
        if is_listed {
            self.listed.insert(path.clone());
        }
        self.insert(path, Mount::Bind(Access::Hidden));
    }

    /// The mount that holds `path`, and where it is mounted.
    pub fn around(&self, path: &AbsPath) -> Option<(AbsPath, Mount<'a>)> {
        std::iter::once(path.clone())
            .chain(path.ancestors())
            .find_map(|at| self.tree.get(&at).map(|mount| (at, *mount)))
    }

    /// The mount in which `path` is a name, and where it is mounted.
    pub fn above(&self, path: &AbsPath) -> Option<(AbsPath, Mount<'a>)> {
        self.around(&path.parent()?)
    }

    fn holding(&self, path: &AbsPath) -> Option<Mount<'a>> {
        self.around(path).map(|(_, mount)| mount)
    }

    pub fn is_writable(&self, path: &AbsPath) -> bool {
        self.holding(path) == Some(Mount::Bind(Access::Write))
    }

    pub fn is_hidden_at(&self, path: &AbsPath) -> bool {
        self.tree.get(path) == Some(&Mount::Bind(Access::Hidden))
    }

    /// Whether `TMPDIR` names a folder that cannot be written inside.
    pub fn loses_tmpdir(&self, machine: &dyn Machine) -> bool {
        machine.layout().variable("TMPDIR").is_some_and(|path| {
            let (real, _) = machine.resolve(&path);
            !self.is_writable(&real)
        })
    }

    pub fn insert(&mut self, path: AbsPath, mount: Mount<'a>) {
        if let Some((top, _)) = self.above(&path) {
            let folders: Vec<_> = path
                .ancestors()
                .take_while(|folder| *folder != top)
                .collect();
            self.between.entry(top).or_default().extend(folders);
        }
        self.tree.insert(path, mount);
    }

    /// The mounts as arguments for bwrap.
    pub fn arguments(&self, machine: &dyn Machine) -> Vec<String> {
        let (mut words, hidden_folders) = self.arguments_and_hidden_folders(machine);
        for folder in hidden_folders {
            words.extend(["--remount-ro".to_owned(), folder.to_string()]);
        }
        words
    }

    /// The hidden folders are still to be made read-only, once all that they hold is mounted.
    pub fn arguments_and_hidden_folders(
        &self,
        machine: &dyn Machine,
    ) -> (Vec<String>, Vec<AbsPath>) {
        let mut words: Vec<&str> = Vec::new();
        let mut hidden_folders = Vec::new();
        for (path, mount) in &self.tree {
            let at = path.as_str();
            match mount {
                Mount::Private => words.extend(["--perms", "1777", "--tmpfs", at]),
                Mount::Device => words.extend(["--dev-bind-try", at, at]),
                Mount::Link(target) => words.extend(["--symlink", target.as_str(), at]),
                Mount::Socket | Mount::Bind(Access::Read) => words.extend(["--ro-bind", at, at]),
                Mount::Bind(Access::Write) => self.push_writable(path, &mut words),
                Mount::Bind(Access::Hidden) => match machine.kind(path) {
                    Some(Kind::Folder) | None => {
                        self.push_hidden_folder(path, &mut words);
                        hidden_folders.push(path.clone());
                    }
                    // Programs that read the JSON form know a mask by this name.
                    Some(_) if self.holder == Holder::Bwrap => {
                        words.extend(["--ro-bind", "/dev/null", at])
                    }
                    Some(_) => words.extend(["--ro-bind", MASK, at]),
                },
            }
            if path.is_root() {
                words.extend(["--dev", "/dev", "--proc", "/proc"]);
            }
        }
        (
            words.into_iter().map(str::to_owned).collect(),
            hidden_folders,
        )
    }

    /// A mount point cannot be renamed, even under a later mount. So the folders between are pinned
    /// by mounts, and one writable mount goes over them all. Nothing can go over the root.
    fn push_writable<'s>(&'s self, path: &'s AbsPath, words: &mut Vec<&'s str>) {
        let mounts_twice = !path.is_root() && self.folders_between(path).next().is_some();
        let option = if mounts_twice { "--ro-bind" } else { "--bind" };
        for folder in std::iter::once(path).chain(self.folders_between(path)) {
            words.extend([option, folder.as_str(), folder.as_str()]);
        }
        if mounts_twice {
            words.extend(["--bind", path.as_str(), path.as_str()]);
        }
    }

    fn push_hidden_folder<'s>(&'s self, path: &'s AbsPath, words: &mut Vec<&'s str>) {
        if !path.is_root() {
            words.extend(["--perms", self.mode(path, path), "--tmpfs", path.as_str()]);
        }
        for folder in self.folders_between(path) {
            words.extend(["--perms", self.mode(path, folder), "--dir", folder.as_str()]);
        }
    }

    /// The permissions of a folder in the hidden mount at `top`.
    fn mode(&self, top: &AbsPath, folder: &AbsPath) -> &'static str {
        if self.listed.contains(folder) {
            "0555"
        } else if self.between.contains_key(top) && self.allows_nesting {
            // The mount is read-only. Unless that is what refuses a write, Claude Code's own sandbox
            // tries to put placeholders here.
            "0311"
        } else if self.between.contains_key(top) {
            "0111"
        } else {
            "0000"
        }
    }

    fn folders_between<'s>(&'s self, top: &AbsPath) -> impl Iterator<Item = &'s AbsPath> + use<'s> {
        self.between.get(top).into_iter().flatten()
    }
}

/// Those that rules name, and those that the machine lists.
fn existing_sockets(machine: &dyn Machine, plan: &Plan) -> impl Iterator<Item = AbsPath> {
    let rules = plan.sockets.list().iter();
    rules
        .map(|rule| machine.resolve(rule.pattern.base()).0)
        .filter(|path| machine.is_socket(path))
        .chain(machine.sockets())
}

fn exists(machine: &dyn Machine, path: &AbsPath) -> bool {
    machine.layout().is_portable || machine.kind(path).is_some()
}

fn is_held(machine: &dyn Machine, path: &AbsPath, if_missing: IfMissing) -> bool {
    match if_missing {
        IfMissing::Hold => true,
        IfMissing::HoldInFolder => path
            .parent()
            .is_some_and(|folder| machine.kind(&folder) == Some(Kind::Folder)),
        IfMissing::Skip | IfMissing::Make | IfMissing::Refuse => false,
    }
}

/// A folder that is not there yet cannot be pinned, so the topmost missing one is held instead.
pub fn first_missing(machine: &dyn Machine, path: AbsPath) -> AbsPath {
    let missing = path
        .ancestors()
        .take_while(|folder| !exists(machine, folder));
    missing.last().unwrap_or(path)
}
