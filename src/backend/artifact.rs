//! What a backend makes, and what its tool would do with that.

use crate::bind::Bound;
use crate::host::Machine;

pub trait Artifact {
    fn print(&self) -> String;

    /// Where a launcher or a proxy does part of the work, so that the text does not say all: what
    /// the plan that they carry out enforces.
    fn model_with_launcher(&self, _machine: &dyn Machine) -> Option<Result<Model, String>> {
        None
    }

    /// That plan, for the launcher that knows its type.
    fn plan_for_launcher(&self) -> Option<&dyn std::any::Any> {
        None
    }
}

/// An artifact, or anyone's file for the same tool, read back as what the tool would enforce.
///
/// It answers for a path as if that were there when the command starts. So a wildcard that the tool
/// expands for each command stays a pattern, whose origin says that it holds only at launch. What
/// the tool ignores is left out.
#[derive(Clone)]
pub struct Model {
    pub commands: Bound,
    /// An agent's own file and web tools, if the target has any. What they would ask the user about
    /// counts as denied.
    pub tools: Option<Bound>,
    pub remarks: Vec<Remark>,
}

impl From<Bound> for Model {
    fn from(commands: Bound) -> Self {
        Self {
            commands,
            tools: None,
            remarks: Vec::new(),
        }
    }
}

/// Something in a tool's file that its author should know.
#[derive(Clone)]
pub struct Remark {
    /// Such as `sandbox.filesystem.denyWrite[2]`.
    pub key: String,
    pub text: String,
    /// It lets commands run outside the sandbox, or a default stand that the file meant to change.
    pub is_bypass: bool,
}
