//! Proves an artifact against its policy. The only maker of [`Proved`]. Knows no one backend.
//!
//! The book's page on proofs has the four statements. `comparison` checks three of them and
//! `expectations` the fourth, on a model that is read from the artifact's text.

mod candidate;
mod comparison;
mod error;
mod expectations;
mod gaps;
mod guard_rails;
mod sides;
mod subject;
#[cfg(test)]
mod tests;
mod words;

pub use candidate::{Candidate, Proved};
pub use expectations::unmet_by_policy;
pub use gaps::{AgentGaps, gap_reports, gap_summary, idle_tolerances};
pub use subject::Subject;
