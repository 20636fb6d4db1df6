//! Finds a settings file that its tool would drop in silence, and its sandbox with it.

use super::finding::{Finding, Health};
use crate::backend::Target;
use crate::host::Machine;
use crate::session::source;

pub fn examine(target: Target, machine: &dyn Machine) -> Vec<Finding> {
    let backend = target.backend();
    let mut findings = Vec::new();
    if !backend.drops_its_sandbox_in_silence() {
        return findings;
    }
    for file in backend.settings_files(machine.layout()) {
        let (Ok(text), Some(scope)) = (source::text(file.path.as_ref()), file.scope) else {
            continue;
        };
        if let Err(why) = target.read_settings(&text, scope, machine) {
            // A file that never asked for a sandbox loses none.
            let health = if text.contains("sandbox") {
                Health::Fault
            } else {
                Health::Note
            };
            let finding = health.of(backend.tool().program, format!("{}: {why}", file.path));
            findings.push(finding.mended_by("correct that value, or remove it"));
        }
    }
    findings
}
