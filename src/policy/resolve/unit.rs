//! What has been read so far.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::diagnostic::Span;
use crate::pattern::PathPattern;
use crate::policy::{Block, Class, Origin, Requirement, Setting};
use crate::syntax::Word;

/// What one file and its includes declare.
#[derive(Default)]
pub struct Unit {
    pub block: Block,
    pub agents: Vec<AgentBlock>,
    pub classes: Vec<Class>,
    pub targets: Vec<&'static str>,
    pub delegates: Vec<(String, Arc<Origin>)>,
    pub owner: Option<Setting<Requirement>>,
    pub audit: Option<Setting<PathPattern>>,
    /// For each variable, its first place in the block's `sets`.
    pub first_sets: HashMap<String, usize>,
    /// A file that is included twice into one block counts once.
    pub included: HashSet<String>,
}

pub struct AgentBlock {
    pub name: Word,
    pub id: Option<(String, Span)>,
    pub block: Arc<Block>,
}

impl AgentBlock {
    pub fn field(&self, suffix: &str) -> String {
        format!("agents.{}{suffix}", self.name.text)
    }
}
