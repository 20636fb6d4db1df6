//! The commands `explain` and `emit`, for programs. Actions and targets are the command line's words.

use std::path::Path;

use super::explain::Asker;
use super::flags::Common;
use super::project::{Project, owner};
use super::{Failure, emit, source};
use crate::analysis;
use crate::backend::{Options, Scope};
use crate::bind::Bound;
use crate::diagnostic::{Report, did_you_mean};
use crate::host::Machine;
use crate::policy::resolve::Document;
use crate::policy::{Verdict, Word};

/// A valid policy, bound to this machine for one agent.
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
    policy: Document,
    owner: Option<Document>,
    flags: Common,
    machine: Box<dyn Machine>,
    bound: Bound,
}

/// What the command line would have printed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(Failure(message): Failure) -> Error {
    Error(message)
}

fn word<W: Word>(text: &str) -> Result<W, Error> {
    W::parse(text).ok_or_else(|| {
        Error(format!(
            "unknown word `{text}`; {}",
            did_you_mean(text, &W::words())
        ))
    })
}

impl Fence {
    /// Compiles the text of a policy under the machine's owner file. Includes start at the current folder.
    ///
    /// The text needs no approval, so it must not be something that an agent could have written.
    pub fn compile(policy: &str, workspace: &Path, agent: Option<&str>) -> Result<Self, Error> {
        let (workspace, agent) = (Some(workspace.to_owned()), agent.map(str::to_owned));
        let flags = Common {
            workspace,
            agent,
            color: clap::ColorChoice::Never,
            ..Common::default()
        };
        let (policy, owner) = (
            Document::in_memory("<policy>", policy),
            owner(&flags, None, true).map_err(error)?,
        );
        let project =
            Project::new(policy.clone(), owner.clone(), &source::Disk, &flags).map_err(error)?;
        let machine = project
            .machine(flags.os(), Scope::Flag, None)
            .map_err(error)?;
        let profile = project.profile().map_err(error)?.0;
        let (bound, found) = analysis::examine(&project.resolved.policy, profile, machine.as_ref());
        let mut errors = project.errors(machine.layout());
        errors.extend(found.into_iter().filter(Report::is_error));
        if !errors.is_empty() {
            return Err(Error(project.render(&mut errors)));
        }
        Ok(Self {
            policy,
            owner,
            flags,
            machine,
            bound,
        })
    }

    /// Decides `read` or `write` on a path, `connect` to a host, or `see` a variable.
    pub fn allows(&self, action: &str, subject: &str) -> Result<bool, Error> {
        let asker = Asker {
            bound: &self.bound,
            machine: self.machine.as_ref(),
        };
        Ok(asker.ask(word(action)?, subject).map_err(Error)?.verdict() == Verdict::Allow)
    }

    /// The proved artifact for a target, and the report of its gaps, which is for the user to see.
    pub fn emit(&self, target: &str) -> Result<(String, String), Error> {
        let target = word(target)?;
        let project = Project::new(
            self.policy.clone(),
            self.owner.clone(),
            &source::Disk,
            &self.flags,
        )
        .map_err(error)?;
        let os = self
            .flags
            .os_for(Some(target), Scope::Flag)
            .map_err(error)?;
        let (mut reports, built) =
            emit::build(&project, target, Options::default(), os, None).map_err(error)?;
        match (built, project.render(&mut reports)) {
            (Some((artifact, _)), gaps) => Ok((artifact, gaps)),
            (None, errors) => Err(Error(errors)),
        }
    }
}
