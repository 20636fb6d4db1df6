//! Gaps as reports, and what `tolerate` does to them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::error::Finding;
use crate::backend::{Direction, Gap, Lowered, Options};
use crate::backend::{GapKind, Target};
use crate::bind::Bound;
use crate::diagnostic::{GapTag, Report, Severity};
use crate::policy::{Policy, Tolerance, Word};

/// More places than this would bury the message.
const MOST_PLACES: usize = 8;

/// One agent's gaps on one target.
pub struct AgentGaps {
    pub gaps: Vec<Gap>,
    pub tolerances: Vec<Tolerance>,
}

impl AgentGaps {
    pub fn of(lowered: &Lowered, bound: &Bound) -> Self {
        Self {
            gaps: lowered.gaps.clone(),
            tolerances: bound.tolerances.clone(),
        }
    }
}

type Groups<'a> = BTreeMap<(Direction, GapKind, bool), Vec<(&'a Gap, Option<&'a Tolerance>)>>;

fn group(target: Target, outcomes: &[AgentGaps]) -> Groups<'_> {
    let mut groups = Groups::new();
    for outcome in outcomes {
        for gap in &outcome.gaps {
            let covered = gap.tolerance(target.name(), &outcome.tolerances);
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
pub fn gap_reports(target: Target, outcomes: &[AgentGaps]) -> Vec<Report> {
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
        (Direction::AtLaunch, ..) => (Severity::Note, kind.advice.to_owned()),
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
        kind: kind.name,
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
        kind: kind.name,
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

/// Such as `narrower: host-port; at-launch: glob`.
pub fn gap_summary(target: Target, outcomes: &[AgentGaps]) -> String {
    let mut kinds: BTreeMap<Direction, BTreeSet<&str>> = BTreeMap::new();
    for (direction, kind, _) in group(target, outcomes).into_keys() {
        kinds.entry(direction).or_default().insert(kind.name);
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
    mut outcomes: impl FnMut(Target, Options) -> Vec<AgentGaps>,
) -> Vec<Report> {
    let all = policy
        .profiles
        .iter()
        .flat_map(|profile| profile.all(|block| &block.tolerances));
    let mut idle: Vec<&Tolerance> = all
        .filter(|tolerance| !depends_on_the_machine(tolerance.kind))
        .collect();
    for &target in Target::ALL {
        for &scope in target.backend().scopes() {
            if !idle
                .iter()
                .any(|tolerance| tolerance.target == target.name())
            {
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
                    .filter_map(|gap| gap.tolerance(target.name(), &outcome.tolerances))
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

fn depends_on_the_machine(name: &str) -> bool {
    let mut kinds = Target::ALL
        .iter()
        .flat_map(|target| target.backend().gap_kinds());
    kinds.any(|kind| kind.name == name && kind.depends_on_the_machine)
}
