//! What this machine can enforce, and how to mend what it cannot.

mod finding;
mod linux;
mod macos;

pub use self::finding::{Finding, Health};

use self::finding::ask;
use crate::backend::{Target, Tool};
use crate::diagnostic::{Failure, Result};
use crate::host::{Layout, Machine, Os, Real, current_folder};
use crate::session::{Session, Setup, source};

pub fn examine(setup: &Setup) -> Result<Vec<Finding>> {
    let workspace = setup.workspace.clone().map_or_else(current_folder, Ok)?;
    let machine =
        Real::without_repository(Layout::of_this_process(setup.os(), setup.home(), workspace));
    let mut findings = match setup.os() {
        Os::Linux => linux::examine(&machine),
        Os::Macos => macos::examine(),
    };
    for target in Target::ALL {
        let tool = target.backend().tool();
        if let Some(measured) = tool.measured_version {
            findings.push(installed(&tool, measured, &machine));
        }
    }
    findings.push(owner_file(setup));
    Ok(findings)
}

fn installed(tool: &Tool, measured: &str, machine: &dyn Machine) -> Finding {
    let name = tool.program;
    let version = match machine
        .program(name)
        .map(|program| ask(&program.real, &["--version"]))
    {
        None => return Health::Note.of(name, "not on the PATH"),
        Some(Err(why)) => return Health::Note.of(name, format!("it does not start: {why}")),
        Some(Ok(version)) => version,
    };
    let needs = if machine.layout().os == Os::Linux {
        tool.needs
    } else {
        &[]
    };
    if let Some(lacking) = needs
        .iter()
        .find(|need| machine.program(need.program).is_none())
    {
        return Health::Note
            .of(
                name,
                format!("{version}, whose sandbox needs {}", lacking.program),
            )
            .mended_by(format!("install the package {}", lacking.package));
    }
    if version.split(' ').any(|word| word == measured) {
        return Health::Ok.of(name, version);
    }
    Health::Note
        .of(
            name,
            format!("{version}, but fencec was tested with {measured}"),
        )
        .mended_by("see whether your policy holds there, with `fencec verify`")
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
    let alone = Session::new(&Setup::default(), owner, None, &source::Disk);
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
