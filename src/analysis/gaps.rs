//! Gaps as reports, and what `tolerate` does to them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::error::Finding;
use crate::backend::{self, Direction, Gap, Options, tolerance};
use crate::diagnostic::{GapTag, Report, Severity};
use crate::policy::{GapKind, Policy, Target, Tolerance, Word};

/// More places than this would bury the message.
const MOST_PLACES: usize = 8;

/// These can arise from a machine's files, which `check` does not look at.
const OF_A_MACHINE: [GapKind; 4] = [
    GapKind::Link,
    GapKind::MissingPath,
    GapKind::PathText,
    GapKind::EnvCase,
];

/// One agent's gaps on one target.
pub struct Outcome {
    pub gaps: Vec<Gap>,
    pub tolerances: Vec<Tolerance>,
}

type Groups<'a> = BTreeMap<(Direction, GapKind, bool), Vec<(&'a Gap, Option<&'a Tolerance>)>>;

fn group(target: Target, outcomes: &[Outcome]) -> Groups<'_> {
    let mut groups = Groups::new();
    for outcome in outcomes {
        for gap in &outcome.gaps {
            let covered = tolerance(&outcome.tolerances, target, gap);
            groups
                .entry((gap.direction, gap.kind, covered.is_some()))
                .or_default()
                .push((gap, covered));
        }
    }
    for gaps in groups.values_mut() {
        gaps.sort_by_key(|(gap, _)| (gap.origin.span.is_none(), gap.origin.span, gap.detail));
        gaps.dedup_by_key(|(gap, _)| gap.origin.span);
    }
    groups
}

/// One report for each kind, across agents.
pub fn gap_reports(target: Target, outcomes: &[Outcome]) -> Vec<Report> {
    group(target, outcomes)
        .values()
        .filter_map(|gaps| report(target, gaps))
        .collect()
}

fn report(target: Target, gaps: &[(&Gap, Option<&Tolerance>)]) -> Option<Report> {
    let ((first, covered), others) = gaps.split_first()?;
    let (kind, word) = (first.kind, first.direction.word());
    let line = |direction| format!("`tolerate {direction} {kind} on {target} because \"…\"`");
    let has_owners = gaps
        .iter()
        .any(|(gap, _)| gap.origin.side == crate::policy::Side::Owner);
    let owners = if has_owners {
        "; for the owner's rules, in the owner file"
    } else {
        ""
    };
    let (severity, help) = match (first.direction, covered, first.wider_form) {
        (_, Some(covered), _) => (
            Severity::Note,
            format!(
                "tolerated because \"{}\"",
                covered.origin.because.as_deref().unwrap_or("")
            ),
        ),
        (Direction::AtLaunch, ..) => (Severity::Note, at_launch_help(kind).to_owned()),
        (Direction::Wider, ..) => (
            Severity::Error,
            format!("to accept this, write {}{owners}", line(word)),
        ),
        (Direction::Narrower, _, None) => (
            Severity::Warning,
            format!("to accept this, write {}", line(word)),
        ),
        (Direction::Narrower, _, Some(wider)) => (
            Severity::Warning,
            format!(
                "to accept this, write {}; with {} instead, {wider}{owners}",
                line(word),
                line("wider")
            ),
        ),
    };
    let direction = match first.direction {
        Direction::Wider => "would allow more than the policy",
        Direction::Narrower => "denies more than the policy",
        Direction::AtLaunch => "holds this only for what exists at launch",
    };
    let unnamed = others.len().saturating_sub(MOST_PLACES);
    let detail = first.detail.to_owned()
        + &if unnamed > 0 {
            format!(" (here, and in {} more places)", others.len())
        } else {
            String::new()
        };
    let mut report = first.origin.report(Finding::Gap {
        target: target.word(),
        direction,
        kind: kind.word(),
        detail,
        help,
    });
    let label = |(gap, _): &(&Gap, _)| {
        gap.origin.label(if gap.detail == first.detail {
            "and here"
        } else {
            gap.detail
        })
    };
    report
        .related
        .extend(others.iter().take(MOST_PLACES).filter_map(label));
    let can_widen =
        !has_owners && (first.direction == Direction::Wider || first.wider_form.is_some());
    let directions = [
        (Direction::Narrower, first.direction == Direction::Narrower),
        (Direction::Wider, can_widen),
    ];
    let tag = GapTag {
        target: target.word(),
        kind: kind.word(),
        direction: word,
        heading: format!("{target} {direction} ({kind})"),
        others: others
            .iter()
            .filter_map(|(gap, _)| Some((gap.origin.label(gap.detail)?, gap.origin.field.clone())))
            .collect(),
        directions: directions
            .iter()
            .filter(|(_, helps)| *helps && covered.is_none())
            .map(|(way, _)| way.word())
            .collect(),
    };
    Some(Report {
        code: format!("{word}-gap"),
        severity,
        gap: Some(tag),
        ..report
    })
}

fn at_launch_help(kind: GapKind) -> &'static str {
    match kind {
        GapKind::Placeholder => "once the path exists, nothing has to stand in for it",
        GapKind::EnvCase | GapKind::EnvGlob => "emit in the environment in which the tool will run",
        GapKind::Link => "a deny of the folder that holds the link has no such limit",
        _ => "a rule that names a folder without wildcards has no such limit",
    }
}

/// Such as `narrower: host-port; at-launch: glob`.
pub fn summary(target: Target, outcomes: &[Outcome]) -> String {
    let mut kinds: BTreeMap<Direction, BTreeSet<&str>> = BTreeMap::new();
    for (direction, kind, _) in group(target, outcomes).into_keys() {
        kinds.entry(direction).or_default().insert(kind.word());
    }
    let parts = kinds.into_iter().map(|(direction, kinds)| {
        format!("{}: {}", direction.word(), Vec::from_iter(kinds).join(", "))
    });
    Some(parts.collect::<Vec<_>>().join("; "))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| "no gaps".to_owned())
}

/// The tolerances that no way of emitting their target needs.
pub fn idle_tolerances(
    policy: &Policy,
    mut outcomes: impl FnMut(Target, Options) -> Vec<Outcome>,
) -> Vec<Report> {
    let all = policy
        .profiles
        .iter()
        .flat_map(|profile| profile.all(|block| &block.tolerances));
    let mut idle: Vec<&Tolerance> = all
        .filter(|tolerance| !OF_A_MACHINE.contains(&tolerance.kind))
        .collect();
    for &target in Target::ALL {
        for &scope in backend::scopes(target) {
            if !idle.iter().any(|tolerance| tolerance.target == target) {
                break;
            }
            let found = outcomes(
                target,
                Options {
                    scope,
                    ..Options::default()
                },
            );
            let needed = found.iter().flat_map(|outcome| {
                outcome
                    .gaps
                    .iter()
                    .filter_map(|gap| tolerance(&outcome.tolerances, target, gap))
            });
            let needed: HashSet<_> = needed.map(|tolerance| tolerance.origin.id).collect();
            idle.retain(|tolerance| !needed.contains(&tolerance.origin.id));
        }
    }
    idle.into_iter()
        .map(|tolerance| {
            tolerance
                .origin
                .report(Finding::IdleTolerate)
                .with_fix(String::new())
        })
        .collect()
}
