//! Errors that show only once paths have their anchors.

use super::error::Finding;
use crate::bind::Bound;
use crate::diagnostic::Report;
use crate::host::Layout;
use crate::pattern::{Glob, HostPattern, Pattern, Segment, Wildcard};
use crate::policy::{EnvMode, HostsMode, Mode, Origin, Profile, Rule, Side};

pub fn of_profile(profile: &Profile, bound: &Bound, layout: &Layout) -> Vec<Report> {
    let mut reports = Vec::new();
    if let Some(mode) = profile.stated_by_owner(|settings| &settings.mode)
        && mode.value != Mode::Blocklist
    {
        let home = all_inside(&layout.plain(layout.home.clone()));
        reports.extend(loosening(
            &mode.origin,
            "all of home",
            bound.reads.list(),
            |glob| glob.contains(&home),
        ));
    }
    if let Some(mode) = profile.stated_by_owner(|settings| &settings.hosts_mode)
        && mode.value != HostsMode::Open
    {
        reports.extend(loosening(
            &mode.origin,
            "every host",
            bound.hosts.list(),
            |host| host.on_every_port() == HostPattern::ANY,
        ));
    }
    if let Some(mode) = profile.stated_by_owner(|settings| &settings.env_mode)
        && mode.value != EnvMode::Blocklist
    {
        reports.extend(loosening(
            &mode.origin,
            "every variable",
            bound.env.list(),
            |name| *name == Wildcard::any(),
        ));
    }
    reports.extend(hidden_workspace(profile, bound, layout));
    reports
}

pub fn all_inside(folder: &Glob) -> Glob {
    folder.with_tail(&[Segment::Wild(Wildcard::any())])
}

/// The policy's allows that would undo a mode that the owner states.
fn loosening<P>(
    mode: &Origin,
    what: &'static str,
    rules: &[Rule<P>],
    is_everything: impl Fn(&P) -> bool,
) -> Vec<Report> {
    let mut reports = Vec::new();
    for rule in rules {
        if rule.allows() && rule.origin.side == Side::Policy && is_everything(&rule.pattern) {
            reports.push(rule.origin.report(Finding::Loosens {
                what,
                stated: mode.text.clone(),
                owners: mode.span,
            }));
        }
    }
    reports
}

/// A deny of exactly the workspace shows that hiding it is meant.
fn hidden_workspace(profile: &Profile, bound: &Bound, layout: &Layout) -> Option<Report> {
    let winner = bound.reads.decide(&layout.workspace);
    if winner.allows() {
        return None;
    }
    let workspace = layout.plain(layout.workspace.clone());
    let is_meant = profile
        .all(|block| &block.rules.reads)
        .any(|rule| rule.denies() && layout.anchor(&rule.pattern).as_ref() == Some(&workspace));
    if is_meant {
        return None;
    }
    Some(winner.origin.report(Finding::HiddenWorkspace {
        workspace: layout.workspace.to_string(),
        rule: format!("`{}`", winner.origin.text),
    }))
}
