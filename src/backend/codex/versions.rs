//! The versions of Codex that were measured.

use crate::backend::{Flaw, Version, Versions};

/// A line for the heading of the files that need the newest version.
pub const LINK_NOTICE: &str =
    "# It hides the target of a link, which older versions of Codex leave writable.\n";

pub const VERSIONS: Versions = Versions {
    oldest: Version(0, 163, 0),
    newest: Version(0, 177, 3),
    flaws: &[
        Flaw {
            mended_in: Version(0, 113, 0),
            concerns: "[permissions.",
            loss: "it has no permission profiles, so no rule on files or hosts holds",
        },
        Flaw {
            mended_in: Version(0, 177, 3),
            concerns: LINK_NOTICE,
            loss: "where .git, .codex, .agents or .aws links to a protected folder, commands can write there",
        },
    ],
    placeholder: None,
};
