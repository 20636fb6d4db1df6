//! What each command does, as a function that returns a value. Knows no flags and no terminal.

pub mod import;
