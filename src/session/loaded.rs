//! The first step: a policy that has been read and resolved, and the machines to bind it to.

use std::path::Path;

use super::agent::examine_all;
use super::setup::Setup;
use super::source;
use super::texts::{NO_POLICY, Texts};
use crate::backend::Scope;
use crate::diagnostic::{Failure, Report, Result, did_you_mean, terminal, tidy};
use crate::host::{Layout, Machine, Os, Portable, Real, absolute, current_folder, own_program};
use crate::pattern::AbsPath;
use crate::policy::resolve::{Document, Inputs, Loader, Resolved};
use crate::policy::{Policy, Profile, is_uuid};

/// A policy with its owner file and includes, read once, for one agent and workspace.
///
/// Each call binds it to the machine as that is then. The policy's files are not read again.
///
/// ```
/// use fencec::{Action, Session, Target};
///
/// # fn main() -> Result<(), fencec::Error> {
/// let policy = r#"hosts { allow "api.example.com" }; agent reviewer { writes { deny "." } }"#;
/// let session = Session::builder().policy_text(policy).agent("reviewer").open()?;
/// assert!(!session.decide(Action::Write, "src/main.rs")?.is_allowed);
/// assert!(session.emit(Target::Claude)?.text.contains("api.example.com"));
/// # Ok(())
/// # }
/// ```
pub struct Session {
    pub(crate) resolved: Resolved,
    pub(crate) texts: Texts,
    pub(crate) setup: Setup,
    /// The files that were loaded, which no command may write.
    pub(crate) files: Vec<AbsPath>,
    /// The workspace, unless the setup names one: the folder of a policy that was found.
    pub(crate) found_in: Option<AbsPath>,
    /// A command may start without the user's approval of the policy.
    pub(crate) is_trusted: bool,
}

/// What `--agent` selects.
pub struct Selected<'a> {
    pub profile: &'a Profile,
    /// Says that the top level applies for want of a block.
    pub note: Option<Report>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("no agent has the id {0}, so the top level applies")]
#[diagnostic(code("unlisted-id"), severity(Advice))]
struct UnlistedId(String);

impl Session {
    /// Reads the policy at `named`, or else the one that the search finds. It may have errors. Under
    /// the machine's owner file, a workspace without one has the empty one.
    pub(crate) fn load(setup: &Setup, named: Option<&Path>) -> Result<Self> {
        if named.is_none()
            && source::candidates(current_folder()?.as_ref()).is_empty()
            && let Some(owner) = setup
                .owner_file()?
                .filter(|own| source::is_machines_owner_file(&own.key))
        {
            return Ok(Self::without_policy(setup, owner));
        }
        let path = named.map_or_else(source::find, |path| Ok(path.to_owned()))?;
        let policy = source::read(&path)?;
        let found_in = if named.is_none() {
            absolute(&path)?.parent()
        } else {
            None
        };
        Ok(Self {
            found_in,
            ..Self::new(setup, policy, setup.owner_file()?, &source::Disk)
        })
    }

    pub(crate) fn without_policy(setup: &Setup, owner: Document) -> Self {
        let nothing = Document::in_memory(NO_POLICY, "");
        Self::new(setup, nothing, Some(owner), &source::Disk)
    }

    pub(crate) fn new(
        setup: &Setup,
        policy: Document,
        owner: Option<Document>,
        loader: &dyn Loader,
    ) -> Self {
        // An owner file that is itself the policy is its own owner.
        let owner = owner.filter(|owner| owner.key != policy.key);
        let inputs = Inputs {
            policy,
            owner,
            with: setup.with_documents(),
        };
        let (resolved, texts) = Texts::record(&inputs, loader);
        let on_disk = resolved.sources.on_disk();
        let files = on_disk
            .filter_map(|(_, path)| path.to_str().map(AbsPath::new))
            .collect();
        Self {
            resolved,
            texts,
            setup: setup.clone(),
            files,
            found_in: None,
            is_trusted: false,
        }
    }

    /// With no rules at all, for what needs only the machine.
    pub(crate) fn empty(setup: &Setup) -> Self {
        Self::new(
            setup,
            Document::in_memory(source::DEFAULT_NAME, ""),
            None,
            &source::Disk,
        )
    }

    pub(crate) fn policy(&self) -> &Policy {
        &self.resolved.policy
    }

    /// Whether all of the text could be read.
    pub(crate) fn is_resolved(&self) -> bool {
        !self.resolved.reports.iter().any(Report::is_error)
    }

    pub(crate) fn selected(&self) -> Result<Selected<'_>> {
        let profiles = &self.policy().profiles;
        let top = profiles
            .first()
            .ok_or_else(|| Failure::new("the policy has no top level"))?;
        let Some(wanted) = self.setup.agent.as_deref() else {
            return Ok(Selected {
                profile: top,
                note: None,
            });
        };
        if is_uuid(wanted) {
            let found = profiles.iter().find(|profile| profile.has_id(wanted));
            let note = found
                .is_none()
                .then(|| Report::new(UnlistedId(wanted.to_owned()), None));
            return Ok(Selected {
                profile: found.unwrap_or(top),
                note,
            });
        }
        match profiles
            .iter()
            .find(|profile| profile.name() == Some(wanted))
        {
            Some(profile) if profile.is_unconfined() && !top.is_unconfined() => Err(Failure(
                format!("agent `{wanted}` has `sandbox none`, so it is selected by its id alone"),
            )),
            Some(profile) => Ok(Selected {
                profile,
                note: None,
            }),
            // Its block may be among what could not be read, and those errors say more.
            None if !self.is_resolved() => Ok(Selected {
                profile: top,
                note: None,
            }),
            None => {
                let names: Vec<&str> = profiles.iter().filter_map(Profile::name).collect();
                Err(Failure(format!(
                    "unknown agent `{wanted}`; {}",
                    did_you_mean(wanted, &names)
                )))
            }
        }
    }

    pub(crate) fn portable_layout(&self, os: Os) -> Layout {
        let mut layout = self.setup.portable_layout(os);
        // The policy is taken to stand at the top of the workspace, unless a flag says where that is.
        let main = self
            .resolved
            .sources
            .path(self.resolved.main)
            .and_then(Path::to_str);
        if let Some(folder) = self
            .setup
            .workspace
            .clone()
            .or_else(|| AbsPath::new(main?).parent())
        {
            let inside = self
                .files
                .iter()
                .filter_map(|file| file.relative_to(&folder));
            layout.own_files = inside.map(|name| layout.workspace.join(name)).collect();
        }
        layout
    }

    /// This machine as commands meet it.
    pub(crate) fn this_machine(&self) -> Result<Box<dyn Machine>> {
        self.machine(self.setup.os(), Scope::Flag, None)
    }

    /// This machine, or with `--portable` anyone's, for an artifact of `scope` that goes to `output`.
    pub(crate) fn machine(
        &self,
        os: Os,
        scope: Scope,
        output: Option<AbsPath>,
    ) -> Result<Box<dyn Machine>> {
        let is_shared = scope.is_shared();
        if scope == Scope::Managed {
            // It holds in every workspace, with or without a policy file.
            let layout = Layout::portable(os, None, None);
            return Ok(Box::new(Portable::new(Layout {
                is_shared,
                ..layout
            })));
        }
        if self.setup.is_portable {
            return Ok(Box::new(Portable::new(Layout {
                is_shared,
                ..self.portable_layout(os)
            })));
        }
        let home = self.setup.home().ok_or_else(|| {
            Failure::new("HOME is not set to an absolute path; name the home folder with --home")
        })?;
        let mut own_files = self.files.clone();
        own_files.extend(own_program().filter(|_| !is_shared));
        let layout = Layout::of_this_process(os, Some(home), self.workspace()?);
        let machine = Real::open(Layout {
            own_files,
            output,
            is_shared,
            ..layout
        })?;
        let Layout {
            home, workspace, ..
        } = machine.layout();
        if self.setup.workspace.is_none() && home.is_within(workspace) {
            return Err(Failure(format!(
                "the workspace would be {workspace}, which would make all of home writable; \
                 go to a project's folder, or insist with --workspace"
            )));
        }
        Ok(Box::new(machine))
    }

    pub(crate) fn workspace(&self) -> Result<AbsPath> {
        let chosen = self
            .setup
            .workspace
            .clone()
            .or_else(|| self.found_in.clone());
        let workspace = chosen.map_or_else(current_folder, Ok)?;
        if !Path::new(workspace.as_str()).is_dir() {
            return Err(Failure(format!(
                "the workspace {workspace} is not a folder"
            )));
        }
        Ok(workspace)
    }

    /// What makes the policy invalid for any agent. Their warnings are `check`'s business.
    pub(crate) fn errors(&self, layout: &Layout) -> Vec<Report> {
        let machine = Portable::new(Layout {
            is_shared: false,
            ..layout.clone()
        });
        let mut reports = self.resolved.reports.clone();
        reports.extend(examine_all(self.policy(), &machine).reports);
        reports.retain(Report::is_error);
        reports
    }

    /// As a terminal shows them, in the order of the text.
    pub(crate) fn render(&self, reports: &[Report], has_colour: bool) -> String {
        let mut reports = reports.to_vec();
        tidy(&mut reports);
        terminal::render(&reports, &self.resolved.sources, has_colour)
    }

    /// What reports call the files that were loaded.
    pub(crate) fn file_names(&self) -> Vec<&str> {
        let sources = &self.resolved.sources;
        sources
            .on_disk()
            .map(|(file, _)| sources.name(file))
            .collect()
    }
}
