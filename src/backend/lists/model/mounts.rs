//! What becomes of the entries of the path lists on a machine: links, missing paths and devices.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::file::File;
use crate::bind::Rules;
use crate::host::{Kind, Link, Os};
use crate::pattern::{AbsPath, Glob, Index, Pattern};
use crate::policy::{Origin, Role, Rule, Verdict};

const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/fd",
];

pub type List = Vec<Rule<Glob>>;

/// The sandbox's own /dev and /proc, with the verdict on the latter.
pub fn system(file: &File, processes: Verdict) -> List {
    let origin = Origin::built_in(Role::Baseline, "the sandbox's own /dev and /proc");
    let mut paths = Vec::from(DEVICES.map(|device| (Verdict::Allow, device)));
    if file.layout.os == Os::Linux {
        paths.extend([(Verdict::Deny, "/dev"), (processes, "/proc")]);
    }
    paths
        .into_iter()
        .map(|(verdict, path)| Rule::new(verdict, file.layout.plain(AbsPath::new(path)), &origin))
        .collect()
}

/// The rule for all that no entry names.
pub fn by_default(file: &File, verdict: Verdict, text: &str) -> Rule<Glob> {
    let origin = Origin::built_in(Role::Default, text);
    Rule::new(verdict, file.layout.plain(AbsPath::root()), &origin)
}

/// An allow of a hidden link shows its target under the link's name, if the target is hidden too.
/// A `Bound` decides by real names, so it opens the target under both.
pub fn follow_links(
    file: &File,
    shown: &mut List,
    decided: impl Fn(&[Rule<Glob>]) -> Rules<Glob>,
) -> Vec<Link> {
    // Most files name no link, and so never need these rules.
    let reads = LazyCell::new(|| decided(shown));
    let mut followed = Vec::new();
    let mut copies = Vec::new();
    let mut lost = HashSet::new();
    for rule in shown.iter() {
        let (real, links) = file.machine.resolve(rule.pattern.base());
        let mut folders = links.iter().filter_map(|link| link.path.parent());
        if !folders.any(|folder| reads.decide(&folder).denies()) {
            continue;
        }
        if reads.decide(&real).denies() {
            let pattern = rule.pattern.with_base(real);
            copies.push(Rule::new(Verdict::Allow, pattern, &rule.origin));
            followed.extend(links);
        } else {
            file.remark(
                &rule.origin.field,
                "this link leads out of its hidden folder, so it stays hidden",
            );
            lost.insert(rule.pattern.clone());
        }
    }
    drop(reads);
    shown.retain(|rule| !lost.contains(&rule.pattern));
    shown.extend(copies);
    followed.sort();
    followed.dedup();
    followed
}

/// A folder that is shown again is read-only. For a file the deny is just left out, so it may be
/// writable.
pub fn without_cancelled(file: &File, hidden: &[Rule<Glob>], shown: &[Rule<Glob>]) -> List {
    let files: Vec<&Glob> = shown
        .iter()
        .map(|rule| &rule.pattern)
        .filter(|glob| may_be_file(file, glob))
        .collect();
    let index = Index::of(files.iter().copied());
    let mut denies = Vec::with_capacity(hidden.len());
    for deny in hidden {
        let near = index.near(&deny.pattern.route()).all(|_| true);
        let cancelling = near
            .iter()
            .filter_map(|position| files.get(*position).copied())
            .filter(|glob| deny.pattern.starts_at(glob.base()));
        let mut deny = deny.excepting(cancelling);
        // Even a portable machine must not take for granted what a command could make.
        if file.layout.os == Os::Linux && file.machine.kind(deny.pattern.base()).is_none() {
            lapse(&mut deny);
        }
        denies.push(deny);
    }
    denies
}

fn may_be_file(file: &File, glob: &Glob) -> bool {
    glob.as_plain()
        .is_some_and(|path| file.machine.kind(path) != Some(Kind::Folder))
}

/// A deny on a link covers what it leads to.
pub fn with_real_name(file: &File, glob: Glob) -> impl Iterator<Item = Glob> + use<> {
    let (real, links) = file.machine.resolve(glob.base());
    let copy = (!links.is_empty()).then(|| glob.with_base(real));
    [glob].into_iter().chain(copy)
}

pub fn with_real_names(file: &File, denies: List) -> List {
    let mut all = Vec::new();
    for deny in denies {
        for glob in with_real_name(file, deny.pattern) {
            all.push(Rule::new(Verdict::Deny, glob, &deny.origin));
        }
    }
    all
}

/// What read denies hide. On Linux, one of the root leaves /sys open.
pub fn hiding(file: &File, denies: List) -> List {
    let system = file.layout.plain(AbsPath::new("/sys"));
    let mut denies = with_real_names(file, denies);
    for deny in &mut denies {
        if file.layout.os == Os::Linux && deny.pattern.base().is_root() {
            *deny = deny.excepting([&system]);
        }
    }
    mounted_at_launch(file, denies)
}

/// On Linux an entry of a read list covers only what is there when the command starts.
pub fn mounted_at_launch(file: &File, mut rules: List) -> List {
    for rule in &mut rules {
        let is_expanded = file.layout.os == Os::Linux && !rule.pattern.is_plain();
        if is_expanded || is_missing(file, rule.pattern.base()) {
            lapse(rule);
        }
    }
    rules
}

pub fn lapse(rule: &mut Rule<Glob>) {
    if !rule.origin.holds_only_at_launch {
        rule.origin = rule.origin.only_at_launch();
    }
}

/// Only what exists can be mounted.
fn is_missing(file: &File, path: &AbsPath) -> bool {
    file.layout.os == Os::Linux
        && file.layout.shows_absence(path)
        && file.machine.kind(path).is_none()
}

pub fn can_be_opened(file: &File, path: &AbsPath) -> bool {
    !is_missing(file, path) && file.machine.resolve(path).1.is_empty()
}

/// The placeholder for a missing path stands at its first missing name.
pub fn with_missing_parents(file: &File, glob: Glob) -> Glob {
    let missing = glob
        .base()
        .ancestors()
        .take_while(|folder| is_missing(file, folder));
    missing
        .last()
        .map_or(glob, |folder| file.layout.plain(folder))
}
