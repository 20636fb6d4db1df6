//! Where a plan's mounts fall short of the policy: at missing paths, at wildcards, and in the
//! folders that the sandbox replaces.

use super::devices::{FRESH_FOLDERS, WRITABLE_DEVICES};
use super::missing::{is_left_to_git, is_supervised, protects_gits_files};
use super::mounts::first_missing;
use super::plan::{Plan, is_script};
use super::step::{Effect, IfMissing, Step};
use super::wildcards::expansions;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Direction, GapKind, Loss};
use crate::host::Kind;
use crate::pattern::{AbsPath, Glob};
use crate::policy::Role;
use crate::region::{Entry, Region};

const FRESH: &str =
    "/dev and /proc are made afresh, with harmless devices and the sandbox's own processes";
const REPLACED: &str =
    "/tmp is private and /run is hidden, but for the paths that the policy names there";
const NOT_HIDDEN: &str =
    "a hidden path that is missing at the start is not hidden if it appears later";
const NOT_SHOWN: &str =
    "a readable path in a hidden folder stays hidden if it is missing at the start";
const NOT_HELD: &str = "a denied name that has no placeholder can be made";
const FOUND_LATER: &str = "no command can make a new match, but one that the machine makes can \
    be read until it is found";
const STAND_IN: &str = "a placeholder hides what the machine puts there later";

/// What comes of a step on this machine.
struct Outcome<'p> {
    step: &'p Step,
    /// The effect of the mount in which the path lies.
    outer: Option<Effect>,
    is_mounted: bool,
    /// It is not mounted, but a launcher hides the path when it appears.
    is_watched: bool,
}

/// What the steps that take effect allow.
struct Given {
    reads: Region<Glob>,
    writes: Region<Glob>,
}

pub fn report_losses(cx: &mut Lowering, plan: &Plan) {
    let outcomes = outcomes(cx, &plan.steps);
    let given = Given::by(cx, &outcomes);
    report_own_folders(cx, &given);
    report_unmounted(cx, &outcomes, &given);
    for outcome in &outcomes {
        report_missing_writable(cx, outcome);
        report_placeholder(cx, outcome);
    }
    report_wildcards(cx, &given);
}

fn outcomes<'p>(cx: &Lowering, steps: &'p [Step]) -> Vec<Outcome<'p>> {
    let mut outcomes = Vec::with_capacity(steps.len());
    let mut enclosing: Vec<&Step> = Vec::new();
    for step in steps {
        while enclosing
            .pop_if(|outer| !step.path.is_within(&outer.path))
            .is_some()
        {}
        let outer = enclosing.last().map(|outer| outer.effect);
        let is_mounted = is_mounted(cx, step, outer);
        if is_mounted {
            enclosing.push(step);
        }
        outcomes.push(Outcome {
            step,
            outer,
            is_mounted,
            is_watched: cx.options.has_launcher
                && step.effect == Effect::Close(Access::Hidden)
                && outer != Some(Effect::Private),
        });
    }
    outcomes
}

fn is_mounted(cx: &Lowering, step: &Step, outer: Option<Effect>) -> bool {
    let can_be_made = outer.is_some_and(Effect::lets_create);
    let is_json = cx.options.as_json;
    let is_closing = matches!(step.effect, Effect::Close(_));
    // A portable machine is taken to have every path, but for those that a command could make.
    let is_assumed = cx.layout.is_portable && (is_json || !(is_closing && can_be_made));
    let exists = is_assumed || cx.machine.kind(&step.path).is_some();
    match (step.effect, step.if_missing) {
        (Effect::Private | Effect::Device, _) => true,
        (Effect::Close(_), IfMissing::Skip) if outer == Some(Effect::Private) => {
            exists && is_script(cx)
        }
        (_, IfMissing::Skip) => exists,
        // The supervisor does for a missing path what a mount would.
        (_, IfMissing::Refuse) => true,
        (_, IfMissing::Make) => exists || !is_json,
        (_, IfMissing::Hold) => exists || can_be_made || !is_json,
        (_, IfMissing::HoldInFolder) => {
            let folder = step.path.parent();
            exists || folder.is_some_and(|folder| cx.machine.kind(&folder) == Some(Kind::Folder))
        }
    }
}

impl Outcome<'_> {
    fn can_be_made(&self) -> bool {
        self.outer.is_some_and(Effect::lets_create)
    }
}

impl Given {
    fn by(cx: &Lowering, outcomes: &[Outcome]) -> Self {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for outcome in outcomes.iter().rev() {
            let Step { path, effect, .. } = outcome.step;
            let glob = cx.layout.plain(path.clone());
            if outcome.is_mounted {
                let is_writable = effect.lets_create() || *effect == Effect::Device;
                writes.push(Entry::new(&glob, &[], is_writable));
            }
            if (outcome.is_mounted || outcome.is_watched) && *effect != Effect::Close(Access::Read)
            {
                let is_readable = *effect != Effect::Close(Access::Hidden);
                reads.push(Entry::new(&glob, &[], is_readable));
            }
        }
        Self {
            reads: Region::first_match(reads, false),
            writes: Region::first_match(writes, false),
        }
    }
}

pub fn at_paths(cx: &Lowering, paths: impl IntoIterator<Item = AbsPath>) -> Region<Glob> {
    let globs = Vec::from_iter(paths.into_iter().map(|path| cx.layout.plain(path)));
    Region::any_of(&globs)
}

/// The script mounts whatever is there when it starts, so it misses only what comes later.
fn from_now_on(cx: &Lowering, loss: Loss) -> Loss {
    if is_script(cx) { loss.later() } else { loss }
}

fn report_own_folders(cx: &mut Lowering, given: &Given) {
    let fresh = at_paths(cx, FRESH_FOLDERS.map(AbsPath::new));
    let devices = at_paths(cx, WRITABLE_DEVICES.map(AbsPath::new));
    let unwritable = fresh.minus(&devices);
    cx.limit(
        Direction::Wider,
        FRESH,
        Loss::read(fresh).and(Loss::write(devices)),
    );
    cx.limit(Direction::Narrower, FRESH, Loss::write(unwritable));
    let hidden = at_paths(cx, [AbsPath::new("/run")]).minus(&given.reads);
    cx.limit(Direction::Narrower, REPLACED, Loss::read(hidden));
}

/// The steps that do nothing, since their path is missing.
fn report_unmounted(cx: &mut Lowering, outcomes: &[Outcome], given: &Given) {
    let mut not_hidden = Vec::new();
    let mut not_shown = Vec::new();
    let mut not_held = Vec::new();
    for outcome in outcomes.iter().filter(|outcome| !outcome.is_mounted) {
        let step = outcome.step;
        match step.effect {
            Effect::Close(Access::Hidden) if !outcome.is_watched => {
                not_hidden.push(step.path.clone())
            }
            Effect::Open(_) => not_shown.push(step.path.clone()),
            _ => {}
        }
        // A script's search may open a folder that no step names.
        let is_in_opened_match = is_script(cx) && is_in_writable_folder(cx, &step.path);
        if !(outcome.can_be_made() || is_in_opened_match)
            || step.effect.lets_create()
            || cx.blocking_file(&step.path).is_some()
        {
            continue;
        }
        if !step.origin.is_written && protects_gits_files(cx, &step.origin) {
            cx.wider(
                GapKind::MISSING_PATH,
                &step.origin,
                "git's missing pointer files, such as .git/commondir, can be made",
                Loss::write(at_paths(cx, [step.path.clone()])),
            );
        } else {
            not_held.push(step.path.clone());
        }
    }
    if !cx.options.has_launcher || !not_hidden.is_empty() {
        let loss = Loss::read(at_paths(cx, not_hidden).and(&given.reads));
        cx.limit(Direction::AtLaunch, NOT_HIDDEN, from_now_on(cx, loss));
    }
    let loss = Loss::read(at_paths(cx, not_shown)).closing();
    cx.limit(Direction::AtLaunch, NOT_SHOWN, from_now_on(cx, loss));
    if !not_held.is_empty() {
        let loss = Loss::write(at_paths(cx, not_held));
        cx.limit(Direction::AtLaunch, NOT_HELD, loss);
    }
}

fn is_in_writable_folder(cx: &Lowering, path: &AbsPath) -> bool {
    let folder = path.parent();
    folder.is_some_and(|folder| cx.access(&folder) == Access::Write)
}

fn report_missing_writable(cx: &mut Lowering, outcome: &Outcome) {
    let step = outcome.step;
    if outcome.is_mounted || step.effect != Effect::Open(Access::Write) {
        return;
    }
    let is_in_writable = outcome.can_be_made() && is_in_writable_folder(cx, &step.path);
    let loss = match outcome.outer {
        // The name can be made, but the machine never sees it.
        Some(Effect::Private) => Loss::side_effect(),
        _ if is_in_writable => return,
        _ => Loss::write(at_paths(cx, [step.path.clone()])),
    };
    cx.narrower(
        GapKind::MISSING_PATH,
        &step.origin,
        "a writable path that is missing cannot be made from inside; make it first",
        loss,
    );
}

/// What is lost where a placeholder cannot stand at the very path.
fn report_placeholder(cx: &mut Lowering, outcome: &Outcome) {
    let Step {
        path,
        origin,
        if_missing,
        ..
    } = outcome.step;
    let is_held = matches!(if_missing, IfMissing::Hold | IfMissing::HoldInFolder);
    if !is_held || !outcome.is_mounted || cx.machine.kind(path).is_some() {
        return;
    }
    if let Some(file) = cx.blocking_file(path) {
        let is_json_for_review = cx.options.as_json && cx.layout.is_portable;
        let is_harmless = origin.role == Role::Member && cx.access(&file) != Access::Write;
        if !is_json_for_review && !is_harmless {
            cx.narrower(
                GapKind::MISSING_PATH,
                origin,
                "a file that stands where a denied path needs a folder is read-only",
                Loss::write(at_paths(cx, [file])),
            );
        }
    } else if cx.options.as_json && !cx.layout.is_portable {
        let top = first_missing(cx.machine, path.clone());
        let covered = at_paths(cx, [top.clone()]);
        if top != *path {
            cx.narrower(
                GapKind::MISSING_PATH,
                origin,
                "a missing folder above a denied path cannot be made from inside",
                Loss::write(covered.clone()),
            );
        }
        cx.limit(Direction::AtLaunch, STAND_IN, Loss::read(covered).closing());
    }
}

fn report_wildcards(cx: &mut Lowering, given: &Given) {
    let detail = if cx.options.as_json {
        "wildcards cover what exists when the arguments are emitted"
    } else {
        "wildcards cover what exists when the command starts"
    };
    for expansion in expansions(cx) {
        let missed = if is_script(cx) {
            Region::of(expansion.glob)
        } else {
            cx.not_yet_there(expansion.glob)
        };
        let is_refused = is_supervised(cx) && !is_left_to_git(cx, expansion.glob, expansion.origin);
        let detail = if is_refused && expansion.closes.is_some() {
            FOUND_LATER
        } else {
            detail
        };
        let loss = match expansion.closes {
            Some(Access::Hidden) if is_refused => Loss::read(missed.and(&given.reads)),
            Some(_) if is_refused => continue,
            Some(Access::Hidden) => {
                Loss::read(missed.and(&given.reads)).and(Loss::write(missed.and(&given.writes)))
            }
            Some(_) => Loss::write(missed.and(&given.writes)),
            None => Loss::read(missed.minus(&given.reads))
                .and(Loss::write(missed.minus(&given.writes)))
                .closing(),
        };
        cx.at_launch(
            GapKind::GLOB,
            expansion.origin,
            detail,
            from_now_on(cx, loss),
        );
    }
}
