//! The versions of srt that were measured.

use crate::backend::{Flaw, Version, Versions};

pub const VERSIONS: Versions = Versions {
    oldest: Version(0, 0, 80),
    newest: Version(0, 0, 84),
    flaws: &[
        Flaw {
            mended_in: Version(0, 0, 56),
            concerns: r#""mode": "deny""#,
            loss: "denied variables pass",
        },
        Flaw {
            mended_in: Version(0, 0, 80),
            concerns: r#""strictAllowlist": true"#,
            loss: "on Linux a command can make a user namespace, against which write denies do \
                not hold",
        },
        Flaw {
            mended_in: Version(0, 0, 84),
            concerns: r#""tlsTerminate""#,
            loss: "rules on requests are ignored",
        },
    ],
    placeholder: Some(Version(1, 0, 0)),
};
