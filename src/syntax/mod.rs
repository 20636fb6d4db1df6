//! Text to a tree with spans, through `grammar/fence.pest`. Knows no meaning.
//!
//! Any text gives a tree. Faults hang on the node that they concern, so that the next pass can
//! name their field and carry on with what was most likely meant.

mod broken;
mod build;
mod decode;
mod error;
mod format;
mod grammar;
mod measure;
mod parse;
mod parts;
mod strings;
mod tokens;
mod tree;

pub use build::MOST_ERRORS;
pub use decode::{LARGEST_FILE, decode};
pub use format::{Unformatted, format};
pub use measure::{MOST_ENTRIES, MOST_TOKENS};
pub use parse::{FIRST_FEW, parse};
pub use strings::ESCAPABLE;
pub use tokens::tokens;
pub use tree::{Kind, Statement, Text, Tree, Word};
