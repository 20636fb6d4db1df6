//! A policy and the model of its artifact, side by side, and the search for what differs.

use std::borrow::Borrow;
use std::fmt::Display;

use crate::backend::{Actor, Losable, Loss, Model, Moment, beneath};
use crate::bind::{Bound, List, REQUESTS, Rules, TooComplex};
use crate::host::{Kind, Layout, Machine};
use crate::pattern::{AbsPath, Glob, HostPattern, RequestPattern, Wildcard};
use crate::policy::Rule;
use crate::region::{Example, Region};

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub policy: &'a Bound,
    pub model: &'a Model,
    pub machine: &'a dyn Machine,
}

/// One list, as one actor meets it at one moment.
pub struct View<'a, P: 'static> {
    pub list: &'static List<P>,
    pub actor: Actor,
    pub moment: Moment,
    pub policy: &'a Rules<P>,
    pub model: &'a Rules<P>,
    /// What the model allows.
    pub allowed: Region<P>,
    pub allowed_by_policy: Region<P>,
    /// Where the two lists are held against each other. None is everywhere.
    pub compared: Option<Region<P>>,
    /// Outside of this, the model denies nothing that it allows at launch.
    pub changed: Region<P>,
    pub machine: &'a dyn Machine,
}

impl<'a> Sides<'a> {
    /// The list for each actor and moment at which the model has something to say on it.
    pub fn views<P: Provable>(&self, list: &'static List<P>) -> Vec<View<'a, P>> {
        let tools = self
            .model
            .tools
            .as_ref()
            .filter(|_| Actor::Tools.meets(list.topic));
        let actors = [
            (Actor::Commands, Some(&self.model.commands)),
            (Actor::Tools, tools),
        ];
        let mut views = Vec::new();
        for (actor, bound) in actors {
            let Some(model) = bound.map(list.of) else {
                continue;
            };
            let at_launch = View {
                list,
                actor,
                moment: Moment::Launch,
                policy: (list.of)(self.policy),
                model,
                allowed: model.allowed().clone(),
                allowed_by_policy: (list.of)(self.policy).allowed().clone(),
                compared: None,
                changed: Region::everything(),
                machine: self.machine,
            };
            let later = at_launch.later();
            views.push(at_launch);
            views.extend(later);
        }
        views
    }

    /// A request needs its host too. Where the two sides differ on that, the view of hosts says so.
    pub fn views_of_requests(&self) -> Vec<View<'a, RequestPattern>> {
        let mut views = self.views(REQUESTS);
        for view in &mut views {
            let model = match (view.actor, &self.model.tools) {
                (Actor::Tools, Some(tools)) => tools,
                _ => &self.model.commands,
            };
            let [policys, models] = [self.policy, model].map(|side| side.hosts.for_requests());
            view.allowed = view.allowed.and(models.allowed());
            view.allowed_by_policy = view.allowed_by_policy.and(policys.allowed());
            view.compared = Some(policys.allowed().and(models.allowed()));
        }
        views
    }
}

fn lapses<P>(rule: &Rule<P>) -> bool {
    rule.origin.holds_only_at_launch
}

impl<P: Provable> View<'_, P> {
    fn later(&self) -> Option<Self> {
        let mut lapsing = self.model.list().iter().filter(|rule| lapses(rule));
        let allows = lapsing.clone().filter(|rule| rule.allows());
        let allows: Vec<Region<P>> = allows.map(Region::from).collect();
        lapsing.next().map(|_| Self {
            moment: Moment::Later,
            allowed: self.model.allowed_without(lapses),
            changed: Region::union(&allows),
            allowed_by_policy: self.allowed_by_policy.clone(),
            compared: self.compared.clone(),
            ..*self
        })
    }

    /// The rule of the model that decides at this moment.
    pub fn decide(&self, subject: &P::Subject) -> &Rule<P> {
        let mut rules = self.model.candidates(subject);
        rules
            .find(|rule| self.moment == Moment::Launch || !lapses(rule))
            .unwrap_or(self.model.fallback())
    }

    /// Within `scope`, what the model allows and the policy denies; or with `closes` the reverse.
    pub fn difference(&self, scope: &Region<P>, closes: bool) -> Region<P> {
        if closes {
            scope.and(&self.allowed_by_policy).minus(&self.allowed)
        } else {
            scope.and(&self.allowed).minus(&self.allowed_by_policy)
        }
    }

    /// The part of `region` for which this view answers.
    pub fn own_part(&self, region: Region<P>) -> Region<P> {
        match &self.compared {
            Some(compared) => region.and(compared),
            None => region,
        }
    }

    /// The regions of `loss` that are about this list, actor and moment.
    pub fn parts_of<'l>(&self, loss: &'l Loss) -> impl Iterator<Item = &'l Region<P>> {
        let parts = P::parts(loss).iter().filter(|part| {
            part.list.topic == self.list.topic
                && part.concerns(self.actor)
                && part.since <= self.moment
        });
        parts.map(|part| &part.region)
    }

    pub fn lost<'l>(&self, losses: impl Iterator<Item = &'l Loss>) -> Region<P> {
        Region::union(losses.flat_map(|loss| self.parts_of(loss)))
    }

    pub fn example(&self, region: &Region<P>) -> Result<Option<Example<P>>, TooComplex> {
        real_example(region, &[self.policy, self.model], self.machine)
    }
}

/// An example that a command could name. The search goes on past each one that it could not, so
/// none is missed.
pub fn real_example<P: Provable>(
    region: &Region<P>,
    lists: &[&Rules<P>],
    machine: &dyn Machine,
) -> Result<Option<Example<P>>, TooComplex> {
    let mut unreal: Vec<P> = Vec::new();
    let mut rest = region.clone();
    for round in 0.. {
        let Some(example) = rest
            .example()
            .map_err(|hard| TooComplex::new(hard, lists))?
        else {
            break;
        };
        let Some(around) = P::unreal_around(example.borrow(), machine) else {
            return Ok(Some(example));
        };
        unreal.push(around);
        // Where there are several, there may be one for each rule, and a round for each is slow.
        if round == 3 {
            let rules = lists.iter().flat_map(|rules| rules.list());
            unreal.extend(rules.filter_map(|rule| rule.pattern.unreal_within(machine)));
        }
        rest = region.minus(&Region::any_of(&unreal));
    }
    Ok(None)
}

/// A sort of pattern that proofs can speak of.
pub trait Provable: Losable<Subject: Display> {
    /// If no command can mean this subject: a pattern of more such, which holds it.
    fn unreal_around(_subject: &Self::Subject, _machine: &dyn Machine) -> Option<Self> {
        None
    }

    /// A pattern of such subjects at or in this one, if there is an obvious one.
    fn unreal_within(&self, _machine: &dyn Machine) -> Option<Self> {
        None
    }

    /// As a policy would write it.
    fn spell(subject: &Self::Subject, _layout: &Layout) -> String {
        subject.to_string()
    }

    fn is_missing(_subject: &Self::Subject, _machine: &dyn Machine) -> bool {
        false
    }
}

impl Provable for HostPattern {}

impl Provable for Wildcard {}

impl Provable for RequestPattern {}

impl Provable for Glob {
    /// A name through a link means what the link leads to, and nothing lies beneath a file.
    fn unreal_around(path: &AbsPath, machine: &dyn Machine) -> Option<Self> {
        let layout = machine.layout();
        if let Some(file) = path
            .ancestors()
            .find(|above| machine.kind(above) == Some(Kind::File))
        {
            return Some(beneath(&Glob::plain(file, layout.case())));
        }
        let from_the_path_up = [path.clone()].into_iter().chain(path.ancestors());
        let link = from_the_path_up
            .take_while(|above| !machine.is_real(above))
            .last()?;
        Some(Glob::plain(link, layout.case()))
    }

    fn unreal_within(&self, machine: &dyn Machine) -> Option<Self> {
        match machine.kind(self.base()) {
            Some(Kind::File) => Some(beneath(&self.with_tail(&[]))),
            _ => Self::unreal_around(self.base(), machine),
        }
    }

    fn spell(path: &AbsPath, layout: &Layout) -> String {
        let short = layout.abbreviate(path);
        short
            .strip_prefix("./")
            .map_or(short.clone(), str::to_owned)
    }

    fn is_missing(path: &AbsPath, machine: &dyn Machine) -> bool {
        // A portable machine knows only the workspace's own files.
        let layout = machine.layout();
        machine.kind(path).is_none() && (!layout.is_portable || path.is_within(&layout.workspace))
    }
}
