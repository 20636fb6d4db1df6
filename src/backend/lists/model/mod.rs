//! What the models of both tools have in common. It shares no logic with the lowering beside it.

pub mod depth;
pub mod file;
pub mod ipc;
pub mod loopback;
pub mod mounts;
pub mod protected;
pub mod schema;
pub mod syntax;
