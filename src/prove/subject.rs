//! What is to be proved.

use crate::bind::Bound;
use crate::host::Machine;
use crate::policy::{Policy, Profile};

/// One agent's policy on one machine.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub policy: &'a Policy,
    pub profile: &'a Profile,
    pub bound: &'a Bound,
    pub machine: &'a dyn Machine,
}

impl Subject<'_> {
    /// Whether nothing of the agent's rules was left out for the sake of a target or a shared artifact.
    pub(super) fn is_whole(&self) -> bool {
        let written = self
            .policy
            .profiles
            .iter()
            .find(|own| own.name() == self.profile.name());
        !self.machine.layout().is_shared
            && written.is_some_and(|own| own.blocks.len() == self.profile.blocks.len())
    }

    pub(super) fn who(&self) -> String {
        self.profile.name().map_or_else(
            || "the top level".to_owned(),
            |name| format!("agent `{name}`"),
        )
    }
}
