//! What the file tools lose through the allow rules, and through Claude Code's own habits.

use super::allowed::Allowed;
use super::omitted::{Omitted, stays_clear};
use crate::backend::claude::baseline::{ASKED, LETTER_CASE, PROTECTED_NAMES};
use crate::backend::claude::built_in::{GUARDED_FILES, GUARDED_FOLDERS, anywhere};
use crate::backend::claude::spelling;
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, is_fresh};
use crate::backend::{Access, Direction, Loss};
use crate::pattern::Glob;
use crate::policy::Prompts;
use crate::region::{Entry, Region};

pub fn report(cx: &mut Lowering, places: &[Place], omitted: &Omitted, allowed: &Allowed) {
    let guarded = GUARDED_FOLDERS.iter().chain(&GUARDED_FILES);
    let guarded = Vec::from_iter(guarded.map(|name| anywhere(cx.layout, name)));
    closes(cx, PROTECTED_NAMES, Loss::write(Region::any_of(&guarded)));
    report_other_spellings(cx, &allowed.reads, Loss::read);
    report_other_spellings(cx, &allowed.edits, Loss::access);
    report_closed_to_bash(cx, places);
    report_wildcards(cx);
    let unreadable = Loss::read(allowed.readable().inverted());
    match cx.bound.prompts {
        Prompts::Keep => {
            let unwritable = Loss::write(allowed.writable().inverted());
            closes(cx, ASKED, unreadable.and(unwritable));
        }
        Prompts::Never => {
            if !omitted.reads.is_empty() {
                let text = "beside a hidden folder with open parts, the file tools read only \
                    what was there when the settings were emitted";
                closes(cx, text, unreadable);
            }
            report_without_allow(cx, places, omitted, allowed);
        }
    }
}

fn closes(cx: &mut Lowering, text: &'static str, loss: Loss) {
    cx.limit(Direction::Narrower, text, loss.for_tools());
}

fn report_other_spellings(cx: &mut Lowering, allows: &[Glob], lose: fn(Region<Glob>) -> Loss) {
    let mut others = Vec::new();
    for glob in allows {
        let blind = spelling::in_any_case(cx, glob);
        others.extend(blind.map(|blind| Region::of(&blind).minus(&Region::of(glob))));
    }
    if !others.is_empty() {
        let loss = lose(Region::union(&others)).for_tools();
        cx.limit(Direction::Wider, LETTER_CASE, loss);
    }
}

/// The places that the policy makes writable, and the lists for Bash cannot.
fn report_closed_to_bash(cx: &mut Lowering, places: &[Place]) {
    if !places.iter().any(|place| is_closed_to_bash(cx, place)) {
        return;
    }
    let innermost_first = places.iter().rev();
    let entries = innermost_first.map(|place| {
        let path = cx.layout.plain(place.path.clone());
        Entry::new(&path, &[], is_closed_to_bash(cx, place))
    });
    let loss = Loss::write(Region::first_match(entries.collect(), false));
    let text = "each Edit rule binds Bash too, so the file tools cannot write where Bash cannot";
    closes(cx, text, loss);
}

fn is_closed_to_bash(cx: &Lowering, place: &Place) -> bool {
    place.access == Access::Read && place.cause.allows() && cx.access(&place.path) == Access::Write
}

/// Those that open something for writing. An exception to a wildcard has a gap of its own.
fn report_wildcards(cx: &mut Lowering) {
    let mut unnamed = Vec::new();
    for rule in cx.bound.writes.list() {
        if rule.allows() && !rule.pattern.is_plain() {
            unnamed.push(cx.not_yet_there(&rule.pattern));
        } else if rule.denies() && rule.pattern.is_plain() {
            for except in rule.except.iter().filter(|except| !except.is_plain()) {
                unnamed.push(Region::of(&rule.pattern).and(&cx.not_yet_there(except)));
            }
        }
    }
    if !unnamed.is_empty() {
        let text = "of what a wildcard opens, the file tools write only what existed when the \
            settings were emitted";
        closes(cx, text, Loss::write(Region::union(&unnamed)));
    }
}

fn report_without_allow(cx: &mut Lowering, places: &[Place], omitted: &Omitted, allowed: &Allowed) {
    let omitted = omitted.all();
    let around_omitted = places
        .iter()
        .filter(|place| place.access == Access::Write && !stays_clear(cx, &place.path, &omitted))
        .map(|place| cx.layout.plain(place.path.clone()));
    let rules = cx.bound.writes.list().iter();
    let devices = rules
        .filter(|rule| rule.allows() && is_fresh(rule.pattern.base()))
        .map(|rule| rule.pattern.clone());
    let paths: Vec<Glob> = around_omitted.chain(devices).collect();
    if !paths.is_empty() {
        let text = "the file tools cannot write a device, or in a folder that holds a denied one \
            with open parts";
        let loss = Loss::write(Region::any_of(&paths).minus(&allowed.writable()));
        closes(cx, text, loss);
    }
}
