//! What nearly every program tries, and does without. It is logged, but neither told nor learnt.

use crate::host::{Layout, SHARED_IN_HOME};
use crate::journal::Subject;
use crate::pattern::AbsPath;

/// Names anywhere in a path: caches that are written beside what they stand for.
const WRITTEN_IN_PASSING: [&str; 2] = ["__pycache__", "fontconfig"];

/// The settings of shells, terminals and the locale, in home.
const READ_IN_PASSING: [&str; 8] = [
    ".bashrc",
    ".bash_profile",
    ".profile",
    ".zshenv",
    ".inputrc",
    ".terminfo",
    ".CFUserTextEncoding",
    "Library/Preferences/.GlobalPreferences.plist",
];

/// Names anywhere in a path: the C library's name services, and the system log.
const ASKED_IN_PASSING: [&str; 5] = ["nscd", "userdb", "sss", "journal", "syslog"];

pub fn is_probe(subject: &Subject, layout: &Layout) -> bool {
    match subject {
        Subject::Write(path) => has_any_name(path, &WRITTEN_IN_PASSING),
        Subject::Socket(path) => has_any_name(path, &ASKED_IN_PASSING),
        // Many look at each folder above their own.
        Subject::Read(path) if layout.workspace.is_within(path) => true,
        Subject::Read(path)
            if SHARED_IN_HOME
                .iter()
                .any(|name| *path == layout.home.join(name)) =>
        {
            true
        }
        Subject::Read(path) => READ_IN_PASSING
            .iter()
            .any(|name| path.is_within(&layout.home.join(name))),
        Subject::Host(_)
        | Subject::Request(_)
        | Subject::Command(_)
        | Subject::Port(_)
        | Subject::System(_) => false,
    }
}

fn has_any_name(path: &AbsPath, names: &[&str]) -> bool {
    path.names().any(|name| names.contains(&name))
}
