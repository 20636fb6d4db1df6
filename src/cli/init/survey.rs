//! What a project is made of.

use std::collections::BTreeSet;

use super::registries::Registries;
use crate::host::{Kind, Machine};
use crate::pattern::AbsPath;

/// Each preset, with the files that call for it.
const LANGUAGES: [(&str, &[&str]); 5] = [
    ("node", &["package.json"]),
    (
        "python",
        &["pyproject.toml", "requirements.txt", "setup.py", "Pipfile"],
    ),
    ("rust", &["Cargo.toml"]),
    ("go", &["go.mod"]),
    ("java", &["pom.xml", "build.gradle", "build.gradle.kts"]),
];
const AGENTS: [&str; 3] = ["claude", "codex", "opencode"];
const OTHERS_WORK: [&str; 5] = ["node_modules", "target", "vendor", "venv", "third_party"];
/// Deep enough for `packages/NAME/package.json`.
const DEEPEST: usize = 3;

pub struct Survey {
    pub presets: Vec<&'static str>,
    pub registries: Registries,
    /// The names of its `.env` files.
    pub secrets: BTreeSet<String>,
    pub agents: Vec<&'static str>,
}

impl Survey {
    pub fn of(machine: &dyn Machine) -> Self {
        let files = files(machine);
        let is_used =
            |(_, names): &(_, &[&str])| files.iter().any(|file| names.contains(&file.name()));
        let presets: Vec<_> = LANGUAGES
            .into_iter()
            .filter(is_used)
            .map(|(preset, _)| preset)
            .collect();
        let tracked = BTreeSet::from_iter(machine.tracked());
        // Git shows a tracked file whatever hides it, so such a name is a template's.
        let shared: BTreeSet<&str> = files
            .iter()
            .filter(|file| tracked.contains(file))
            .map(AbsPath::name)
            .collect();
        let secrets = files
            .iter()
            .map(AbsPath::name)
            .filter(|name| is_secret(name) && !shared.contains(name));
        Self {
            registries: Registries::of(machine, &presets, &files),
            presets,
            secrets: secrets.map(str::to_owned).collect(),
            agents: AGENTS
                .into_iter()
                .filter(|agent| machine.program(agent).is_some())
                .collect(),
        }
    }
}

fn is_secret(name: &str) -> bool {
    (name == ".env" || name.starts_with(".env."))
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && ![".example", ".sample", ".template", ".dist"]
            .iter()
            .any(|end| name.ends_with(end))
}

fn files(machine: &dyn Machine) -> Vec<AbsPath> {
    let (mut files, mut folders) = (Vec::new(), vec![machine.layout().workspace.clone()]);
    for _ in 0..DEEPEST {
        for path in std::mem::take(&mut folders)
            .iter()
            .flat_map(|folder| machine.children(folder))
        {
            match machine.kind(&path) {
                Some(Kind::Folder)
                    if path.name().starts_with('.') || OTHERS_WORK.contains(&path.name()) => {}
                Some(Kind::Folder) => folders.push(path),
                _ => files.push(path),
            }
        }
    }
    files
}
