//! The pipeline as other programs see it. All that is public here must keep working in every
//! release.

mod builder;
mod calls;
mod child;
mod command;
mod error;
mod fence;
pub mod protocol;

pub use builder::SessionBuilder;
pub use calls::Decision;
pub use child::{Child, Exit, Refusal};
pub use command::{Command, note_that_this_program_supervises};
pub use error::{Diagnostic, Error, ErrorKind, Location};
pub use fence::Fence;
