//! Syntax trees to a [`Policy`]: includes, layers, classes and authority. Knows no target.

mod agents;
mod authority;
mod builtin;
mod entries;
mod error;
mod expectations;
mod limits;
mod placement;
mod reader;
mod sections;
mod statements;

pub use builtin::{PRESETS, Preset};
pub use placement::Place;

use std::path::PathBuf;
use std::sync::Arc;

use self::reader::{Reader, Scope, Unit};
use crate::diagnostic::{FileId, Report, Sources};
use crate::policy::{Layer, Policy, Side};

/// A text, as it was found.
#[derive(Clone, Debug)]
pub struct Document {
    /// What reports call it.
    pub name: String,
    /// Equal for two documents that are one file.
    pub key: String,
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
}

impl Document {
    pub fn in_memory(name: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            key: name.to_owned(),
            path: None,
            bytes: text.into(),
        }
    }
}

/// Finds included files.
pub trait Loader {
    /// The error says in a few words what went wrong.
    fn include(&self, from: &Document, path: &str) -> Result<Document, String>;
}

/// For a policy that stands alone.
pub struct NoIncludes;

impl Loader for NoIncludes {
    fn include(&self, _: &Document, _: &str) -> Result<Document, String> {
        Err("there are no files to include".to_owned())
    }
}

/// The words of the language that the backends contribute.
pub struct Vocabulary {
    pub targets: Vec<&'static str>,
    pub gap_kinds: Vec<&'static str>,
}

pub struct Inputs {
    pub policy: Document,
    pub owner: Option<Document>,
    pub with: Vec<Document>,
}

impl From<Document> for Inputs {
    fn from(policy: Document) -> Self {
        Self {
            policy,
            owner: None,
            with: Vec::new(),
        }
    }
}

pub struct Resolved {
    /// With errors among the reports it holds what could be read, for further checks only.
    pub policy: Policy,
    pub reports: Vec<Report>,
    pub sources: Sources,
    pub main: FileId,
}

pub fn resolve(inputs: &Inputs, loader: &dyn Loader, vocabulary: &Vocabulary) -> Resolved {
    let mut reader = Reader::new(loader, vocabulary);
    let mut classes = Unit::default();
    reader.read_built_in("classes", builtin::CLASSES, Side::Neither, &mut classes);

    let mut owner = Unit::default();
    if let Some(document) = &inputs.owner {
        reader.read(
            document,
            Scope::top(Layer::OwnerTop, Side::Owner, true),
            &mut owner,
        );
    }
    let is_owner = inputs.owner.is_none();
    let mut own = Unit::default();
    let main = reader.read(
        &inputs.policy,
        Scope::top(Layer::PolicyTop, Side::Policy, is_owner),
        &mut own,
    );
    let mut with = Unit::default();
    for document in &inputs.with {
        let scope = Scope {
            speaks_for: Some(main),
            ..Scope::top(Layer::With, Side::Policy, is_owner)
        };
        reader.read(document, scope, &mut with);
    }

    // Part of a policy would only give errors that are none, and slowly.
    let units = if reader.refuses() {
        Default::default()
    } else {
        [classes, owner, own, with]
    };
    let mut policy = Policy::default();
    let mut delegated = Vec::new();
    let [
        _,
        (owner_top, owner_agents),
        (own_top, own_agents),
        (with_top, _),
    ] = units.map(|unit| {
        policy.targets.extend(unit.targets);
        reader.add_classes(unit.classes, &mut policy.classes);
        delegated.extend(unit.delegates);
        (Arc::new(unit.block), unit.agents)
    });
    policy.targets.sort();
    policy.targets.dedup();
    policy.profiles = reader.profiles([owner_top, own_top], owner_agents, own_agents, &with_top);
    let Reader {
        sources,
        mut reports,
        ..
    } = reader;
    reports.extend(expectations::unknown_agents(&policy));
    reports.extend(authority::check(&policy, &delegated, main));
    Resolved {
        policy,
        reports,
        sources,
        main,
    }
}
