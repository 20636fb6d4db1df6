//! One step of a plan: what is to be done at one path.

use std::sync::Arc;

use crate::backend::Access;
use crate::pattern::AbsPath;
use crate::policy::Origin;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Gives the place more access than the folder above has.
    Open(Access),
    /// Takes access away.
    Close(Access),
    /// An empty, writable folder of the sandbox's own.
    Private,
    /// A device, or a folder of them.
    Device,
}

impl Effect {
    /// Whether a command can make new names where this holds.
    pub fn lets_create(self) -> bool {
        matches!(self, Self::Open(Access::Write) | Self::Private)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfMissing {
    Skip,
    /// Make the folder, so that writes reach the machine.
    Make,
    /// Put a placeholder there, so that it cannot be made from inside.
    Hold,
    /// The same, unless its folder is missing too.
    HoldInFolder,
    /// Leave it to the supervisor, which lets no denied name be made.
    Refuse,
}

#[derive(Clone)]
pub struct Step {
    pub path: AbsPath,
    pub effect: Effect,
    pub if_missing: IfMissing,
    pub origin: Arc<Origin>,
}
