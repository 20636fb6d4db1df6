//! What an editor asks about a policy, answered in spans and text.
//! Knows no protocol and does no IO.

pub mod colours;
pub mod completion;
pub mod effect;
mod file;
pub mod fixes;
pub mod hover;
mod keywords;
mod markdown;
pub mod names;
pub mod outline;
mod tokens;

pub use file::File;
