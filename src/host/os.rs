//! The systems that fencec compiles for.

use crate::policy::{Word, words};

words! {
    Os { Linux = "linux", Macos = "macos" }
}

impl Os {
    /// The system on which this program runs.
    pub const CURRENT: Self = if cfg!(target_os = "macos") {
        Self::Macos
    } else {
        Self::Linux
    };
}
