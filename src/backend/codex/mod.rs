//! OpenAI Codex: a permission profile, or `requirements.toml` for the managed scope.

mod apply;
mod config;
mod devices;
mod entries;
mod files;
mod gap_kinds;
mod globs;
mod guard_rails;
mod keys;
mod lower;
mod minimal;
mod model;
mod network;
mod requests;
mod spelling;
mod tree;
mod variables;
mod versions;

use std::path::Path;

use serde_json::Value;

use super::lowering::Lowering;
use super::{Artifact, Backend, Fitting, GapKind, Model, Scope, SettingsFile, Syntax, Tool, Trial};
use crate::host::{Layout, Machine};
use crate::pattern::{AbsPath, CommandPattern};
use crate::policy::GuardRail;

/// What `codex -p fence` reads.
const PROFILE_FILE: &str = "fence.config.toml";

pub struct Codex;

impl Backend for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn syntax(&self) -> Syntax {
        Syntax::Toml
    }

    fn gap_kinds(&self) -> &'static [GapKind] {
        gap_kinds::ALL
    }

    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
        lower::lower(cx)
    }

    fn manual(&self) -> &'static str {
        include_str!("../../../book/src/targets/codex.md")
    }

    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Flag, Scope::User, Scope::Managed]
    }

    fn confines_commands_only(&self) -> bool {
        true
    }

    fn reads_settings(&self) -> bool {
        true
    }

    fn model(&self, text: &str, scope: Scope, machine: &dyn Machine) -> Result<Model, String> {
        model::model(text, scope, machine)
    }

    fn rules_place(&self, layout: &Layout) -> Option<AbsPath> {
        Some(model::codex_home(layout).join("rules/fence.rules"))
    }

    fn model_rules(&self, text: &str) -> Result<Vec<GuardRail<CommandPattern>>, String> {
        model::rules_file(text)
    }

    fn usual_scope(&self, file: &Path, _: Option<&Path>) -> Scope {
        if file.ends_with("requirements.toml") {
            Scope::Managed
        } else {
            Scope::Flag
        }
    }

    fn confining_blocks(&self) -> &'static [&'static str] {
        &[
            "permissions",
            "shell_environment_policy",
            "experimental_network",
        ]
    }

    fn settings_files(&self, layout: &Layout) -> Vec<SettingsFile> {
        let folder = model::codex_home(layout);
        let system = AbsPath::new("/etc/codex");
        vec![
            SettingsFile::new(None, system.join("config.toml")),
            SettingsFile::new(Scope::User, folder.join("config.toml")),
            SettingsFile::new(Scope::Flag, folder.join(PROFILE_FILE)),
            SettingsFile::new(None, layout.workspace.join(".codex/config.toml")),
            SettingsFile::new(None, system.join("managed_config.toml")),
            SettingsFile::new(Scope::Managed, system.join("requirements.toml")),
        ]
    }

    fn fit_artifact(&self, fitting: &mut Fitting) {
        apply::fit(fitting);
    }

    fn replaces_weaker_files(&self, stronger: &Value) -> Option<&'static str> {
        stronger
            .get("sandbox_mode")
            .map(|_| "sandbox_mode replaces the whole profile")
    }

    fn tool(&self) -> Tool {
        Tool {
            versions: Some(&versions::VERSIONS),
            steered_by: &["CODEX"],
            ..Tool::named("codex")
        }
    }

    fn artifact_place(&self, layout: &Layout) -> Option<AbsPath> {
        Some(model::codex_home(layout).join(PROFILE_FILE))
    }

    fn trial(&self, program: &AbsPath, _: &AbsPath) -> Option<Trial> {
        Trial::prefix(&[program.as_str(), "sandbox", "-p", "fence", "--"])
    }
}
