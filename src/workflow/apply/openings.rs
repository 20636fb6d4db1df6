//! What a tool's own keys open beyond the artifact, in the merged file and in the tool's other files.

use std::collections::BTreeSet;

use super::document::Document;
use super::merge;
use super::settings::{self, Settings};
use crate::backend::{Model, Scope};
use crate::bind::Topic;
use crate::diagnostic::{Failure, Result};
use crate::host::Machine;
use crate::pattern::AbsPath;
use crate::workflow::diff::changes;

pub struct Opening {
    pub file: AbsPath,
    /// Which key lets a command do what.
    pub text: String,
}

#[derive(Default)]
pub struct Openings {
    pub in_the_file: Vec<Opening>,
    pub elsewhere: Vec<Opening>,
}

/// The error says why a text cannot be judged.
type Judgement = std::result::Result<BTreeSet<String>, String>;

struct Judge<'a> {
    settings: &'a Settings,
    machine: &'a dyn Machine,
    /// What the tool would do with the artifact alone.
    artifact: Model,
}

pub fn find(
    settings: &Settings,
    artifact: &str,
    merged: &str,
    machine: &dyn Machine,
) -> Result<Openings> {
    let artifact = settings
        .target
        .read_settings(artifact, settings.artifact_scope(), machine)
        .map_err(Failure)?;
    let judge = Judge {
        settings,
        machine,
        artifact,
    };
    let own = judge
        .opened_by(merged)
        .map_err(|why| settings.refusal(&why))?;

    let mut openings = Openings::default();
    let mut is_stronger = false;
    for other in settings.target.backend().settings_files(machine.layout()) {
        if other.scope == Some(settings.scope) {
            is_stronger = true;
            continue;
        }
        // A managed file only restricts, and one for a flag counts only when it is asked for.
        if matches!(other.scope, Some(Scope::Managed | Scope::Flag)) {
            continue;
        }
        let Ok(Some(text)) = settings::read(&other.path) else {
            continue;
        };
        let found = if is_stronger {
            judge.opened_by_both(merged, &text)
        } else {
            judge.opened_by_both(&text, merged)
        };
        let mut found = found.unwrap_or_else(|why| BTreeSet::from([why]));
        if is_stronger {
            found.extend(judge.replacement_by(&text));
        }
        for text in found.difference(&own) {
            openings.elsewhere.push(Opening {
                file: other.path.clone(),
                text: text.clone(),
            });
        }
    }
    openings
        .in_the_file
        .extend(own.into_iter().map(|text| Opening {
            file: settings.file.clone(),
            text,
        }));
    Ok(openings)
}

impl Judge<'_> {
    fn opened_by(&self, text: &str) -> Judgement {
        let model = self.settings.target.read_settings(
            text,
            self.settings.artifact_scope(),
            self.machine,
        )?;
        let mut opened = BTreeSet::new();
        for change in
            changes::of_models(&self.artifact, &model).map_err(|error| error.to_string())?
        {
            if change.opens && change.topic != Topic::Set {
                opened.insert(match change.after {
                    Some(key) => format!("{key} lets it {} {}", change.topic, change.example),
                    None => change.example,
                });
            }
        }
        Ok(opened)
    }

    fn opened_by_both(&self, weaker: &str, stronger: &str) -> Judgement {
        let syntax = self.settings.target.backend().syntax();
        let mut both = Document::parse(weaker, syntax)?;
        merge::merge(&mut both, &Document::parse(stronger, syntax)?.value)
            .ok_or("it cannot be judged")?;
        self.opened_by(&both.text())
    }

    fn replacement_by(&self, stronger: &str) -> Option<String> {
        let backend = self.settings.target.backend();
        let stronger = Document::parse(stronger, backend.syntax()).ok()?;
        backend
            .replaces_weaker_files(&stronger.value)
            .map(str::to_owned)
    }
}
