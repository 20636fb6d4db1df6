//! One thing that a settings file opens, and the key that does it.

use std::fmt;

use crate::backend::without_index;
use crate::pattern::AbsPath;
use crate::policy::Origin;

pub struct Opening {
    pub file: AbsPath,
    /// The key and what it does. It stays the same while the key does, so consent is stored by it.
    pub cause: String,
    pub example: Option<String>,
    /// A key that fencec does not know, outside the blocks that confine. Most such are harmless.
    pub is_stray: bool,
}

impl fmt::Display for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.cause)?;
        self.example
            .iter()
            .try_for_each(|example| write!(f, " {example}"))
    }
}

/// A file's rule with its full key, but without its place in a list, which changes.
pub fn rule_with_key(origin: &Origin) -> String {
    let key = without_index(&origin.field);
    if origin.text.starts_with(key) {
        origin.text.clone()
    } else {
        format!("{key} ({})", origin.text)
    }
}
