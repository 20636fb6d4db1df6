//! Probes a policy under a target's real tool, in scratch folders.

mod enforcer;
mod mock_api;
mod scene;
mod table;

pub use self::table::Table;

use self::enforcer::Enforcer;
use self::scene::Scene;
use self::table::{Actor, Judge};
use crate::backend::{Options, Scope, Target};
use crate::diagnostic::{Failure, Report, Result};
use crate::host::Os;
use crate::session::{BoundAgent, Outcome, Session, Setup};
use crate::workflow::doctor::version;

pub struct Verified {
    pub table: Table,
    /// How many written rules lie outside home and the workspace, where nothing may be laid out.
    pub unprobed_rules: usize,
    /// On a version of the tool that was not measured.
    pub note: Option<String>,
}

pub fn check_setup(setup: &Setup, target: Target) -> Result<()> {
    if setup.os_for(Some(target), Scope::Flag)? != Os::CURRENT || setup.is_portable {
        return Err(Failure(format!(
            "verify needs the real {target} on this machine, which runs {}",
            Os::CURRENT
        )));
    }
    Ok(())
}

pub fn verify(session: &Session, target: Target) -> Result<Outcome<Verified>> {
    let selected = session.selected()?;
    let real = session.this_machine()?;
    let errors = session.errors(real.layout());
    if !errors.is_empty() {
        return Ok(Outcome::failed(errors));
    }
    let enforcer = Enforcer::find(target, real.as_ref())?;
    let mut scene = Scene::new(real.layout(), target)?;
    let empty = scene.machine()?;
    scene.lay_out(
        BoundAgent::new(session.policy(), selected.profile, Some(target), &empty).bound(),
    )?;

    // Bound anew, now that the files are there.
    let machine = scene.machine()?;
    let agent = BoundAgent::new(session.policy(), selected.profile, Some(target), &machine);
    let Outcome { mut reports, value } = agent.compile(target, Options::default());
    reports.retain(Report::is_error);
    reports.extend(selected.note);
    let Some(proved) = value else {
        return Ok(Outcome::failed(reports));
    };
    let note = version::vet(target, proved.text(), real.as_ref())?;
    scene.write(&scene.artifact, proved.text())?;

    let judge = Judge {
        layout: &scene.layout,
        policy: agent.bound(),
        gaps: &proved.lowered().gaps,
    };
    let mut rows = judge.rows(
        Actor::Commands,
        &proved.model().commands,
        &enforcer.observe_commands(&scene)?,
    );
    if let Some(tools) = &proved.model().tools {
        rows.extend(judge.rows(Actor::Tools, tools, &enforcer.observe_tools(&scene)?));
    }
    Ok(Outcome::new(
        reports,
        Verified {
            table: Table { target, rows },
            unprobed_rules: scene.unprobed_rules,
            note,
        },
    ))
}
