//! All that is asked of git. Every question goes through `command`.

mod command;
mod facts;
mod history;
mod keys;
mod named;
mod nested;
mod pointers;
mod scripts;

pub use command::Git;
pub use facts::{inspect, tracked};
pub use history::{ChangedPath, History};
pub use nested::{all_in_workspace, remember, repositories};
