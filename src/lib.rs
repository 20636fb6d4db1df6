//! Compiles one `.fence` sandbox policy to Seatbelt, bubblewrap, Codex, Claude Code and
//! sandbox-runtime, and runs commands under it.
//!
//! Start with [`Session::builder`]. A [`Session`] checks a policy, decides on an action, emits a
//! target's artifact, and starts a confined [`Command`].
//!
//! The book's architecture page maps the modules, each of which imports only from those before it.

#![warn(missing_docs)]

mod diagnostic;

mod pattern;

mod region;

mod syntax;

mod policy;

mod host;

mod bind;

mod backend;

mod prove;

mod lint;

mod journal;

mod proxy;

mod sandbox;

mod session;

mod workflow;

mod lsp;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use backend::{Direction, Scope, Target};
pub use cli::{main, supervise_if_asked};
pub use diagnostic::Severity;
pub use policy::Action;
pub use session::library::{
    Child, Command, Decision, Diagnostic, Error, ErrorKind, Exit, Fence, Location, Refusal,
    SessionBuilder,
};
pub use session::{Artifact, Gap, Session};
