//! The error of a question that could not be asked at all.

use std::fmt::Display;
use std::io;

use super::text::cause;

/// Such as an unreadable file or a wrong flag. What is wrong *in* a policy is a `Report`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// Reads "cannot `attempt`: what the system said".
    pub fn cannot(attempt: impl Display, error: &io::Error) -> Self {
        Self(format!("cannot {attempt}: {}", cause(error)))
    }
}
