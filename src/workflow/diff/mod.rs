//! Compares the meaning of two policies, or of tools' own files.

pub mod changes;
mod pairs;
mod report;

use std::path::Path;

pub use self::report::Diff;

use self::report::Note;
use crate::backend::{Model, Scope, Target};
use crate::bind::{Bound, TooComplex};
use crate::diagnostic::{Failure, Report, Result};
use crate::host::{Machine, Portable};
use crate::policy::{Policy, Profile, Word, is_uuid};
use crate::session::{BoundAgent, Session, Setup, source};

/// One of the two things that are compared.
pub enum Side {
    Policy(Box<Session>),
    Tool {
        name: String,
        target: Target,
        model: Box<Model>,
    },
}

/// A policy, and the machine that it is bound to.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub policy: &'a Policy,
    pub machine: &'a dyn Machine,
}

/// It has no files of fencec's own, since their protection is no change in meaning.
fn neutral_machine(setup: &Setup) -> Portable {
    Portable::new(setup.portable_layout(setup.os()))
}

/// A change that breaks an expectation is just what a reviewer wants to see, so that is none of them.
pub fn errors_of(session: &Session) -> Vec<Report> {
    let mut errors = session.errors(neutral_machine(&session.setup).layout());
    errors.retain(|error| error.code != "expectation");
    errors
}

impl Side {
    /// `name` is a policy, or `TOOL:FILE`. Without a `scope`, the file's name suggests one.
    pub fn load(setup: &Setup, name: &Path, scope: Option<Scope>) -> Result<Self> {
        let parts = name.to_str().and_then(|name| name.split_once(':'));
        let Some((target, file)) =
            parts.and_then(|(tool, file)| Some((Target::parse(tool)?, Path::new(file))))
        else {
            return Ok(Self::Policy(Box::new(Session::load(setup, Some(name))?)));
        };
        let scope = scope.unwrap_or_else(|| source::usual_scope(target, file));
        let model = Box::new(source::model(target, file, scope, &neutral_machine(setup))?);
        Ok(Self::Tool {
            name: name.display().to_string(),
            target,
            model,
        })
    }

    fn profiles(&self) -> &[Profile] {
        match self {
            Self::Policy(session) => &session.policy().profiles,
            Self::Tool { .. } => &[],
        }
    }

    /// A policy is taken as the tool on the `other` side would see it.
    fn model(&self, profile: Option<&Profile>, other: &Self, machine: &dyn Machine) -> Model {
        let other_tool = match other {
            Self::Tool { target, .. } => Some(*target),
            Self::Policy(_) => None,
        };
        match self {
            Self::Tool { model, .. } => (**model).clone(),
            Self::Policy(session) => Version {
                policy: session.policy(),
                machine,
            }
            .bind(profile, other_tool)
            .into(),
        }
    }

    fn notes(&self) -> Vec<Note> {
        let Self::Tool { name, model, .. } = self else {
            return Vec::new();
        };
        let remarks = model.remarks.iter().cloned();
        remarks
            .map(|remark| Note {
                file: name.clone(),
                key: remark.key,
                message: remark.text,
            })
            .collect()
    }
}

impl Version<'_> {
    fn bind(self, profile: Option<&Profile>, target: Option<Target>) -> Bound {
        let profile = profile.cloned().unwrap_or_default();
        BoundAgent::new(self.policy, &profile, target, self.machine).into_bound()
    }
}

/// What changes for the selected agent, or without one for all.
pub fn of_sides(setup: &Setup, old: &Side, new: &Side) -> Result<Diff> {
    let (before, after) = (old.profiles(), new.profiles());
    let mut pairs = match &setup.agent {
        Some(wanted) => pairs::named(before, after, wanted),
        None => pairs::all(before, after),
    };
    if let (Some(wanted), true) = (&setup.agent, pairs.is_empty()) {
        if !is_uuid(wanted) {
            return Err(Failure(format!("neither side has an agent `{wanted}`")));
        }
        pairs.push(pairs::Pair::top_level(before, after));
    }
    let machine = neutral_machine(setup);
    let mut diff = Diff::new(machine.layout());
    for pair in pairs {
        let found = changes::of_models(
            &old.model(pair.old, new, &machine),
            &new.model(pair.new, old, &machine),
        );
        diff.add(
            pair.agent,
            found.map_err(|error| Failure(error.to_string()))?,
        );
    }
    diff.notes
        .extend(old.notes().into_iter().chain(new.notes()));
    Ok(diff)
}

/// What changes for every agent.
pub fn of_policies(old: Version, new: Version) -> std::result::Result<Diff, TooComplex> {
    let mut diff = Diff::new(new.machine.layout());
    for pair in pairs::all(&old.policy.profiles, &new.policy.profiles) {
        diff.add(
            pair.agent,
            changes::of_commands(&old.bind(pair.old, None), &new.bind(pair.new, None))?,
        );
    }
    Ok(diff)
}
