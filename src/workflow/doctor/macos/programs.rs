//! Whether the programs that are installed here start under their presets.

use super::scene::Scene;
use crate::host::Machine;
use crate::workflow::doctor::finding::{Finding, Health};

/// A program, its arguments, and what the policy gains for it.
const TRIALS: [(&str, &[&str], &str); 11] = [
    ("git", &["--version"], ""),
    // A here-document goes through a temp file.
    ("zsh", &["-fc", "/bin/cat <<END\ntext\nEND"], ""),
    ("node", &["--version"], "use node"),
    ("bun", &["--version"], "use node"),
    (
        "python3",
        &["-c", "import multiprocessing; multiprocessing.Lock()"],
        "use python",
    ),
    ("cargo", &["--version"], "use rust"),
    ("go", &["version"], "use go"),
    ("java", &["-version"], "use java"),
    ("claude", &["--version"], "use claude"),
    ("codex", &["--version"], "use codex"),
    ("opencode", &["--version"], "use opencode"),
];

pub fn examine(scene: &Scene, machine: &dyn Machine) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, arguments, preset) in TRIALS {
        let Some(program) = machine.program(name) else {
            continue;
        };
        let outcome = scene.confined(preset, &[&[program.named.as_str()], arguments].concat());
        findings.push(if outcome.has_succeeded() {
            Health::Ok.of(name, "it starts confined")
        } else {
            Health::Note.of(name, format!("it fails confined: {}", outcome.account()))
        });
    }
    findings
}
