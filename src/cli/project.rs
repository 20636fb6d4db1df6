//! What the common flags come to: the resolved policy, its agent, and the layout to bind it to.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::approve::{Recorder, Texts};
use super::flags::Common;
use super::{Failure, Result, source};
use crate::analysis;
use crate::backend::Scope;
use crate::diagnostic::{Report, Severity, cause, did_you_mean, json, terminal, tidy};
use crate::host::{Layout, Machine, Os, Portable, Real};
use crate::pattern::AbsPath;
use crate::policy::resolve::{Document, Inputs, Loader, Resolved, resolve};
use crate::policy::{Profile, is_uuid};

pub struct Project<'a> {
    pub resolved: Resolved,
    pub texts: Texts,
    flags: &'a Common,
    home: Option<AbsPath>,
    workspace: Option<AbsPath>,
    /// The folder of a policy that was found and not named.
    found_in: Option<AbsPath>,
}

impl<'a> Project<'a> {
    pub fn load(source: Option<&PathBuf>, flags: &'a Common, seeks_owner: bool) -> Result<Self> {
        let [home, _] = flags.folders()?;
        let found = if source.is_none() {
            Some(source::find(Path::new(absolute(Path::new("."))?.as_str()))?)
        } else {
            None
        };
        let policy = source::read(
            source
                .or(found.as_ref())
                .map_or(Path::new(""), PathBuf::as_path),
        )?;
        let owner = owner(flags, home, seeks_owner)?;
        let found_in = found
            .map(|path| absolute(&path))
            .transpose()?
            .and_then(|path| path.parent());
        Ok(Self {
            found_in,
            ..Self::new(policy, owner, &source::Disk, flags)?
        })
    }

    pub fn new(
        policy: Document,
        owner: Option<Document>,
        loader: &dyn Loader,
        flags: &'a Common,
    ) -> Result<Self> {
        let [home, workspace] = flags.folders()?;
        // An owner file that is itself the policy is its own owner.
        let inputs = Inputs {
            owner: owner.filter(|owner| owner.key != policy.key),
            policy,
            with: flags.with(),
        };
        let recorder = Recorder::new(loader);
        let resolved = resolve(&inputs, &recorder);
        Ok(Self {
            resolved,
            texts: recorder.texts(&inputs),
            flags,
            home,
            workspace,
            found_in: None,
        })
    }

    /// In the workspace that the search for a policy would give, if it finds one.
    pub fn rooted_at_policy(self) -> Self {
        let found = env::current_dir()
            .ok()
            .and_then(|here| source::find(&here).ok());
        Self {
            found_in: found.and_then(|path| absolute(&path).ok()?.parent()),
            ..self
        }
    }

    pub fn with(&self) -> Vec<Document> {
        self.flags.with()
    }

    pub fn is_resolved(&self) -> bool {
        !self.resolved.reports.iter().any(Report::is_error)
    }

    /// The profile that `--agent` selects, and a note if that is the top level for want of a block.
    pub fn profile(&self) -> Result<(&Profile, Option<Report>)> {
        let profiles = &self.resolved.policy.profiles;
        let top = profiles
            .first()
            .ok_or_else(|| Failure("the policy has no top level".to_owned()))?;
        let Some(wanted) = self
            .flags
            .agent
            .as_deref()
            .filter(|wanted| !wanted.is_empty())
        else {
            return Ok((top, None));
        };
        let id = |profile: &Profile| profile.agent.as_ref().and_then(|agent| agent.id.clone());
        if is_uuid(wanted) {
            let found = profiles
                .iter()
                .find(|profile| id(profile).is_some_and(|id| id.eq_ignore_ascii_case(wanted)));
            return Ok((
                found.unwrap_or(top),
                found
                    .is_none()
                    .then(|| Report::new(UnlistedId(wanted.to_owned()), None)),
            ));
        }
        match profiles
            .iter()
            .find(|profile| profile.name() == Some(wanted))
        {
            Some(profile) if profile.is_unconfined() && !top.is_unconfined() => Err(Failure(
                format!("agent `{wanted}` has `sandbox none`, so it is selected by its id alone"),
            )),
            Some(profile) => Ok((profile, None)),
            // Its block may be among what could not be read, and those errors say more.
            None if !self.is_resolved() => Ok((top, None)),
            None => {
                let names: Vec<&str> = profiles.iter().filter_map(Profile::name).collect();
                Err(Failure(format!(
                    "unknown agent `{wanted}`; {}",
                    did_you_mean(wanted, &names)
                )))
            }
        }
    }

    fn files(&self) -> impl Iterator<Item = AbsPath> {
        self.resolved
            .sources
            .on_disk()
            .filter_map(|(_, path)| path.to_str().map(AbsPath::new))
    }

    pub fn portable_layout(&self, os: Os) -> Layout {
        let layout = Layout::portable(os, self.home.clone(), self.workspace.clone());
        // The policy is taken to stand at the top of the workspace, unless a flag says where that is.
        let main = self
            .resolved
            .sources
            .path(self.resolved.main)
            .and_then(Path::to_str);
        let folder = self
            .workspace
            .clone()
            .or_else(|| AbsPath::new(main?).parent());
        let own_files = self
            .files()
            .filter_map(|file| Some(layout.workspace.join(file.relative_to(folder.as_ref()?)?)))
            .collect();
        Layout {
            own_files,
            ..layout
        }
    }

    /// This machine, or with `--portable` anyone's, for an artifact of `scope` that goes to `output`.
    pub fn machine(
        &self,
        os: Os,
        scope: Scope,
        output: Option<AbsPath>,
    ) -> Result<Box<dyn Machine>> {
        let is_shared = scope.is_shared();
        if scope == Scope::Managed {
            // It holds in every workspace, with or without a policy file.
            return Ok(Box::new(Portable::new(Layout {
                is_shared,
                ..Layout::portable(os, None, None)
            })));
        }
        if self.flags.portable {
            return Ok(Box::new(Portable::new(Layout {
                is_shared,
                ..self.portable_layout(os)
            })));
        }
        let home = self.home.clone().or_else(own_home).ok_or_else(|| {
            Failure(
                "HOME is not set to an absolute path; name the home folder with --home".to_owned(),
            )
        })?;
        let workspace = self
            .workspace
            .clone()
            .or(self.found_in.clone())
            .map_or_else(|| absolute(Path::new(".")), Ok)?;
        if !Path::new(workspace.as_str()).is_dir() {
            return Err(Failure(format!(
                "the workspace {workspace} is not a folder"
            )));
        }
        let program = env::current_exe()
            .ok()
            .and_then(|path| path.to_str().map(AbsPath::new));
        let own_files = self.files().chain(program.filter(|_| !is_shared)).collect();
        let machine = Real::new(Layout {
            variables: variables(),
            own_files,
            output,
            is_shared,
            is_portable: false,
            ..Layout::portable(os, Some(home), Some(workspace))
        });
        let Layout {
            home, workspace, ..
        } = machine.layout();
        if self.workspace.is_none() && home.is_within(workspace) {
            return Err(Failure(format!(
                "the workspace would be {workspace}, which would make all of home writable; go to a project's folder, or insist with --workspace"
            )));
        }
        Ok(Box::new(machine))
    }

    /// What makes the policy invalid for any agent. Their warnings are `check`'s business.
    pub fn errors(&self, layout: &Layout) -> Vec<Report> {
        let layout = Layout {
            is_shared: false,
            ..layout.clone()
        };
        let found = analysis::examine_all(&self.resolved.policy, &layout).1;
        self.resolved
            .reports
            .iter()
            .cloned()
            .chain(found)
            .filter(|report| report.severity == Severity::Error)
            .collect()
    }

    pub fn render(&self, reports: &mut Vec<Report>) -> String {
        tidy(reports);
        terminal::render(reports, &self.resolved.sources, self.flags.has_colour())
    }

    pub fn publish(&self, reports: &mut Vec<Report>) -> Vec<serde_json::Value> {
        tidy(reports);
        json::publish(reports, &self.resolved.sources, self.resolved.main)
    }
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("no agent has the id {0}, so the top level applies")]
#[diagnostic(code("unlisted-id"), severity(Advice))]
struct UnlistedId(String);

pub fn absolute(path: &Path) -> Result<AbsPath> {
    let whole = std::path::absolute(path).map_err(|error| {
        Failure(format!(
            "cannot locate `{}`: {}",
            path.display(),
            cause(&error)
        ))
    })?;
    whole
        .to_str()
        .map(AbsPath::new)
        .ok_or_else(|| Failure(format!("the path {} is not UTF-8", whole.display())))
}

pub fn variables() -> std::collections::BTreeMap<String, String> {
    env::vars_os()
        .map(|(name, value)| {
            (
                name.to_string_lossy().into_owned(),
                value.to_string_lossy().into_owned(),
            )
        })
        .collect()
}

pub fn own_home() -> Option<AbsPath> {
    env::var("HOME")
        .ok()
        .filter(|home| home.starts_with('/'))
        .map(|home| AbsPath::new(&home))
}

/// The owner file that the flags name, else with `seeks` the machine's.
pub fn owner(flags: &Common, home: Option<AbsPath>, seeks: bool) -> Result<Option<Document>> {
    match &flags.owner {
        Some(path) => source::read(path).map(Some),
        None if seeks && !flags.no_owner => default_owner(home),
        None => Ok(None),
    }
}

/// An owner file that may be there and cannot be read stops the command, rather than be left out.
fn default_owner(home: Option<AbsPath>) -> Result<Option<Document>> {
    let layout = Layout {
        variables: variables(),
        ..Layout::portable(Os::Linux, home.or_else(own_home), None)
    };
    let paths = layout
        .owner_folders()
        .map(|folder| PathBuf::from(folder.join("owner.fence").as_str()));
    let is_absent = |path: &Path| {
        path.symlink_metadata().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        })
    };
    let read = |path: &PathBuf| {
        source::file(path).map_err(|why| {
            Failure(format!(
                "cannot read the owner file {}: {why}",
                path.display()
            ))
        })
    };
    paths
        .iter()
        .find(|path| !is_absent(path))
        .map(read)
        .transpose()
}
