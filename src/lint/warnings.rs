//! Rules that are valid, and most likely not what their author meant.

use std::collections::BTreeMap;

use super::conflicts::all_inside;
use super::error::Finding;
use crate::bind::{Binding, Bound};
use crate::diagnostic::Report;
use crate::host::{Layout, Machine};
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Profile, Role, Rule, Section};

pub fn of_profile(profile: &Profile, binding: &Binding, machine: &dyn Machine) -> Vec<Report> {
    let (bound, layout) = (&binding.bound, machine.layout());
    if let Some(origin) = &bound.unconfined {
        let who = origin
            .field
            .strip_prefix("agents.")
            .and(profile.name())
            .map_or("the top level".to_owned(), |name| format!("agent `{name}`"));
        return vec![origin.report(Finding::Unconfined { who })];
    }
    let mut reports = bare_names(profile);
    reports.extend(denies_that_stop_short(profile, bound, layout));
    reports.extend(broad_writes(bound, layout));
    reports.extend(
        binding
            .unfollowed
            .iter()
            .filter(|stop| stop.origin.is_written)
            .map(|stop| {
                let why = if stop.closed_by.is_some() {
                    "its target is denied"
                } else {
                    "it stands in a folder that an agent may write"
                };
                stop.origin.report(Finding::LinkNotFollowed {
                    link: stop.link.to_string(),
                    why,
                    deny: stop.closed_by.as_ref().and_then(|deny| deny.span),
                })
            }),
    );
    reports.extend(leaks(bound, machine));
    reports
}

fn bare_names(profile: &Profile) -> Vec<Report> {
    let rules = profile
        .blocks
        .iter()
        .flat_map(|block| block.rules.paths())
        .filter(|(section, _)| *section != Section::Sockets);
    let bare =
        rules.filter(|(_, rule)| rule.denies() && rule.pattern.is_bare && rule.origin.is_written);
    let report = |(_, rule): (_, &crate::policy::PathRule)| {
        let name: String = rule
            .pattern
            .segments
            .iter()
            .map(ToString::to_string)
            .collect();
        let fix = (!rule.origin.text.contains('{')).then(|| format!("\"**/{name}\""));
        rule.origin.report(Finding::BareName { name }).with_fix(fix)
    };
    bare.map(report).collect()
}

fn denies_that_stop_short(profile: &Profile, bound: &Bound, layout: &Layout) -> Vec<Report> {
    let is_elsewhere = |rule: &&Rule<Glob>| {
        rule.allows()
            && rule.origin.is_written
            && rule.origin.role == Role::Statement
            && !rule.pattern.base().is_within(&layout.workspace)
    };
    let others: Vec<_> = bound.writes.list().iter().filter(is_elsewhere).collect();
    let mut reports = Vec::new();
    for (section, deny) in profile
        .blocks
        .iter()
        .flat_map(|block| block.rules.paths())
        .filter(|(_, rule)| rule.origin.is_written && rule.pattern.has_any_depth())
    {
        let Some(glob) = layout
            .anchor(&deny.pattern)
            .filter(|glob| glob.base().is_within(&layout.workspace))
        else {
            continue;
        };
        let list = match section {
            Section::Reads => &bound.reads,
            Section::Writes => &bound.writes,
            _ => continue,
        };
        let there = |other: &Rule<Glob>| glob.with_base(other.pattern.base().clone());
        let is_covered = |other: &Rule<Glob>| {
            list.touching(&there(other))
                .any(|rule| rule.denies() && rule.pattern.contains(&there(other)))
        };
        if let Some(other) = others.iter().find(|other| !is_covered(other)) {
            let folder = other.pattern.base();
            let start = if folder.is_within(&layout.home) {
                "~"
            } else {
                folder.as_str().trim_end_matches('/')
            };
            let wider = glob.tail().iter().fold(start.to_owned(), |text, segment| {
                format!("{text}/{segment}")
            });
            let folder = layout.abbreviate(folder);
            reports.push(deny.origin.report(Finding::DenyStopsAtWorkspace {
                folder,
                wider,
                allow: other.origin.span,
            }));
        }
    }
    reports
}

fn broad_writes(bound: &Bound, layout: &Layout) -> Vec<Report> {
    let places = [
        ("the file system", AbsPath::root()),
        ("the home folder", layout.home.clone()),
    ];
    let places = places.map(|(what, path)| (what, all_inside(&layout.plain(path))));
    let report = |rule: &Rule<Glob>| {
        let (what, _) = places.iter().find(|(_, all)| {
            rule.contains(all)
                && !bound
                    .writes
                    .overriders(rule)
                    .any(|deny| deny.pattern.contains(all))
        })?;
        Some(rule.origin.report(Finding::BroadWrite { what }))
    };
    bound
        .writes
        .list()
        .iter()
        .filter(|rule| rule.allows())
        .filter_map(report)
        .collect()
}

/// Hidden files whose content has another way out.
fn leaks(bound: &Bound, machine: &dyn Machine) -> Vec<Report> {
    const MOST_NAMED: usize = 3;
    let workspace = &machine.layout().workspace;
    let hider = |path: &AbsPath| Some(bound.reads.decide(path)).filter(|rule| rule.denies());
    let named = bound
        .reads
        .list()
        .iter()
        .filter_map(|rule| rule.pattern.as_plain())
        .chain(&bound.matches);
    let hidden: Vec<&AbsPath> = named
        .filter(|path| machine.kind(path).is_some() && hider(path).is_some())
        .collect();
    let inside = hidden
        .iter()
        .filter(|path| !workspace.is_within(path) && !machine.layout().home.is_within(path))
        .flat_map(|path| machine.children(path));
    let linked = hidden
        .iter()
        .map(|path| (*path).clone())
        .chain(inside)
        .filter(|file| machine.has_second_hard_link(file));
    let mut reports: Vec<Report> = linked
        .filter_map(|file| {
            Some(hider(&file)?.origin.report(Finding::HardLink {
                file: file.to_string(),
            }))
        })
        .collect();

    let mut tracked = BTreeMap::new();
    let may_lie_in_a_hidden_tree = workspace
        .parent()
        .is_some_and(|above| hider(&above).is_some())
        && machine.kind(&workspace.join(".git/HEAD")).is_none();
    if (may_lie_in_a_hidden_tree || hidden.iter().any(|path| path.is_beneath(workspace)))
        && hider(workspace).is_none()
    {
        let files = machine.tracked().unwrap_or_else(|why| {
            reports.push(Report::new(Finding::TrackingUnknown { why: why.0 }, None));
            Vec::new()
        });
        for file in files {
            if let Some(rule) = hider(&file) {
                tracked
                    .entry(rule.origin.id)
                    .or_insert((rule, Vec::new()))
                    .1
                    .push(
                        file.relative_to(workspace)
                            .map_or_else(|| machine.layout().abbreviate(&file), str::to_owned),
                    );
            }
        }
    }
    reports.extend(tracked.into_values().map(|(rule, mut files)| {
        let more = files.split_off(files.len().min(MOST_NAMED)).len();
        let files = files.join(", ")
            + &if more > 0 {
                format!(" and {more} more")
            } else {
                String::new()
            };
        rule.origin.report(Finding::HiddenButTracked { files })
    }));
    reports
}
