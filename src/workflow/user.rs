//! Whoever a workflow must reach before it has its result.

use crate::diagnostic::{Report, Result};
use crate::session::Session;

pub trait User {
    /// Whole lines, which are safe to print.
    fn tell(&self, text: &str);

    /// One thing, in one line.
    fn warn(&self, line: &str);

    fn report(&self, session: &Session, reports: &[Report]);

    /// None if there is nobody to ask.
    fn confirm(&self, question: &str) -> Result<Option<bool>>;
}
