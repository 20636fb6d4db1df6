//! What is wrong, or most likely not meant, in a policy that has been bound. Knows no backend.

mod classes;
mod conflicts;
mod effects;
mod error;
mod leaks;
mod warnings;

pub use classes::conflicts_with_classes;
pub use effects::Effects;

use crate::bind::Binding;
use crate::diagnostic::Report;
use crate::host::Machine;
use crate::policy::Profile;

/// What shows in one agent's rules. [`Effects`] finds what shows only across all agents.
pub fn of_agent(profile: &Profile, binding: &Binding, machine: &dyn Machine) -> Vec<Report> {
    let mut reports = conflicts::of_profile(profile, &binding.bound, machine.layout());
    reports.extend(warnings::of_profile(profile, binding, machine));
    reports.extend(effects::overridden_denies(&binding.bound));
    reports
}
