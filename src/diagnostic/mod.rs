//! Sources, spans and reports. Knows nothing of the language.
//!
//! Each pass defines its problems as an enum that derives [`miette::Diagnostic`]. [`Report`] is the
//! one adapter from that trait; every form of output is drawn from it.

mod failure;
pub mod github;
pub mod json;
pub mod manual;
mod report;
pub mod sarif;
mod source;
pub mod terminal;
mod text;

pub use failure::{Failure, Result};
pub use report::{Fix, GapTag, Label, Report, Severity, tidy};
pub use source::{FileId, Sources, Span};
pub use text::{
    cause, closest, count, did_you_mean, digest, indexed, is_hidden, one_of, printable, quoted,
    short,
};
