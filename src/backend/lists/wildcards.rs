//! Wildcards in the four lists. Where a list drops a pattern, the places of its matches stand for
//! it.

use super::entries::Lists;
use super::tool::Tool;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::{GapKind, Scope};
use crate::host::Os;
use crate::pattern::Glob;
use crate::policy::Rule;

/// Any of these makes a pattern of an entry.
pub const WILD: [char; 4] = ['*', '?', '[', ']'];

const NAMED: &str =
    "for commands, this wildcard covers what existed when the settings were emitted";

/// The read denies that reach the tool as patterns.
pub fn expanded<'a>(cx: &Lowering<'a>) -> Vec<&'a Rule<Glob>> {
    cx.read_denies()
        .filter(|rule| !rule.pattern.is_plain() && expands(&rule.pattern, cx.layout.os))
        .collect()
}

pub fn reading(cx: &mut Lowering, tool: &Tool, lists: &mut Lists) {
    for rule in expanded(cx) {
        lists.deny_read.push(rule.pattern.clone());
        if !tool.hiding_protects && cx.lies_in_writable(rule) {
            lists.deny_write.push(rule.pattern.clone());
        }
        if !rule.except.is_empty() || cx.bound.reads.overriders(rule).next().is_some() {
            cx.always_narrower(
                GapKind::GLOB_EXCEPT,
                &rule.origin,
                "for commands, what is open inside a wildcard is what existed when the settings \
                 were emitted",
                Loss::unstated(),
            );
        }
        cx.at_launch(
            GapKind::GLOB,
            &rule.origin,
            "for commands, wildcards cover what exists when each command starts",
            Loss::unstated(),
        );
    }
    let os = cx.layout.os;
    for rule in cx
        .read_denies()
        .filter(|rule| !rule.pattern.is_plain() && !expands(&rule.pattern, os))
    {
        report_named(cx, rule);
    }
}

/// On Linux the write lists drop every pattern.
pub fn writing(cx: &mut Lowering, lists: &mut Lists) {
    for rule in cx.write_denies() {
        if rule.pattern.is_plain() || !cx.lies_in_writable(rule) {
            continue;
        }
        if cx.layout.os == Os::Linux {
            report_named(cx, rule);
            continue;
        }
        lists.deny_write.push(rule.pattern.clone());
        if !rule.except.is_empty() || cx.bound.writes.overriders(rule).next().is_some() {
            cx.narrower(
                GapKind::WRITE_IN_DENY,
                &rule.origin,
                "nothing can be opened for writing inside a denied wildcard",
                Loss::unstated(),
            );
        }
    }
    for rule in cx.path_rules().filter(|rule| opens_by_wildcard(rule)) {
        cx.by_name(GapKind::GLOB, &rule.origin, NAMED);
    }
}

/// An allow with a wildcard, or a plain deny that has one in an exception.
fn opens_by_wildcard(rule: &Rule<Glob>) -> bool {
    if rule.allows() {
        !rule.pattern.is_plain()
    } else {
        rule.pattern.is_plain() && !rule.except.iter().all(Glob::is_plain)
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
fn report_named(cx: &mut Lowering, rule: &Rule<Glob>) {
    let is_unseen = cx.layout.is_shared && !rule.pattern.base().is_within(&cx.layout.workspace);
    if is_unseen || cx.options.scope == Scope::Managed {
        let detail =
            "this wildcard is dropped for commands, and a shared file cannot name its matches";
        cx.wider(GapKind::GLOB, &rule.origin, detail, Loss::unstated());
    } else {
        cx.by_name(GapKind::GLOB, &rule.origin, NAMED);
    }
}
