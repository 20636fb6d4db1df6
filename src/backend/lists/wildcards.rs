//! Wildcards in the four lists. Where a list drops a pattern, the places of its matches stand for
//! it.

use super::entries::Lists;
use super::open::Open;
use super::tool::Tool;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::{GapKind, Scope};
use crate::bind::Rules;
use crate::host::{Kind, Os};
use crate::pattern::{Glob, Pattern, Segment};
use crate::policy::Rule;
use crate::region::Region;

/// Any of these makes a pattern of an entry.
pub const WILD: [char; 4] = ['*', '?', '[', ']'];

const NAMED: &str =
    "for commands, this wildcard covers what existed when the settings were emitted";
const OPENED_BY_NAME: &str =
    "for commands, what is open inside a wildcard is what existed when the settings were emitted";

/// The read denies that reach the tool as patterns.
pub fn expanded<'a>(cx: &Lowering<'a>) -> Vec<&'a Rule<Glob>> {
    cx.read_denies()
        .filter(|rule| !rule.pattern.is_plain() && expands(&rule.pattern, cx.layout.os))
        .collect()
}

pub fn lower(cx: &mut Lowering, tool: &Tool, open: &Open, lists: &mut Lists) {
    for rule in expanded(cx) {
        hide(cx, tool, open, rule, lists);
    }
    let os = cx.layout.os;
    for rule in cx.read_denies() {
        if !rule.pattern.is_plain() && !expands(&rule.pattern, os) {
            report_named(cx, rule, open.within(&rule.into()));
        }
    }
    for rule in cx.write_denies() {
        if rule.pattern.is_plain() || !cx.lies_in_writable(rule) {
            continue;
        }
        match os {
            // There the write lists drop every pattern.
            Os::Linux => report_named(
                cx,
                rule,
                Loss::write(Region::from(rule).and(&open.to_write)),
            ),
            Os::Macos => deny_writing(cx, rule, &openings(&cx.bound.writes, rule), lists),
        }
    }
    report_unopened(cx, &cx.bound.reads, &open.to_read, Loss::read);
    report_unopened(cx, &cx.bound.writes, &open.to_write, Loss::write);
}

fn hide(cx: &mut Lowering, tool: &Tool, open: &Open, rule: &Rule<Glob>, lists: &mut Lists) {
    lists.deny_read.push(rule.pattern.clone());
    let openings = openings(&cx.bound.reads, rule);
    if !tool.hiding_protects && cx.lies_in_writable(rule) {
        deny_writing(cx, rule, &openings, lists);
    }
    if !openings.is_empty() {
        report_hidden_openings(cx, rule, &openings, lists);
    }
    // Seatbelt takes the pattern itself.
    if cx.layout.os == Os::Linux {
        // Its exceptions count, since another deny that holds there relies on it too.
        let loss = open.later_within(&Region::of(&rule.pattern));
        cx.at_launch(
            GapKind::GLOB,
            &rule.origin,
            "for commands, wildcards cover what exists when each command starts",
            // A shared file leaves out what it cannot name, and has another gap for that.
            loss.at_worst_if(cx.layout.is_shared),
        );
    }
}

fn deny_writing(cx: &mut Lowering, rule: &Rule<Glob>, openings: &[&Glob], lists: &mut Lists) {
    lists.deny_write.push(rule.pattern.clone());
    if !openings.is_empty() {
        cx.narrower(
            GapKind::WRITE_IN_DENY,
            &rule.origin,
            "nothing can be opened for writing inside a denied wildcard",
            Loss::write(inside(rule, openings)),
        );
    }
}

/// Its exceptions, and the allows that override it.
pub fn openings<'r>(rules: &'r Rules<Glob>, deny: &'r Rule<Glob>) -> Vec<&'r Glob> {
    let overriders = rules.overriders(deny).map(|allow| &allow.pattern);
    deny.except.iter().chain(overriders).collect()
}

pub fn inside(deny: &Rule<Glob>, openings: &[&Glob]) -> Region<Glob> {
    Region::any_of(openings.iter().copied()).and(&Region::of(&deny.pattern))
}

/// Only the places that are shown again by name escape the pattern.
fn report_hidden_openings(cx: &mut Lowering, rule: &Rule<Glob>, openings: &[&Glob], lists: &Lists) {
    let shown = matched_by(rule, &lists.allow_read);
    // A folder that is shown again is read-only, unless it is listed as writable too.
    let writable = shown
        .clone()
        .filter(|place| cx.machine.kind(place.base()) != Some(Kind::Folder))
        .filter(|place| rule.pattern.starts_at(place.base()))
        .chain(matched_by(rule, &lists.allow_write));
    let hidden_again = Region::any_of(&matches_inside_matches(&rule.pattern));
    let readable = Region::any_of(shown).minus(&hidden_again);
    let writable = Region::any_of(writable).minus(&hidden_again);
    let opened = inside(rule, openings);
    let loss = Loss::read(opened.minus(&readable)).and(Loss::write(opened.minus(&writable)));
    cx.always_narrower(GapKind::GLOB_EXCEPT, &rule.origin, OPENED_BY_NAME, loss);
}

fn matched_by<'a>(rule: &Rule<Glob>, places: &'a [Glob]) -> impl Iterator<Item = &'a Glob> + Clone {
    places
        .iter()
        .filter(|place| rule.pattern.matches(place.base()))
}

fn matches_inside_matches(glob: &Glob) -> Option<Glob> {
    let tail = glob.tail();
    let last = tail
        .iter()
        .rposition(|segment| *segment == Segment::AnyDepth)?;
    Some(glob.with_tail(&[tail, tail.get(last..)?].concat()))
}

/// An allow or an exception with a wildcard opens only the matches that can be named.
fn report_unopened(
    cx: &mut Lowering,
    rules: &Rules<Glob>,
    open: &Region<Glob>,
    lose: fn(Region<Glob>) -> Loss,
) {
    for rule in rules.list() {
        if rule.allows() {
            if !rule.pattern.is_plain() {
                let loss = lose(Region::from(rule).minus(open)).closing();
                cx.at_launch(GapKind::GLOB, &rule.origin, NAMED, loss);
            }
            continue;
        }
        let wild: Vec<&Glob> = rule.except.iter().filter(|glob| !glob.is_plain()).collect();
        if wild.is_empty() {
            continue;
        }
        let loss = lose(inside(rule, &wild).minus(open)).closing();
        if rule.pattern.is_plain() {
            cx.at_launch(GapKind::GLOB, &rule.origin, NAMED, loss);
        } else {
            cx.always_narrower(GapKind::GLOB_EXCEPT, &rule.origin, OPENED_BY_NAME, loss);
        }
    }
}

/// On Linux, the tools skip a pattern that has no plain first name to start from.
fn expands(glob: &Glob, os: Os) -> bool {
    os == Os::Macos
        || glob
            .base()
            .names()
            .next()
            .is_some_and(|first| !first.contains(WILD))
}

/// The gap of a wildcard deny whose matches are named in its stead.
fn report_named(cx: &mut Lowering, rule: &Rule<Glob>, loss: Loss) {
    let is_unseen = cx.layout.is_shared && !rule.pattern.base().is_within(&cx.layout.workspace);
    if is_unseen || cx.options.scope == Scope::Managed {
        let detail =
            "this wildcard is dropped for commands, and a shared file cannot name its matches";
        cx.wider(GapKind::GLOB, &rule.origin, detail, loss);
    } else {
        cx.at_launch(GapKind::GLOB, &rule.origin, NAMED, loss);
    }
}
