//! What Codex enforces on commands, given anyone's configuration file.
//!
//! This models the tool, and shares no logic with the lowering that it checks. Where Codex's
//! behaviour is unknown or has no spelling in a [`Bound`], the model allows more, never less.

mod choice;
mod entries;
mod failures;
mod glob;
mod glob_scan;
mod guard_rails;
mod harmless;
mod hooks;
mod host;
mod layers;
mod macos;
mod mounts;
mod network;
mod paths;
mod remarks;
mod schema;
mod section;
#[cfg(test)]
mod tests;
mod variables;

use toml::{Table, Value};

pub use self::entries::codex_home;
pub use self::guard_rails::rules_file;

use self::choice::Choice;
use self::remarks::Remarks;
use self::section::{Result, Section};
use crate::backend::{Model, Scope};
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::policy::{Origin, Prompts, Role, Verdict};

pub fn model(text: &str, scope: Scope, machine: &dyn Machine) -> Result<Model> {
    let text = text.trim_start_matches('\u{feff}');
    let table = text.parse::<Table>().map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = 1 + text
            .bytes()
            .take(offset)
            .filter(|byte| *byte == b'\n')
            .count();
        format!("line {line}: {}", error.message())
    })?;
    let file = Section::top(&table);
    let is_managed = scope == Scope::Managed;
    let mut remarks = Remarks::default();
    check_keys(&file, scope, &mut remarks)?;

    let choice = if is_managed {
        choice::managed(&file, &mut remarks)?
    } else {
        choice::configured(&file, machine.layout(), &mut remarks)?
    };
    let case = machine.layout().case();
    let mut bound = match choice {
        Choice::Unconfined(origin) => {
            remarks.bypass(&origin.field, "commands run without a sandbox");
            Bound {
                unconfined: Some(origin.clone()),
                ..Bound::uniform(Verdict::Allow, &origin, case)
            }
        }
        Choice::Confined(profile) => {
            let nothing = Origin::built_in(Role::Default, "a Codex profile starts from no access");
            let mut bound = Bound::uniform(Verdict::Deny, &nothing, case);
            if machine.layout().os == Os::Linux {
                let text = "Codex lets commands make user namespaces";
                bound.nesting = Some(Origin::built_in(Role::Baseline, text));
            }
            let entries = entries::read(&profile, machine.layout(), &mut remarks)?;
            paths::model(entries, machine, &mut bound, &mut remarks);
            network::model(&file, &profile, scope, machine, &mut bound, &mut remarks)?;
            bound
        }
    };
    let policy = if is_managed {
        Section::EMPTY
    } else {
        file.section("shell_environment_policy")?
    };
    (bound.env, bound.sets) = variables::model(&policy, &mut remarks)?;
    bound.prompts = prompts(&file, scope)?;
    bound.guard_rails = guard_rails::model(&file, is_managed)?;
    if bound.prompts == Prompts::Keep && bound.unconfined.is_none() && !is_managed {
        report_reviewer(&file, &mut remarks)?;
    }
    Ok(Model {
        remarks: remarks.finish(),
        ..bound.into()
    })
}

/// The keys at the top, and the features.
fn check_keys(file: &Section, scope: Scope, remarks: &mut Remarks) -> Result<()> {
    let (own, other, other_file) = if scope == Scope::Managed {
        (schema::REQUIREMENTS, schema::CONFIG, "config.toml")
    } else {
        (schema::CONFIG, schema::REQUIREMENTS, "requirements.toml")
    };
    for key in file.keys() {
        if own.knows(key) || !other.knows(key) {
            own.check_key(file, key, remarks);
        } else if other.modelled.has(key) {
            remarks.bypass(
                file.field(key),
                format!("Codex ignores this key here; it belongs in {other_file}"),
            );
        }
    }
    schema::FEATURES.check(&file.section("features")?, remarks);
    Ok(())
}

fn report_reviewer(file: &Section, remarks: &mut Remarks) -> Result<()> {
    const KEY: &str = "approvals_reviewer";
    if file.string(KEY)?.is_some_and(|reviewer| reviewer != "user") {
        let text = "a model approves what asks to leave the sandbox, and the user is not asked";
        remarks.bypass(KEY, text);
    }
    Ok(())
}

fn prompts(file: &Section, scope: Scope) -> Result<Prompts> {
    let is_never = if scope == Scope::Managed {
        file.strings("allowed_approval_policies")? == ["never"]
    } else {
        file.get("approval_policy").and_then(Value::as_str) == Some("never")
    };
    Ok(if is_never {
        Prompts::Never
    } else {
        Prompts::Keep
    })
}
