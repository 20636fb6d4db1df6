//! The one pipeline: load, bind, lower, prove. Every command, the language server and the library
//! use it. Knows no flags and no terminal.
//!
//! A [`Session`] is a loaded policy, and a [`BoundAgent`] is one agent of it on one machine. `library`
//! holds what other programs see.

mod agent;
mod check;
mod decide;
mod emit;
pub mod library;
mod loaded;
mod outcome;
pub mod owner;
mod parallel;
mod setup;
pub mod source;
mod texts;

pub use agent::{BoundAgent, examine_all};
pub use check::{Checked, Effort};
pub use decide::{Answer, Decider};
pub use emit::{Artifact, Gap};
pub use loaded::Session;
pub use outcome::{Outcome, has_error};
pub use setup::{Owner, Setup};
pub use texts::Texts;
