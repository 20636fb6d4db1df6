//! Three of the four statements. An artifact is safe if all that it allows beyond the policy lies in a
//! reported loss, and usable if all that it denies beyond it does. A gap is honest if its loss is real.

use std::borrow::Borrow;

use super::error::{Finding, OUR_BUG};
use super::sides::{Provable, Sides, View};
use super::{guard_rails, words};
use crate::backend::{Direction, Loss, Lowered, Moment, Target};
use crate::bind::{ENV, HOSTS, Provision, READS, SERVICES, SOCKETS, TooComplex, WRITES};
use crate::diagnostic::Report;
use crate::host::Os;
use crate::pattern::{AbsPath, Glob, HostPattern, Pattern, RequestPattern, Wildcard};
use crate::policy::Prompts;
use crate::region::Region;

/// Every list of a policy and its model, for every actor and moment.
pub struct Comparison<'a> {
    pub sides: Sides<'a>,
    target: Target,
    pub paths: Vec<View<'a, Glob>>,
    pub hosts: Vec<View<'a, HostPattern>>,
    pub names: Vec<View<'a, Wildcard>>,
    /// Empty where neither side has a rule on requests.
    pub requests: Vec<View<'a, RequestPattern>>,
}

type Failed = Result<(), Box<Report>>;

fn too_complex(error: TooComplex) -> Box<Report> {
    Box::new(error.report())
}

impl<'a> Comparison<'a> {
    pub fn new(sides: Sides<'a>, target: Target) -> Self {
        // Writing comes first, since it makes the more telling example.
        let paths = [WRITES, READS, SOCKETS]
            .into_iter()
            .flat_map(|list| sides.views(list))
            .collect();
        let mut names = sides.views(ENV);
        if sides.machine.layout().os == Os::Macos {
            names.extend(sides.views(SERVICES));
        }
        let mut both = [sides.policy, &sides.model.commands].into_iter();
        let requests = if both.any(|side| !side.requests.list().is_empty()) {
            sides.views_of_requests()
        } else {
            Vec::new()
        };
        Self {
            sides,
            requests,
            target,
            paths,
            hosts: sides.views(HOSTS),
            names,
        }
    }

    /// Fails on the first difference that lies in no loss.
    pub fn is_safe_and_usable(&self, lowered: &Lowered) -> Failed {
        self.keeps_from_asking()?;
        if let Some(difference) = guard_rails::difference(self.sides, lowered) {
            let finding = self.mismatch(difference, OUR_BUG.to_owned());
            return Err(Box::new(Report::new(finding, None)));
        }
        for closes in [false, true] {
            let losses: Vec<&Loss> = lowered
                .losses()
                .map(|stated| stated.loss)
                .filter(|loss| loss.closes == closes)
                .collect();
            self.paths
                .iter()
                .try_for_each(|view| self.is_covered(view, &losses, closes))?;
            self.hosts
                .iter()
                .try_for_each(|view| self.is_covered(view, &losses, closes))?;
            self.names
                .iter()
                .try_for_each(|view| self.is_covered(view, &losses, closes))?;
            self.requests
                .iter()
                .try_for_each(|view| self.is_covered(view, &losses, closes))?;
            let lost: Vec<&Provision> = losses.iter().flat_map(|loss| &loss.provisions).collect();
            let differing = self.differing_provisions(closes);
            if let Some(provision) = differing
                .iter()
                .find(|own| !lost.iter().any(|lost| lost.includes(own)))
            {
                return Err(Box::new(Report::new(
                    self.mismatch(words::of_provision(provision, closes), OUR_BUG.to_owned()),
                    None,
                )));
            }
        }
        Ok(())
    }

    /// A question counts as a denial, so the lists do not show it. Under `prompts never` some denies
    /// hold only because nobody is asked.
    fn keeps_from_asking(&self) -> Failed {
        let Sides { policy, model, .. } = self.sides;
        let asks = model
            .tools
            .as_ref()
            .is_some_and(|tools| tools.prompts == Prompts::Keep);
        if policy.prompts == Prompts::Never && asks {
            let difference = "lets its own tools ask the user, despite `prompts never`".to_owned();
            let finding = self.mismatch(difference, OUR_BUG.to_owned());
            return Err(Box::new(Report::new(finding, None)));
        }
        Ok(())
    }

    fn is_covered<P: Provable>(&self, view: &View<P>, losses: &[&Loss], closes: bool) -> Failed {
        // From the allows, the search would go through each wildcard deny again in every folder.
        // From the denies that lapse, it would try each of them with each of the policy's.
        let scope = match (closes, view.moment) {
            (false, _) => view.policy.denied_rule_by_rule(),
            (true, Moment::Launch) => view.model.denied_rule_by_rule(),
            (true, Moment::Later) => &view.changed,
        };
        let uncovered = view
            .own_part(view.difference(scope, closes))
            .minus(&view.lost(losses.iter().copied()));
        let Some(example) = view.example(&uncovered).map_err(too_complex)? else {
            return Ok(());
        };
        let example = example.borrow();
        let difference = format!(
            "{}, by `{}`",
            words::of_subject(view, example, closes, false),
            view.decide(example).origin.text
        );
        let help = self
            .two_spellings(&example.to_string())
            .unwrap_or_else(|| OUR_BUG.to_owned());
        Err(Box::new(
            view.policy
                .decide(example)
                .origin
                .report(self.mismatch(difference, help)),
        ))
    }

    fn mismatch(&self, difference: String, help: String) -> Finding {
        Finding::Mismatch {
            target: self.target.name(),
            difference,
            help,
        }
    }

    /// What only the model gives, or with `closes` only the policy.
    fn differing_provisions(&self, closes: bool) -> Vec<Provision> {
        let (policy, model) = (
            self.sides.policy.provisions(),
            self.sides.model.commands.provisions(),
        );
        let (mut own, others) = if closes {
            (policy, model)
        } else {
            (model, policy)
        };
        if self.sides.machine.layout().os != Os::Macos {
            own.retain(|provision| *provision != Provision::SharedMemory);
        }
        let alike: rustc_hash::FxHashSet<&Provision> = others.iter().collect();
        own.retain(|provision| {
            !alike.contains(provision) && !others.iter().any(|other| other.includes(provision))
        });
        own
    }

    /// A real difference within the loss, in plain words.
    pub fn illustrate(
        &self,
        loss: &Loss,
        direction: Direction,
    ) -> Result<Option<String>, TooComplex> {
        let is_at_launch = direction == Direction::AtLaunch;
        // A name that is hidden is about reading first.
        let (reads, others): (Vec<_>, Vec<_>) = self
            .paths
            .iter()
            .partition(|view| view.list.topic == READS.topic);
        for view in reads.into_iter().chain(others) {
            if let Some(words) = illustrate_in(view, loss, is_at_launch)? {
                return Ok(Some(words));
            }
        }
        for view in &self.hosts {
            if let Some(words) = illustrate_in(view, loss, is_at_launch)? {
                return Ok(Some(words));
            }
        }
        for view in &self.names {
            if let Some(words) = illustrate_in(view, loss, is_at_launch)? {
                return Ok(Some(words));
            }
        }
        for view in &self.requests {
            if let Some(words) = illustrate_in(view, loss, is_at_launch)? {
                return Ok(Some(words));
            }
        }
        if !loss.provisions.is_empty() {
            let differing = self.differing_provisions(loss.closes);
            if let Some(provision) = differing
                .iter()
                .find(|own| loss.provisions.iter().any(|lost| lost.includes(own)))
            {
                return Ok(Some(words::of_provision(provision, loss.closes)));
            }
        }
        Ok(loss
            .links
            .first()
            .map(|link| words::of_link(&Glob::spell(link, self.sides.machine.layout()))))
    }

    /// Whether there is nothing to lose there: the policy gives the same answer, or one of the
    /// `opposite` losses brings that answer back.
    pub fn is_idle(&self, loss: &Loss, opposite: &[&Loss]) -> Result<bool, TooComplex> {
        let given = self.sides.policy.provisions();
        let mut were_given = loss
            .provisions
            .iter()
            .map(|lost| given.iter().any(|own| own.includes(lost)));
        Ok(were_given.all(|is_given| is_given != loss.closes)
            && is_idle_in(&self.paths, loss, opposite)?
            && is_idle_in(&self.hosts, loss, opposite)?
            && is_idle_in(&self.requests, loss, opposite)?
            && is_idle_in(&self.names, loss, opposite)?)
    }

    /// The backends that list places take two spellings of a folder for two folders, which on macOS
    /// they are not.
    fn two_spellings(&self, example: &str) -> Option<String> {
        let (policy, layout) = (self.sides.policy, self.sides.machine.layout());
        let example = AbsPath::new(example);
        let mut above: Vec<AbsPath> = Vec::new();
        for rule in policy.reads.list().iter().chain(policy.writes.list()) {
            let base = rule.pattern.base();
            for folder in base.ancestors().chain([base.clone()]) {
                if !layout.plain(folder.clone()).matches(&example) || above.contains(&folder) {
                    continue;
                }
                if let Some(other) = above
                    .iter()
                    .find(|other| layout.case().same(folder.as_str(), other.as_str()))
                {
                    let (one, other) = (other.min(&folder), other.max(&folder));
                    return Some(format!(
                        "on macOS {one} and {other} are one path; spell it one way in every rule"
                    ));
                }
                above.push(folder);
            }
        }
        None
    }
}

fn illustrate_in<P: Provable>(
    view: &View<P>,
    loss: &Loss,
    is_at_launch: bool,
) -> Result<Option<String>, TooComplex> {
    for part in view.parts_of(loss) {
        if let Some(example) = view.example(&view.own_part(view.difference(part, loss.closes)))? {
            return Ok(Some(words::of_subject(
                view,
                example.borrow(),
                loss.closes,
                is_at_launch,
            )));
        }
    }
    Ok(None)
}

fn is_idle_in<P: Provable>(
    views: &[View<P>],
    loss: &Loss,
    opposite: &[&Loss],
) -> Result<bool, TooComplex> {
    for part in P::parts(loss) {
        // A part for a moment that the model does not have is held against the launch.
        let about_it = views
            .iter()
            .filter(|view| view.list.topic == part.list.topic && part.concerns(view.actor));
        for view in about_it {
            let at_stake: Region<P> = if loss.closes {
                part.region.and(view.policy.allowed())
            } else {
                part.region.minus(view.policy.allowed())
            };
            if view
                .example(
                    &view
                        .own_part(at_stake)
                        .minus(&view.lost(opposite.iter().copied())),
                )?
                .is_some()
            {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
