//! Compiles one `.fence` sandbox policy to Seatbelt, bubblewrap, Codex and Claude Code.
//!
//! The interface is the `fencec` command, and [`Fence`] for programs that launch agents. The book's
//! architecture page maps the modules below, each of which imports only from those before it.

mod diagnostic;

mod pattern;

mod syntax;

mod policy;

mod host;

mod bind;

mod compare;

mod backend;

mod analysis;

mod proxy;

mod sandbox;

mod workflow;

mod lsp;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::{Error, Fence, main};
