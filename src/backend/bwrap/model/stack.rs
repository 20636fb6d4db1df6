//! Mounts, one over another, as first-match lists.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::backend::Access;
use crate::backend::bwrap::devices::{FRESH_FOLDERS, WRITABLE_DEVICES};
use crate::backend::bwrap::step::{Effect, IfMissing, Step};
use crate::bind::{Bound, Rules};
use crate::host::{Kind, Machine};
use crate::pattern::{AbsPath, Case, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

#[derive(Clone)]
pub struct Stack<'a> {
    machine: &'a dyn Machine,
    effects: FxHashMap<AbsPath, Effect>,
    /// The lowest first.
    reads: Vec<Rule<Glob>>,
    writes: Vec<Rule<Glob>>,
}

impl<'a> Stack<'a> {
    pub fn new(machine: &'a dyn Machine) -> Self {
        Self {
            machine,
            effects: FxHashMap::default(),
            reads: Vec::new(),
            writes: Vec::new(),
        }
    }

    /// Covers all that was mounted at or beneath `path`.
    pub fn mount(&mut self, path: &AbsPath, effect: Effect, origin: &Arc<Origin>) {
        let (read, write) = match effect {
            Effect::Open(Access::Hidden) | Effect::Close(Access::Hidden) => {
                (Some(Verdict::Deny), Verdict::Deny)
            }
            // What closes never shows more than the folder above does.
            Effect::Close(_) => (None, Verdict::Deny),
            Effect::Open(Access::Read) => (Some(Verdict::Allow), Verdict::Deny),
            Effect::Open(Access::Write) | Effect::Private | Effect::Device => {
                (Some(Verdict::Allow), Verdict::Allow)
            }
        };
        let glob = self.machine.layout().plain(path.clone());
        self.reads
            .extend(read.map(|verdict| Rule::new(verdict, glob.clone(), origin)));
        self.writes.push(Rule::new(write, glob, origin));
        self.effects.insert(path.clone(), effect);
    }

    /// `--dev` or `--proc`.
    pub fn mount_fresh(&mut self, folder: &str) {
        let origin = Origin::built_in(Role::Baseline, &format!("{folder} is made afresh"));
        let folder = AbsPath::new(folder);
        self.mount(&folder, Effect::Open(Access::Read), &origin);
        for device in WRITABLE_DEVICES.map(AbsPath::new) {
            if device.is_beneath(&folder) {
                self.mount(&device, Effect::Device, &origin);
            }
        }
    }

    /// For a path that is not mounted now, and is hidden once it appears.
    pub fn hide_from_reading(&mut self, path: &AbsPath, origin: &Arc<Origin>) {
        let glob = self.machine.layout().plain(path.clone());
        self.reads.push(Rule::new(Verdict::Deny, glob, origin));
    }

    /// The effect of the nearest mount at or above `path`.
    pub fn around(&self, path: &AbsPath) -> Option<Effect> {
        let mut upwards = std::iter::once(path.clone()).chain(path.ancestors());
        upwards.find_map(|at| self.effects.get(&at).copied())
    }

    /// Mounts the step whether or not its path exists. The fresh folders go on top of the root.
    pub fn assume(&mut self, step: &Step) {
        self.mount(&step.path, step.effect, &step.origin);
        if step.path.is_root() {
            FRESH_FOLDERS
                .into_iter()
                .for_each(|folder| self.mount_fresh(folder));
        }
    }

    /// Mounts the step if its path is there or is put there, and returns whether it did. The steps
    /// above it must have been taken.
    pub fn take(&mut self, step: &Step) -> bool {
        let Step { path, origin, .. } = step;
        let is_there = self.exists(step)
            || match step.if_missing {
                IfMissing::Skip | IfMissing::Refuse => false,
                IfMissing::Make => true,
                IfMissing::Hold => self.hold(path, origin),
                IfMissing::HoldInFolder => path
                    .parent()
                    .is_some_and(|folder| self.machine.kind(&folder) == Some(Kind::Folder)),
            };
        if is_there {
            self.assume(step);
        }
        is_there
    }

    fn exists(&self, step: &Step) -> bool {
        let is_portable = self.machine.layout().is_portable;
        let is_assumed = match step.effect {
            Effect::Private | Effect::Device => true,
            Effect::Open(_) => is_portable,
            // What the command could make is never taken to be there.
            Effect::Close(_) => {
                is_portable && !self.around(&step.path).is_some_and(Effect::lets_create)
            }
        };
        is_assumed || self.machine.kind(&step.path).is_some()
    }

    /// No placeholder can stand beneath a file, so the file turns read-only instead.
    fn hold(&mut self, path: &AbsPath, origin: &Arc<Origin>) -> bool {
        match self.nearest_existing(path) {
            Some((file, Kind::File)) => {
                self.mount(&file, Effect::Close(Access::Read), origin);
                false
            }
            _ => true,
        }
    }

    pub fn nearest_existing(&self, path: &AbsPath) -> Option<(AbsPath, Kind)> {
        path.ancestors()
            .find_map(|above| self.machine.kind(&above).map(|kind| (above, kind)))
    }

    /// Whether `TMPDIR` names a folder of the machine that cannot be written inside.
    pub fn loses_tmpdir(&self) -> bool {
        self.machine
            .layout()
            .variable("TMPDIR")
            .is_some_and(|path| {
                self.around(&self.machine.resolve(&path).0) != Some(Effect::Open(Access::Write))
            })
    }

    /// It denies all that is no path.
    pub fn finish(self) -> Bound {
        let nothing = Origin::built_in(Role::Default, "nothing is mounted there");
        let empty = Bound::uniform(Verdict::Deny, &nothing, Case::Sensitive);
        Bound {
            reads: topmost_first(self.reads, empty.reads.fallback()),
            writes: topmost_first(self.writes, empty.reads.fallback()),
            ..empty
        }
    }
}

fn topmost_first(mut rules: Vec<Rule<Glob>>, fallback: &Rule<Glob>) -> Rules<Glob> {
    rules.reverse();
    Rules::new(rules, fallback.clone(), Case::Sensitive)
}

/// Each folder before what it holds, and at one path what closes last.
pub fn in_mounting_order(steps: &[Step]) -> Vec<&Step> {
    let mut ordered = Vec::from_iter(steps);
    ordered.sort_by_key(|step| (&step.path, matches!(step.effect, Effect::Close(_))));
    ordered
}

/// Sockets are masked one by one, so `rules` hold only at launch. One that is bound later is taken
/// to be reachable wherever it lies.
pub fn sockets_at_launch(rules: &Rules<Glob>) -> Rules<Glob> {
    let at_launch = rules
        .list()
        .iter()
        .chain([rules.fallback()])
        .map(|rule| Rule {
            origin: rule.origin.only_at_launch(),
            ..rule.clone()
        });
    let unmasked = Origin::built_in(Role::Baseline, "nothing masks a socket that is bound later");
    let later = Rule::new(Verdict::Allow, rules.fallback().pattern.clone(), &unmasked);
    Rules::new(at_launch.collect(), later, Case::Sensitive)
}

pub fn unconfined() -> Bound {
    let origin = Origin::built_in(Role::Default, "the command runs as it is");
    Bound::uniform(Verdict::Allow, &origin, Case::Sensitive)
}
