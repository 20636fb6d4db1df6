//! The systems that fencec compiles for.

use crate::policy::{Word, words};

words! {
    Os { Linux = "linux", Macos = "macos" }
}

/// `tests/as-macos` builds the program so.
const PRETENDS_MACOS: bool =
    cfg!(debug_assertions) && option_env!("FENCEC_PRETEND_MACOS").is_some();

impl Os {
    /// The system on which this program runs.
    pub const CURRENT: Self = if cfg!(target_os = "macos") || PRETENDS_MACOS {
        Self::Macos
    } else {
        Self::Linux
    };
}
