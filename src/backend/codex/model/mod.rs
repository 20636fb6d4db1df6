//! What Codex enforces on commands, given anyone's configuration file.
//!
//! This models the tool, and shares no logic with the lowering that it checks. Where Codex's behaviour
//! is unknown or has no spelling in a [`Bound`], the model allows more, never less.

mod choice;
mod entries;
mod failures;
mod glob;
mod hidden;
mod host;
mod mounts;
mod network;
mod paths;
mod section;
mod variables;

use toml::{Table, Value};

pub use self::entries::codex_home;

use self::choice::Choice;
use self::section::{Remarks, Section};
use crate::backend::{Model, Scope};
use crate::bind::Bound;
use crate::host::Machine;
use crate::policy::{Origin, Prompts, Role, Verdict};

/// The error says why Codex would refuse the file.
type Result<T> = std::result::Result<T, String>;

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
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        format!(
            "line {}: {}",
            1 + before.filter(|byte| *byte == b'\n').count(),
            error.message()
        )
    })?;
    lift_table(&table, scope, machine)
}

pub fn lift_table(table: &Table, scope: Scope, machine: &dyn Machine) -> Result<Model> {
    let (file, is_managed) = (Section::top(table), scope == Scope::Managed);
    let mut remarks = Remarks::default();
    let (own, foreign) = if is_managed {
        (MANAGED_KEYS, CONFIG_KEYS)
    } else {
        (CONFIG_KEYS, MANAGED_KEYS)
    };
    file.report_misspelt(own, &mut remarks);
    for key in foreign
        .iter()
        .filter(|key| file.has(key) && !own.contains(key) && **key != "features")
    {
        let place = if is_managed {
            "config.toml"
        } else {
            "requirements.toml"
        };
        remarks.bypass(
            file.field(key),
            format!("Codex ignores this key here; it belongs in {place}"),
        );
    }

    let choice = if is_managed {
        choice::managed(&file, &mut remarks)?
    } else {
        choice::configured(&file, machine.layout(), &mut remarks)?
    };
    let case = machine.layout().case();
    let mut bound = match choice {
        Choice::Unconfined(origin) => {
            remarks.bypass(origin.field.clone(), "commands run without a sandbox");
            Bound {
                unconfined: Some(origin.clone()),
                ..Bound::uniform(Verdict::Allow, &origin, case)
            }
        }
        Choice::Confined(profile) => {
            let nothing = Origin::built_in(Role::Default, "a Codex profile starts from no access");
            let mut bound = Bound::uniform(Verdict::Deny, &nothing, case);
            let entries = entries::read(&profile, machine.layout(), &mut remarks)?;
            paths::model(entries, machine, &mut bound, &mut remarks);
            network::model(
                &file,
                &profile,
                is_managed,
                machine,
                &mut bound,
                &mut remarks,
            )?;
            bound
        }
    };
    let policy = if is_managed {
        Section::EMPTY
    } else {
        file.section("shell_environment_policy")?
    };
    (bound.env, bound.sets) = variables::model(&policy, &mut remarks)?;
    bound.prompts = prompts(&file, is_managed)?;
    Ok(Model {
        commands: bound,
        tools: None,
        remarks: remarks.finish(),
    })
}

fn prompts(file: &Section, is_managed: bool) -> Result<Prompts> {
    let is_never = if is_managed {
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
