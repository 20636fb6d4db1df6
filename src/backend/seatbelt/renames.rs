//! What keeps a rename from getting round a deny, and what it cannot keep.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Lose, Printed, folder_filter, folders_above};
use super::filter::Filter;
use super::profile::Profile;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, GapKind, Loss, beneath};
use crate::bind::Rules;
use crate::pattern::{AbsPath, Glob, Pattern, Segment};
use crate::policy::{Role, Rule};
use crate::region::{Entry, Region};

const MOVED_OUT: &str = "a folder that gains a match after the profile was emitted can be moved \
                         out of the pattern's reach, and one that holds a match can be moved in";
const MOVED_IN: &str = "a folder that holds a match can be made elsewhere and moved into place";

/// Rules follow names, so moving a folder above a denied path, or putting another in its place,
/// would undo the deny. `own_denies` are those that the profile adds to the policy's.
pub fn pin_folders(
    cx: &mut Lowering,
    profile: &mut Profile,
    matches: &[AbsPath],
    own_denies: &[Rule<Glob>],
    made: &[AbsPath],
) {
    let mut plain_folders = BTreeSet::new();
    let mut wildcard_folders = Vec::new();
    // Many denies lie beneath the same folders.
    let mut is_writable = FxHashMap::default();
    let denies: Vec<&Rule<Glob>> = cx.read_denies().chain(cx.write_denies()).collect();
    for rule in denies.into_iter().chain(own_denies) {
        let mut above = known_folders_above(rule, matches);
        above.retain(|folder| {
            *is_writable
                .entry(folder.clone())
                .or_insert_with(|| cx.access(folder) == Access::Write)
        });
        report_missing(cx, rule, &above, made);
        plain_folders.extend(above);
        if !rule.pattern.is_plain() && cx.lies_in_writable(rule) {
            let fixed = folders_above(&rule.pattern).filter(|folder| !is_floating(folder));
            wildcard_folders.extend(fixed.map(folder_filter));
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

/// At the next start, an allow would follow a link that a command had put in the place of its path.
pub fn keep_links_out(cx: &mut Lowering, profile: &mut Profile, writes: &[Printed]) {
    let mut paths = Vec::new();
    for Printed { spelt, .. } in writes {
        let (pattern, base) = (&spelt.pattern, spelt.pattern.base());
        let folder = if pattern.is_plain() {
            base.parent()
        } else {
            Some(base.clone())
        };
        if spelt.allows()
            && spelt.origin.role != Role::Default
            && folder.is_some_and(|folder| cx.access(&folder) != Access::Write)
        {
            let link = Filter::raw("(vnode-type SYMLINK)");
            paths.push(Filter::All(vec![Filter::Exactly(pattern.clone()), link]));
        }
    }
    if !paths.is_empty() {
        cx.limits(&["no link can be made at the very path that a `writes` allow names"]);
    }
    profile.heading("A writable path does not become a link");
    profile.deny("The next start would follow it", "file-write-create", paths);
}

fn report_missing(cx: &mut Lowering, deny: &Rule<Glob>, pinned: &[AbsPath], made: &[AbsPath]) {
    if cx.layout.is_portable {
        return;
    }
    let missing: Vec<Glob> = pinned
        .iter()
        .filter(|folder| Filter::can_spell(folder) && cx.machine.kind(folder).is_none())
        .filter(|folder| !made.iter().any(|made| made.is_within(folder)))
        .map(|folder| cx.layout.plain(folder.clone()))
        .collect();
    if !missing.is_empty() {
        cx.narrower(
            GapKind::MISSING_PATH,
            &deny.origin,
            "a missing folder above a denied path cannot be made from inside",
            Loss::write(Region::any_of(&missing)),
        );
    }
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

/// Whether a `**` stands for some of the folders above the matches. Those cannot all be pinned.
fn has_floating_folders(glob: &Glob) -> bool {
    folders_above(glob).any(|folder| is_floating(&folder))
}

fn is_floating(folder: &Glob) -> bool {
    folder.tail().ends_with(&[Segment::AnyDepth])
}

/// The gaps of the wildcard denies whose folders are not pinned both ways.
pub fn report_moves(cx: &mut Lowering, reads: &[Printed], writes: &[Printed]) {
    let allows = writes.iter().map(|rule| &rule.spelt);
    let allows: Vec<_> = allows.filter(|rule| rule.allows()).collect();
    let bound = cx.bound;
    let hiding = loose_denies(reads, &allows, has_floating_folders);
    report_loose(cx, &hiding, &bound.reads, Loss::read);
    // No wildcard folder is kept from being made, since that would stop `mkdir`.
    let protecting = loose_denies(writes, &allows, |glob| folders_above(glob).next().is_some());
    report_loose(cx, &protecting, &bound.writes, Loss::write);
}

/// Each rule, with the part of it that a moved folder gets round, if there is one.
type Loosened<'a> = Vec<(&'a Printed<'a>, Option<Region<Glob>>)>;

fn loose_denies<'a>(
    rules: &'a [Printed],
    write_allows: &[&Rule<Glob>],
    has_loose_folders: fn(&Glob) -> bool,
) -> Loosened<'a> {
    let mut loosened = Vec::new();
    for rule in rules {
        let is_loose = rule.written.denies() && has_loose_folders(&rule.written.pattern);
        let part = is_loose.then(|| in_movable_folders(&rule.spelt, write_allows));
        loosened.push((rule, part.flatten()));
    }
    loosened
}

/// The matches that have a writable folder between themselves and the pattern's base.
fn in_movable_folders(deny: &Rule<Glob>, write_allows: &[&Rule<Glob>]) -> Option<Region<Glob>> {
    let pattern = &deny.pattern;
    let mut contents = Vec::new();
    for allow in write_allows.iter().filter(|allow| allow.touches(pattern)) {
        let folders = if allow.pattern.matches(pattern.base()) {
            beneath(&pattern.with_tail(&[]))
        } else {
            allow.pattern.clone()
        };
        contents.push(beneath(&folders));
    }
    if contents.is_empty() {
        return None;
    }
    let movable = Region::from(deny).and(&Region::any_of(&contents));
    Some(match pattern.tail() {
        [Segment::AnyDepth, name] => {
            let in_base = pattern.with_tail(std::slice::from_ref(name));
            movable.minus(&Region::of(&in_base))
        }
        _ => movable,
    })
}

fn report_loose(cx: &mut Lowering, rules: &Loosened, policy: &Rules<Glob>, lose: Lose) {
    let mut entries = Vec::new();
    for (Printed { spelt, .. }, part) in rules {
        let entry = Entry::new(&spelt.pattern, &spelt.except, spelt.allows());
        entries.push(match part {
            Some(part) => entry.only_in(part.inverted()),
            None => entry,
        });
    }
    let reachable = Region::first_match(entries, false);
    for (Printed { written, .. }, part) in rules {
        let Some(part) = part else {
            continue;
        };
        // Another deny may hold all of it. The baseline lists its rules either way.
        let opened = part.and(&reachable).minus(policy.allowed());
        if written.origin.is_written && matches!(opened.example(), Ok(None)) {
            continue;
        }
        let detail = if has_floating_folders(&written.pattern) {
            MOVED_OUT
        } else {
            MOVED_IN
        };
        let loss = lose(part.clone()).later();
        cx.at_launch(GapKind::GLOB, &written.origin, detail, loss);
    }
}
