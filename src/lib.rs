//! Compiles one `.fence` sandbox policy to Seatbelt, bubblewrap, Codex and Claude Code.
//!
//! The interface is the `fencec` command, and [`Fence`] for programs that launch agents. The book's
//! architecture page maps the modules below, each of which imports only from those before it.

mod diagnostic;

mod pattern;

mod syntax;

mod policy;

mod resolve;

mod machine;

mod compare;

mod target;

mod analysis;

mod import;

mod proxy;

mod sandbox;

mod editor;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::{Error, Fence, main};
