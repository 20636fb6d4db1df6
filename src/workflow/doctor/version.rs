//! Asks an installed tool for its version, and holds that against what was measured.

use std::fs;

use serde_json::Value;

use super::finding::{Finding, Health, ask};
use crate::backend::{Flaw, Target, Version, Versions};
use crate::diagnostic::{Failure, Result};
use crate::host::{Machine, Os, Program};
use crate::pattern::AbsPath;

enum Standing {
    Missing,
    /// It does not start, or names no version. The text says which.
    Mute(String),
    Measured(Version),
    Unmeasured(Version),
    /// The text names what is lost.
    Flawed(Version, String),
}

/// The error says why there is no answer.
fn ask_version(program: &Program, versions: &Versions) -> std::result::Result<Version, String> {
    let said =
        ask(&program.named, &["--version"]).map_err(|why| format!("it does not start: {why}"))?;
    match Version::find_in(&said) {
        Some(version) if Some(version) == versions.placeholder => version_of_package(&program.real)
            .ok_or(format!("older versions all call themselves {version}")),
        Some(version) => Ok(version),
        None => Err(format!("it names no version: {said}")),
    }
}

/// Of the npm package that holds `program`.
fn version_of_package(program: &AbsPath) -> Option<Version> {
    let mut files = program
        .ancestors()
        .map(|folder| folder.join("package.json"));
    let text = files.find_map(|file| fs::read_to_string(&file).ok())?;
    let package: Value = text.parse().ok()?;
    Version::find_in(package["version"].as_str()?)
}

/// Without an `artifact`, every flaw counts.
fn standing(
    target: Target,
    versions: &Versions,
    artifact: Option<&str>,
    machine: &dyn Machine,
) -> Standing {
    let Some(program) = machine.program(target.backend().tool().program) else {
        return Standing::Missing;
    };
    let version = match ask_version(&program, versions) {
        Ok(version) => version,
        Err(why) => return Standing::Mute(why),
    };
    let flaws = versions.flaws_for(artifact);
    let flaws: Vec<&Flaw> = flaws.filter(|flaw| version < flaw.mended_in).collect();
    if let Some(mended_in) = flaws.iter().map(|flaw| flaw.mended_in).max() {
        let losses = Vec::from_iter(flaws.iter().map(|flaw| flaw.loss)).join("; ");
        Standing::Flawed(
            version,
            format!("{version} is too old: {losses}. That takes {mended_in} or later"),
        )
    } else if (versions.oldest..=versions.newest).contains(&version) {
        Standing::Measured(version)
    } else {
        Standing::Unmeasured(version)
    }
}

fn outside(version: Version, versions: &Versions) -> String {
    let side = if version < versions.oldest {
        "older"
    } else {
        "newer"
    };
    format!("{version} is {side} than those on which fencec was measured, {versions}")
}

/// Refuses an installed version that is known to let `artifact` down. Returns a note on one that
/// was not measured.
pub fn vet(target: Target, artifact: &str, machine: &dyn Machine) -> Result<Option<String>> {
    let Some(versions) = target.backend().tool().versions else {
        return Ok(None);
    };
    let title = target.title();
    match standing(target, versions, Some(artifact), machine) {
        Standing::Missing | Standing::Measured(_) => Ok(None),
        Standing::Mute(why) => Ok(Some(format!(
            "the version of {title} is unknown, since {why}"
        ))),
        Standing::Unmeasured(version) => {
            Ok(Some(format!("{title} {}", outside(version, versions))))
        }
        Standing::Flawed(_, text) => Err(Failure(format!("{title} {text}"))),
    }
}

/// A sentence that names the oldest version with no known flaw under `artifact`, if any has one.
pub fn needed_by(target: Target, artifact: &str) -> Option<String> {
    let flaws = target.backend().tool().versions?.flaws_for(Some(artifact));
    let oldest = flaws.map(|flaw| flaw.mended_in).max()?;
    Some(format!(
        "this file needs {} {oldest} or later",
        target.title()
    ))
}

/// None for a part of the system.
pub fn examine(target: Target, machine: &dyn Machine) -> Option<Finding> {
    let tool = target.backend().tool();
    let (name, versions) = (tool.program, tool.versions?);
    let is_linux = machine.layout().os == Os::Linux;
    let mut needs = tool.needs.iter().filter(|_| is_linux);
    let lacking = needs.find(|need| machine.program(need.program).is_none());
    Some(match (standing(target, versions, None, machine), lacking) {
        (Standing::Missing, _) => Health::Note.of(name, "not on the PATH"),
        (Standing::Mute(why), _) => Health::Note.of(name, why),
        // What a measured version loses concerns few policies, and `apply` refuses those.
        (Standing::Flawed(version, text), _) if version >= versions.oldest => {
            Health::Note.of(name, text)
        }
        (Standing::Flawed(_, text), _) => Health::Fault
            .of(name, text)
            .mended_by(format!("update {}", target.title())),
        (Standing::Measured(version) | Standing::Unmeasured(version), Some(need)) => Health::Note
            .of(
                name,
                format!("{version}, whose sandbox needs {}", need.program),
            )
            .mended_by(format!("install the package {}", need.package)),
        (Standing::Measured(version), None) => Health::Ok.of(name, version.to_string()),
        (Standing::Unmeasured(version), None) => Health::Note
            .of(name, outside(version, versions))
            .mended_by("see whether your policy holds there, with `fencec verify`"),
    })
}
