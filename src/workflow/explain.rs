//! Answers questions for a target instead of the policy, and says why an answer is what it is.

use std::path::Path;

use crate::backend::{Model, Options, Scope, Target};
use crate::diagnostic::{Failure, Result, Sources, printable};
use crate::host::Machine;
use crate::policy::{Action, Role};
use crate::session::{Answer, BoundAgent, Session, source};

/// What the tool would enforce on `machine`: with its own `file`, or else with the policy's artifact.
pub fn model(
    session: &Session,
    target: Target,
    scope: Scope,
    file: Option<&Path>,
    machine: &dyn Machine,
) -> Result<Model> {
    if let Some(file) = file {
        return source::model(target, file, scope, machine);
    }
    // A shared artifact is made with less knowledge of the machine than it then meets.
    let maker = session.machine(machine.layout().os, scope, None)?;
    let agent = BoundAgent::new(
        session.policy(),
        session.selected()?.profile,
        Some(target),
        maker.as_ref(),
    );
    let options = Options::for_scope(scope);
    let candidate = agent.lower(target, options);
    target
        .read_back(candidate.lowered(), options, machine)
        .map_err(Failure)
}

/// The verdict, the rule that decides, and those that it beats.
pub fn describe(answer: &Answer, action: Action, sources: &Sources) -> String {
    let mut lines = vec![format!("{} {action} {}", answer.ruling(), answer.subject)];
    let mut rules = answer.rules.clone();
    rules.dedup_by_key(|(_, origin)| origin.id);
    // The fallback is worth naming only where it decides, or where the policy chose it.
    if rules.len() > 1 && !matches!(action, Action::Run | Action::Use) {
        rules.pop_if(|(ruling, last)| last.role == Role::Default || *ruling == answer.ruling());
    }
    if rules.is_empty() {
        lines.push("  no rule speaks of it, so the agent does as it always does".to_owned());
    }
    for (index, (_, origin)) in rules.iter().enumerate() {
        let relation = if index == 0 { "by" } else { "over" };
        lines.push(format!("  {relation:5} {}", origin.text));
        if let Some(reason) = &origin.because {
            lines.push(format!("        because \"{reason}\""));
        }
        if let Some(span) = origin.span {
            lines.push(format!(
                "        at {} ({})",
                sources.position(span),
                origin.field
            ));
        }
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
