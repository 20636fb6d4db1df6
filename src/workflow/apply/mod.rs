//! Merges an artifact into a tool's own settings file, and takes it out again.

mod document;
mod merge;
mod openings;
mod record;
mod settings;

pub use self::openings::Opening;

use self::openings::Openings;
use self::record::Merge;
use self::settings::Settings;
use crate::backend::{Options, Scope, Target};
use crate::diagnostic::Result;
use crate::host::absolute;
use crate::pattern::AbsPath;
use crate::session::{Outcome, Session, Setup, source};
use crate::workflow::doctor::version;

/// A change to a settings file. Nothing is written before [`Plan::carry_out`].
pub struct Plan {
    settings: Settings,
    /// The file as it is to be. None removes it.
    text: Option<String>,
    /// None where fencec's part is taken out.
    merge: Option<Merge>,
    pub is_needed: bool,
    pub openings: Openings,
    /// On a version of the tool that was not measured.
    pub note: Option<String>,
}

pub fn plan_merge(session: &Session, target: Target, scope: Scope) -> Result<Outcome<Plan>> {
    let machine = session.this_machine()?;
    let settings = Settings::find(target, scope, machine.as_ref())?;
    let original = settings.original()?;
    let options = Options::for_scope(settings.artifact_scope());
    let Outcome { reports, value } =
        session.artifact(target, options, Some(settings.file.clone()))?;
    let Some(artifact) = value else {
        return Ok(Outcome::failed(reports));
    };

    let mut document = settings.parse(original.as_deref())?;
    let steps = merge::merge(&mut document, &settings.parse(Some(&artifact.text))?.value)
        .ok_or_else(|| settings.refusal("its shape takes no merge"))?;
    let merged = document.text();
    let current = settings.parse(settings.current.as_deref())?;
    let plan = Plan {
        note: version::vet(target, &artifact.text, machine.as_ref())?,
        openings: openings::find(&settings, &artifact.text, &merged, machine.as_ref())?,
        is_needed: !merge::is_same(&current.value, &settings.parse(Some(&merged))?.value),
        merge: Some(Merge::new(steps, original.as_deref(), &merged)),
        text: Some(merged),
        settings,
    };
    Ok(Outcome::new(reports, plan))
}

/// It reads no policy, so it works when that is broken or gone.
pub fn plan_removal(setup: &Setup, target: Target, scope: Scope) -> Result<Plan> {
    let mut session = Session::empty(setup);
    session.found_in = source::find()
        .ok()
        .and_then(|policy| absolute(&policy).ok()?.parent());
    let settings = Settings::find(target, scope, session.this_machine()?.as_ref())?;
    Ok(Plan {
        text: settings.original()?,
        merge: None,
        is_needed: settings.has_our_part(),
        openings: Openings::default(),
        note: None,
        settings,
    })
}

impl Plan {
    pub fn file(&self) -> &AbsPath {
        &self.settings.file
    }

    pub fn difference(&self) -> String {
        self.settings.difference_to(self.text.as_deref())
    }

    pub fn carry_out(&mut self) -> Result<()> {
        self.settings
            .replace(self.text.as_deref(), self.merge.clone())
    }
}
