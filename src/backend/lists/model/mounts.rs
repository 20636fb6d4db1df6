//! What becomes of the entries of the path lists on a machine: links, missing paths and devices.

use std::collections::HashSet;

use super::file::File;
use crate::bind::Rules;
use crate::host::{Kind, Link, Os};
use crate::pattern::{AbsPath, Glob, Pattern, PrefixIndex};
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
    let fresh = [(Verdict::Deny, "/dev"), (processes, "/proc")]
        .into_iter()
        .filter(|_| file.layout.os == Os::Linux);
    let all = DEVICES
        .map(|device| (Verdict::Allow, device))
        .into_iter()
        .chain(fresh);
    all.map(|(verdict, path)| Rule::new(verdict, file.layout.plain(AbsPath::new(path)), &origin))
        .collect()
}

/// An allow of a hidden link shows its target under the link's name, if the target is hidden too.
/// A `Bound` decides by real names, so it opens the target under both.
pub fn follow_links(
    file: &File,
    shown: &mut List,
    decided: impl Fn(&[Rule<Glob>]) -> Rules<Glob>,
) -> Vec<Link> {
    let (mut reads, mut followed, mut twins) = (None, Vec::new(), Vec::new());
    let mut lost = HashSet::new();
    for rule in shown.iter() {
        let (real, links) = file.machine.resolve(rule.pattern.base());
        let mut is_hidden = |path: &AbsPath| {
            reads
                .get_or_insert_with(|| decided(shown))
                .decide(path)
                .denies()
        };
        if links
            .iter()
            .filter_map(|link| link.path.parent())
            .any(|folder| is_hidden(&folder))
        {
            if !is_hidden(&real) {
                file.remark(
                    &rule.origin.field,
                    "this link leads out of its hidden folder, so it stays hidden",
                );
                lost.insert(rule.pattern.clone());
                continue;
            }
            twins.push(Rule::new(
                Verdict::Allow,
                rule.pattern.with_base(real),
                &rule.origin,
            ));
            followed.extend(links);
        }
    }
    shown.retain(|rule| !lost.contains(&rule.pattern));
    shown.extend(twins);
    followed.sort();
    followed.dedup();
    followed
}

/// A folder that is shown again is read-only. For a file the deny is just left out, so it may be writable.
pub fn without_cancelled(file: &File, hidden: &[Rule<Glob>], shown: &[Rule<Glob>]) -> List {
    let is_file = |glob: &&Glob| {
        glob.as_plain()
            .is_some_and(|path| file.machine.kind(path) != Some(Kind::Folder))
    };
    let files: Vec<&Glob> = shown
        .iter()
        .map(|rule| &rule.pattern)
        .filter(is_file)
        .collect();
    let index = PrefixIndex::new(files.iter().copied());
    let rest = |deny: &Rule<Glob>| {
        let near = index.near(&deny.pattern.prefix());
        let near = near
            .iter()
            .filter_map(|position| files.get(*position).copied());
        deny.excepting(near.filter(|glob| deny.pattern.starts_at(glob.base())))
    };
    hidden.iter().map(rest).collect()
}

/// A deny on a link covers what it leads to.
pub fn with_real_name(file: &File, glob: Glob) -> impl Iterator<Item = Glob> + use<> {
    let (real, links) = file.machine.resolve(glob.base());
    let twin = (!links.is_empty()).then(|| glob.with_base(real));
    [glob].into_iter().chain(twin)
}

pub fn with_real_names(file: &File, denies: List) -> List {
    let both = |Rule {
                    pattern, origin, ..
                }| {
        with_real_name(file, pattern).map(move |glob| Rule::new(Verdict::Deny, glob, &origin))
    };
    denies.into_iter().flat_map(both).collect()
}

/// What read denies hide. On Linux, one of the root leaves /sys open.
pub fn hiding(file: &File, denies: List) -> List {
    let system = file.layout.plain(AbsPath::new("/sys"));
    let is_of_root =
        |rule: &Rule<Glob>| file.layout.os == Os::Linux && rule.pattern.base().is_root();
    let denies = with_real_names(file, denies).into_iter();
    denies
        .map(|rule| {
            if is_of_root(&rule) {
                rule.excepting([&system])
            } else {
                rule
            }
        })
        .collect()
}

/// Only what exists can be mounted.
fn is_missing(file: &File, path: &AbsPath) -> bool {
    file.layout.os == Os::Linux && !file.layout.is_portable && file.machine.kind(path).is_none()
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
