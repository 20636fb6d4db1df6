//! The versions of Claude Code that were measured.

use crate::backend::{Flaw, Version, Versions};

pub const VERSIONS: Versions = Versions {
    oldest: Version(2, 1, 336),
    newest: Version(2, 1, 358),
    flaws: &[
        Flaw {
            mended_in: Version(2, 1, 187),
            concerns: r#""envVars""#,
            loss: "denied variables pass",
        },
        Flaw {
            mended_in: Version(2, 1, 219),
            concerns: r#""strictAllowlist""#,
            loss: "a host that is not listed is asked about, and not refused",
        },
        Flaw {
            mended_in: Version(2, 1, 257),
            concerns: r#""blockReadsOutsideWorkingDirectories""#,
            loss: "the file tools ask about hidden files, and every Bash call can fail",
        },
        Flaw {
            mended_in: Version(2, 1, 305),
            concerns: r#""failIfUnavailable""#,
            loss: "on Linux a command can make a user namespace, against which file denies do not \
                hold",
        },
        Flaw {
            mended_in: Version(2, 1, 314),
            concerns: r#""blockWritesOutsideWorkingDirectories""#,
            loss: "the file tools ask about denied writes, and do not refuse them",
        },
        Flaw {
            mended_in: Version(2, 1, 336),
            concerns: r#""allowManagedExcludedCommandsOnly""#,
            loss: "a user's `excludedCommands` run outside a managed sandbox",
        },
    ],
    placeholder: None,
};
