//! What each agent can do, and what a target loses.

mod places;
mod posture;
mod screen;

use serde::Serialize;

use self::posture::{Losses, Posture};
use crate::backend::{Lowered, Options, Scope, Target};
use crate::diagnostic::{Result, Severity};
use crate::host::Layout;
use crate::session::{BoundAgent, Outcome, Session};

/// Its fields, and those of its parts, are the keys of `status --format json`.
#[derive(Serialize)]
pub struct Overview {
    files: Vec<String>,
    home: String,
    workspace: String,
    agents: Vec<Posture>,
}

impl Overview {
    fn new(session: &Session, layout: &Layout, agents: Vec<Posture>) -> Self {
        Self {
            files: session
                .file_names()
                .into_iter()
                .map(str::to_owned)
                .collect(),
            home: layout.home.to_string(),
            workspace: layout.workspace.to_string(),
            agents,
        }
    }

    pub fn screen(&self) -> String {
        screen::print(&self.files, &self.workspace, &self.agents)
    }
}

/// Of the selected agent, or without one of all.
pub fn overview(
    session: &Session,
    target: Option<Target>,
    scope: Scope,
) -> Result<Outcome<Overview>> {
    let selected = session.selected()?;
    let machine = session.machine(session.setup.os_for(target, scope)?, scope, None)?;
    let mut reports = session.errors(machine.layout());
    let shown = match session.setup.agent {
        _ if !reports.is_empty() => &[],
        Some(_) => std::slice::from_ref(selected.profile),
        None => session.policy().profiles.as_slice(),
    };
    let mut postures = Vec::new();
    for profile in shown {
        let agent = BoundAgent::new(session.policy(), profile, target, machine.as_ref());
        reports.extend(
            agent
                .examine()
                .into_iter()
                .filter(|report| report.severity != Severity::Note),
        );
        let losses = target.map(|target| {
            let mut candidate = agent.lower(target, Options::for_scope(scope));
            candidate.illustrate_baseline();
            Losses::of(target, candidate.lowered(), agent.bound())
        });
        postures.push(Posture::of(&agent, losses));
    }
    reports.extend(selected.note);
    Ok(Outcome::new(
        reports,
        Overview::new(session, machine.layout(), postures),
    ))
}

/// With the `limits` of this machine's launcher.
pub fn before_a_run(
    session: &Session,
    agent: &BoundAgent,
    target: Target,
    lowered: &Lowered,
    limits: &[&str],
) -> Overview {
    let mut losses = Losses::of(target, lowered, agent.bound());
    if agent.bound().unconfined.is_none() {
        losses
            .baseline
            .extend(limits.iter().map(ToString::to_string));
    }
    Overview::new(
        session,
        agent.layout(),
        vec![Posture::of(agent, Some(losses))],
    )
}
