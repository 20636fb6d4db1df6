//! Rules that are valid, and most likely not what their author meant.

use super::conflicts::all_inside;
use super::error::Finding;
use super::leaks::leaks;
use crate::bind::{Binding, Bound, Rules};
use crate::diagnostic::Report;
use crate::host::{Layout, Machine};
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{PathRule, Profile, Rule, Section};

pub fn of_profile(profile: &Profile, binding: &Binding, machine: &dyn Machine) -> Vec<Report> {
    let bound = &binding.bound;
    let layout = machine.layout();
    if let Some(origin) = &bound.unconfined {
        let who = match profile.name() {
            Some(name) if origin.layer.is_agents() => format!("agent `{name}`"),
            _ => "the top level".to_owned(),
        };
        return vec![origin.report(Finding::Unconfined { who })];
    }
    let mut reports = bare_names(profile);
    reports.extend(denies_that_stop_short(profile, bound, layout));
    reports.extend(broad_writes(bound, layout));
    reports.extend(unfollowed_links(binding));
    reports.extend(leaks(bound, machine));
    reports
}

fn written_paths(profile: &Profile) -> impl Iterator<Item = (Section, &PathRule)> {
    profile.paths().filter(|(_, rule)| rule.origin.is_written)
}

fn bare_names(profile: &Profile) -> Vec<Report> {
    let mut reports = Vec::new();
    for (section, rule) in written_paths(profile) {
        let pattern = &rule.pattern;
        if section != Section::Sockets && rule.denies() && pattern.is_bare {
            let name: String = pattern.segments.iter().map(ToString::to_string).collect();
            // A negation has a warning of its own.
            if name.starts_with('!') {
                continue;
            }
            // A fix replaces the whole string, so it would drop the other names in the braces.
            let fix = (!pattern.has_braces).then(|| format!("\"**/{name}\""));
            reports.push(rule.origin.report(Finding::BareName { name }).with_fix(fix));
        }
    }
    reports
}

/// Denies with `**` that start in the workspace, while a folder outside it is writable too.
fn denies_that_stop_short(profile: &Profile, bound: &Bound, layout: &Layout) -> Vec<Report> {
    let allows_elsewhere: Vec<_> = bound
        .writes
        .list()
        .iter()
        .filter(|rule| rule.allows() && rule.origin.is_written_statement())
        .filter(|rule| !rule.pattern.base().is_within(&layout.workspace))
        .collect();
    let mut reports = Vec::new();
    for (section, deny) in written_paths(profile).filter(|(_, rule)| rule.pattern.has_any_depth()) {
        let rules = match section {
            Section::Reads => &bound.reads,
            Section::Writes => &bound.writes,
            _ => continue,
        };
        let Some(glob) = layout.anchor(&deny.pattern) else {
            continue;
        };
        if !glob.base().is_within(&layout.workspace) {
            continue;
        }
        let uncovered = allows_elsewhere
            .iter()
            .find(|allow| !is_denied(rules, &glob.with_base(allow.pattern.base().clone())));
        if let Some(allow) = uncovered {
            let folder = allow.pattern.base();
            reports.push(deny.origin.report(Finding::DenyStopsAtWorkspace {
                folder: layout.abbreviate(folder),
                wider: widened_to(folder, &glob, layout),
                allow: allow.origin.span,
            }));
        }
    }
    reports
}

fn is_denied(rules: &Rules<Glob>, glob: &Glob) -> bool {
    rules
        .touching(glob)
        .any(|rule| rule.denies() && rule.pattern.contains(glob))
}

/// The wildcards of `glob` after a start that holds `folder`, as a policy would write them.
fn widened_to(folder: &AbsPath, glob: &Glob, layout: &Layout) -> String {
    let start = if folder.is_within(&layout.home) {
        "~"
    } else {
        folder.as_str().trim_end_matches('/')
    };
    let tail: String = glob
        .tail()
        .iter()
        .map(|segment| format!("/{segment}"))
        .collect();
    format!("{start}{tail}")
}

fn broad_writes(bound: &Bound, layout: &Layout) -> Vec<Report> {
    let everything = all_inside(&layout.plain(AbsPath::root()));
    let home = all_inside(&layout.plain(layout.home.clone()));
    let mut reports = Vec::new();
    for allow in bound.writes.list().iter().filter(|rule| rule.allows()) {
        let what = if opens_all(&bound.writes, allow, &everything) {
            "the file system"
        } else if opens_all(&bound.writes, allow, &home) {
            "the home folder"
        } else {
            continue;
        };
        reports.push(allow.origin.report(Finding::BroadWrite { what }));
    }
    reports
}

fn opens_all(rules: &Rules<Glob>, allow: &Rule<Glob>, glob: &Glob) -> bool {
    allow.contains(glob)
        && !rules
            .overriders(allow)
            .any(|deny| deny.pattern.contains(glob))
}

fn unfollowed_links(binding: &Binding) -> Vec<Report> {
    let mut reports = Vec::new();
    for allow in binding
        .unfollowed
        .iter()
        .filter(|allow| allow.origin.is_written)
    {
        let why = match allow.closed_by {
            Some(_) => "its target is denied",
            None => "it stands in a folder that an agent may write",
        };
        reports.push(allow.origin.report(Finding::LinkNotFollowed {
            link: allow.link.to_string(),
            why,
            deny: allow.closed_by.as_ref().and_then(|deny| deny.span),
        }));
    }
    reports
}
