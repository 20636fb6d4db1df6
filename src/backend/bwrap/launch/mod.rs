//! The plan for fencec's own launcher, in two steps: what must exist on the machine, and then the mounts.

mod git;

use std::collections::BTreeSet;

use self::git::{close_missing_repository, hold_gits_pointers, mask_tracked, placeholder};
use super::Bwrap;
use super::mounts::{Mount, Mounts};
use super::plan::{Effect, IfMissing, Plan};
use super::seccomp;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Backend, Input, Options, Scope};
use crate::bind::Bound;
use crate::host::{Kind, Machine};
use crate::pattern::AbsPath;

/// The file in a placeholder folder that has git pass over it.
pub const IGNORE_FILE: &str = ".gitignore";

const OPTIONS: Options = Options {
    scope: Scope::Flag,
    has_launcher: true,
    proxy_port: None,
    as_json: true,
};

/// What stands at a missing denied path, since a mount needs something to sit on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placeholder {
    Folder,
    /// With a text that means to its reader what no file does.
    File(&'static str),
}

impl Placeholder {
    /// The folder itself, spelt so that libgit2 too takes it for a relative path.
    const SAME_FOLDER: &str = "./\n";
    const NO_JSON: &str = "{}\n";
    pub const TEXTS: [&str; 3] = ["", Self::SAME_FOLDER, Self::NO_JSON];
}

/// A mount that takes access away.
#[derive(Clone, Debug)]
pub struct Cover {
    pub path: AbsPath,
    pub access: Access,
}

/// A path that the machine may replace, remove or make while the command runs.
#[derive(Debug)]
pub struct Watched {
    pub cover: Cover,
    pub exists: bool,
    /// For a path that the command could make if it were missing.
    pub placeholder: Option<Placeholder>,
}

/// Who makes the covers that hold no other mount.
#[derive(Clone, Copy, PartialEq)]
pub enum Mounter {
    /// In linear time.
    Launcher,
    /// In time that grows with the square of their number, and no more than about 3,000.
    Bwrap,
}

/// The mounts that bwrap leaves to the launcher.
#[derive(Default)]
pub struct Remainder {
    /// Writable mounts, each with the folders in it that must not be renamed, the shallowest first.
    pub pins: Vec<(AbsPath, Vec<AbsPath>)>,
    pub covers: Vec<Cover>,
}

pub struct Blueprint<'a> {
    bound: &'a Bound,
    plan: Plan<'a>,
    pub shares_network: bool,
    pub seccomp: Vec<u8>,
    /// The writable folders, which are to be made if they are missing.
    pub folders: Vec<AbsPath>,
    /// The denied paths that need a placeholder if they are missing, in order.
    pub held: Vec<(AbsPath, Placeholder)>,
}

pub struct Setup {
    /// For bwrap, to go with the remainder.
    pub arguments: Vec<String>,
    pub remainder: Remainder,
    /// Each folder before what it holds.
    pub watched: Vec<Watched>,
    /// The folders that are read-only because they took no placeholder.
    pub frozen: Vec<AbsPath>,
    /// The machine's sockets that are allowed.
    pub sockets: Vec<AbsPath>,
    pub shows_current_folder: bool,
    /// An empty tmpfs for the files that lead clients to the proxy, if there is one.
    pub kit: Option<&'static str>,
    /// What tools must be told about these mounts.
    pub variables: Vec<(&'static str, &'static str)>,
}

impl<'a> Blueprint<'a> {
    pub fn new(bound: &'a Bound, machine: &'a dyn Machine) -> Self {
        let mut cx = Lowering::new(Bwrap.name(), Input::new(bound, machine), OPTIONS);
        let shares_network = !cx.needs_proxy();
        let mut plan = Plan::new(&mut cx, shares_network, bound.nesting.is_some());
        close_missing_repository(&cx, &mut plan);
        hold_gits_pointers(&cx, &mut plan);
        let (mut folders, mut held, mut outer) =
            (Vec::new(), Vec::new(), Vec::<(&AbsPath, Effect)>::new());
        for step in &plan.steps {
            while outer
                .pop_if(|(folder, _)| !step.path.is_within(folder))
                .is_some()
            {}
            let is_on_machine = outer
                .last()
                .is_none_or(|(_, effect)| *effect != Effect::Private);
            match step.if_missing {
                IfMissing::Make => folders.push(step.path.clone()),
                IfMissing::Hold if is_on_machine => {
                    held.push((step.path.clone(), placeholder(&cx, &step.path)))
                }
                IfMissing::Hold | IfMissing::HoldInFolder | IfMissing::Skip => {}
            }
            outer.push((&step.path, step.effect));
        }
        Self {
            bound,
            seccomp: seccomp::program(plan.allows_nesting),
            plan,
            shares_network,
            folders,
            held,
        }
    }

    /// `machine` must know of the folders and of `placeholders`, which are those that now stand.
    pub fn setup(
        &self,
        machine: &dyn Machine,
        placeholders: &[AbsPath],
        current_folder: Option<&AbsPath>,
        mounter: Mounter,
    ) -> Setup {
        let cx = Lowering::new(Bwrap.name(), Input::new(self.bound, machine), OPTIONS);
        let mut mounts = Mounts::new(&cx, &self.plan);
        for path in placeholders
            .iter()
            .filter(|path| machine.kind(path) == Some(Kind::Folder))
        {
            if mounts.tree.get(path) == Some(&Mount::Bind(Access::Hidden)) {
                mounts.listed.insert(path.clone());
                mounts.insert(path.join(IGNORE_FILE), Mount::Bind(Access::Read));
            }
        }
        let is_cut_off = mask_tracked(&cx, &mut mounts);
        // /run outlasts a nested sandbox, but takes no new name where the policy shows it.
        let hides_run =
            mounts.tree.get(&AbsPath::new("/run")) == Some(&Mount::Bind(Access::Hidden));
        let kit = (!self.shares_network).then_some(if hides_run {
            "/run/fencec"
        } else {
            "/dev/fencec"
        });
        kit.into_iter()
            .for_each(|folder| mounts.insert(AbsPath::new(folder), Mount::Private));
        let shows = |path: &AbsPath| match mounts.around(path) {
            Some((top, Mount::Private)) => top == *path,
            Some((_, Mount::Bind(access))) => access != Access::Hidden,
            _ => true,
        };
        let shows_current_folder = current_folder.is_some_and(shows);
        let loses_tmpdir = cx
            .layout
            .variable("TMPDIR")
            .is_some_and(|path| !mounts.is_writable(&machine.resolve(&path).0));
        let variables = [
            (loses_tmpdir, ("TMPDIR", "/tmp")),
            (is_cut_off, ("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1")),
        ];
        let variables = variables
            .into_iter()
            .filter_map(|(is_needed, variable)| is_needed.then_some(variable))
            .collect();
        let sockets = mounts
            .tree
            .iter()
            .filter(|(_, mount)| **mount == Mount::Special("--ro-bind"));
        let sockets = sockets.map(|(path, _)| path.clone()).collect();
        let (watched, frozen) = (self.watched(&mounts), mounts.frozen.clone());
        let remainder = if mounter == Mounter::Launcher {
            take_remainder(&mut mounts)
        } else {
            Remainder::default()
        };

        let mut arguments: Vec<String> = self
            .plan
            .namespaces
            .iter()
            .map(|word| (*word).to_owned())
            .collect();
        arguments.extend(mounts.arguments(&cx));
        // Started from inside tmux, tmux wants its socket where the outer one is, and makes no folder for it.
        let tmux = cx
            .layout
            .variable("TMUX")
            .and_then(|socket| socket.parent());
        if let Some(folder) = tmux.filter(
            |folder| matches!(mounts.around(folder), Some((top, Mount::Private)) if top != *folder),
        ) {
            arguments.extend(["--perms", "0700", "--dir", folder.as_str()].map(str::to_owned));
        }
        arguments.extend(
            self.plan
                .kernel_settings(&cx)
                .iter()
                .map(|word| (*word).to_owned()),
        );
        Setup {
            arguments,
            remainder,
            watched,
            frozen,
            sockets,
            shows_current_folder,
            kit,
            variables,
        }
    }

    fn watched(&self, mounts: &Mounts) -> Vec<Watched> {
        let mounted = mounts
            .tree
            .iter()
            .filter_map(|(path, mount)| Some((cover(mounts, path, *mount)?, true)));
        let hidden = self
            .plan
            .steps
            .iter()
            .filter(|step| step.effect == Effect::Close(Access::Hidden));
        let missing = hidden
            .filter(|step| !mounts.tree.contains_key(&step.path))
            .filter_map(|step| {
                Some((
                    cover(mounts, &step.path, Mount::Bind(Access::Hidden))?,
                    false,
                ))
            });
        let watch = |(cover, exists): (Cover, bool)| {
            let position = self
                .held
                .binary_search_by(|(path, _)| path.cmp(&cover.path))
                .ok()
                .filter(|_| exists);
            Watched {
                placeholder: position.and_then(|at| self.held.get(at)).map(|held| held.1),
                cover,
                exists,
            }
        };
        let mut watched: Vec<Watched> = mounted.chain(missing).map(watch).collect();
        watched.sort_by(|a, b| a.cover.path.cmp(&b.cover.path));
        watched
    }
}

/// The mount as a cover, if it gives less access than the folder of the machine in which it lies.
fn cover(mounts: &Mounts, path: &AbsPath, mount: Mount) -> Option<Cover> {
    match (mount, mounts.above(path)?.1) {
        (Mount::Bind(access), Mount::Bind(outer)) if access < outer => Some(Cover {
            path: path.clone(),
            access,
        }),
        _ => None,
    }
}

/// Takes out the covers that hold no other.
fn take_remainder(mounts: &mut Mounts) -> Remainder {
    let (mut kept, mut covers) = (
        Mounts {
            listed: mounts.listed.clone(),
            ..Mounts::default()
        },
        Vec::new(),
    );
    for (path, mount) in &mounts.tree {
        // Pins lie under a second mount of their folder, and nothing can be mounted over the root.
        let can_be_pinned = || {
            mounts
                .above(path)
                .is_some_and(|(top, _)| !top.is_root() || !mounts.is_writable(&top))
        };
        match cover(mounts, path, *mount)
            .filter(|_| !mounts.between.contains_key(path) && can_be_pinned())
        {
            Some(cover) => covers.push(cover),
            None => kept.insert(path.clone(), *mount),
        }
    }
    let unpinned = |(top, folders): (&AbsPath, &BTreeSet<AbsPath>)| {
        let is_new = |folder: &&AbsPath| {
            kept.between
                .get(top)
                .is_none_or(|pinned| !pinned.contains(folder))
        };
        (
            top.clone(),
            folders.iter().filter(is_new).cloned().collect::<Vec<_>>(),
        )
    };
    let writable = mounts
        .between
        .iter()
        .filter(|(top, _)| mounts.is_writable(top));
    let pins = writable
        .map(unpinned)
        .filter(|(_, folders)| !folders.is_empty())
        .collect();
    *mounts = kept;
    Remainder { pins, covers }
}
