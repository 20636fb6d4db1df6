//! The path rules, and what keeps a rename from getting round them.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sbpl::{Filter, Profile};
use crate::backend::Access;
use crate::backend::GapKind;
use crate::backend::lowering::Lowering;
use crate::bind::Rules;
use crate::host::Link;
use crate::pattern::{AbsPath, Glob, Segment};
use crate::policy::Rule;

pub fn policy(
    cx: &mut Lowering,
    profile: &mut Profile,
    heading: &'static str,
    operation: &'static str,
    rules: &Rules<Glob>,
) {
    profile.heading(heading);
    // A rule that only repeats what the weaker ones say is left out.
    let matters = |rule: &&Rule<Glob>| {
        let mut weaker = rules
            .touching(&rule.pattern)
            .skip_while(|other| !std::ptr::eq(*other, *rule))
            .skip(1);
        let next = weaker.find(|other| {
            other.verdict != rule.verdict || (rule.allows() && other.contains(&rule.pattern))
        });
        !rules.is_beaten(rule) && next.unwrap_or(rules.fallback()).verdict != rule.verdict
    };
    for rule in rules.list().iter().rev().filter(matters) {
        profile.add(&rule.origin, rule.verdict, operation, filter(cx, rule));
    }
}

pub fn filter(cx: &mut Lowering, rule: &Rule<Glob>) -> Option<Filter> {
    let can_spell = |glob: &&Glob| Filter::can_spell(glob.base());
    if !rule
        .except
        .iter()
        .chain([&rule.pattern])
        .all(|glob| can_spell(&glob))
    {
        let origin = std::sync::Arc::new(crate::policy::Origin {
            is_written: true,
            ..(*rule.origin).clone()
        });
        cx.narrower(
            GapKind::PATH_TEXT,
            &origin,
            "a profile cannot spell a control character, so the path stays closed",
        );
        if rule.allows() && !can_spell(&&rule.pattern) {
            return None;
        }
    }
    // `subpath` alone is reported not to keep the folder itself from being made.
    let both = |glob: &Glob| {
        [Filter::Tree(glob.clone())]
            .into_iter()
            .chain(glob.is_plain().then(|| Filter::Exactly(glob.clone())))
    };
    let exceptions = rule
        .except
        .iter()
        .filter(|glob| rule.allows() || can_spell(glob));
    Some(Filter::Tree(rule.pattern.clone()).excepting(exceptions.flat_map(both)))
}

/// `realpath`, git and npm look at each folder and link on the way to a file.
pub fn ways_in(cx: &Lowering, profile: &mut Profile, links: &[Link]) {
    let reads = &cx.bound.reads;
    let openings = reads
        .list()
        .iter()
        .filter(|rule| !reads.is_beaten(rule))
        .flat_map(|rule| match rule.allows() {
            true => std::slice::from_ref(&rule.pattern),
            false => &rule.except,
        });
    let mut ways: BTreeSet<AbsPath> = links
        .iter()
        .flat_map(|link| link.path.ancestors().chain([link.path.clone()]))
        .collect();
    ways.extend(["/etc", "/tmp", "/var"].map(AbsPath::new));
    let mut wild = Vec::new();
    for glob in openings.filter(|glob| !glob.is_plain() || cx.access(glob.base()) != Access::Hidden)
    {
        ways.extend(glob.base().ancestors().chain([glob.base().clone()]));
        wild.extend(
            folders_above(glob)
                .filter(|_| cx.access(glob.base()) == Access::Hidden)
                .map(|folder| Filter::Exactly(folder).only_folders()),
        );
    }
    let hidden = ways
        .into_iter()
        .filter(|path| cx.access(path) == Access::Hidden && Filter::can_spell(path));
    let filters = hidden
        .map(|path| Filter::Exactly(Glob::plain(path, cx.layout.case())))
        .chain(wild);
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

/// Rules follow names, so moving a folder above a denied path, or putting another in its place, would lift the deny.
pub fn pins(cx: &mut Lowering, profile: &mut Profile, matches: &[AbsPath]) {
    let (mut fixed, mut wild, mut writable) = (BTreeSet::new(), Vec::new(), FxHashMap::default());
    for rule in cx
        .read_denies()
        .chain(cx.write_denies())
        .filter(|rule| cx.lies_in_writable(rule))
        .collect::<Vec<_>>()
    {
        let glob = &rule.pattern;
        let own = Some(glob.base().clone()).filter(|_| !glob.is_plain());
        let found = matches
            .iter()
            .filter(|path| glob.has_any_depth() && rule.matches(path))
            .flat_map(AbsPath::ancestors);
        let mut is_writable = |folder: &AbsPath| {
            *writable
                .entry(folder.clone())
                .or_insert_with(|| cx.access(folder) == Access::Write)
        };
        let above: Vec<_> = glob
            .base()
            .ancestors()
            .chain(own)
            .chain(found)
            .filter(&mut is_writable)
            .collect();
        if !cx.layout.is_portable && above.iter().any(|folder| cx.machine.kind(folder).is_none()) {
            cx.narrower(
                GapKind::MISSING_PATH,
                &rule.origin,
                "a missing folder above a denied path cannot be made from inside",
            );
        }
        fixed.extend(above);
        wild.extend(
            folders_above(glob)
                .filter(|folder| !folder.tail().ends_with(&[Segment::AnyDepth]))
                .map(|folder| Filter::Exactly(folder).only_folders()),
        );
        if glob.has_any_depth() {
            let detail = "a folder that gains a match after the profile was emitted can be moved out of the pattern's reach";
            cx.at_launch(GapKind::GLOB, &rule.origin, detail);
        }
    }
    let mut seen = FxHashSet::default();
    wild.retain(|filter| seen.insert(filter.clone()));
    profile.heading("The folders above a denied path stay where they are");
    let fixed = fixed
        .into_iter()
        .map(|folder| Filter::Exactly(cx.layout.plain(folder)));
    profile.deny(
        "Neither renamed nor replaced",
        "file-write-unlink file-write-create",
        fixed,
    );
    profile.deny("Not renamed", "file-write-unlink", wild);
}

/// The patterns of the folders between a glob's base and its matches.
fn folders_above(glob: &Glob) -> impl Iterator<Item = Glob> {
    (1..glob.tail().len()).filter_map(|length| Some(glob.with_tail(glob.tail().get(..length)?)))
}
