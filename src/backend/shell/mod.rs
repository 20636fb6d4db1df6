//! POSIX shell, for the targets that have a script. `write` prints one, and the others read it
//! back.

pub mod functions;
pub mod words;
pub mod write;
