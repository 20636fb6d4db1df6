//! What a program can ask of a [`Session`].

use super::error::{Diagnostic, Error, Location, value_of};
use crate::backend::{Options, Scope, Target};
use crate::policy::Action;
use crate::session::{Artifact, Effort, Session};

/// The policy's answer on one action.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// The answer. A command or a tool that needs a question is not allowed.
    pub is_allowed: bool,
    /// What was decided on: for a path its real name, and for a host its name and port.
    pub subject: String,
    /// The deciding rule, as a person would quote it.
    pub rule: String,
    /// The rule's `because`.
    pub reason: Option<String>,
    /// None for a default.
    pub location: Option<Location>,
}

impl Session {
    /// As `fencec check`: every warning and gap of every agent, and the errors of the listed
    /// targets.
    ///
    /// ```
    /// # fn main() -> Result<(), fencec::Error> {
    /// let session = fencec::Session::builder().policy_text(r#"reads { deny ".env" }"#).open()?;
    /// assert_eq!(session.check()[0].code, "bare-name");
    /// # Ok(())
    /// # }
    /// ```
    pub fn check(&self) -> Vec<Diagnostic> {
        Diagnostic::list(
            self,
            self.check_all(self.setup.os(), Effort::Proofs).reports,
        )
    }

    /// As `fencec explain`. A relative path starts at the workspace; a host's port is 443 unless
    /// given.
    ///
    /// ```
    /// # fn main() -> Result<(), fencec::Error> {
    /// let policy = r#"writes { deny "./migrations" because "a person reviews these" }"#;
    /// let session = fencec::Session::builder().policy_text(policy).open()?;
    /// let decision = session.decide(fencec::Action::Write, "migrations/1.sql")?;
    /// assert!(!decision.is_allowed);
    /// assert_eq!(decision.reason.as_deref(), Some("a person reviews these"));
    /// # Ok(())
    /// # }
    /// ```
    pub fn decide(&self, action: Action, subject: &str) -> Result<Decision, Error> {
        let decider = value_of(self, self.decider(self.setup.os()))?;
        let answer = decider.ask(action, subject).map_err(Error::unanswerable)?;
        let origin = answer
            .rules
            .first()
            .map(|(_, origin)| origin.clone())
            .unwrap_or_default();
        Ok(Decision {
            is_allowed: answer.ruling().lets_pass(),
            subject: answer.subject,
            rule: origin.text.clone(),
            reason: origin.because.clone(),
            location: origin
                .span
                .map(|span| Location::of(span, &self.resolved.sources)),
        })
    }

    /// As `fencec emit`: the proved artifact, for the tool's command line.
    ///
    /// ```
    /// use fencec::{Direction, Session, Target};
    ///
    /// # fn main() -> Result<(), fencec::Error> {
    /// let session = Session::builder().policy_text(r#"hosts { allow "a.test:8443" }"#).open()?;
    /// let artifact = session.emit(Target::Codex)?;
    /// let gap = &artifact.gaps[0];
    /// assert_eq!((gap.direction, gap.kind), (Direction::Narrower, "host-port"));
    /// # Ok(())
    /// # }
    /// ```
    pub fn emit(&self, target: Target) -> Result<Artifact, Error> {
        self.emit_for(target, Scope::Flag)
    }

    /// The same for settings that are installed at `scope`.
    pub fn emit_for(&self, target: Target, scope: Scope) -> Result<Artifact, Error> {
        value_of(self, self.artifact(target, Options::for_scope(scope), None))
    }
}
