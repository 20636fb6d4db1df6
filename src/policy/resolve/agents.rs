//! Agent blocks, and how the owner's and the policy's pair up into profiles.

use std::collections::HashMap;
use std::sync::Arc;

use super::error::ResolveError;
use super::placement::Place;
use super::reader::{Reader, Scope, Unit};
use crate::diagnostic::Span;
use crate::policy::{Agent, Block, Layer, Profile, Side, is_uuid};
use crate::syntax::{Statement, Text, Word};

pub struct AgentBlock {
    name: Word,
    id: Option<(String, Span)>,
    block: Arc<Block>,
}

impl AgentBlock {
    fn field(&self, suffix: &str) -> String {
        format!("agents.{}{suffix}", self.name.text)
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
        body.iter()
            .for_each(|statement| self.statement(statement, &inside, &mut own));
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

    /// The top level's profile, then each agent's. `tops` are the owner's and the policy's.
    pub fn profiles(
        &mut self,
        tops: [Arc<Block>; 2],
        owners: Vec<AgentBlock>,
        own: Vec<AgentBlock>,
        with: &Arc<Block>,
    ) -> Vec<Profile> {
        let mut pairs: Vec<[Option<AgentBlock>; 2]> = vec![[None, None]];
        let mut by_name = HashMap::new();
        for (side, agent) in owners
            .into_iter()
            .map(|agent| (0, agent))
            .chain(own.into_iter().map(|agent| (1, agent)))
        {
            let position = *by_name.entry(agent.name.text.clone()).or_insert_with(|| {
                pairs.push([None, None]);
                pairs.len() - 1
            });
            match pairs.get_mut(position).and_then(|pair| pair.get_mut(side)) {
                Some(Some(first)) => {
                    let error = ResolveError::Duplicate {
                        what: format!("an agent named `{}`", agent.name.text),
                        first: Some(first.name.span),
                    };
                    self.fail(error, agent.name.span, &agent.field(""));
                }
                Some(slot) => *slot = Some(agent),
                None => {}
            }
        }
        let mut ids = HashMap::new();
        let mut profile = |pair: &[Option<AgentBlock>; 2]| {
            let [owners, own] = pair
                .each_ref()
                .map(|agent| agent.as_ref().map(|agent| &agent.block));
            let layers = [
                (Side::Owner, tops.first()),
                (Side::Policy, tops.last()),
                (Side::Owner, owners),
                (Side::Policy, own),
                (Side::Policy, Some(with)),
            ];
            let layers = layers
                .into_iter()
                .filter_map(|(side, block)| Some((side, block?)));
            let mut presets = Vec::new();
            for used in layers
                .clone()
                .flat_map(|(side, block)| block.presets.iter().map(move |name| (*name, side)))
            {
                if !presets.iter().any(|(name, side)| {
                    *name == used.0 && (*side == used.1 || *side == Side::Owner)
                }) {
                    presets.push(used);
                }
            }
            presets.sort_by_key(|(name, _)| *name);
            let presets = presets
                .into_iter()
                .map(|(name, side)| self.preset(name, side));
            let blocks = presets
                .chain(layers.map(|(_, block)| Arc::clone(block)))
                .collect();
            Profile {
                agent: self.identify(pair, &mut ids),
                blocks,
            }
        };
        pairs.iter().map(&mut profile).collect()
    }

    fn identify(
        &mut self,
        pair: &[Option<AgentBlock>; 2],
        ids: &mut HashMap<String, Span>,
    ) -> Option<Agent> {
        let first = pair.iter().flatten().next()?;
        if let [
            Some(owners),
            Some(
                own @ AgentBlock {
                    id: Some((_, span)),
                    ..
                },
            ),
        ] = pair
        {
            let (what, help) = (
                "give this agent's id".to_owned(),
                "the blocks pair by name, so remove the id here".to_owned(),
            );
            self.fail(
                ResolveError::OwnerOnly {
                    what,
                    declared: Some(owners.name.span),
                    help,
                },
                *span,
                &own.field(".id"),
            );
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
                    .iter()
                    .flatten()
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
            is_owners: matches!(pair, [Some(_), _]),
        })
    }
}
