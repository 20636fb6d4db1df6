//! What this machine can enforce, and how to mend what it cannot.

mod finding;
mod linux;
mod macos;
mod settings;
pub mod version;

pub use self::finding::{Finding, Health};

use crate::backend::Target;
use crate::diagnostic::{Failure, Result};
use crate::host::{Layout, Machine, Os, Real, current_folder};
use crate::session::{Setup, owner};

pub fn examine(setup: &Setup) -> Result<Vec<Finding>> {
    let workspace = setup.workspace.clone().map_or_else(current_folder, Ok)?;
    let machine =
        Real::without_repository(Layout::of_this_process(setup.os(), setup.home(), workspace));
    let mut findings = match setup.os() {
        Os::Linux => linux::examine(&machine),
        Os::Macos => macos::examine(&machine),
    };
    for target in Target::ALL {
        findings.extend(version::examine(*target, &machine));
        findings.extend(settings::examine(*target, &machine));
    }
    findings.push(owner_file(setup));
    if setup.os() == Os::Macos {
        for finding in &mut findings {
            finding.reword(|text| macos::impersonal(text, machine.layout()));
        }
    }
    Ok(findings)
}

fn owner_file(setup: &Setup) -> Finding {
    let owner = match setup.owner_file() {
        Ok(Some(owner)) => owner,
        Ok(None) => {
            return Health::Ok.of("owner", "no owner file, so each policy is its own owner");
        }
        Err(Failure(why)) => {
            return Health::Fault
                .of("owner", why)
                .mended_by("make it a readable file, or remove it");
        }
    };
    let name = owner.name.clone();
    let alone = owner::alone(owner);
    match alone
        .resolved
        .reports
        .iter()
        .find(|report| report.is_error())
    {
        None => Health::Ok.of("owner", format!("{name} applies")),
        Some(error) => Health::Fault
            .of("owner", format!("{name}: {}", error.message))
            .mended_by("mend the errors that `fencec check` shows for that file"),
    }
}
