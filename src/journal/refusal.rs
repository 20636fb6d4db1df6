//! One thing that a command was not let do.

use std::sync::Arc;

use crate::pattern::{AbsPath, Endpoint};
use crate::policy::Origin;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Read(AbsPath),
    Write(AbsPath),
    /// Connecting to a Unix socket.
    Socket(AbsPath),
    /// A host and a port.
    Host(String),
    /// A method, a host and a path, without the query.
    Request(String),
    /// The words of the rule that it met.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux sees commands start")
    )]
    Command(String),
    /// A port that was opened inside, and that the machine cannot reach.
    Port(u16),
    /// A service or another facility of macOS, as its log names it.
    System(String),
}

#[derive(Clone)]
pub struct Refusal {
    pub subject: Subject,
    /// The rule, with its reason.
    pub why: String,
    pub cause: Cause,
    /// The command meant the path for a folder.
    pub is_folder: bool,
}

#[derive(Clone)]
pub enum Cause {
    /// No rule speaks of the subject, so an allow would open it.
    Unlisted,
    /// The same for a host, with what the allow must name: the host, or the address behind it.
    UnlistedHost(Endpoint),
    /// A class or a deny closes it.
    Closed(Arc<Origin>),
    /// The proxy cannot tell whether a rule on requests covers it.
    Unclear,
}

impl Subject {
    /// As the log spells it.
    pub fn action(&self) -> &'static str {
        match self {
            Self::Read(_) => "read",
            Self::Write(_) => "write",
            Self::Socket(_) | Self::Host(_) => "connect",
            Self::Request(_) => "request",
            Self::Command(_) => "run",
            Self::Port(_) => "listen",
            Self::System(_) => "system",
        }
    }

    pub fn path(&self) -> Option<&AbsPath> {
        match self {
            Self::Read(path) | Self::Write(path) | Self::Socket(path) => Some(path),
            Self::Host(_)
            | Self::Request(_)
            | Self::Command(_)
            | Self::Port(_)
            | Self::System(_) => None,
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Read(path) | Self::Write(path) | Self::Socket(path) => path.to_string(),
            Self::Host(name) | Self::Request(name) | Self::Command(name) | Self::System(name) => {
                name.clone()
            }
            Self::Port(port) => port.to_string(),
        }
    }
}
