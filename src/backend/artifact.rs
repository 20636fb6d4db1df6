//! What a backend makes, and what its tool would do with that.

use std::fmt;

use crate::bind::Bound;
use crate::host::Machine;

pub trait Artifact {
    fn print(&self) -> String;

    /// For a tool that keeps its rules on commands in a second file. None if there are none.
    fn rules_file(&self) -> Option<&str> {
        None
    }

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
    pub locks: Vec<Lock>,
}

impl From<Bound> for Model {
    fn from(commands: Bound) -> Self {
        Self {
            commands,
            tools: None,
            remarks: Vec::new(),
            locks: Vec::new(),
        }
    }
}

impl Model {
    /// Why the lists are not the whole truth about the file, if they are not. fencec's own artifact
    /// must leave no such doubt.
    pub fn doubt(&self) -> Option<String> {
        let is_confined = self.commands.unconfined.is_none();
        let remark = self.remarks.iter().find(|remark| match remark.kind {
            RemarkKind::Note | RemarkKind::Opening => false,
            RemarkKind::Bypass => is_confined,
            RemarkKind::PassedOver | RemarkKind::Unknown => true,
        });
        let unset = self.locks.iter().find(|lock| is_confined && !lock.is_set);
        remark.map(Remark::to_string).or(unset.map(Lock::to_string))
    }
}

/// Something in a tool's file that its author should know.
#[derive(Clone)]
pub struct Remark {
    /// Such as `sandbox.filesystem.denyWrite[2]`.
    pub key: String,
    pub text: String,
    pub kind: RemarkKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RemarkKind {
    Note,
    /// The tool cannot make sense of it, and leaves it out in silence.
    PassedOver,
    /// It opens more than it seems to, and the model's lists show that.
    Opening,
    /// A way round the sandbox, or a default that stands though the file meant to change it.
    Bypass,
    /// The model cannot say what it does, so no answer about the file is sure.
    Unknown,
}

impl Remark {
    pub fn is_bypass(&self) -> bool {
        matches!(self.kind, RemarkKind::Opening | RemarkKind::Bypass)
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.key, self.text)
    }
}

/// A setting that keeps a flag or another file from widening this one. It changes no list.
#[derive(Clone, Copy)]
pub struct Lock {
    pub key: &'static str,
    /// What can happen without it.
    pub prevents: &'static str,
    pub is_set: bool,
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "without `{}`, {}", self.key, self.prevents)
    }
}
