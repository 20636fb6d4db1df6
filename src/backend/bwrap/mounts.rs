//! A plan's steps as bwrap arguments, for what exists now. `runtime.sh` does the same at launch.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::{Effect, IfMissing, Plan};
use crate::backend::Access;
use crate::backend::lowering::Lowering;
use crate::host::Kind;
use crate::pattern::AbsPath;

#[derive(Clone, Copy, PartialEq)]
pub enum Mount<'a> {
    Bind(Access),
    Private,
    /// A socket or a device.
    Special(&'static str),
    Link(&'a AbsPath),
}

#[derive(Default)]
pub struct Mounts<'a> {
    pub tree: BTreeMap<AbsPath, Mount<'a>>,
    /// The folders to pin inside each writable mount, or to make inside each hidden one.
    pub between: BTreeMap<AbsPath, BTreeSet<AbsPath>>,
    /// What bwrap will make on the machine.
    pub placeholders: Vec<AbsPath>,
    /// The folders that are read-only because a launcher could put no placeholder there.
    pub frozen: Vec<AbsPath>,
    /// The hidden folders that can be listed. Git passes over no other in silence.
    pub listed: BTreeSet<AbsPath>,
}

impl<'a> Mounts<'a> {
    pub fn new(cx: &Lowering, plan: &'a Plan) -> Self {
        let mut wanted: Vec<(AbsPath, Effect, IfMissing)> = plan
            .steps
            .iter()
            .map(|step| (step.path.clone(), step.effect, step.if_missing))
            .collect();
        let named = cx
            .bound
            .sockets
            .list()
            .iter()
            .map(|rule| cx.machine.resolve(rule.pattern.base()).0);
        let candidates = named
            .filter(|path| cx.machine.is_socket(path))
            .chain(cx.machine.sockets());
        let (open, closed): (BTreeSet<_>, BTreeSet<_>) =
            candidates.partition(|path| cx.bound.sockets.decide(path).allows());
        wanted.extend(
            closed
                .into_iter()
                .map(|path| (path, Effect::Close(Access::Hidden), IfMissing::Skip)),
        );
        wanted.sort_by(|a, b| a.0.cmp(&b.0));

        let mut mounts = Self::default();
        for (path, effect, if_missing) in wanted {
            mounts.step(cx, path, effect, if_missing);
        }
        open.into_iter()
            .for_each(|path| mounts.insert(path, Mount::Special("--ro-bind")));
        for link in &plan.links {
            if matches!(
                mounts.around(&link.path),
                Some((_, Mount::Bind(Access::Hidden) | Mount::Private))
            ) {
                mounts.insert(link.path.clone(), Mount::Link(&link.target));
            }
        }
        mounts
    }

    fn step(&mut self, cx: &Lowering, path: AbsPath, effect: Effect, if_missing: IfMissing) {
        let exists = |path: &AbsPath| cx.layout.is_portable || cx.machine.kind(path).is_some();
        let outer = self.around(&path).map(|(_, mount)| mount);
        let holds = if_missing == IfMissing::Hold
            || (if_missing == IfMissing::HoldInFolder
                && path
                    .parent()
                    .is_some_and(|folder| cx.machine.kind(&folder) == Some(Kind::Folder)));
        match (effect, outer) {
            (Effect::Private, _) => self.insert(path, Mount::Private),
            (Effect::Device, _) => self.insert(path, Mount::Special("--dev-bind-try")),
            (Effect::Open(access), _) if exists(&path) && outer != Some(Mount::Bind(access)) => {
                self.insert(path, Mount::Bind(access))
            }
            (Effect::Open(_), _) => {}
            (Effect::Close(access), Some(Mount::Bind(outer))) if outer <= access => {}
            (Effect::Close(_), Some(Mount::Private)) if if_missing == IfMissing::Skip => {}
            (Effect::Close(access), _) if exists(&path) => self.insert(path, Mount::Bind(access)),
            // Root's search finds more than its sandbox can see, until the command changes a folder's mode.
            (Effect::Close(_), Some(Mount::Bind(Access::Write) | Mount::Private))
                if holds || (cx.options.has_launcher && cx.machine.is_barred(&path)) =>
            {
                match cx.blocking_file(&path) {
                    Some(file) => self.step(cx, file, Effect::Close(Access::Read), IfMissing::Skip),
                    None if cx.options.has_launcher && outer != Some(Mount::Private) => {
                        let folder = path.ancestors().find(exists).unwrap_or(path);
                        self.frozen.push(folder.clone());
                        self.insert(folder, Mount::Bind(Access::Read));
                    }
                    None => {
                        // A folder that is not there yet cannot be pinned, so the first missing one is held.
                        let path = path
                            .ancestors()
                            .take_while(|folder| !exists(folder))
                            .last()
                            .unwrap_or(path);
                        if outer != Some(Mount::Private) {
                            self.placeholders.push(path.clone());
                            self.listed
                                .extend((cx.access(&path) != Access::Hidden).then(|| path.clone()));
                        }
                        self.insert(path, Mount::Bind(Access::Hidden));
                    }
                }
            }
            (Effect::Close(_), _) => {}
        }
    }

    /// The mount that holds `path`.
    pub fn around(&self, path: &AbsPath) -> Option<(AbsPath, Mount<'a>)> {
        [path.clone()]
            .into_iter()
            .chain(path.ancestors())
            .find_map(|at| self.tree.get(&at).map(|mount| (at, *mount)))
    }

    /// The mount in which `path` is a name.
    pub fn above(&self, path: &AbsPath) -> Option<(AbsPath, Mount<'a>)> {
        self.around(&path.parent()?)
    }

    pub fn is_writable(&self, path: &AbsPath) -> bool {
        matches!(self.around(path), Some((_, Mount::Bind(Access::Write))))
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

    pub fn arguments(&self, cx: &Lowering) -> Vec<String> {
        let (mut all, mut last): (Vec<&str>, Vec<&str>) = (Vec::new(), Vec::new());
        for (path, mount) in &self.tree {
            let (at, between) = (path.as_str(), self.between.get(path));
            let folders = || between.into_iter().flatten().map(AbsPath::as_str);
            match mount {
                Mount::Private => all.extend(["--perms", "1777", "--tmpfs", at]),
                Mount::Special(option) => all.extend([option, at, at]),
                Mount::Link(target) => all.extend(["--symlink", target.as_str(), at]),
                Mount::Bind(Access::Read) => all.extend(["--ro-bind", at, at]),
                // A mount point cannot be renamed, even when a later mount covers it.
                Mount::Bind(Access::Write) if !path.is_root() && folders().next().is_some() => {
                    all.extend(
                        [at].into_iter()
                            .chain(folders())
                            .flat_map(|folder| ["--ro-bind", folder, folder]),
                    );
                    all.extend(["--bind", at, at]);
                }
                Mount::Bind(Access::Write) => all.extend(
                    [at].into_iter()
                        .chain(folders())
                        .flat_map(|folder| ["--bind", folder, folder]),
                ),
                Mount::Bind(Access::Hidden)
                    if cx
                        .machine
                        .kind(path)
                        .is_some_and(|kind| kind != Kind::Folder) =>
                {
                    all.extend(["--ro-bind", "/dev/null", at])
                }
                Mount::Bind(Access::Hidden) => {
                    let mode = |folder: &AbsPath| {
                        if self.listed.contains(folder) {
                            "0555"
                        } else if between.is_some() {
                            "0111"
                        } else {
                            "0000"
                        }
                    };
                    all.extend(if path.is_root() {
                        vec![]
                    } else {
                        vec!["--perms", mode(path), "--tmpfs", at]
                    });
                    all.extend(
                        between
                            .into_iter()
                            .flatten()
                            .flat_map(|folder| ["--perms", mode(folder), "--dir", folder.as_str()]),
                    );
                    last.extend(["--remount-ro", at]);
                }
            }
            if path.is_root() {
                all.extend(["--dev", "/dev", "--proc", "/proc"]);
            }
        }
        all.into_iter().chain(last).map(str::to_owned).collect()
    }
}
