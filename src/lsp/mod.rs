//! `fencec lsp`: the Language Server Protocol on standard input and output, one message at a time.

mod actions;
mod buffers;
mod capabilities;
mod checked;
mod completion;
mod connection;
mod editor;
mod error;
mod includes;
mod open_file;
mod rename;
mod requests;
mod semantic_tokens;
mod server;
mod workspace;

pub use server::{Exit, serve};
