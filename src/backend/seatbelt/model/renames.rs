//! Rules follow names, and a rename checks only the folder that moves. So a deny holds only as far
//! as the folders above it stay in place.

use rustc_hash::FxHashSet;

use crate::backend::beneath;
use crate::bind::Rules;
use crate::host::Machine;
use crate::pattern::{AbsPath, Glob, Pattern, Segment};
use crate::policy::{Rule, Verdict};

/// The denies on `file-write-unlink` and `file-write-create`.
#[derive(Default)]
pub struct Pins {
    pub cannot_leave: FxHashSet<Glob>,
    pub cannot_arrive: FxHashSet<Glob>,
    /// A deny of each tree whose top cannot be made.
    pub unmade: Vec<Rule<Glob>>,
}

/// What a command can do to the folders above denied paths.
pub struct Renames<'a> {
    pins: &'a Pins,
    writes: &'a Rules<Glob>,
    write_allows: Vec<&'a Rule<Glob>>,
}

/// No rename leads into or out of the file system of the devices.
fn is_device(glob: &Glob) -> bool {
    glob.base().names().next() == Some("dev")
}

impl Pins {
    fn holds_both_ways(&self, folder: &Glob) -> bool {
        self.cannot_leave.contains(folder) && self.cannot_arrive.contains(folder)
    }

    /// Nothing can be written in a missing folder that cannot be made, until someone else makes it.
    pub fn missing_folders(&self, machine: &dyn Machine, made: &[AbsPath]) -> Vec<Rule<Glob>> {
        let mut missing = Vec::new();
        for rule in &self.unmade {
            let is_made = made.iter().any(|made| rule.pattern.matches(made));
            if !machine.layout().is_portable && !is_made && is_missing(machine, &rule.pattern) {
                let origin = rule.origin.only_at_launch();
                missing.push(Rule::new(Verdict::Deny, rule.pattern.clone(), &origin));
            }
        }
        missing
    }
}

fn is_missing(machine: &dyn Machine, folder: &Glob) -> bool {
    folder
        .as_plain()
        .is_some_and(|path| machine.kind(path).is_none())
}

impl<'a> Renames<'a> {
    pub fn new(pins: &'a Pins, writes: &'a Rules<Glob>) -> Self {
        let allows = writes.list().iter().filter(|rule| rule.allows());
        Self {
            pins,
            writes,
            write_allows: allows.filter(|rule| !is_device(&rule.pattern)).collect(),
        }
    }

    /// Fails if a folder before a deny's first wildcard can be renamed or replaced.
    pub fn check_named_folders(&self, list: &[Rule<Glob>]) -> Result<(), String> {
        let mut checked = FxHashSet::default();
        for Rule { pattern, .. } in list.iter().filter(|rule| rule.denies()) {
            if is_device(pattern) {
                continue;
            }
            let own_base = (!pattern.is_plain()).then(|| pattern.base().clone());
            let folders = own_base.into_iter().chain(pattern.base().ancestors());
            for folder in folders.take_while(|folder| checked.insert(folder.clone())) {
                let glob = Glob::plain(folder.clone(), pattern.case());
                if self.writes.decide(&folder).allows() && !self.pins.holds_both_ways(&glob) {
                    return Err(format!(
                        "{folder} can be renamed or replaced, which undoes the deny of {pattern}"
                    ));
                }
            }
        }
        Ok(())
    }

    /// A hidden file can be read once its folder has moved away.
    pub fn of_reads(&self, list: &[Rule<Glob>]) -> Vec<Rule<Glob>> {
        self.weakened(list, |folder| self.pins.cannot_leave.contains(folder))
    }

    /// A denied name can also be made elsewhere, and brought in with its folder.
    pub fn of_writes(&self, list: &[Rule<Glob>]) -> Vec<Rule<Glob>> {
        self.weakened(list, |folder| self.pins.holds_both_ways(folder))
    }

    /// The list in which each deny holds only at launch inside the folders that can move.
    fn weakened(&self, list: &[Rule<Glob>], stays: impl Fn(&Glob) -> bool) -> Vec<Rule<Glob>> {
        let mut weakened = Vec::with_capacity(list.len());
        for rule in list {
            let (pattern, tail) = (&rule.pattern, rule.pattern.tail());
            let mut folders = (1..tail.len()).filter_map(|length| tail.get(..length));
            if rule.allows() || folders.all(|folder| stays(&pattern.with_tail(folder))) {
                weakened.push(rule.clone());
                continue;
            }
            let movable = self.in_writable_folders(pattern);
            if movable.is_empty() {
                weakened.push(rule.clone());
                continue;
            }
            weakened.push(Rule {
                origin: rule.origin.only_at_launch(),
                ..rule.clone()
            });
            weakened.push(rule.excepting(&movable));
            // A match straight in the base has no such folder above it, and cannot move itself.
            if let [Segment::AnyDepth, name] = tail {
                weakened.push(Rule {
                    pattern: pattern.with_tail(std::slice::from_ref(name)),
                    ..rule.clone()
                });
            }
        }
        weakened
    }

    /// What lies in the writable folders beneath the pattern's base.
    fn in_writable_folders(&self, pattern: &Glob) -> Vec<Glob> {
        let mut inside = Vec::new();
        for allow in self.write_allows.iter().filter(|own| own.touches(pattern)) {
            if allow.pattern.matches(pattern.base()) {
                inside.push(beneath(&beneath(&pattern.with_tail(&[]))));
            } else {
                inside.push(beneath(&allow.pattern));
            }
        }
        inside
    }
}
