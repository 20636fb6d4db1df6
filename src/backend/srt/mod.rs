//! sandbox-runtime: the settings of `srt`, which confines one command and all that it starts.

mod files;
mod gap_kinds;
mod import;
mod lower;
mod model;
mod network;
mod protected;
mod requests;
mod settings;
mod variables;
mod versions;

use serde_json::Value;

use super::interface::Dependency;
use super::lowering::Lowering;
use super::{
    Artifact, Backend, Fitting, GapKind, Import, Model, Scope, SettingsFile, Syntax, Tool, Trial,
    lists,
};
use crate::host::{Layout, Machine};
use crate::pattern::AbsPath;

const RIPGREP: Dependency = Dependency {
    program: "rg",
    package: "ripgrep",
};

pub struct Srt;

impl Backend for Srt {
    fn name(&self) -> &'static str {
        "srt"
    }

    fn syntax(&self) -> Syntax {
        Syntax::Json
    }

    fn gap_kinds(&self) -> &'static [GapKind] {
        gap_kinds::ALL
    }

    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
        lower::lower(cx)
    }

    fn manual(&self) -> &'static str {
        include_str!("../../../book/src/targets/srt.md")
    }

    fn reads_settings(&self) -> bool {
        true
    }

    fn model(&self, text: &str, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        model::model(text, machine)
    }

    fn prepare_import(
        &self,
        file: &Value,
        _: Scope,
        machine: &dyn Machine,
        import: &mut Import,
    ) -> Result<(), String> {
        import::prepare(file, machine.layout(), import);
        Ok(())
    }

    fn fit_artifact(&self, fitting: &mut Fitting) {
        fitting.keep_if("filesystem.disabled", false);
        fitting.keep_if("network.strictAllowlist", true);
        fitting.keep_if("network.allowAllUnixSockets", false);
        fitting.keep_if("allowNestedUserNamespaces", false);
    }

    fn confining_blocks(&self) -> &'static [&'static str] {
        &["filesystem", "network", "credentials"]
    }

    fn settings_files(&self, layout: &Layout) -> Vec<SettingsFile> {
        vec![SettingsFile::new(
            Scope::User,
            layout.home.join(".srt-settings.json"),
        )]
    }

    fn tool(&self) -> Tool {
        Tool {
            versions: Some(&versions::VERSIONS),
            needs: &[lists::SOCAT, RIPGREP],
            ..Tool::named("srt")
        }
    }

    fn trial(&self, program: &AbsPath, artifact: &AbsPath) -> Option<Trial> {
        Trial::prefix(&[program.as_str(), "--settings", artifact.as_str(), "--"])
    }
}
