//! The versions of srt that were measured.

use crate::backend::{Version, Versions};

pub const VERSIONS: Versions = Versions {
    oldest: Version(0, 0, 84),
    newest: Version(0, 0, 84),
    flaws: &[],
};
