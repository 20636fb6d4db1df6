//! System errors as failures.

use std::fmt::Display;
use std::io;

use crate::diagnostic::{Failure, Result};

/// [`Failure::cannot`] as a method on the results of std, nix and rustix.
pub trait Context<T> {
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|error| Failure::cannot(attempt, &error.into()))
    }
}
