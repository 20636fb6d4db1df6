//! What `import` takes from a tool's file.

use super::artifact::Model;
use crate::pattern::Glob;
use crate::policy::Section;

pub struct Import {
    /// What the file's author meant, as far as a policy can say it.
    pub model: Model,
    pub meant_denies: Vec<MeantDeny>,
    /// The keys that the model passes over.
    pub uncarried: Vec<String>,
    /// Only the rules for the agent's own tools are in force, so their allows count too.
    pub is_unconfined: bool,
}

/// A deny that the tool drops, or holds elsewhere than its author meant.
pub struct MeantDeny {
    pub key: String,
    pub section: Section,
    pub pattern: Glob,
}

impl From<Model> for Import {
    fn from(model: Model) -> Self {
        Self {
            is_unconfined: model.commands.unconfined.is_some(),
            model,
            meant_denies: Vec::new(),
            uncarried: Vec::new(),
        }
    }
}
