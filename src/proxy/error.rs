//! Why a host was not reached.

use std::io;

use crate::diagnostic::cause;
use crate::journal::Cause;
use crate::pattern::Endpoint;

pub enum ConnectError {
    Refused(Refusal),
    Unreachable(String),
}

#[derive(Clone)]
pub struct Refusal {
    pub why: String,
    pub cause: Cause,
}

impl From<io::Error> for ConnectError {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(cause(&error))
    }
}

impl ConnectError {
    pub fn describe(&self, to: &Endpoint) -> String {
        match self {
            Self::Refused(refusal) => format!("fencec refused {to}: {}", refusal.why),
            Self::Unreachable(why) => format!("fencec cannot reach {to}: {why}"),
        }
    }
}
