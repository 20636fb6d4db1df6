//! Which profile, or which of the older sandbox modes, is in force.

use std::collections::HashSet;
use std::sync::Arc;

use super::remarks::Remarks;
use super::schema;
use super::section::{Result, Section, unset};
use crate::diagnostic::did_you_mean;
use crate::host::Layout;
use crate::policy::Origin;

/// From the narrowest to the widest.
const MODES: &[&str] = &["read-only", "workspace-write", "danger-full-access"];
const ENVIRONMENT: &str = "shell_environment_policy";

pub enum Choice<'a> {
    Unconfined(Arc<Origin>),
    Confined(Profile<'a>),
}

pub struct Profile<'a> {
    /// The built-in profile at the bottom, if there is one.
    pub base: Option<Base>,
    /// The file's profiles, each before the one that extends it.
    pub layers: Vec<Section<'a>>,
    /// `[sandbox_workspace_write]`, where it counts.
    pub legacy: Section<'a>,
    /// An administrator's `deny_read`.
    pub denied: Vec<(&'a str, Arc<Origin>)>,
}

pub struct Base {
    pub writes_workspace: bool,
    pub origin: Arc<Origin>,
}

impl<'a> Choice<'a> {
    fn of_mode(mode: &str, origin: Arc<Origin>, legacy: Section<'a>) -> Self {
        if mode == "danger-full-access" {
            return Self::Unconfined(origin);
        }
        let writes_workspace = mode == "workspace-write";
        let legacy = if writes_workspace {
            legacy
        } else {
            Section::EMPTY
        };
        let base = Some(Base {
            writes_workspace,
            origin,
        });
        Self::Confined(Profile {
            base,
            layers: Vec::new(),
            legacy,
            denied: Vec::new(),
        })
    }
}

/// For `config.toml`, and the files layered on it.
pub fn configured<'a>(
    file: &Section<'a>,
    layout: &Layout,
    remarks: &mut Remarks,
) -> Result<Choice<'a>> {
    let mode = file.word("sandbox_mode", MODES)?;
    let legacy = file.section("sandbox_workspace_write")?;
    schema::WORKSPACE_WRITE.check(&legacy, remarks);
    report_old_profiles(file, remarks)?;
    let has_profiles = check_profiles(file, None, remarks)?;
    let choice = match (file.string("default_permissions")?, mode) {
        (Some(name), _) => {
            if mode.is_some() {
                let text = "the profile wins within this file, but from a higher layer this \
                            setting drops it, denies included";
                remarks.bypass("sandbox_mode", text);
            }
            named(file, name)?
        }
        (None, Some(mode)) => {
            if has_profiles {
                remarks.bypass(
                    "sandbox_mode",
                    "without `default_permissions` this holds, and no profile does",
                );
            }
            Choice::of_mode(mode, file.origin("sandbox_mode"), legacy.clone())
        }
        (None, None) if has_profiles => {
            return Err("`[permissions]` needs `default_permissions`".to_owned());
        }
        (None, None) => {
            let mode = default_mode(file, layout)?;
            let origin = unset("sandbox_mode", &format!("Codex's default here, {mode}"));
            Choice::of_mode(mode, origin, legacy.clone())
        }
    };
    let is_used = matches!(&choice, Choice::Confined(profile) if !profile.legacy.is_missing());
    if !is_used && legacy.keys().next().is_some() {
        remarks.note(
            legacy.name,
            "this table counts only under `sandbox_mode = \"workspace-write\"`",
        );
    }
    Ok(choice)
}

/// The mode of a file that sets none turns on whether it trusts the workspace.
fn default_mode(file: &Section, layout: &Layout) -> Result<&'static str> {
    let project = file
        .section("projects")?
        .section(layout.workspace.as_str())?;
    let is_trusted = project.string("trust_level")? == Some("trusted");
    Ok(if is_trusted {
        "workspace-write"
    } else {
        "read-only"
    })
}

/// For `requirements.toml`.
pub fn managed<'a>(file: &Section<'a>, remarks: &mut Remarks) -> Result<Choice<'a>> {
    check_profiles(file, Some("filesystem"), remarks)?;
    let filesystem = file.section("permissions")?.section("filesystem")?;
    schema::MANAGED_FILESYSTEM.check(&filesystem, remarks);
    let denied = filesystem.items("deny_read")?;
    let default = file.string("default_permissions")?;
    let allowed = file.section("allowed_permission_profiles")?;
    for name in allowed.keys() {
        if allowed.is_on(name)? && Some(name) != default {
            remarks.bypass(
                allowed.field(name),
                "a user may choose this profile instead",
            );
        }
    }
    let mut choice = match default {
        Some(name) if !file.has("allowed_permission_profiles") => {
            remarks.bypass(
                "default_permissions",
                "without `allowed_permission_profiles` it is not forced",
            );
            named(file, name)?
        }
        Some(name) if allowed.is_on(name)? => named(file, name)?,
        Some(name) => {
            return Err(format!(
                "`allowed_permission_profiles` does not allow the default, `{name}`"
            ));
        }
        None => widest_mode(file, &denied, remarks)?,
    };
    if let Choice::Confined(profile) = &mut choice {
        profile.denied = denied;
    }
    Ok(choice)
}

/// The widest mode that a `requirements.toml` which names no profile leaves to a user.
fn widest_mode<'a>(
    file: &Section<'a>,
    denied: &[(&str, Arc<Origin>)],
    remarks: &mut Remarks,
) -> Result<Choice<'a>> {
    let modes = file.strings("allowed_sandbox_modes")?;
    let (mode, origin) = match MODES.iter().rfind(|mode| modes.contains(mode)) {
        Some(mode) => (*mode, file.origin("allowed_sandbox_modes")),
        None => (
            "danger-full-access",
            unset("default_permissions", "the file forces no profile"),
        ),
    };
    // Codex keeps a sandbox wherever it has something to hide.
    let mode = if mode == "danger-full-access" && !denied.is_empty() {
        "workspace-write"
    } else {
        mode
    };
    if mode == "workspace-write" {
        remarks.bypass(
            &origin.field,
            "a user may add writable folders and open the network",
        );
    }
    Ok(Choice::of_mode(mode, origin, Section::EMPTY))
}

/// Follows `extends` from the default profile.
fn named<'a>(file: &Section<'a>, mut name: &'a str) -> Result<Choice<'a>> {
    let profiles = file.section("permissions")?;
    let mut layers = Vec::new();
    let mut seen = HashSet::new();
    let mut origin = file.origin("default_permissions");
    let base = loop {
        match name {
            ":danger-full-access" if layers.is_empty() => return Ok(Choice::Unconfined(origin)),
            ":danger-full-access" => {
                return Err(format!("{}: no profile can extend `{name}`", origin.field));
            }
            ":read-only" | ":workspace" => {
                break Some(Base {
                    writes_workspace: name == ":workspace",
                    origin,
                });
            }
            _ if !profiles.has(name) => {
                let known: Vec<&str> = profiles
                    .keys()
                    .chain([":read-only", ":workspace"])
                    .collect();
                return Err(format!(
                    "{}: there is no profile `{name}`; {}",
                    origin.field,
                    did_you_mean(name, &known)
                ));
            }
            _ if !seen.insert(name) => {
                return Err(format!("{}: `{name}` extends itself", origin.field));
            }
            _ => {}
        }
        let layer = profiles.section(name)?;
        let parent = layer.string("extends")?;
        origin = layer.origin("extends");
        layers.push(layer);
        match parent {
            Some(parent) => name = parent,
            None => break None,
        }
    };
    layers.reverse();
    Ok(Choice::Confined(Profile {
        base,
        layers,
        legacy: Section::EMPTY,
        denied: Vec::new(),
    }))
}

/// Whether the file has any profile. `reserved` names a table of `[permissions]` that is none.
fn check_profiles(file: &Section, reserved: Option<&str>, remarks: &mut Remarks) -> Result<bool> {
    let profiles = file.section("permissions")?;
    for name in profiles.keys().filter(|name| Some(*name) != reserved) {
        let profile = profiles.section(name)?;
        if profile.has(ENVIRONMENT) {
            remarks.bypass(
                profile.field(ENVIRONMENT),
                "Codex ignores this table inside a profile; move it to the top",
            );
        }
        for key in profile.keys().filter(|key| *key != ENVIRONMENT) {
            schema::PROFILE.check_key(&profile, key, remarks);
        }
    }
    Ok(profiles.keys().next().is_some())
}

/// Codex does not read `[profiles.NAME]`: each name has a file of its own.
fn report_old_profiles(file: &Section, remarks: &mut Remarks) -> Result<()> {
    if let Some(name) = file.string("profile")? {
        return Err(format!(
            "`profile` is no longer supported; use `-p {name}` with {name}.config.toml"
        ));
    }
    let profiles = file.section("profiles")?;
    for (name, table) in profiles.pairs() {
        if table.get("sandbox_mode").is_some() || table.get("default_permissions").is_some() {
            remarks.note(
                profiles.field(name),
                format!("Codex ignores this table; move it to {name}.config.toml"),
            );
        }
    }
    Ok(())
}
