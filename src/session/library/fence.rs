//! The untyped interface. Actions and targets are the command line's words.

use std::path::Path;

use super::error::{Error, value_of};
use crate::backend::{Options, Target};
use crate::diagnostic::{Failure, did_you_mean};
use crate::policy::{Action, Word};
use crate::session::{Decider, Session};

/// A valid policy, bound to this machine for one agent. [`Session`] does more, with types.
///
/// ```
/// # fn main() -> Result<(), fencec::Error> {
/// let policy = r#"hosts { allow "api.example.com" }; agent reviewer { writes { deny "." } }"#;
/// let fence = fencec::Fence::compile(policy, ".".as_ref(), Some("reviewer"))?;
/// assert!(fence.allows("connect", "api.example.com")?);
/// assert!(!fence.allows("write", "src/main.rs")?);
///
/// let (settings, _gaps) = fence.emit("claude")?;
/// assert!(settings.contains("api.example.com"));
/// # Ok(())
/// # }
/// ```
pub struct Fence {
    session: Session,
    decider: Decider,
}

impl Fence {
    /// Compiles the text of a policy under the machine's owner file. Includes start at the current
    /// folder.
    ///
    /// The text needs no approval, so it must not be something that an agent could have written.
    pub fn compile(policy: &str, workspace: &Path, agent: Option<&str>) -> Result<Self, Error> {
        let builder = Session::builder().policy_text(policy).workspace(workspace);
        let session = builder.agent(agent.unwrap_or_default()).open()?;
        let decider = value_of(&session, session.decider(session.setup.os()))?;
        Ok(Self { session, decider })
    }

    /// Decides `read` or `write` on a path, or any other action that `fencec explain` takes.
    pub fn allows(&self, action: &str, subject: &str) -> Result<bool, Error> {
        let answer = self.decider.ask(parse::<Action>(action)?, subject);
        Ok(answer.map_err(Error::unanswerable)?.ruling().lets_pass())
    }

    /// The proved artifact for a target, and the report of its gaps, which is for the user to see.
    pub fn emit(&self, target: &str) -> Result<(String, String), Error> {
        let outcome = self
            .session
            .artifact(parse::<Target>(target)?, Options::default(), None);
        let outcome = outcome.map_err(Error::unanswerable)?;
        let gaps = self.session.render(&outcome.reports, false);
        Ok((value_of(&self.session, Ok(outcome))?.text, gaps))
    }
}

fn parse<W: Word>(text: &str) -> Result<W, Error> {
    W::parse(text).ok_or_else(|| {
        Error::unanswerable(Failure(format!(
            "unknown word `{text}`; {}",
            did_you_mean(text, &W::words())
        )))
    })
}
