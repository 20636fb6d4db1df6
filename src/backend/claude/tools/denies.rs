//! The `Read(…)` and `Edit(…)` deny rules.

use rustc_hash::{FxHashMap, FxHashSet};

use super::omitted::Omitted;
use crate::backend::Loss;
use crate::backend::claude::gap_kinds::TOOL_READS;
use crate::backend::claude::settings::List;
use crate::backend::claude::spelling::{self, Syntax};
use crate::backend::complement::{complement, that_matter};
use crate::backend::lists::paths::{NO_PLACEHOLDER, is_protected};
use crate::backend::lowering::Lowering;
use crate::backend::places::{Place, beneath};
use crate::backend::{Access, GapKind, Scope};
use crate::bind::Rules;
use crate::host::Os;
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Prompts, Rule};

/// Adds the deny rules, and returns the denies that cannot have one.
pub fn lower<'a>(cx: &mut Lowering<'a>, places: &[Place<'a>], denies: &mut List) -> Omitted<'a> {
    let mut omitted = Omitted::default();
    let unreadable = deny_reads(cx, denies, &mut omitted);
    deny_writes(cx, places, &unreadable, denies, &mut omitted);
    if cx.options.scope == Scope::Managed && cx.access(&cx.layout.workspace) == Access::Hidden {
        // The only way in which a managed file can keep Bash from writing there.
        denies.insert("Edit(./**)".to_owned());
    }
    omitted
}

/// Returns the patterns that the rules deny whole, with nothing open inside.
fn deny_reads<'a>(
    cx: &mut Lowering<'a>,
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
        let paths = denied_paths(cx, rule, &openings, TOOL_READS);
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
                Loss::unstated(),
            );
        }
        for mut path in denied_paths(cx, rule, &openings, GapKind::WRITE_IN_DENY) {
            if is_for_tools_alone {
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

/// What is open inside a deny: its exceptions, and the allows that override it.
fn openings<'r>(rules: &'r Rules<Glob>, deny: &'r Rule<Glob>) -> Vec<&'r Glob> {
    let overriders = rules.overriders(deny).map(|allow| &allow.pattern);
    deny.except.iter().chain(overriders).collect()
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

/// The paths of the deny rules that stand for `rule`.
fn denied_paths(
    cx: &mut Lowering,
    rule: &Rule<Glob>,
    openings: &[&Glob],
    kind: GapKind,
) -> Vec<String> {
    if !spelling::is_exact(cx, &rule.pattern) {
        cx.narrower(
            GapKind::PATH_TEXT,
            &rule.origin,
            "a permission rule cannot spell `?` or `\\`, so it matches any character there",
            Loss::unstated(),
        );
    }
    let openings = that_matter(cx, rule, openings.to_vec(), Loss::access);
    if !openings.is_empty() {
        if let Some(paths) = paths_around(cx, &rule.pattern, &openings) {
            return paths;
        }
        cx.narrower(
            kind,
            &rule.origin,
            "the file tools cannot open anything inside what this denies, and refuse commands \
             that name it",
            Loss::unstated(),
        );
    }
    let Some(path) = spelling::glob(cx, &rule.pattern, Syntax::Rule) else {
        return Vec::new();
    };
    if cx.options.scope == Scope::Managed && path.starts_with('.') && path.contains('\\') {
        cx.unspellable(
            &rule.origin,
            "a managed file cannot tell Bash of a path in the workspace that holds `[`, `]` or `*`",
            Loss::unstated(),
        );
    }
    vec![path]
}

/// Paths that cover all of `glob` but its openings, if rules can spell that.
fn paths_around(cx: &Lowering, glob: &Glob, openings: &[&Glob]) -> Option<Vec<String>> {
    // In a managed file Bash hears of the workspace only through these rules, and to Bash case
    // matters.
    if cx.options.scope == Scope::Managed {
        return None;
    }
    let parts = complement(glob, openings)?;
    parts
        .iter()
        .map(|names| spelling::names(cx, names))
        .collect()
}
