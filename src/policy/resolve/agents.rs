//! Agent blocks, and how the owner's and the policy's pair up into profiles.

use std::collections::HashMap;
use std::sync::Arc;

use super::error::ResolveError;
use super::placement::Place;
use super::reader::Reader;
use super::scope::Scope;
use super::unit::{AgentBlock, Unit};
use crate::diagnostic::Span;
use crate::policy::{Agent, Block, Layer, Profile, Side, is_uuid};
use crate::syntax::{Statement, Text, Word};

/// The blocks that bear one agent's name. The top level has neither.
#[derive(Default)]
struct Pair {
    owner: Option<AgentBlock>,
    policy: Option<AgentBlock>,
}

impl Pair {
    fn blocks(&self) -> impl Iterator<Item = &AgentBlock> {
        self.owner.iter().chain(&self.policy)
    }
}

impl Reader<'_> {
    pub fn agent(
        &mut self,
        name: &Word,
        id: Option<&Text>,
        body: &[Statement],
        scope: &Scope,
        unit: &mut Unit,
    ) {
        let field = format!("agents.{}", name.text);
        let layer = if scope.side == Side::Owner {
            Layer::OwnerAgent
        } else {
            Layer::PolicyAgent
        };
        let inside = Scope {
            layer,
            ..scope.inside(Place::Agent, &field)
        };
        let mut own = Unit::default();
        for statement in body {
            self.statement(statement, &inside, &mut own);
        }
        if let Some(id) = id
            && self.accept(id, &inside.field("id"))
            && !is_uuid(&id.raw)
        {
            self.fail(ResolveError::BadId, id.span, &inside.field("id"));
        }
        if self.spend(1, name.span, &field) {
            let id = id.map(|id| (id.raw.to_ascii_lowercase(), id.span));
            unit.agents.push(AgentBlock {
                name: name.clone(),
                id,
                block: Arc::new(own.block),
            });
        }
    }

    /// The top level's profile, then each agent's.
    pub fn profiles(&mut self, owner: Unit, policy: Unit, with: Unit) -> Vec<Profile> {
        let owners_top = Arc::new(owner.block);
        let policys_top = Arc::new(policy.block);
        let with = Arc::new(with.block);
        let mut ids = HashMap::new();
        let mut profiles = Vec::new();
        for pair in self.pair_up(owner.agents, policy.agents) {
            let mut layers = vec![(Side::Owner, &owners_top), (Side::Policy, &policys_top)];
            if let Some(agent) = &pair.owner {
                layers.push((Side::Owner, &agent.block));
            }
            if let Some(agent) = &pair.policy {
                layers.push((Side::Policy, &agent.block));
            }
            layers.push((Side::Policy, &with));
            let mut blocks = self.presets_used_by(&layers);
            blocks.extend(layers.into_iter().map(|(_, block)| Arc::clone(block)));
            profiles.push(Profile {
                agent: self.identify(&pair, &mut ids),
                blocks,
            });
        }
        profiles
    }

    /// An empty pair for the top level, then one for each name.
    fn pair_up(&mut self, owners: Vec<AgentBlock>, policys: Vec<AgentBlock>) -> Vec<Pair> {
        let mut pairs = vec![Pair::default()];
        let mut positions = HashMap::new();
        for (side, agents) in [(Side::Owner, owners), (Side::Policy, policys)] {
            for agent in agents {
                let position = *positions
                    .entry(agent.name.text.clone())
                    .or_insert(pairs.len());
                if position == pairs.len() {
                    pairs.push(Pair::default());
                }
                let slot = match side {
                    Side::Owner => &mut pairs[position].owner,
                    _ => &mut pairs[position].policy,
                };
                if let Some(first) = slot {
                    let error = ResolveError::Duplicate {
                        what: format!("an agent named `{}`", agent.name.text),
                        first: Some(first.name.span),
                    };
                    self.fail(error, agent.name.span, &agent.field(""));
                } else {
                    *slot = Some(agent);
                }
            }
        }
        pairs
    }

    /// Each once for a side. Once the owner uses a preset, the policy's use of it adds nothing.
    fn presets_used_by(&mut self, layers: &[(Side, &Arc<Block>)]) -> Vec<Arc<Block>> {
        let mut used = Vec::new();
        for &(side, block) in layers {
            for &name in &block.presets {
                if !used.contains(&(name, side)) && !used.contains(&(name, Side::Owner)) {
                    used.push((name, side));
                }
            }
        }
        used.sort_by_key(|(name, _)| *name);
        used.into_iter()
            .map(|(name, side)| self.preset(name, side))
            .collect()
    }

    /// `ids` holds those of the agents before it.
    fn identify(&mut self, pair: &Pair, ids: &mut HashMap<String, Span>) -> Option<Agent> {
        let first = pair.blocks().next()?;
        if let Some(owners) = &pair.owner
            && let Some(own) = &pair.policy
            && let Some((_, span)) = own.id
        {
            let error = ResolveError::OwnerOnly {
                what: "give this agent's id".to_owned(),
                declared: Some(owners.name.span),
                help: "the blocks pair by name, so remove the id here".to_owned(),
            };
            self.fail(error, span, &own.field(".id"));
        }
        match &first.id {
            Some((id, span)) => {
                if let Some(other) = ids.insert(id.clone(), *span) {
                    let error = ResolveError::Duplicate {
                        what: "an agent with this id".to_owned(),
                        first: Some(other),
                    };
                    self.fail(error, *span, &first.field(".id"));
                }
            }
            None => {
                for sandbox in pair
                    .blocks()
                    .filter_map(|agent| agent.block.settings.sandbox.as_ref())
                {
                    let error = ResolveError::MissingId {
                        name: first.name.text.clone(),
                        block: Some(first.name.span),
                    };
                    self.reports.push(sandbox.origin.report(error));
                }
            }
        }
        Some(Agent {
            name: first.name.text.clone(),
            id: first.id.clone().map(|(id, _)| id),
            is_owners: pair.owner.is_some(),
        })
    }
}
