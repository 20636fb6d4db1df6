//! What Codex enforces on commands, given anyone's configuration file.
//!
//! This models the tool, and shares no logic with the lowering that it checks. Where Codex's
//! behaviour is unknown or has no spelling in a [`Bound`], the model allows more, never less.

mod choice;
mod entries;
mod failures;
mod glob;
mod glob_scan;
mod host;
mod layers;
mod mounts;
mod network;
mod paths;
mod remarks;
mod section;
mod variables;

use toml::{Table, Value};

pub use self::entries::codex_home;

use self::choice::Choice;
use self::remarks::Remarks;
use self::section::{Result, Section};
use crate::backend::{Model, Scope};
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::policy::{Origin, Prompts, Role, Verdict};

/// The keys at the top that bear on the sandbox.
const CONFIG_KEYS: &[&str] = &[
    "approval_policy",
    "default_permissions",
    "features",
    "permissions",
    "sandbox_mode",
    "sandbox_workspace_write",
    "shell_environment_policy",
];
const MANAGED_KEYS: &[&str] = &[
    "allowed_approval_policies",
    "allowed_permission_profiles",
    "allowed_sandbox_modes",
    "default_permissions",
    "experimental_network",
    "permissions",
];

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
    report_stray_keys(&file, scope, &mut remarks);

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
    Ok(Model {
        commands: bound,
        tools: None,
        remarks: remarks.finish(),
    })
}

/// Keys that are misspelt, or that belong in the other kind of file.
fn report_stray_keys(file: &Section, scope: Scope, remarks: &mut Remarks) {
    let (own, foreign, other_file) = if scope == Scope::Managed {
        (MANAGED_KEYS, CONFIG_KEYS, "config.toml")
    } else {
        (CONFIG_KEYS, MANAGED_KEYS, "requirements.toml")
    };
    file.report_misspelt(own, remarks);
    for key in foreign {
        if file.has(key) && !own.contains(key) && *key != "features" {
            remarks.bypass(
                file.field(key),
                format!("Codex ignores this key here; it belongs in {other_file}"),
            );
        }
    }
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
