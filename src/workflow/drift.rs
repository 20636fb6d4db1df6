//! Whether the vendors' managed settings still say what the machine's owner file does.

use std::path::Path;

use super::apply::{self, Purpose, Request};
use super::doctor::{Finding, Health};
use crate::backend::{Scope, Target};
use crate::diagnostic::{Failure, Result};
use crate::pattern::AbsPath;
use crate::session::{Session, Setup, source};

const TOPIC: &str = "managed";

/// `policy` is the one that the managed settings came from, if it was more than the owner file.
pub fn examine(setup: &Setup, policy: Option<&Path>) -> Vec<Finding> {
    // A faulty owner file has a finding of its own.
    let Ok(Some(session)) = load(setup, policy) else {
        return Vec::new();
    };
    let machine = match session.this_machine() {
        Ok(machine) => machine,
        Err(Failure(why)) => {
            return vec![Health::Note.of(TOPIC, format!("cannot be judged: {why}"))];
        }
    };
    let drift = if session.policy().requires_owner {
        Health::Fault
    } else {
        Health::Note
    };
    let mut findings = Vec::new();
    for &target in Target::ALL {
        let mut files = target
            .backend()
            .settings_files(machine.layout())
            .into_iter();
        let Some(file) = files
            .find(|own| own.scope == Some(Scope::Managed))
            .map(|own| own.path)
        else {
            continue;
        };
        let fix =
            format!("as root, in /etc/fencec: fencec apply --target {target} --scope managed");
        if machine.kind(&file).is_none() {
            let text = format!("{target} has no {file}, so without fencec nothing binds it");
            let is_installed = machine.program(target.backend().tool().program).is_some();
            findings.extend(is_installed.then(|| Health::Note.of(TOPIC, text).mended_by(fix)));
            continue;
        }
        findings.push(match difference(&session, target) {
            Ok(None) => Health::Ok.of(TOPIC, format!("{file} is up to date")),
            Ok(Some(how)) => drift
                .of(TOPIC, format!("{file} has drifted: {how}"))
                .mended_by(fix),
            Err(Failure(why)) => drift.of(TOPIC, format!("{file} cannot be judged: {why}")),
        });
    }
    findings
}

fn load(setup: &Setup, policy: Option<&Path>) -> Result<Option<Session>> {
    // Managed settings are the same for every workspace, and `doctor` may start anywhere.
    let setup = Setup {
        workspace: AbsPath::new(source::MACHINES_OWNER_FILE).parent(),
        agent: None,
        ..setup.clone()
    };
    let owner = setup.owner_file()?;
    let Some(owner) = owner.filter(|own| source::is_machines_owner_file(&own.key)) else {
        return Ok(None);
    };
    match policy {
        Some(_) => Session::load(&setup, policy).map(Some),
        None => Ok(Some(Session::without_policy(&setup, owner))),
    }
}

fn difference(session: &Session, target: Target) -> Result<Option<String>> {
    let request = Request {
        target,
        scope: Scope::Managed,
        purpose: Purpose::Look,
        keeps_wider: false,
    };
    let plan = apply::plan_merge(session, &request)?.value;
    let plan =
        plan.ok_or_else(|| Failure(format!("the owner file does not compile for {target}")))?;
    let opening = plan.findings.refused.first();
    let outdated = plan
        .is_needed()
        .then(|| "it is not as `apply` would write it".to_owned());
    Ok(opening.map(|own| own.cause.clone()).or(outdated))
}
