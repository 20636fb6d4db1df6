//! Hidden files whose content has another way out.

use std::collections::BTreeMap;

use super::error::Finding;
use crate::bind::Bound;
use crate::diagnostic::Report;
use crate::host::Machine;
use crate::pattern::AbsPath;
use crate::policy::Origin;

/// Of the files that one rule hides, a warning names so many.
const MOST_NAMED: usize = 3;

pub fn leaks(bound: &Bound, machine: &dyn Machine) -> Vec<Report> {
    let named = bound
        .reads
        .list()
        .iter()
        .filter_map(|rule| rule.pattern.as_plain());
    let hidden: Vec<&AbsPath> = named
        .chain(&bound.matches)
        .filter(|path| machine.kind(path).is_some() && hidden_by(bound, path).is_some())
        .collect();
    let mut reports = hard_links(bound, machine, &hidden);
    if may_track_hidden_files(bound, machine, &hidden) {
        reports.extend(tracked_files(bound, machine));
    }
    reports
}

fn hidden_by<'a>(bound: &'a Bound, path: &AbsPath) -> Option<&'a Origin> {
    let rule = bound.reads.decide(path);
    rule.denies().then_some(&rule.origin)
}

/// Among the hidden paths, and directly inside them.
fn hard_links(bound: &Bound, machine: &dyn Machine, hidden: &[&AbsPath]) -> Vec<Report> {
    let layout = machine.layout();
    let inside = hidden
        .iter()
        .filter(|path| !layout.workspace.is_within(path) && !layout.home.is_within(path))
        .flat_map(|path| machine.children(path));
    let mut reports = Vec::new();
    for file in hidden.iter().copied().cloned().chain(inside) {
        if machine.has_second_hard_link(&file)
            && let Some(origin) = hidden_by(bound, &file)
        {
            reports.push(origin.report(Finding::HardLink {
                file: file.to_string(),
            }));
        }
    }
    reports
}

/// Whether it is worth asking git.
fn may_track_hidden_files(bound: &Bound, machine: &dyn Machine, hidden: &[&AbsPath]) -> bool {
    let workspace = &machine.layout().workspace;
    let is_parent_hidden = workspace
        .parent()
        .is_some_and(|parent| hidden_by(bound, &parent).is_some());
    let may_lie_in_a_hidden_repository =
        is_parent_hidden && machine.kind(&workspace.join(".git/HEAD")).is_none();
    let holds_hidden_paths = hidden.iter().any(|path| path.is_beneath(workspace));
    (may_lie_in_a_hidden_repository || holds_hidden_paths) && hidden_by(bound, workspace).is_none()
}

fn tracked_files(bound: &Bound, machine: &dyn Machine) -> Vec<Report> {
    let layout = machine.layout();
    let files = match machine.tracked() {
        Ok(files) => files,
        Err(why) => return vec![Report::new(Finding::TrackingUnknown { why: why.0 }, None)],
    };
    let mut by_rule = BTreeMap::new();
    for file in files {
        if let Some(origin) = hidden_by(bound, &file) {
            let (_, names) = by_rule.entry(origin.id).or_insert((origin, Vec::new()));
            names.push(match file.relative_to(&layout.workspace) {
                Some(name) => name.to_owned(),
                None => layout.abbreviate(&file),
            });
        }
    }
    by_rule
        .into_values()
        .map(|(origin, names)| {
            origin.report(Finding::HiddenButTracked {
                files: first_few(&names),
            })
        })
        .collect()
}

fn first_few(names: &[String]) -> String {
    let (named, rest) = names.split_at(names.len().min(MOST_NAMED));
    match rest.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
