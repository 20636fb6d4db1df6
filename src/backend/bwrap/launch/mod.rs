//! The plan for fencec's own launcher, in two steps: what must exist on the machine, and then the
//! mounts.

mod git;
mod inner;
mod placeholder;

use self::git::{close_missing_repository, hold_gits_pointers, mask_tracked};
pub use self::inner::{InnerMounts, Pins, Protection};
use self::inner::{as_protection, take_inner};
use self::placeholder::placeholder_for;
pub use self::placeholder::{IGNORE_FILE, Placeholder};
use super::mounts::{Mount, Mounts};
use super::plan::{Isolation, Plan};
use super::step::{Effect, IfMissing, Step};
use super::{Bwrap, seccomp};
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Backend, Input, Options, Scope};
use crate::bind::Bound;
use crate::host::{Kind, Machine};
use crate::pattern::AbsPath;

const OPTIONS: Options = Options {
    scope: Scope::Flag,
    has_launcher: true,
    proxy_port: None,
    as_json: true,
};

/// A path that the machine may replace, remove or make while the command runs.
#[derive(Debug)]
pub struct Watched {
    pub protection: Protection,
    pub exists: bool,
    /// For a path that the command could make if it were missing.
    pub placeholder: Option<Placeholder>,
}

/// Who makes the protections that hold no other mount.
#[derive(Clone, Copy, PartialEq)]
pub enum Mounter {
    /// In linear time.
    Launcher,
    /// In time that grows with the square of their number, and no more than about 3,000.
    Bwrap,
}

pub struct LaunchPlan<'a> {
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
    /// For bwrap. They leave out the inner mounts.
    pub arguments: Vec<String>,
    pub inner: InnerMounts,
    /// Each folder before what it holds.
    pub watched: Vec<Watched>,
    /// The folders that are read-only because they took no placeholder.
    pub frozen: Vec<AbsPath>,
    /// The machine's sockets that are allowed.
    pub sockets: Vec<AbsPath>,
    pub shows_current_folder: bool,
    /// An empty tmpfs for the files that lead clients to the proxy, if there is one.
    pub client_folder: Option<&'static str>,
    /// What tools must be told about these mounts.
    pub variables: Vec<(&'static str, &'static str)>,
}

impl<'a> LaunchPlan<'a> {
    pub fn new(bound: &'a Bound, machine: &'a dyn Machine) -> Self {
        let mut cx = Lowering::new(Bwrap.name(), Input::new(bound, machine), OPTIONS);
        let isolation = Isolation {
            shares_network: !cx.needs_proxy(),
            allows_nesting: bound.nesting.is_some(),
        };
        let mut plan = Plan::new(&mut cx, isolation);
        close_missing_repository(&cx, &mut plan);
        hold_gits_pointers(&cx, &mut plan);
        let steps = plan.steps.iter();
        let to_make = steps.filter(|step| step.if_missing == IfMissing::Make);
        Self {
            bound,
            shares_network: isolation.shares_network,
            seccomp: seccomp::program(plan.allows_nesting),
            folders: to_make.map(|step| step.path.clone()).collect(),
            held: held_paths(&cx, &plan),
            plan,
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
        show_ignore_files(machine, &mut mounts, placeholders);
        let is_cut_off_from_git = mask_tracked(&cx, &mut mounts);
        let client_folder = self.mount_client_folder(&mut mounts);

        // All that is read off the mounts comes before the inner ones are taken out.
        let shows_current_folder = current_folder.is_some_and(|folder| shows(&mounts, folder));
        let mut variables = Vec::new();
        if mounts.loses_tmpdir(&cx) {
            variables.push(("TMPDIR", "/tmp"));
        }
        if is_cut_off_from_git {
            variables.push(("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"));
        }
        let sockets = allowed_sockets(&mounts);
        let watched = self.watched(&mounts);
        let frozen = mounts.frozen.clone();
        let inner = match mounter {
            Mounter::Launcher => take_inner(&mut mounts),
            Mounter::Bwrap => InnerMounts::default(),
        };
        Setup {
            arguments: self.arguments(&cx, &mounts),
            inner,
            watched,
            frozen,
            sockets,
            shows_current_folder,
            client_folder,
            variables,
        }
    }

    fn mount_client_folder(&self, mounts: &mut Mounts) -> Option<&'static str> {
        if self.shares_network {
            return None;
        }
        // /run outlasts a nested sandbox, but takes no new name where the policy shows it.
        let folder = if mounts.is_hidden_at(&AbsPath::new("/run")) {
            "/run/fencec"
        } else {
            "/dev/fencec"
        };
        mounts.insert(AbsPath::new(folder), Mount::Private);
        Some(folder)
    }

    fn arguments(&self, cx: &Lowering, mounts: &Mounts) -> Vec<String> {
        let namespaces = self.plan.namespaces.iter();
        let mut arguments: Vec<String> = namespaces.map(ToString::to_string).collect();
        arguments.extend(mounts.arguments(cx));
        if let Some(folder) = missing_tmux_folder(cx, mounts) {
            arguments.extend(["--perms", "0700", "--dir", folder.as_str()].map(str::to_owned));
        }
        let kernel_settings = self.plan.kernel_settings(cx);
        arguments.extend(kernel_settings.iter().map(ToString::to_string));
        arguments
    }

    fn watched(&self, mounts: &Mounts) -> Vec<Watched> {
        let mut watched = Vec::new();
        for (path, mount) in &mounts.tree {
            if let Some(protection) = as_protection(mounts, path, *mount) {
                watched.push(Watched {
                    protection,
                    exists: true,
                    placeholder: self.placeholder_at(path),
                });
            }
        }
        // A hidden path that is missing has no mount yet.
        let hidden = Mount::Bind(Access::Hidden);
        for step in &self.plan.steps {
            if step.effect == Effect::Close(Access::Hidden)
                && !mounts.tree.contains_key(&step.path)
                && let Some(protection) = as_protection(mounts, &step.path, hidden)
            {
                watched.push(Watched {
                    protection,
                    exists: false,
                    placeholder: None,
                });
            }
        }
        watched.sort_by(|a, b| a.protection.path.cmp(&b.protection.path));
        watched
    }

    fn placeholder_at(&self, path: &AbsPath) -> Option<Placeholder> {
        let position = self.held.binary_search_by(|(held, _)| held.cmp(path));
        let (_, placeholder) = self.held.get(position.ok()?)?;
        Some(*placeholder)
    }
}

/// Leaves out the paths in a private folder, which are not on the machine.
fn held_paths(cx: &Lowering, plan: &Plan) -> Vec<(AbsPath, Placeholder)> {
    let mut held = Vec::new();
    let mut enclosing: Vec<&Step> = Vec::new();
    for step in &plan.steps {
        while enclosing
            .last()
            .is_some_and(|outer| !step.path.is_within(&outer.path))
        {
            enclosing.pop();
        }
        let is_private = enclosing
            .last()
            .is_some_and(|outer| outer.effect == Effect::Private);
        if step.if_missing == IfMissing::Hold && !is_private {
            held.push((step.path.clone(), placeholder_for(cx, &step.path)));
        }
        enclosing.push(step);
    }
    held
}

/// Lets git inside pass over the placeholder folders that are hidden.
fn show_ignore_files(machine: &dyn Machine, mounts: &mut Mounts, placeholders: &[AbsPath]) {
    for path in placeholders {
        if machine.kind(path) == Some(Kind::Folder) && mounts.is_hidden_at(path) {
            mounts.listed.insert(path.clone());
            mounts.insert(path.join(IGNORE_FILE), Mount::Bind(Access::Read));
        }
    }
}

fn shows(mounts: &Mounts, folder: &AbsPath) -> bool {
    match mounts.around(folder) {
        Some((top, Mount::Private)) => top == *folder,
        Some((_, Mount::Bind(access))) => access != Access::Hidden,
        _ => true,
    }
}

fn allowed_sockets(mounts: &Mounts) -> Vec<AbsPath> {
    let all = mounts.tree.iter();
    let sockets = all.filter(|(_, mount)| **mount == Mount::Socket);
    sockets.map(|(path, _)| path.clone()).collect()
}

/// Started from inside tmux, tmux wants its socket where the outer one is, and makes no folder.
fn missing_tmux_folder(cx: &Lowering, mounts: &Mounts) -> Option<AbsPath> {
    let folder = cx.layout.variable("TMUX")?.parent()?;
    let (top, mount) = mounts.around(&folder)?;
    (mount == Mount::Private && top != folder).then_some(folder)
}
