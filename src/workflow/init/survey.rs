//! What a project is made of.

use std::collections::BTreeSet;

use super::inquiry::{Inquiry, Registries};
use super::registries;
use crate::diagnostic::Result;
use crate::host::{Kind, Machine};
use crate::pattern::AbsPath;
use crate::policy::resolve::{PRESETS, Preset};

struct Language {
    preset: &'static str,
    /// The files that call for it.
    files: &'static [&'static str],
    ask_for_hosts: fn(&mut Inquiry),
}

const LANGUAGES: [Language; 5] = [
    Language {
        preset: "node",
        files: &["package.json"],
        ask_for_hosts: registries::npm,
    },
    Language {
        preset: "python",
        files: &[
            "pyproject.toml",
            "requirements.txt",
            "setup.py",
            "Pipfile",
            registries::PRE_COMMIT,
        ],
        ask_for_hosts: registries::pip,
    },
    Language {
        preset: "rust",
        files: &["Cargo.toml"],
        ask_for_hosts: registries::cargo,
    },
    Language {
        preset: "go",
        files: &["go.mod"],
        ask_for_hosts: registries::go,
    },
    Language {
        preset: "java",
        files: &["pom.xml", "build.gradle", "build.gradle.kts"],
        ask_for_hosts: registries::maven,
    },
];
const OTHERS_WORK: [&str; 5] = ["node_modules", "target", "vendor", "venv", "third_party"];
const TEMPLATE_ENDINGS: [&str; 4] = [".example", ".sample", ".template", ".dist"];
/// Deep enough for `packages/NAME/package.json`.
const DEEPEST: usize = 3;

pub struct Survey {
    pub presets: Vec<&'static str>,
    pub registries: Registries,
    /// The names of its `.env` files.
    pub secrets: BTreeSet<String>,
    /// Those that are installed.
    pub agents: Vec<&'static Preset>,
}

impl Survey {
    pub fn of(machine: &dyn Machine) -> Result<Self> {
        let files = files(machine);
        let secrets = secrets(&files, machine)?;
        let mut inquiry = Inquiry::new(machine, &files);
        let mut presets = Vec::new();
        for language in LANGUAGES {
            if files
                .iter()
                .any(|file| language.files.contains(&file.name()))
            {
                presets.push(language.preset);
                (language.ask_for_hosts)(&mut inquiry);
            }
        }
        registries::lock_files(&mut inquiry);
        registries::pre_commit(&mut inquiry);
        registries::git_remotes(&mut inquiry)?;
        let agents = PRESETS
            .iter()
            .filter(|preset| preset.runs_an_agent && machine.program(preset.name).is_some());
        Ok(Self {
            presets,
            registries: inquiry.found,
            secrets,
            agents: agents.collect(),
        })
    }
}

fn secrets(files: &[AbsPath], machine: &dyn Machine) -> Result<BTreeSet<String>> {
    let mut names: BTreeSet<&str> = files
        .iter()
        .map(AbsPath::name)
        .filter(|name| is_secret(name))
        .collect();
    if !names.is_empty() {
        // Git shows a tracked file whatever hides it, so such a name is a template's.
        let tracked = BTreeSet::from_iter(machine.tracked()?);
        for file in files.iter().filter(|file| tracked.contains(file)) {
            names.remove(file.name());
        }
    }
    Ok(names.into_iter().map(str::to_owned).collect())
}

fn is_secret(name: &str) -> bool {
    (name == ".env" || name.starts_with(".env."))
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && !TEMPLATE_ENDINGS.iter().any(|end| name.ends_with(end))
}

fn files(machine: &dyn Machine) -> Vec<AbsPath> {
    let mut files = Vec::new();
    let mut folders = vec![machine.layout().workspace.clone()];
    for _ in 0..DEEPEST {
        for path in std::mem::take(&mut folders)
            .iter()
            .flat_map(|folder| machine.children(folder))
        {
            if machine.kind(&path) != Some(Kind::Folder) {
                files.push(path);
            } else if !path.name().starts_with('.') && !OTHERS_WORK.contains(&path.name()) {
                folders.push(path);
            }
        }
    }
    files
}
