//! All that is asked of git. Every question goes through `command`.

mod command;
mod facts;
mod history;

pub use command::Git;
pub use facts::{inspect, tracked};
pub use history::{ChangedPath, History};
