//! The `Read(…)` and `Edit(…)` deny rules.

use rustc_hash::{FxHashMap, FxHashSet};

use super::denial::Denials;
use super::omitted::Omitted;
use crate::backend::Loss;
use crate::backend::claude::gap_kinds::TOOL_READS;
use crate::backend::claude::settings::List;
use crate::backend::claude::spelling::{self, Syntax};
use crate::backend::lists::paths::{NO_PLACEHOLDER, is_protected};
use crate::backend::lists::wildcards::{self, openings};
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, beneath};
use crate::backend::{Access, GapKind};
use crate::host::Os;
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::Prompts;

/// Adds the deny rules, and returns the denies that cannot have one.
pub fn lower<'a>(cx: &mut Lowering<'a>, places: &[Place<'a>], denies: &mut List) -> Omitted<'a> {
    let mut omitted = Omitted::default();
    let mut reads = Denials::new(TOOL_READS, Loss::access);
    let mut writes = Denials::new(GapKind::WRITE_IN_DENY, Loss::write);
    let unreadable = deny_reads(cx, &mut reads, denies, &mut omitted);
    deny_writes(cx, places, &unreadable, &mut writes, denies, &mut omitted);
    reads.report_limits(cx);
    writes.report_limits(cx);
    omitted
}

/// Returns the patterns that the rules deny whole, with nothing open inside.
fn deny_reads<'a>(
    cx: &mut Lowering<'a>,
    denials: &mut Denials,
    denies: &mut List,
    omitted: &mut Omitted<'a>,
) -> FxHashSet<&'a Glob> {
    let mut unreadable = FxHashSet::default();
    for rule in cx.read_denies() {
        let openings = openings(&cx.bound.reads, rule);
        if !openings.is_empty() && holds_by_omission(cx, &rule.pattern) {
            omitted.reads.push(rule);
            continue;
        }
        let paths = denials.paths(cx, rule, &openings);
        let is_whole = openings.is_empty()
            || paths == spelling::glob(cx, &rule.pattern, Syntax::Rule).as_slice();
        if is_whole && !paths.is_empty() {
            unreadable.insert(&rule.pattern);
        }
        denies.extend(paths.iter().map(|path| format!("Read({path})")));
    }
    unreadable
}

fn deny_writes<'a>(
    cx: &mut Lowering<'a>,
    places: &[Place<'a>],
    unreadable: &FxHashSet<&Glob>,
    denials: &mut Denials,
    denies: &mut List,
    omitted: &mut Omitted<'a>,
) {
    let by_path: FxHashMap<&AbsPath, (usize, &Place)> = places
        .iter()
        .enumerate()
        .map(|(index, place)| (&place.path, (index, place)))
        .collect();
    for rule in cx.write_denies() {
        // What the tools cannot read they cannot write.
        if unreadable.contains(&rule.pattern) {
            continue;
        }
        let found = rule.pattern.as_plain().and_then(|path| by_path.get(path));
        // Bash's places say which openings are left. A deny here would close those for Bash too.
        if let Some((index, place)) = found
            && (place.access == Access::Write
                || beneath(places, *index).any(|inner| inner.access == Access::Write))
        {
            omitted.writes.push(rule);
            continue;
        }
        let openings = if rule.pattern.is_plain() {
            Vec::new()
        } else {
            openings(&cx.bound.writes, rule)
        };
        if !openings.is_empty() && surrounds(&rule.pattern, &cx.layout.workspace) {
            omitted.writes.push(rule);
            continue;
        }
        let is_for_tools_alone = match found {
            Some((_, place)) => !is_protected(cx, place),
            None => cx.layout.os == Os::Linux && rule.pattern.is_plain(),
        };
        // The lists leave this to a wildcard around the workspace, which a shared file then loses.
        if is_for_tools_alone
            && found.is_some()
            && cx.layout.is_shared
            && wildcard_decides_workspace(cx)
        {
            cx.wider(
                GapKind::MISSING_PATH,
                &rule.origin,
                NO_PLACEHOLDER,
                Loss::write(rule),
            );
        }
        for mut path in denials.paths(cx, rule, &openings) {
            // A plain name among the parts of a wildcard would get a placeholder.
            let is_plain_part = cx.layout.os == Os::Linux
                && !rule.pattern.is_plain()
                && !path.contains(wildcards::WILD);
            if is_for_tools_alone || is_plain_part {
                path = spelling::for_tools_alone(&path);
            }
            denies.insert(format!("Edit({path})"));
        }
    }
}

fn wildcard_decides_workspace(cx: &Lowering) -> bool {
    let rule = cx.bound.writes.decide(&cx.layout.workspace);
    !rule.pattern.is_plain()
}

fn surrounds(glob: &Glob, path: &AbsPath) -> bool {
    glob.matches(path) && !glob.has_any_depth()
}

fn holds_by_omission(cx: &Lowering, glob: &Glob) -> bool {
    let workspace = &cx.layout.workspace;
    // The tools read the workspace without any rule.
    if glob.base().is_within(workspace) {
        return false;
    }
    if surrounds(glob, workspace) {
        return cx.access(workspace) != Access::Hidden;
    }
    let is_in_writable = glob
        .base()
        .ancestors()
        .any(|folder| cx.access(&folder) == Access::Write);
    surrounds(glob, &cx.layout.home)
        || (cx.bound.prompts == Prompts::Never && glob.is_plain() && !is_in_writable)
}
