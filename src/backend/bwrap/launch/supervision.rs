//! The supervisor's part of a launch plan.

use crate::backend::Access;
use crate::backend::bwrap::devices::FRESH_FOLDERS;
use crate::backend::bwrap::missing::is_left_to_git;
use crate::backend::bwrap::plan::Plan;
use crate::backend::bwrap::step::{Effect, IfMissing, Step};
use crate::backend::bwrap::wildcards::expansions;
use crate::backend::lowering::Lowering;
use crate::bind::{GuardRails, Rules};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict};

pub struct Supervision {
    /// No name can be made that this list denies.
    pub writes: Rules<Glob>,
    /// What the wildcards matched at the start. The supervisor protects none of that: a mount must.
    pub matches: Vec<AbsPath>,
    /// Their later matches get a mount once they are found.
    pub wildcards: Vec<Glob>,
    /// The git folders of linked worktrees that hold no protection but git's own.
    pub worktrees: Vec<AbsPath>,
    /// It is read-only, but a new version with only harmless changes is copied into it.
    pub git_settings: Option<AbsPath>,
    /// No program starts that these deny. None if they deny nothing.
    pub commands: Option<GuardRails>,
}

impl Supervision {
    pub fn new(cx: &Lowering, plan: &Plan) -> Self {
        let mut closing = expansions(cx);
        closing.retain(|own| own.closes.is_some() && !is_left_to_git(cx, own.glob, own.origin));
        let writes = &cx.bound.writes;
        let is_gits =
            |rule: &Rule<Glob>| rule.denies() && is_left_to_git(cx, &rule.pattern, &rule.origin);
        let (gits, kept): (Vec<_>, Vec<_>) = writes.list().iter().partition(|rule| is_gits(rule));
        let is_denied_anyway = |path: &AbsPath| {
            let mut others = writes
                .candidates(path)
                .filter(|rule| !gits.iter().any(|own| std::ptr::eq(*own, *rule)));
            others.next().is_none_or(Rule::denies)
        };
        let refused = plan
            .steps
            .iter()
            .filter(|step| step.if_missing == IfMissing::Refuse);
        let (usual, extra): (Vec<_>, Vec<_>) =
            refused.partition(|step| is_denied_anyway(&step.path));

        let own = Origin::built_in(Role::Baseline, "/dev and /proc are the sandbox's own");
        let fresh = FRESH_FOLDERS.map(|folder| cx.layout.plain(AbsPath::new(folder)));
        let mut list = Vec::from(fresh.map(|folder| Rule::new(Verdict::Allow, folder, &own)));
        list.extend(extra.iter().map(|step| deny(cx, plan, step)));
        list.extend(kept.into_iter().cloned());
        Self {
            writes: Rules::new(list, writes.fallback().clone(), writes.case()),
            matches: cx.bound.matches.clone(),
            wildcards: closing.into_iter().map(|own| own.glob.clone()).collect(),
            worktrees: worktrees(&extra, &usual),
            git_settings: cx.bound.amendable_git_settings(cx.machine),
            commands: denied_commands(&cx.bound.guard_rails),
        }
    }
}

fn denied_commands(all: &GuardRails) -> Option<GuardRails> {
    let mut commands = all.commands.clone();
    commands.retain(|rail| !rail.ruling.lets_pass());
    let rails = GuardRails {
        commands,
        ..GuardRails::default()
    };
    (!rails.commands.is_empty()).then(|| rails.without_questions())
}

/// The rule that says what a step's mount would.
fn deny(cx: &Lowering, plan: &Plan, step: &Step) -> Rule<Glob> {
    let opening = plan
        .steps
        .iter()
        .filter(|own| own.effect == Effect::Open(Access::Write));
    let inside = opening.filter(|own| own.path.is_beneath(&step.path));
    let exceptions = Vec::from_iter(inside.map(|own| cx.layout.plain(own.path.clone())));
    let place = cx.layout.plain(step.path.clone());
    Rule::new(Verdict::Deny, place, &step.origin).excepting(&exceptions)
}

fn worktrees(gits: &[&Step], others: &[&Step]) -> Vec<AbsPath> {
    let pointers = gits.iter().filter(|step| step.path.name() == "gitdir");
    let folders = pointers.filter_map(|step| step.path.parent());
    folders
        .filter(|folder| !others.iter().any(|step| step.path.is_within(folder)))
        .collect()
}
