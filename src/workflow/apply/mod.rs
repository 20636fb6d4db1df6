//! Merges an artifact into a tool's own settings file, and takes it out again.

mod document;
mod lock;
mod loosened;
mod merge;
mod opening;
mod openings;
mod own_import;
mod record;
mod rules_file;
mod settings;

pub use self::lock::Purpose;
pub use self::opening::Opening;

use self::openings::Judge;
use self::own_import::is_own_import;
use self::record::Merge;
use self::rules_file::RulesFile;
use self::settings::Settings;
use crate::backend::{Fitting, Options, Scope, Target};
use crate::diagnostic::{Failure, Result};
use crate::host::absolute;
use crate::pattern::AbsPath;
use crate::session::{BoundAgent, Outcome, Session, Setup, source};
use crate::workflow::doctor::version;

/// An artifact depends on which paths exist, and the first write may make some.
const MOST_WRITES: usize = 3;

/// A change to a settings file, on which it holds the lock. Nothing is written before
/// [`Plan::carry_out`].
pub struct Plan {
    settings: Settings,
    /// The file as it is to be. None removes it.
    text: Option<String>,
    /// None where fencec's part is taken out.
    merge: Option<Merge>,
    changes_settings: bool,
    rules: Option<RulesFile>,
    pub findings: Findings,
}

/// Where the merged file is not just the policy.
#[derive(Default)]
pub struct Findings {
    /// What it opens beyond the policy, or beyond the file as it was.
    pub refused: Vec<Opening>,
    /// The same, with the user's consent.
    pub accepted: Vec<Opening>,
    /// What the tool's other files open, and stray keys.
    pub warnings: Vec<Opening>,
    /// On the file's keys that stay or are set aside, and on the tool's version.
    pub notes: Vec<String>,
}

pub struct Request {
    pub target: Target,
    pub scope: Scope,
    pub purpose: Purpose,
    /// Consent to every opening.
    pub keeps_wider: bool,
}

pub fn plan_merge(session: &Session, request: &Request) -> Result<Outcome<Plan>> {
    let machine = session.this_machine()?;
    let settings = Settings::find(
        request.target,
        request.scope,
        machine.as_ref(),
        request.purpose,
    )?;
    plan_for(settings, session, request)
}

fn plan_for(settings: Settings, session: &Session, request: &Request) -> Result<Outcome<Plan>> {
    let target = settings.target;
    let output = Some(settings.file.clone());
    let original = settings.original()?;
    let options = Options::for_scope(settings.artifact_scope());
    let Outcome { reports, value } = session.artifact(target, options, output.clone())?;
    let Some(artifact) = value else {
        return Ok(Outcome::failed(reports));
    };

    let mut document = settings.parse(original.as_deref())?;
    let own = document.value.clone();
    let mut fitting = Fitting::new(&own, settings.parse(Some(&artifact.text))?.value);
    target.backend().fit_artifact(&mut fitting);
    let steps = merge::merge_fitted(&mut document, &fitting)
        .ok_or_else(|| settings.refusal("its shape takes no merge"))?;
    let merged = document.text();

    let machine = session.machine(session.setup.os(), Scope::Flag, output)?;
    let profile = session.selected()?.profile;
    let policy = BoundAgent::new(session.policy(), profile, Some(target), machine.as_ref());
    let judge = Judge::new(&settings, &artifact.text, policy.bound(), machine.as_ref())?;
    let mut refused = judge.in_the_file(&merged)?;
    let mut warnings = judge.elsewhere(&merged, &refused);
    warnings.extend(refused.extract_if(.., |opening| opening.is_stray));
    refused.extend(judge.loosened(original.as_deref(), &merged, &steps)?);

    let was_accepted = |opening: &mut Opening| settings.accepted().contains(&opening.cause);
    let mut accepted = Vec::from_iter(refused.extract_if(.., was_accepted));
    if !refused.is_empty()
        && (request.keeps_wider || is_own_import(session, &settings, machine.layout())?)
    {
        accepted.append(&mut refused);
    }
    let mut notes = notes_on(&fitting, &settings.file);
    notes.extend(version::vet(target, &artifact.text, machine.as_ref())?);
    let current = settings.parse(settings.current.as_deref())?;
    let plan = Plan {
        rules: RulesFile::plan(&settings, machine.layout(), artifact.rules.as_deref())?,
        changes_settings: !merge::is_same(&current.value, &settings.parse(Some(&merged))?.value),
        merge: Some(Merge::new(steps, original.as_deref(), &merged)),
        text: Some(merged),
        findings: Findings {
            refused,
            accepted,
            warnings,
            notes,
        },
        settings,
    };
    Ok(Outcome::new(reports, plan))
}

fn notes_on(fitting: &Fitting, file: &AbsPath) -> Vec<String> {
    let stricter = fitting.stricter.iter();
    let set_aside = fitting.set_aside.iter();
    stricter
        .map(|key| format!("{file}: {key} is stricter than the policy, and stays"))
        .chain(set_aside.map(|key| format!("{file}: {key} gives way; `--remove` brings it back")))
        .collect()
}

/// It reads no policy, so it works when that is broken or gone.
pub fn plan_removal(setup: &Setup, request: &Request) -> Result<Plan> {
    let mut session = Session::empty(setup);
    session.found_in = source::find()
        .ok()
        .and_then(|policy| absolute(&policy).ok()?.parent());
    let machine = session.this_machine()?;
    let settings = Settings::find(
        request.target,
        request.scope,
        machine.as_ref(),
        request.purpose,
    )?;
    Ok(Plan {
        text: settings.original()?,
        merge: None,
        changes_settings: settings.has_our_part(),
        rules: RulesFile::plan(&settings, machine.layout(), None)?,
        findings: Findings::default(),
        settings,
    })
}

impl Plan {
    pub fn file(&self) -> &AbsPath {
        &self.settings.file
    }

    pub fn difference(&self) -> String {
        let rules = self.rules.as_ref().map(RulesFile::difference);
        self.settings.difference_to(self.text.as_deref()) + &rules.unwrap_or_default()
    }

    pub fn is_needed(&self) -> bool {
        self.changes_settings || self.rules.is_some()
    }

    /// Even where the file needs no change, its record may.
    pub fn carry_out(&mut self) -> Result<()> {
        let accepted = self.findings.accepted.iter();
        self.settings
            .accept(accepted.map(|opening| opening.cause.clone()).collect())?;
        self.rules.iter().try_for_each(RulesFile::carry_out)?;
        if self.changes_settings {
            self.settings
                .replace(self.text.as_deref(), self.merge.clone())?;
        }
        Ok(())
    }

    /// Carries out a merge, and plans it again until the file is up to date.
    pub fn carry_out_fully(mut self, session: &Session, request: &Request) -> Result<()> {
        let file = self.file().clone();
        for _ in 0..=MOST_WRITES {
            self.carry_out()?;
            if !self.is_needed() {
                return Ok(());
            }
            match plan_for(self.settings, session, request)?.value {
                Some(next) if next.findings.refused.is_empty() => self = next,
                _ => break,
            }
        }
        Err(Failure(format!(
            "{file} was written, but is not up to date; `apply --check` shows why"
        )))
    }
}
