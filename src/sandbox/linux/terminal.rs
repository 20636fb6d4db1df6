//! The command's place on the terminal. It gets the real one, so sizes and modes need no relay.

use std::io::{self, IsTerminal};

use nix::errno::Errno;
use nix::sys::signal::killpg;
use nix::unistd::{getpgrp, getpid, tcgetpgrp, tcsetpgrp};

use crate::sandbox::signals::terminal;

/// The command's process group.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Group {
    /// `run`'s, so that Ctrl-C and Ctrl-Z reach a pipeline or a script as a whole.
    Shared,
    /// Its own, where `run` is a job by itself. A group outside has no number inside, which upsets
    /// shells.
    Own { is_in_foreground: bool },
}

impl Group {
    pub fn choose() -> Self {
        let is_alone =
            getpgrp() == getpid() && io::stdout().is_terminal() && io::stderr().is_terminal();
        match tcgetpgrp(io::stdin()) {
            Ok(foreground) if is_alone => Self::Own {
                is_in_foreground: foreground == getpgrp(),
            },
            _ => Self::Shared,
        }
    }

    /// Whether the shell has given `run` a terminal that belongs to the command.
    pub fn is_owed_the_terminal(self) -> bool {
        self != Self::Shared && tcgetpgrp(io::stdin()) == Ok(getpgrp())
    }
}

/// Takes the terminal back from a group that has ended with the sandbox.
pub fn reclaim() {
    if let Some(terminal) = terminal()
        && tcgetpgrp(&terminal)
            .is_ok_and(|foreground| killpg(foreground, None) == Err(Errno::ESRCH))
    {
        // The terminal may have hung up.
        let _ = tcsetpgrp(terminal, getpgrp());
    }
}
