//! What each command does, as a function that returns a value. Knows no flags and no terminal.

pub mod apply;
pub mod approve;
pub mod around_run;
mod audit;
pub mod diff;
pub mod doctor;
pub mod drift;
pub mod explain;
pub mod fmt;
pub mod guard;
pub mod import;
pub mod init;
pub mod inside;
mod line_diff;
pub mod proxy;
pub mod refusals;
pub mod run;
pub mod snapshot;
pub mod status;
pub mod supervisor;
mod user;
pub mod verify;

pub use user::User;
