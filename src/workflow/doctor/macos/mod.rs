//! Whether Seatbelt holds here. The findings are meant to be pasted into a bug report.

mod pairs;
mod programs;
mod scene;
#[cfg(test)]
mod tests;

use self::scene::Scene;
use super::finding::{Finding, Health, ask};
use crate::backend::parameters::SANDBOX_EXEC;
use crate::diagnostic::cause;
use crate::host::{Layout, Machine, own_program};
use crate::pattern::AbsPath;

pub fn examine(machine: &dyn Machine) -> Vec<Finding> {
    let system = ask(&AbsPath::new("/usr/bin/sw_vers"), &["-productVersion"]);
    let system = system.map_or("no macOS".to_owned(), |version| format!("macOS {version}"));
    let (version, processor) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let mut findings =
        vec![Health::Ok.of("system", format!("fencec {version}, {system}, {processor}"))];

    let trial = ["-p", "(version 1) (allow default)", "/usr/bin/true"];
    match (ask(&AbsPath::new(SANDBOX_EXEC), &trial), own_program()) {
        (Ok(_), Some(fencec)) => findings.extend(try_out(&fencec, machine)),
        (Ok(_), None) => {
            findings.push(Health::Fault.of("seatbelt", "fencec cannot find its own program"))
        }
        (Err(why), _) => findings.push(
            Health::Fault
                .of("seatbelt", format!("sandbox-exec does not start: {why}"))
                .mended_by("start fencec on macOS, and outside any other sandbox"),
        ),
    }
    findings
}

/// Every probe goes through `fencec run`, as a user's command would.
fn try_out(fencec: &AbsPath, machine: &dyn Machine) -> Vec<Finding> {
    let scene = match Scene::new(fencec, machine.layout()) {
        Ok(scene) => scene,
        Err(error) => {
            let text = format!("cannot lay out the probes: {}", cause(&error));
            return vec![Health::Fault.of("profile", text)];
        }
    };
    // A missing right to read kills a program by a signal, so only a clean exit passes.
    let start = scene.confined("", &["/usr/bin/true"]);
    if !start.has_succeeded() {
        let text = format!("nothing starts under the real profile: {}", start.account());
        return vec![
            Health::Fault
                .of("profile", text)
                .mended_by(pairs::REPORT_IT),
        ];
    }
    let mut findings =
        vec![Health::Ok.of("profile", "the real profile loads, and a program starts")];
    findings.extend(pairs::examine(&scene));
    findings.extend(programs::examine(&scene, machine));
    findings
}

/// `text` without the user's name, and without the paths that are theirs.
pub fn impersonal(text: &str, layout: &Layout) -> String {
    let mut text = text.to_owned();
    let mut folders = [(&layout.workspace, "."), (&layout.home, "~")];
    if layout.home.is_within(&layout.workspace) {
        folders.reverse();
    }
    for (folder, stand_in) in folders
        .into_iter()
        .filter(|(folder, _)| folder.names().count() > 1)
    {
        text = text.replace(folder.as_str(), stand_in);
    }
    // Each user has two names of their own in `/var/folders`.
    if let Some(own) = layout.variable("TMPDIR").and_then(|temp| temp.parent())
        && let Some((_, names)) = own.as_str().split_once("/var/folders/")
    {
        text = text.replace(names, "…");
    }
    let user = layout.variables.get("USER").map_or("", String::as_str);
    let names = text.split('/').map(|name| {
        if name == user && !name.is_empty() {
            "<user>"
        } else {
            name
        }
    });
    Vec::from_iter(names).join("/")
}
