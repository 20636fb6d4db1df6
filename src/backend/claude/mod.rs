//! Claude Code: the sandbox block, which confines Bash, and the permission rules, which govern the
//! file and web tools. Each rule is said to both, and each permission rule reaches Bash as well.

mod apply;
mod baseline;
mod bash;
mod built_in;
mod gap_kinds;
mod guard_rails;
mod import;
mod lower;
mod model;
mod nesting;
mod network;
mod settings;
mod spelling;
mod tools;
mod variables;
mod versions;
mod web_fetch;

use std::path::Path;

use serde_json::{Value, json};

use super::lowering::Lowering;
use super::{
    Artifact, Backend, Conversation, Fitting, GapKind, Import, Model, Scope, SettingsFile, Syntax,
    Tool, Trial, lists,
};
use crate::host::{Layout, Machine, Os};
use crate::pattern::AbsPath;

pub struct Claude;

impl Backend for Claude {
    fn name(&self) -> &'static str {
        "claude"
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
        include_str!("../../../book/src/targets/claude.md")
    }

    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Flag, Scope::User, Scope::Project, Scope::Managed]
    }

    fn confines_commands_only(&self) -> bool {
        true
    }

    fn has_agent_tools(&self) -> bool {
        true
    }

    fn reads_settings(&self) -> bool {
        true
    }

    fn model(&self, text: &str, scope: Scope, machine: &dyn Machine) -> Result<Model, String> {
        model::model(text, scope, machine)
    }

    fn usual_scope(&self, file: &Path, home: Option<&Path>) -> Scope {
        if file.ends_with("managed-settings.json") {
            return Scope::Managed;
        }
        match file.parent().filter(|folder| folder.ends_with(".claude")) {
            Some(folder) if folder.parent() == home => Scope::User,
            Some(_) => Scope::Project,
            None => Scope::Flag,
        }
    }

    fn prepare_import(
        &self,
        file: &Value,
        scope: Scope,
        machine: &dyn Machine,
        import: &mut Import,
    ) -> Result<(), String> {
        import::prepare(file, scope, machine, import)
    }

    fn fit_artifact(&self, fitting: &mut Fitting) {
        apply::fit(fitting);
    }

    fn confining_blocks(&self) -> &'static [&'static str] {
        &["sandbox", "permissions"]
    }

    fn settings_files(&self, layout: &Layout) -> Vec<SettingsFile> {
        let own = layout
            .variable("CLAUDE_CONFIG_DIR")
            .unwrap_or_else(|| layout.home.join(".claude"));
        let project = layout.workspace.join(".claude");
        let system = AbsPath::new(match layout.os {
            Os::Linux => "/etc/claude-code",
            Os::Macos => "/Library/Application Support/ClaudeCode",
        });
        vec![
            SettingsFile::new(Scope::User, own.join("settings.json")),
            SettingsFile::new(Scope::Project, project.join("settings.json")),
            SettingsFile::new(None, project.join("settings.local.json")),
            SettingsFile::new(Scope::Managed, system.join("managed-settings.json")),
        ]
    }

    fn tool(&self) -> Tool {
        Tool {
            program: "claude",
            versions: Some(&versions::VERSIONS),
            needs: &[lists::SOCAT],
            steered_by: &["CLAUDE", "ANTHROPIC"],
        }
    }

    fn trial(&self, program: &AbsPath, artifact: &AbsPath) -> Option<Trial> {
        let command = [
            program.as_str(),
            "--settings",
            artifact.as_str(),
            "--print",
            "Probe.",
        ];
        Some(Trial::Conversation(Conversation {
            command: command.map(str::to_owned).into(),
            variables: &[
                ("ANTHROPIC_API_KEY", "not-a-key"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ],
            url_variable: "ANTHROPIC_BASE_URL",
            temp_variables: &["TMPDIR", "CLAUDE_CODE_TMPDIR"],
            signs_of_refusal: &[],
            run: |line| json!({"name": "Bash", "input": {"command": line}}),
            read: |file| json!({"name": "Read", "input": {"file_path": file.as_str()}}),
            write: |file, text| {
                let input = json!({"file_path": file.as_str(), "content": text});
                json!({"name": "Write", "input": input})
            },
        }))
    }
}
