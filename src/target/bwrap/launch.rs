//! The plan for fencec's own launcher, in two steps: what must exist on the machine, and then the mounts.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::mounts::{Mount, Mounts};
use super::plan::{Effect, IfMissing, Plan, Step};
use super::seccomp;
use crate::machine::{Kind, Machine};
use crate::pattern::AbsPath;
use crate::policy::{Bound, Target};
use crate::target::gaps::Lowering;
use crate::target::{Access, Options, Scope, Survey};

/// The file in a placeholder folder that has git pass over it.
pub const IGNORE_FILE: &str = ".gitignore";

const OPTIONS: Options = Options { scope: Scope::Flag, has_launcher: true, proxy_port: None, as_json: true };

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
    pub fn new(bound: &'a Bound, survey: &'a Survey<'a>, machine: &'a dyn Machine) -> Self {
        let mut cx = Lowering::new(Target::Bwrap, bound, survey, machine, OPTIONS);
        let shares_network = !cx.needs_proxy();
        let mut plan = Plan::new(&mut cx, shares_network, bound.nesting.is_some());
        close_missing_repository(&cx, &mut plan);
        hold_gits_pointers(&cx, &mut plan);
        let (mut folders, mut held, mut outer) = (Vec::new(), Vec::new(), Vec::<(&AbsPath, Effect)>::new());
        for step in &plan.steps {
            while outer.pop_if(|(folder, _)| !step.path.is_within(folder)).is_some() {}
            let is_on_machine = outer.last().is_none_or(|(_, effect)| *effect != Effect::Private);
            match step.if_missing {
                IfMissing::Make => folders.push(step.path.clone()),
                IfMissing::Hold if is_on_machine => held.push((step.path.clone(), placeholder(&cx, &step.path))),
                IfMissing::Hold | IfMissing::HoldInFolder | IfMissing::Skip => {}
            }
            outer.push((&step.path, step.effect));
        }
        Self { bound, seccomp: seccomp::program(plan.allows_nesting), plan, shares_network, folders, held }
    }

    /// `machine` must know of the folders and of `placeholders`, which are those that now stand.
    pub fn setup(
        &self,
        machine: &dyn Machine,
        placeholders: &[AbsPath],
        current_folder: Option<&AbsPath>,
        mounter: Mounter,
    ) -> Setup {
        let survey = Survey::default();
        let cx = Lowering::new(Target::Bwrap, self.bound, &survey, machine, OPTIONS);
        let mut mounts = Mounts::new(&cx, &self.plan);
        for path in placeholders.iter().filter(|path| machine.kind(path) == Some(Kind::Folder)) {
            if mounts.tree.get(path) == Some(&Mount::Bind(Access::Hidden)) {
                mounts.listed.insert(path.clone());
                mounts.insert(path.join(IGNORE_FILE), Mount::Bind(Access::Read));
            }
        }
        let is_cut_off = mask_tracked(&cx, &mut mounts);
        // /run outlasts a nested sandbox, but takes no new name where the policy shows it.
        let hides_run = mounts.tree.get(&AbsPath::new("/run")) == Some(&Mount::Bind(Access::Hidden));
        let kit = (!self.shares_network).then_some(if hides_run { "/run/fencec" } else { "/dev/fencec" });
        kit.into_iter().for_each(|folder| mounts.insert(AbsPath::new(folder), Mount::Private));
        let shows = |path: &AbsPath| match mounts.around(path) {
            Some((top, Mount::Private)) => top == *path,
            Some((_, Mount::Bind(access))) => access != Access::Hidden,
            _ => true,
        };
        let shows_current_folder = current_folder.is_some_and(shows);
        let loses_tmpdir =
            cx.site.variable("TMPDIR").is_some_and(|path| !mounts.is_writable(&machine.resolve(&path).0));
        let variables = [(loses_tmpdir, ("TMPDIR", "/tmp")), (is_cut_off, ("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"))];
        let variables =
            variables.into_iter().filter_map(|(is_needed, variable)| is_needed.then_some(variable)).collect();
        let sockets = mounts.tree.iter().filter(|(_, mount)| **mount == Mount::Special("--ro-bind"));
        let sockets = sockets.map(|(path, _)| path.clone()).collect();
        let (watched, frozen) = (self.watched(&mounts), mounts.frozen.clone());
        let remainder = if mounter == Mounter::Launcher { take_remainder(&mut mounts) } else { Remainder::default() };

        let mut arguments: Vec<String> = self.plan.namespaces.iter().map(|word| (*word).to_owned()).collect();
        arguments.extend(mounts.arguments(&cx));
        // Started from inside tmux, tmux wants its socket where the outer one is, and makes no folder for it.
        let tmux = cx.site.variable("TMUX").and_then(|socket| socket.parent());
        if let Some(folder) =
            tmux.filter(|folder| matches!(mounts.around(folder), Some((top, Mount::Private)) if top != *folder))
        {
            arguments.extend(["--perms", "0700", "--dir", folder.as_str()].map(str::to_owned));
        }
        arguments.extend(self.plan.kernel_settings(&cx).iter().map(|word| (*word).to_owned()));
        Setup { arguments, remainder, watched, frozen, sockets, shows_current_folder, kit, variables }
    }

    fn watched(&self, mounts: &Mounts) -> Vec<Watched> {
        let mounted = mounts.tree.iter().filter_map(|(path, mount)| Some((cover(mounts, path, *mount)?, true)));
        let hidden = self.plan.steps.iter().filter(|step| step.effect == Effect::Close(Access::Hidden));
        let missing = hidden
            .filter(|step| !mounts.tree.contains_key(&step.path))
            .filter_map(|step| Some((cover(mounts, &step.path, Mount::Bind(Access::Hidden))?, false)));
        let watch = |(cover, exists): (Cover, bool)| {
            let position = self.held.binary_search_by(|(path, _)| path.cmp(&cover.path)).ok().filter(|_| exists);
            Watched { placeholder: position.and_then(|at| self.held.get(at)).map(|held| held.1), cover, exists }
        };
        let mut watched: Vec<Watched> = mounted.chain(missing).map(watch).collect();
        watched.sort_by(|a, b| a.cover.path.cmp(&b.cover.path));
        watched
    }
}

/// A `.git` that holds only placeholders would be a broken repository, so it is closed whole.
fn close_missing_repository(cx: &Lowering, plan: &mut Plan) {
    let dot_git = cx.site.workspace.join(".git");
    let is_missing = cx.machine.kind(&dot_git).is_none_or(|kind| kind == Kind::Folder)
        && cx.machine.kind(&dot_git.join("HEAD")).is_none();
    let config = dot_git.join("config");
    let is_held = |step: &Step| step.path == config && step.if_missing == IfMissing::Hold;
    if !is_missing || !plan.steps.iter().any(is_held) {
        return;
    }
    let inside: Vec<_> = plan.steps.extract_if(.., |step| step.path.is_within(&dot_git)).collect();
    let hides = inside.iter().any(|step| step.effect == Effect::Close(Access::Hidden));
    let effect = Effect::Close(if hides { Access::Hidden } else { Access::Read });
    let position = plan.steps.partition_point(|step| step.path < dot_git);
    let whole = inside.into_iter().find(is_held).map(|step| Step { path: dot_git, effect, ..step });
    plan.steps.splice(position..position, whole);
}

/// Wildcards cover the git folders of submodules and worktrees, and so only what is there. But one new file in
/// them would hand the machine's git another configuration.
fn hold_gits_pointers(cx: &Lowering, plan: &mut Plan) {
    let found = cx.bound.matches.iter().filter(|path| matches!(path.name(), "config" | "gitdir"));
    let folders = found.filter_map(AbsPath::parent).filter(|folder| cx.machine.kind(&folder.join("HEAD")).is_some());
    let pointers = folders.flat_map(|folder| ["commondir", "config.worktree", "hooks"].map(|name| folder.join(name)));
    for place in
        pointers.map(|path| cx.place(path)).filter(|place| place.outer == Access::Write && place.access < place.outer)
    {
        let step = Step {
            effect: Effect::Close(place.access),
            if_missing: IfMissing::Hold,
            origin: Arc::clone(&place.cause.origin),
            path: place.path,
        };
        let known = plan.steps.partition_point(|own| own.path < step.path)
            ..plan.steps.partition_point(|own| own.path <= step.path);
        if !matches!(place.kind, Some(Kind::Link(_))) {
            plan.steps.splice(known, [step]);
        }
    }
}

/// A folder that shows only some of its names would have git stage the others as deleted, so those that git
/// tracks are there and closed. Returns whether such a folder lies between the workspace and its repository.
fn mask_tracked(cx: &Lowering, mounts: &mut Mounts) -> bool {
    let workspace = &cx.site.workspace;
    let is_partial = |(top, mount): &(AbsPath, Mount)| {
        matches!(mount, Mount::Bind(Access::Hidden) | Mount::Private) && mounts.between.contains_key(top)
    };
    let has_repository = |folder: &AbsPath| cx.machine.kind(&folder.join(".git/HEAD")).is_some();
    let is_cut_off = !has_repository(workspace) && mounts.above(workspace).is_some_and(|outer| is_partial(&outer));
    let mut inside = mounts.between.keys().filter(|top| top.is_within(workspace) && !mounts.listed.contains(*top));
    if !is_cut_off && !inside.any(|top| mounts.around(top).is_some_and(|own| is_partial(&own))) {
        return false;
    }
    let tracked = cx.machine.tracked();
    let first_missing_name = |file: &AbsPath| {
        let (top, _) = mounts.around(file).filter(is_partial)?;
        let shown = mounts.between.get(&top)?;
        [file.clone()].into_iter().chain(file.ancestors()).take_while(|at| *at != top && !shown.contains(at)).last()
    };
    let names: BTreeSet<_> = tracked.iter().filter_map(first_missing_name).collect();
    for name in names.into_iter().filter(|name| cx.machine.kind(name).is_some()) {
        mounts.insert(name, Mount::Bind(Access::Hidden));
    }
    let top = workspace.ancestors().find(|folder| is_cut_off && mounts.tree.contains_key(&folder.join(".git")));
    // Git finds new files only by listing each folder from the top.
    mounts.listed.extend(workspace.ancestors().filter(|folder| top.as_ref().is_some_and(|top| folder.is_within(top))));
    top.is_some()
}

/// A folder, which git overlooks, unless a tool would trip over one.
fn placeholder(cx: &Lowering, path: &AbsPath) -> Placeholder {
    let is_gits = path
        .parent()
        .is_some_and(|folder| folder.name() == ".git" || cx.machine.kind(&folder.join("HEAD")) == Some(Kind::File));
    let is_in_gits_sight = path.is_within(&cx.site.workspace) && !cx.site.home.is_within(&cx.site.workspace);
    match (path.name(), path.name().rsplit_once('.').map(|(_, extension)| extension)) {
        ("commondir", _) if is_gits => Placeholder::File(Placeholder::SAME_FOLDER),
        ("config" | "config.worktree", _) if is_gits => Placeholder::File(""),
        _ if is_in_gits_sight || cx.bound.folders.binary_search(path).is_ok() => Placeholder::Folder,
        (_, Some("json")) => Placeholder::File(Placeholder::NO_JSON),
        (_, Some("toml" | "md" | "gitconfig")) => Placeholder::File(""),
        _ => Placeholder::Folder,
    }
}

/// The mount as a cover, if it gives less access than the folder of the machine in which it lies.
fn cover(mounts: &Mounts, path: &AbsPath, mount: Mount) -> Option<Cover> {
    match (mount, mounts.above(path)?.1) {
        (Mount::Bind(access), Mount::Bind(outer)) if access < outer => Some(Cover { path: path.clone(), access }),
        _ => None,
    }
}

/// Takes out the covers that hold no other.
fn take_remainder(mounts: &mut Mounts) -> Remainder {
    let (mut kept, mut covers) = (Mounts { listed: mounts.listed.clone(), ..Mounts::default() }, Vec::new());
    for (path, mount) in &mounts.tree {
        // Pins lie under a second mount of their folder, and nothing can be mounted over the root.
        let can_be_pinned = || mounts.above(path).is_some_and(|(top, _)| !top.is_root() || !mounts.is_writable(&top));
        match cover(mounts, path, *mount).filter(|_| !mounts.between.contains_key(path) && can_be_pinned()) {
            Some(cover) => covers.push(cover),
            None => kept.insert(path.clone(), *mount),
        }
    }
    let unpinned = |(top, folders): (&AbsPath, &BTreeSet<AbsPath>)| {
        let is_new = |folder: &&AbsPath| kept.between.get(top).is_none_or(|pinned| !pinned.contains(folder));
        (top.clone(), folders.iter().filter(is_new).cloned().collect::<Vec<_>>())
    };
    let writable = mounts.between.iter().filter(|(top, _)| mounts.is_writable(top));
    let pins = writable.map(unpinned).filter(|(_, folders)| !folders.is_empty()).collect();
    *mounts = kept;
    Remainder { pins, covers }
}
