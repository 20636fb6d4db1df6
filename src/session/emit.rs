//! The whole pipeline for one artifact.

use std::fs;
use std::path::Path;

use super::agent::BoundAgent;
use super::loaded::Session;
use super::outcome::{Outcome, has_error};
use crate::backend::{Direction, Options, Target};
use crate::bind::Bound;
use crate::diagnostic::{Failure, Result};
use crate::host::Machine;
use crate::pattern::AbsPath;
use crate::prove::Proved;

/// What a target's tool is to be given. It has been proved against the policy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Artifact {
    /// The very bytes that were proved.
    pub text: String,
    /// For Codex: the second file, with the rules on commands. None if there are none.
    pub rules: Option<String>,
    /// Where the target differs from the rules that the user wrote. Show them to the user.
    pub gaps: Vec<Gap>,
    /// The target's limits that hold for every policy, a sentence each.
    pub baseline: Vec<String>,
}

/// A rule that a target cannot express exactly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Gap {
    /// As a person would quote it, such as `hosts allow "a.test:443"`.
    pub rule: String,
    /// Whether the target allows more or less than the rule.
    pub direction: Direction,
    /// As `tolerate` spells it, such as `host-port`.
    pub kind: &'static str,
    /// What the target cannot do, and what happens instead.
    pub detail: String,
    /// One thing that is lost, as a sentence: "Codex lets a command create `.envrc`".
    pub example: Option<String>,
    /// A `tolerate` accepts it.
    pub is_tolerated: bool,
}

impl Gap {
    /// In order, and each once.
    pub(crate) fn list(target: Target, gaps: &[crate::backend::Gap], bound: &Bound) -> Vec<Self> {
        let mut all = Vec::new();
        for gap in gaps {
            all.push(Self {
                rule: gap.origin.text.clone(),
                direction: gap.direction,
                kind: gap.kind.name,
                detail: gap.detail.to_owned(),
                example: gap
                    .example
                    .as_ref()
                    .map(|example| format!("{} {example}", target.title())),
                is_tolerated: gap.tolerance(target.name(), &bound.tolerances).is_some(),
            });
        }
        all.sort();
        all.dedup_by(|a, b| {
            (&a.rule, a.direction, a.kind, &a.detail) == (&b.rule, b.direction, b.kind, &b.detail)
        });
        all
    }
}

impl Artifact {
    fn of(proved: &Proved, target: Target, bound: &Bound) -> Self {
        let lowered = proved.lowered();
        Self {
            text: proved.text().to_owned(),
            rules: lowered.artifact.rules_file().map(str::to_owned),
            gaps: Gap::list(target, &lowered.gaps, bound),
            baseline: lowered.baseline(),
        }
    }
}

impl Session {
    /// The artifact protects `output`, the file that it is meant for.
    pub(crate) fn artifact(
        &self,
        target: Target,
        options: Options,
        output: Option<AbsPath>,
    ) -> Result<Outcome<Artifact>> {
        let os = self.setup.os_for(Some(target), options.scope)?;
        let selected = self.selected()?;
        let machine = self.machine(os, options.scope, output.clone())?;
        let errors = self.errors(machine.layout());
        if !errors.is_empty() {
            return Ok(Outcome::failed(errors));
        }
        let agent = BoundAgent::new(
            self.policy(),
            selected.profile,
            Some(target),
            machine.as_ref(),
        );
        let missing = missing_cache_folders(agent.bound(), machine.as_ref());
        let with_caches;
        let agent = if target.backend().ignores_missing_folders(options) && !missing.is_empty() {
            missing.iter().try_for_each(make_cache_folder)?;
            with_caches = self.machine(os, options.scope, output)?;
            BoundAgent::new(
                self.policy(),
                selected.profile,
                Some(target),
                with_caches.as_ref(),
            )
        } else {
            agent
        };

        let mut reports = agent.examine();
        reports.extend(self.resolved.reports.iter().cloned());
        reports.extend(selected.note);
        let compiled = agent.compile(target, options);
        reports.extend(compiled.reports);
        let proved = compiled.value.filter(|_| !has_error(&reports));
        Ok(Outcome {
            value: proved.map(|proved| Artifact::of(&proved, target, agent.bound())),
            reports,
        })
    }
}

/// The writable folders in `@cache`. That is fencec's own, so it may make them.
fn missing_cache_folders(bound: &Bound, machine: &dyn Machine) -> Vec<AbsPath> {
    let layout = machine.layout();
    if layout.is_portable || layout.is_shared || !Path::new(layout.home.as_str()).is_dir() {
        return Vec::new();
    }
    let cache = layout.cache();
    let allows = bound.writes.list().iter().filter(|rule| rule.allows());
    let folders = allows.filter_map(|rule| rule.pattern.as_plain());
    folders
        .filter(|path| path.is_within(&cache) && machine.kind(path).is_none())
        .cloned()
        .collect()
}

fn make_cache_folder(folder: &AbsPath) -> Result<()> {
    fs::create_dir_all(folder)
        .map_err(|error| Failure::cannot(format_args!("make the cache folder {folder}"), &error))
}
