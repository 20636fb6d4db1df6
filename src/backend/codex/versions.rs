//! The versions of Codex that were measured.

use crate::backend::{Flaw, Version, Versions};

pub const VERSIONS: Versions = Versions {
    oldest: Version(0, 163, 0),
    newest: Version(0, 177, 3),
    flaws: &[Flaw {
        mended_in: Version(0, 113, 0),
        concerns: "[permissions.",
        loss: "it has no permission profiles, so no rule on files or hosts holds",
    }],
    placeholder: None,
};
