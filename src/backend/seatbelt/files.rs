//! The path rules.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::filter::Filter;
use super::profile::Profile;
use crate::backend::lowering::Lowering;
use crate::backend::{Access, Direction, GapKind, Loss, exactly};
use crate::bind::Rules;
use crate::host::Link;
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Rule};
use crate::region::Region;

/// Makes a loss of reading, of writing or of sockets.
pub type Lose = fn(Region<Glob>) -> Loss;

/// A rule that stands in the profile.
pub struct Printed<'a> {
    pub written: &'a Rule<Glob>,
    /// It differs where a path has no spelling.
    pub spelt: Rule<Glob>,
}

/// Returns the rules that it has printed, the strongest first.
pub fn rules<'a>(
    cx: &mut Lowering,
    profile: &mut Profile,
    operation: &'static str,
    rules: &'a Rules<Glob>,
    lose: Lose,
) -> Vec<Printed<'a>> {
    let mut printed = Vec::new();
    for written in rules.list().iter().rev() {
        if changes_something(written, rules)
            && let Some(spelt) = spell(cx, written, lose)
        {
            profile.add(&spelt.origin, spelt.verdict, operation, [filter(&spelt)]);
            printed.push(Printed { written, spelt });
        }
    }
    printed.reverse();
    printed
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

/// The rule as a profile can say it. A path without a spelling stays closed, so an allow of one
/// gives none.
pub fn spell(cx: &mut Lowering, rule: &Rule<Glob>, lose: Lose) -> Option<Rule<Glob>> {
    if can_spell(&rule.pattern) && rule.except.iter().all(can_spell) {
        return Some(rule.clone());
    }
    let (spelt, closed) = if rule.denies() {
        let kept = rule.except.iter().filter(|glob| can_spell(glob));
        let spelt = Rule {
            pattern: Filter::as_spelt(&rule.pattern),
            except: kept.cloned().collect(),
            ..rule.clone()
        };
        let closed = Region::from(&spelt).minus(&rule.into());
        (Some(spelt), closed)
    } else if can_spell(&rule.pattern) {
        let spelt = Rule {
            except: rule.except.iter().map(Filter::as_spelt).collect(),
            ..rule.clone()
        };
        let closed = Region::from(rule).minus(&Region::from(&spelt));
        (Some(spelt), closed)
    } else {
        (None, Region::from(rule))
    };
    // This is no limit of every policy, so it is reported even for a built-in rule.
    let origin = Arc::new(Origin {
        is_written: true,
        ..(*rule.origin).clone()
    });
    cx.narrower(
        GapKind::PATH_TEXT,
        &origin,
        "a profile cannot spell a control character, so the path stays closed",
        lose(closed),
    );
    spelt
}

pub fn filter(rule: &Rule<Glob>) -> Filter {
    let mut exceptions = Vec::new();
    for glob in rule.except.iter() {
        exceptions.push(Filter::Tree(glob.clone()));
        if glob.is_plain() {
            // `subpath` alone is reported not to keep the folder itself from being made.
            exceptions.push(Filter::Exactly(glob.clone()));
        }
    }
    Filter::Tree(rule.pattern.clone()).excepting(exceptions)
}

fn can_spell(glob: &Glob) -> bool {
    Filter::can_spell(glob.base())
}

/// `realpath`, git and npm look at each folder and link on the way to a file.
pub fn show_ways_in(cx: &mut Lowering, profile: &mut Profile, links: &[Link]) {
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
        cx.limit(
            Direction::Wider,
            "the names in `/` can be listed, since no program starts without that",
            Loss::read(exactly(&cx.layout.plain(AbsPath::root()))),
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

pub fn folder_filter(folder: Glob) -> Filter {
    Filter::Exactly(folder).only_folders()
}

/// The patterns of the folders between a glob's base and its matches.
pub fn folders_above(glob: &Glob) -> impl Iterator<Item = Glob> {
    (1..glob.tail().len()).filter_map(|length| Some(glob.with_tail(glob.tail().get(..length)?)))
}
