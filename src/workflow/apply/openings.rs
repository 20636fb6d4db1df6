//! What a tool's own keys open beyond the policy, in the merged file and in the tool's other files.

use std::collections::{BTreeMap, BTreeSet};

use super::document::Document;
use super::loosened;
use super::merge::{self, Step};
use super::opening::{Opening, rule_with_key};
use super::settings::{self, Settings};
use crate::backend::{Model, Scope, UNKNOWN, without_index};
use crate::bind::{Bound, Rules, Topic};
use crate::diagnostic::{Failure, Result};
use crate::host::{Layout, Machine, Portable};
use crate::pattern::{AbsPath, Pattern};
use crate::policy::Origin;
use crate::workflow::diff::changes::{self, Change};

/// Each cause, with an example if it is a rule.
type Opened = BTreeMap<String, Option<String>>;
/// The error says why a text cannot be judged.
type Judgement<T> = std::result::Result<T, String>;

pub struct Judge<'a> {
    settings: &'a Settings,
    machine: &'a dyn Machine,
    policy: &'a Bound,
    /// What the tool would do with the artifact alone.
    artifact: Model,
}

impl<'a> Judge<'a> {
    pub fn new(
        settings: &'a Settings,
        artifact: &str,
        policy: &'a Bound,
        machine: &'a dyn Machine,
    ) -> Result<Self> {
        let scope = settings.artifact_scope();
        let artifact = settings.target.read_settings(artifact, scope, machine);
        Ok(Self {
            settings,
            machine,
            policy,
            artifact: artifact.map_err(Failure)?,
        })
    }

    pub fn in_the_file(&self, merged: &str) -> Result<Vec<Opening>> {
        let opened = self
            .opened_by(merged)
            .map_err(|why| self.settings.refusal(&why))?;
        let mut openings = openings(&self.settings.file, opened);
        let confining = self.settings.target.backend().confining_blocks();
        for opening in &mut openings {
            let key = opening.cause.strip_suffix(UNKNOWN);
            let block = key.and_then(|key| key.split(['.', ':']).next());
            opening.is_stray = block.is_some_and(|block| !confining.contains(&block));
        }
        Ok(openings)
    }

    /// A file that the tool would not load denied nothing.
    pub fn loosened(
        &self,
        original: Option<&str>,
        merged: &str,
        steps: &[Step],
    ) -> Result<Vec<Opening>> {
        // A rule says the same whether or not its path exists.
        let machine = Portable::new(Layout {
            is_portable: true,
            ..self.machine.layout().clone()
        });
        let Some(Ok(before)) = original.map(|text| self.model(text, &machine)) else {
            return Ok(Vec::new());
        };
        let after = self
            .model(merged, &machine)
            .map_err(|why| self.settings.refusal(&why))?;
        let workspace = &self.machine.layout().workspace;
        let found = loosened::find(&before.commands, &after.commands, steps, workspace)
            .map_err(|error| self.settings.refusal(&error.to_string()))?;
        let found = found
            .into_iter()
            .map(|(cause, example)| (cause, Some(example)));
        Ok(openings(&self.settings.file, found.collect()))
    }

    /// Beyond the `own` openings of the merged file.
    pub fn elsewhere(&self, merged: &str, own: &[Opening]) -> Vec<Opening> {
        let backend = self.settings.target.backend();
        let mut all = Vec::new();
        let mut is_stronger = false;
        for other in backend.settings_files(self.machine.layout()) {
            if other.scope == Some(self.settings.scope) {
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
                self.opened_by_both(merged, &text)
            } else {
                self.opened_by_both(&text, merged)
            };
            let mut found = found.unwrap_or_else(|why| Opened::from([(why, None)]));
            if is_stronger {
                found.extend(self.replacement_by(&text).map(|why| (why, None)));
            }
            found.retain(|cause, _| own.iter().all(|known| known.cause != *cause));
            all.extend(openings(&other.path, found));
        }
        all
    }

    fn model(&self, text: &str, machine: &dyn Machine) -> Judgement<Model> {
        let scope = self.settings.artifact_scope();
        self.settings.target.read_settings(text, scope, machine)
    }

    /// An artifact often allows less than its policy. A key that makes up for that opens nothing.
    fn opened_by(&self, text: &str) -> Judgement<Opened> {
        let model = self.model(text, self.machine)?;
        let mut beyond_artifact =
            changes::of_models(&self.artifact, &model).map_err(|error| error.to_string())?;
        // The file's own rules on commands and tools spare a question at most, and no deny gives way.
        beyond_artifact.retain(|change| {
            change.opens && change.topic != Topic::Set && !change.is_about_a_guard_rail()
        });

        let provided =
            BTreeSet::from_iter(self.policy.provisions().iter().map(ToString::to_string));
        let mut opened = Opened::new();
        let mut rules = BTreeSet::new();
        for change in beyond_artifact {
            match change.after {
                Some(rule) => rules.extend([(change.topic, rule)]),
                None if provided.contains(&change.example) => {}
                None => opened.extend(
                    causes_of(&change, &model)
                        .into_iter()
                        .map(|cause| (cause, None)),
                ),
            }
        }
        if rules.is_empty() {
            return Ok(opened);
        }
        for bound in model.tools.iter().chain([&model.commands]) {
            for change in
                changes::of_commands(self.policy, bound).map_err(|error| error.to_string())?
            {
                let Some(rule) = change.after.filter(|_| change.opens) else {
                    continue;
                };
                if rules.contains(&(change.topic, rule.clone())) {
                    let origin = origins(bound).find(|origin| origin.text == rule);
                    let rule = origin.map_or(rule, rule_with_key);
                    let cause = format!("{rule} lets it {}", change.topic);
                    opened.entry(cause).or_insert(Some(change.example));
                }
            }
        }
        Ok(opened)
    }

    fn opened_by_both(&self, weaker: &str, stronger: &str) -> Judgement<Opened> {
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

fn openings(file: &AbsPath, opened: Opened) -> Vec<Opening> {
    let opening = |(cause, example)| Opening {
        file: file.clone(),
        cause,
        example,
        is_stray: false,
    };
    opened.into_iter().map(opening).collect()
}

/// A change that no rule makes, after each key that does.
fn causes_of(change: &Change, model: &Model) -> Vec<String> {
    let bound = &model.commands;
    let remarks = model
        .remarks
        .iter()
        .filter(|remark| remark.text == change.example);
    let keys: Vec<&String> = match change.topic {
        Topic::Listen => bound
            .listens
            .iter()
            .map(|listen| &listen.origin.field)
            .collect(),
        Topic::Mask => bound.masks.iter().map(|mask| &mask.origin.field).collect(),
        Topic::Grant => bound.nesting.iter().map(|origin| &origin.field).collect(),
        _ => remarks.map(|remark| &remark.key).collect(),
    };
    let mut causes = Vec::from_iter(
        keys.iter()
            .map(|key| format!("{}: {}", without_index(key), change.example)),
    );
    if causes.is_empty() {
        causes.push(change.example.clone());
    }
    causes
}

fn origins(bound: &Bound) -> impl Iterator<Item = &Origin> {
    fn of<P: Pattern>(rules: &Rules<P>) -> impl Iterator<Item = &Origin> {
        let all = rules.list().iter().chain([rules.fallback()]);
        all.map(|rule| rule.origin.as_ref())
    }
    let paths = [&bound.reads, &bound.writes, &bound.sockets]
        .into_iter()
        .flat_map(of);
    paths
        .chain(of(&bound.hosts))
        .chain(of(&bound.env))
        .chain(of(&bound.services))
}
