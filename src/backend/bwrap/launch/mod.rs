//! The plan for fencec's own launcher, in two steps: what must exist on the machine, and then the
//! mounts. The first is proved, and the second is worked out from it alone.

mod git;
mod inner;
mod listing;
mod placeholder;
mod supervision;
mod variables;

use self::git::{close_missing_repository, hold_gits_pointers, mask_tracked};
pub use self::inner::{InnerMounts, Pins, Protection};
use self::inner::{as_protection, take_inner};
use self::placeholder::placeholder_for;
pub use self::placeholder::{IGNORE_FILE, Placeholder};
pub use self::supervision::Supervision;
pub use super::devices::MASK;
use super::losses::report_losses;
use super::missing::is_supervised;
use super::mounts::{Holder, Mount, Mounts};
use super::plan::{Isolation, Plan};
use super::seccomp;
pub use super::seccomp::{Notice, notifying_program};
use super::step::{Effect, IfMissing, Step};
use super::wildcards::expansions;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Lowered};
use crate::bind::Bound;
use crate::host::{Kind, Machine, SHARED_IN_HOME};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Verdict};

/// A path that the machine may replace, remove or make while the command runs.
#[derive(Debug)]
pub struct Watched {
    pub protection: Protection,
    pub exists: bool,
    /// For a path that the command could make if it were missing.
    pub placeholder: Option<Placeholder>,
}

/// Who makes the protections that hold no other mount, and turns hidden folders read-only.
#[derive(Clone, Copy, PartialEq)]
pub enum Mounter {
    /// In linear time.
    Launcher,
    /// In time that grows with the square of their number, and no more than about 3,000.
    Bwrap,
}

/// The artifact for `run`: all that the launcher and the proxy enforce.
pub struct LaunchPlan {
    pub(super) plan: Plan,
    /// What no mount enforces: hosts, variables, `listen`, `set`, masks and nesting.
    pub rules: Bound,
    /// The wildcards whose matches are among the steps, for the listing.
    expanded: Vec<Glob>,
    pub shares_network: bool,
    pub seccomp: Vec<u8>,
    /// The writable folders, which are to be made if they are missing.
    pub folders: Vec<AbsPath>,
    /// The denied paths that need a placeholder if they are missing, in order.
    pub held: Vec<(AbsPath, Placeholder)>,
    /// With it, no path is held.
    pub supervision: Option<Supervision>,
}

pub struct Setup {
    /// For bwrap. They leave out the inner mounts.
    pub arguments: Vec<String>,
    pub inner: InnerMounts,
    /// Each folder before what it holds.
    pub watched: Vec<Watched>,
    /// The writable files whose folder does not show.
    pub lone_files: Vec<AbsPath>,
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

impl LaunchPlan {
    /// None if the artifact is not for this launcher.
    pub fn of<'l>(lowered: &'l Lowered) -> Option<&'l Self> {
        lowered.artifact.plan_for_launcher()?.downcast_ref()
    }

    pub(super) fn new(cx: &mut Lowering, isolation: Isolation) -> Self {
        let mut plan = Plan::new(cx, isolation);
        close_missing_repository(cx, &mut plan);
        hold_gits_pointers(cx, &mut plan);
        variables::show_named_paths(cx, &mut plan);
        git::report_amendable_settings(cx);
        report_losses(cx, &plan);
        let expanded = expansions(cx).into_iter().map(|own| own.glob.clone());
        let steps = plan.steps.iter();
        let to_make = steps.filter(|step| step.if_missing == IfMissing::Make);
        Self {
            rules: rules_beside_mounts(cx.bound),
            expanded: expanded.collect(),
            shares_network: isolation.shares_network,
            seccomp: seccomp::program(plan.allows_nesting),
            folders: to_make.map(|step| step.path.clone()).collect(),
            held: held_paths(cx, &plan),
            supervision: is_supervised(cx).then(|| Supervision::new(cx, &plan)),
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
        let mut mounts = Mounts::new(machine, &self.plan, Holder::Launcher);
        show_ignore_files(machine, &mut mounts, placeholders);
        let is_cut_off_from_git = mask_tracked(machine, &mut mounts);
        let client_folder = self.mount_client_folder(&mut mounts);

        // All that is read off the mounts comes before the inner ones are taken out.
        let shows_current_folder = current_folder.is_some_and(|folder| shows(&mounts, folder));
        let mut variables = Vec::new();
        if mounts.loses_tmpdir(machine) {
            variables.push(("TMPDIR", "/tmp"));
        }
        if is_cut_off_from_git {
            variables.push(("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"));
        }
        let runtime = variables::private_runtime_folder(machine, &mounts, &self.rules);
        if !runtime.is_empty() {
            variables.push((variables::RUNTIME_VARIABLE, variables::RUNTIME_FOLDER));
        }
        let sockets = allowed_sockets(&mounts);
        let watched = self.watched(&mounts);
        let lone_files = lone_files(machine, &mounts);
        let frozen = mounts.frozen.clone();
        let mut inner = match mounter {
            Mounter::Launcher => take_inner(&mut mounts),
            Mounter::Bwrap => InnerMounts::default(),
        };
        if self.supervision.is_some() {
            show_shared_folders(machine, &mut mounts);
        }
        let mut arguments = Vec::from_iter(self.plan.namespaces.iter().map(ToString::to_string));
        let kernel_settings = self.plan.kernel_settings(machine);
        match mounter {
            Mounter::Launcher => {
                let (words, hidden_folders) = mounts.arguments_and_hidden_folders(machine);
                arguments.extend(words);
                inner.to_seal = hidden_folders;
                inner.to_seal.extend(client_folder.map(AbsPath::new));
                inner.protections.extend(kernel_settings.map(read_only));
            }
            Mounter::Bwrap => {
                arguments.extend(mounts.arguments(machine));
                arguments.extend(self.plan.kernel_arguments(machine).map(str::to_owned));
            }
        }
        if let Some(folder) = missing_tmux_folder(machine, &mounts) {
            arguments.extend(["--perms", "0700", "--dir", folder.as_str()].map(str::to_owned));
        }
        Setup {
            arguments: [arguments, runtime].concat(),
            inner,
            watched,
            lone_files,
            frozen,
            sockets,
            shows_current_folder,
            client_folder,
            variables,
        }
    }

    pub(super) fn listing(&self) -> String {
        listing::lines(&self.plan, &self.expanded, &self.rules)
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
        // A path that is missing, and has no placeholder, has no mount yet.
        for step in &self.plan.steps {
            if let Effect::Close(access) = step.effect
                && (access == Access::Hidden || step.if_missing == IfMissing::Refuse)
                && !mounts.tree.contains_key(&step.path)
                && let Some(protection) = as_protection(mounts, &step.path, Mount::Bind(access))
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

    pub(super) fn placeholder_at(&self, path: &AbsPath) -> Option<Placeholder> {
        let position = self.held.binary_search_by(|(held, _)| held.cmp(path));
        let (_, placeholder) = self.held.get(position.ok()?)?;
        Some(*placeholder)
    }
}

fn read_only(path: &str) -> Protection {
    Protection {
        path: AbsPath::new(path),
        access: Access::Read,
    }
}

fn rules_beside_mounts(bound: &Bound) -> Bound {
    let mounted = Origin::built_in(Role::Default, "the mounts decide");
    Bound {
        hosts: bound.hosts.clone(),
        requests: bound.requests.clone(),
        env: bound.env.clone(),
        listens: bound.listens.clone(),
        sets: bound.sets.clone(),
        masks: bound.masks.clone(),
        nesting: bound.nesting.clone(),
        ..Bound::uniform(Verdict::Deny, &mounted, bound.reads.case())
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
    // bwrap must make these mounts, and its time grows with the square of their number.
    const MOST: usize = 50;
    let folders = placeholders
        .iter()
        .filter(|path| machine.kind(path) == Some(Kind::Folder));
    let hidden = Vec::from_iter(folders.filter(|path| mounts.is_hidden_at(path)).take(MOST));
    for path in hidden {
        mounts.listed.insert(path.clone());
        mounts.insert(path.join(IGNORE_FILE), Mount::Bind(Access::Read));
    }
}

/// In a hidden home, these are empty and cannot be listed. A program then gets as far as making its
/// own folder in one, and that is the refusal to name.
fn show_shared_folders(machine: &dyn Machine, mounts: &mut Mounts) {
    let home = &machine.layout().home;
    let mut shared = Vec::from(SHARED_IN_HOME.map(|name| home.join(name)));
    shared.retain(|folder| mounts.around(folder).is_some_and(|(top, _)| top == *home));
    shared.retain(|folder| machine.kind(folder) == Some(Kind::Folder));
    if mounts.is_hidden_at(home) && mounts.between.contains_key(home) {
        mounts
            .between
            .entry(home.clone())
            .or_default()
            .extend(shared);
    }
}

fn lone_files(machine: &dyn Machine, mounts: &Mounts) -> Vec<AbsPath> {
    let mut files = Vec::new();
    for (path, mount) in &mounts.tree {
        if *mount == Mount::Bind(Access::Write)
            && machine.kind(path) == Some(Kind::File)
            && mounts
                .above(path)
                .is_some_and(|(_, outer)| outer.starts_empty())
        {
            files.push(path.clone());
        }
    }
    files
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
fn missing_tmux_folder(machine: &dyn Machine, mounts: &Mounts) -> Option<AbsPath> {
    let folder = machine.layout().variable("TMUX")?.parent()?;
    let (top, mount) = mounts.around(&folder)?;
    (mount == Mount::Private && top != folder).then_some(folder)
}
