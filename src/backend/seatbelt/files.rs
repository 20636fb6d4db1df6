//! The path rules, and what keeps a rename from getting round them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::filter::Filter;
use super::profile::Profile;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, GapKind};
use crate::bind::Rules;
use crate::host::Link;
use crate::pattern::{AbsPath, Glob, Segment};
use crate::policy::{Origin, Rule};

pub fn rules(
    cx: &mut Lowering,
    profile: &mut Profile,
    heading: &'static str,
    operation: &'static str,
    rules: &Rules<Glob>,
) {
    profile.heading(heading);
    for rule in rules.list().iter().rev() {
        if changes_something(rule, rules) {
            profile.add(&rule.origin, rule.verdict, operation, filter(cx, rule));
        }
    }
}

/// False for a rule that loses everywhere, or only repeats what the weaker ones say.
fn changes_something(rule: &Rule<Glob>, rules: &Rules<Glob>) -> bool {
    let mut weaker = rules
        .touching(&rule.pattern)
        .skip_while(|other| !std::ptr::eq(*other, rule))
        .skip(1);
    let next = weaker.find(|other| {
        other.verdict != rule.verdict || (rule.allows() && other.contains(&rule.pattern))
    });
    !rules.is_beaten(rule) && next.unwrap_or(rules.fallback()).verdict != rule.verdict
}

/// None for an allow whose path has no spelling.
pub fn filter(cx: &mut Lowering, rule: &Rule<Glob>) -> Option<Filter> {
    if !can_spell(&rule.pattern) || !rule.except.iter().all(can_spell) {
        // This is no limit of every policy, so it is reported even for a built-in rule.
        let origin = Arc::new(Origin {
            is_written: true,
            ..(*rule.origin).clone()
        });
        cx.narrower(
            GapKind::PATH_TEXT,
            &origin,
            "a profile cannot spell a control character, so the path stays closed",
            Loss::unstated(),
        );
        if rule.allows() && !can_spell(&rule.pattern) {
            return None;
        }
    }
    let mut exceptions = Vec::new();
    for glob in rule
        .except
        .iter()
        .filter(|glob| rule.allows() || can_spell(glob))
    {
        exceptions.push(Filter::Tree(glob.clone()));
        if glob.is_plain() {
            // `subpath` alone is reported not to keep the folder itself from being made.
            exceptions.push(Filter::Exactly(glob.clone()));
        }
    }
    Some(Filter::Tree(rule.pattern.clone()).excepting(exceptions))
}

fn can_spell(glob: &Glob) -> bool {
    Filter::can_spell(glob.base())
}

/// `realpath`, git and npm look at each folder and link on the way to a file.
pub fn show_ways_in(cx: &Lowering, profile: &mut Profile, links: &[Link]) {
    let mut paths = BTreeSet::from(["/etc", "/tmp", "/var"].map(AbsPath::new));
    for link in links {
        paths.extend(link.path.ancestors());
        paths.insert(link.path.clone());
    }
    let mut wildcard_folders = Vec::new();
    let reads = &cx.bound.reads;
    let in_force = reads.list().iter().filter(|rule| !reads.is_beaten(rule));
    for glob in in_force.flat_map(opened_by) {
        if cx.access(glob.base()) == Access::Hidden {
            if glob.is_plain() {
                continue;
            }
            wildcard_folders.extend(folders_above(glob).map(folder_filter));
        }
        paths.extend(glob.base().ancestors());
        paths.insert(glob.base().clone());
    }
    let filters = paths
        .into_iter()
        .filter(|path| cx.access(path) == Access::Hidden && Filter::can_spell(path))
        .map(|path| Filter::Exactly(Glob::plain(path, cx.layout.case())))
        .chain(wildcard_folders);
    profile.heading("The way to what is readable inside hidden folders");
    profile.allow(
        "Metadata alone: no listing and no content",
        "file-read-metadata",
        filters,
    );
    if cx.access(&AbsPath::root()) == Access::Hidden {
        profile.allow(
            "No program starts without the root's listing",
            "file-read*",
            [Filter::raw("(literal \"/\")")],
        );
    }
}

/// An allow's own pattern, or a deny's exceptions.
fn opened_by(rule: &Rule<Glob>) -> &[Glob] {
    if rule.allows() {
        std::slice::from_ref(&rule.pattern)
    } else {
        &rule.except
    }
}

/// Rules follow names, so moving a folder above a denied path, or putting another in its place,
/// would undo the deny.
pub fn pin_folders(cx: &mut Lowering, profile: &mut Profile, matches: &[AbsPath]) {
    let mut plain_folders = BTreeSet::new();
    let mut wildcard_folders = Vec::new();
    // Many denies lie beneath the same folders.
    let mut is_writable = FxHashMap::default();
    for rule in cx.read_denies().chain(cx.write_denies()) {
        if !cx.lies_in_writable(rule) {
            continue;
        }
        let mut above = known_folders_above(rule, matches);
        above.retain(|folder| {
            *is_writable
                .entry(folder.clone())
                .or_insert_with(|| cx.access(folder) == Access::Write)
        });
        if !cx.layout.is_portable && above.iter().any(|folder| cx.machine.kind(folder).is_none()) {
            cx.narrower(
                GapKind::MISSING_PATH,
                &rule.origin,
                "a missing folder above a denied path cannot be made from inside",
                Loss::unstated(),
            );
        }
        plain_folders.extend(above);
        for folder in folders_above(&rule.pattern) {
            if !folder.tail().ends_with(&[Segment::AnyDepth]) {
                wildcard_folders.push(folder_filter(folder));
            }
        }
        if rule.pattern.has_any_depth() {
            cx.at_launch(
                GapKind::GLOB,
                &rule.origin,
                "a folder that gains a match after the profile was emitted can be moved out of \
                 the pattern's reach",
                Loss::unstated(),
            );
        }
    }
    let mut seen = FxHashSet::default();
    wildcard_folders.retain(|filter| seen.insert(filter.clone()));
    profile.heading("The folders above a denied path stay where they are");
    let plain_folders = plain_folders
        .into_iter()
        .map(|folder| Filter::Exactly(cx.layout.plain(folder)));
    profile.deny(
        "Neither renamed nor replaced",
        "file-write-unlink file-write-create",
        plain_folders,
    );
    profile.deny("Not renamed", "file-write-unlink", wildcard_folders);
}

/// The folders before a rule's first wildcard, and for a `**` those above its present matches.
fn known_folders_above(rule: &Rule<Glob>, matches: &[AbsPath]) -> Vec<AbsPath> {
    let glob = &rule.pattern;
    let mut folders: Vec<AbsPath> = glob.base().ancestors().collect();
    if !glob.is_plain() {
        folders.push(glob.base().clone());
    }
    if glob.has_any_depth() {
        for path in matches.iter().filter(|path| rule.matches(path)) {
            folders.extend(path.ancestors());
        }
    }
    folders
}

fn folder_filter(folder: Glob) -> Filter {
    Filter::Exactly(folder).only_folders()
}

/// The patterns of the folders between a glob's base and its matches.
fn folders_above(glob: &Glob) -> impl Iterator<Item = Glob> {
    (1..glob.tail().len()).filter_map(|length| Some(glob.with_tail(glob.tail().get(..length)?)))
}
