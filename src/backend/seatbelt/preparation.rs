//! What is done around a profile, by the launcher or by the script.

use crate::backend::Lowered;
use crate::bind::Bound;
use crate::pattern::AbsPath;

pub struct Preparation {
    /// Of these, `env` and `sets` count, and for the launcher's proxy `hosts` and `masks`.
    pub rules: Bound,
    pub has_proxy: bool,
    /// They are made if they are missing.
    pub folders: Vec<AbsPath>,
    /// It is made too, and must be the user's alone.
    pub temp_folder: Option<AbsPath>,
    /// What programs need in this sandbox. The policy sets none of them.
    pub variables: Vec<Variable>,
}

pub struct Variable {
    pub name: String,
    pub value: String,
    pub inherited: Inherited,
    /// For a reader of the script.
    pub reason: &'static str,
}

/// What becomes of a value that is passed on from outside.
#[derive(Clone, Copy, PartialEq)]
pub enum Inherited {
    IsReplaced,
    /// The new one is then not used.
    Stays,
    /// After the new one and a space.
    Follows,
}

impl Preparation {
    /// None unless the policy was lowered for the launcher of macOS.
    pub fn of<'l>(lowered: &'l Lowered) -> Option<&'l Self> {
        lowered.artifact.plan_for_launcher()?.downcast_ref()
    }
}
