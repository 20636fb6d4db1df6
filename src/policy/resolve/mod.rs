//! Syntax trees to a [`Policy`]: includes, layers, classes and authority. Knows no target.

mod agents;
mod authority;
mod builtin;
mod classes;
mod entries;
mod error;
mod expectations;
mod habits;
mod limits;
mod placement;
mod reader;
mod scope;
mod sections;
mod statements;
mod unit;

pub use builtin::{PRESETS, Preset};
pub use placement::Place;

use std::path::PathBuf;

use self::reader::Reader;
use self::scope::Scope;
use self::unit::Unit;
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
    let classes = reader.built_in_classes();

    let mut owner = Unit::default();
    if let Some(document) = &inputs.owner {
        let scope = Scope {
            has_authority: true,
            ..Scope::top(Layer::OwnerTop, Side::Owner)
        };
        reader.read(document, scope, &mut owner);
    }
    // Without an owner file, the policy is its own owner.
    let has_authority = inputs.owner.is_none();
    let mut own = Unit::default();
    let scope = Scope {
        has_authority,
        ..Scope::top(Layer::PolicyTop, Side::Policy)
    };
    let main = reader.read(&inputs.policy, scope, &mut own);
    let mut with = Unit::default();
    for document in &inputs.with {
        let scope = Scope {
            has_authority,
            speaks_for: Some(main),
            ..Scope::top(Layer::With, Side::Policy)
        };
        reader.read(document, scope, &mut with);
    }

    let mut units = [classes, owner, own, with];
    if reader.refuses() {
        // Checking part of a policy would be slow, and give errors that the whole does not have.
        units = Default::default();
    }
    let mut policy = Policy::default();
    let mut delegated = Vec::new();
    for unit in &mut units {
        policy.targets.append(&mut unit.targets);
        reader.add_classes(std::mem::take(&mut unit.classes), &mut policy.classes);
        delegated.append(&mut unit.delegates);
        policy.requires_owner |= unit.owner.is_some();
        policy.audit = policy.audit.or(unit.audit.take());
    }
    policy.targets.sort();
    policy.targets.dedup();
    let [_, owner, own, with] = units;
    policy.profiles = reader.profiles(owner, own, with);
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
