//! Gaps as reports, and what `tolerate` does to them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::error::Finding;
use crate::backend::{Direction, Gap, GapKind, Lowered, Options, Target};
use crate::bind::Bound;
use crate::diagnostic::{GapTag, Label, Report, Severity, count, printable};
use crate::policy::{Policy, Side, Tolerance};

/// More places than this would bury the message.
const MOST_PLACES: usize = 8;

/// One agent's gaps on one target.
pub struct AgentGaps {
    gaps: Vec<Gap>,
    tolerances: Vec<Tolerance>,
    baseline_limits: usize,
    /// What the baseline lets happen against the policy, if that was asked for.
    pub opening_of_baseline: Option<String>,
}

impl AgentGaps {
    pub fn of(lowered: &Lowered, bound: &Bound) -> Self {
        Self {
            gaps: lowered.gaps.clone(),
            tolerances: bound.tolerances.clone(),
            baseline_limits: lowered.baseline_size(),
            opening_of_baseline: None,
        }
    }
}

/// A gap, and the `tolerate` that accepts it.
struct Judged<'a> {
    gap: &'a Gap,
    tolerance: Option<&'a Tolerance>,
}

/// The gaps of one direction and kind, tolerated or not, with one for each place in the text.
fn grouped(target: Target, agents: &[AgentGaps]) -> Vec<Vec<Judged<'_>>> {
    let mut groups: BTreeMap<_, Vec<Judged>> = BTreeMap::new();
    for agent in agents {
        for gap in &agent.gaps {
            let tolerance = gap.tolerance(target.name(), &agent.tolerances);
            groups
                .entry((gap.direction, gap.kind, tolerance.is_some()))
                .or_default()
                .push(Judged { gap, tolerance });
        }
    }
    for group in groups.values_mut() {
        group.sort_by_key(|Judged { gap, .. }| {
            (gap.origin.span.is_none(), gap.origin.span, gap.detail)
        });
        group.dedup_by_key(|Judged { gap, .. }| gap.origin.span);
    }
    groups.into_values().collect()
}

/// One report for each kind, across agents.
pub fn gap_reports(target: Target, agents: &[AgentGaps]) -> Vec<Report> {
    grouped(target, agents)
        .iter()
        .filter_map(|group| report(target, group))
        .collect()
}

fn report(target: Target, group: &[Judged]) -> Option<Report> {
    let (first, others) = group.split_first()?;
    let gap = first.gap;
    let is_owners = group.iter().any(|own| own.gap.origin.side == Side::Owner);
    let is_guard_rail = gap.kind == GapKind::GUARD_RAIL;
    let direction = match gap.direction {
        _ if is_guard_rail => "cannot hold this rule",
        Direction::Wider => "would allow more than the policy",
        Direction::Narrower => "denies more than the policy",
        Direction::AtLaunch => "holds this only for what exists at launch",
    };
    let mut detail = gap.detail.to_owned();
    if others.len() > MOST_PLACES {
        detail += &format!(" (here, and in {} more places)", others.len());
    }
    let example = gap
        .example
        .as_ref()
        .map(|example| format!("for example, {} {example}; ", target.title()));
    let help = example.unwrap_or_default() + &first.advice(target, is_owners);
    let mut report = gap.origin.report(Finding::Gap {
        target: target.name(),
        direction,
        kind: gap.kind.name,
        detail,
        help,
    });
    for Judged { gap: other, .. } in others.iter().take(MOST_PLACES) {
        report
            .related
            .extend(other.origin.label(if other.detail == gap.detail {
                "and here"
            } else {
                other.detail
            }));
    }
    let tag = GapTag {
        target: target.name(),
        kind: gap.kind.name,
        direction: gap.direction.word(),
        heading: format!("{target} {direction} ({})", gap.kind),
        others: others.iter().filter_map(Judged::place).collect(),
        directions: first.ways_to_tolerate(is_owners),
    };
    Some(Report {
        code: if is_guard_rail {
            gap.kind.to_string()
        } else {
            format!("{}-gap", gap.direction.word())
        },
        severity: first.severity(),
        gap: Some(tag),
        ..report
    })
}

impl Judged<'_> {
    fn severity(&self) -> Severity {
        match self.gap.direction {
            _ if self.tolerance.is_some() => Severity::Note,
            _ if self.gap.kind == GapKind::GUARD_RAIL => Severity::Warning,
            Direction::AtLaunch => Severity::Note,
            Direction::Narrower => Severity::Warning,
            Direction::Wider => Severity::Error,
        }
    }

    fn advice(&self, target: Target, is_owners: bool) -> String {
        if let Some(tolerance) = self.tolerance {
            return format!(
                "tolerated because \"{}\"",
                tolerance.origin.because.as_deref().unwrap_or("")
            );
        }
        let kind = self.gap.kind;
        let narrower = format!("`tolerate narrower {kind} on {target} because \"…\"`");
        let wider = format!("`tolerate wider {kind} on {target} because \"…\"`");
        let owners = if is_owners {
            "; for the owner's rules, in the owner file"
        } else {
            ""
        };
        match (self.gap.direction, self.gap.wider_form) {
            (Direction::AtLaunch, _) => kind.advice.to_owned(),
            (Direction::Wider, _) => format!("to accept this, write {wider}{owners}"),
            (Direction::Narrower, None) => format!("to accept this, write {narrower}"),
            (Direction::Narrower, Some(form)) => {
                format!("to accept this, write {narrower}; with {wider} instead, {form}{owners}")
            }
        }
    }

    /// The words after `tolerate` with which the policy itself can settle it.
    fn ways_to_tolerate(&self, is_owners: bool) -> Vec<&'static str> {
        let mut words = Vec::new();
        if self.tolerance.is_some() {
            return words;
        }
        if self.gap.direction == Direction::Narrower {
            words.push(Direction::Narrower.word());
        }
        if !is_owners && (self.gap.direction == Direction::Wider || self.gap.wider_form.is_some()) {
            words.push(Direction::Wider.word());
        }
        words
    }

    fn place(&self) -> Option<(Label, String)> {
        Some((
            self.gap.origin.label(self.gap.detail)?,
            self.gap.origin.field.clone(),
        ))
    }
}

/// One line, such as "lets a command create `a.lock`; gaps: glob; 9 limits in the baseline". It leads
/// with the worst that is lost.
pub fn gap_summary(target: Target, agents: &[AgentGaps]) -> String {
    let gaps: Vec<&Gap> = grouped(target, agents)
        .iter()
        .flatten()
        .map(|judged| judged.gap)
        .collect();
    let opening = gaps
        .iter()
        .filter(|gap| !gap.loss.closes)
        .find_map(|gap| gap.example.clone());
    let closing = gaps
        .iter()
        .filter(|gap| gap.loss.closes)
        .find_map(|gap| gap.example.clone());
    let opening = opening.or_else(|| {
        agents
            .iter()
            .find_map(|agent| agent.opening_of_baseline.clone())
    });
    let mut parts = Vec::from_iter(opening.into_iter().chain(closing));
    let kinds = BTreeSet::from_iter(gaps.iter().map(|gap| gap.kind.name));
    if !kinds.is_empty() {
        parts.push(format!("gaps: {}", Vec::from_iter(kinds).join(", ")));
    }
    if parts.is_empty() {
        parts.push("no gaps".to_owned());
    }
    let limits = agents
        .iter()
        .map(|agent| agent.baseline_limits)
        .max()
        .unwrap_or(0);
    parts.push(format!("{} in the baseline", count(limits, "limit")));
    printable(&parts.join("; "))
}

/// The tolerances that no way of emitting their target needs.
pub fn idle_tolerances(
    policy: &Policy,
    gaps_of: impl Fn(Target, Options) -> Vec<AgentGaps>,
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
            let mut needed = HashSet::new();
            for agent in gaps_of(target, Options::for_scope(scope)) {
                let tolerances = agent
                    .gaps
                    .iter()
                    .filter_map(|gap| gap.tolerance(target.name(), &agent.tolerances));
                needed.extend(tolerances.map(|tolerance| tolerance.origin.id));
            }
            idle.retain(|tolerance| !needed.contains(&tolerance.origin.id));
        }
    }
    idle.iter()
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
