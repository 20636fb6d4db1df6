//! The versions of Codex that were measured.

use crate::backend::{Version, Versions};

pub const VERSIONS: Versions = Versions {
    oldest: Version(0, 163, 0),
    newest: Version(0, 177, 3),
    flaws: &[],
};
