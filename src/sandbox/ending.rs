//! How a command ended.

use serde::{Deserialize, Serialize};

use super::signals;

/// The exit status when there was no sandbox to run the command in.
pub const NOT_STARTED: u8 = 125;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(u8),
    Killed(u8),
}

impl Ending {
    /// The exit status, as a shell gives it.
    pub fn status(self) -> u8 {
        match self {
            Self::Exited(status) => status,
            Self::Killed(signal) => signal.saturating_add(128),
        }
    }

    /// The same, at the very end. After a Ctrl-C this may not return.
    pub fn conclude(self) -> u8 {
        if let Self::Killed(signal) = self {
            signals::share_interrupt(signal);
        }
        self.status()
    }
}
