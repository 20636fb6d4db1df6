//! GitHub Copilot CLI: the sandbox block of its settings, which confines the shell and which the file
//! tools follow, with a hook or managed rules for the guard rails.

mod files;
mod gap_kinds;
mod guard_rails;
mod hook;
mod lower;
mod model;
mod network;
mod path_gaps;
mod settings;
mod tree;
mod variables;

use std::path::Path;

use serde_json::json;

use super::interface::Dependency;
use super::lowering::Lowering;
use super::{
    Artifact, Backend, Conversation, Fitting, GapKind, Model, Scope, SettingsFile, Syntax, Tool,
    Trial, Version, Versions,
};
use crate::host::{Layout, Machine, Os};
use crate::pattern::AbsPath;

const VERSIONS: Versions = Versions {
    oldest: Version(1, 0, 102),
    newest: Version(1, 0, 102),
    flaws: &[],
    placeholder: None,
};

const NEEDS: &[Dependency] = &[
    Dependency {
        program: "slirp4netns",
        package: "slirp4netns",
    },
    Dependency {
        program: "iptables",
        package: "iptables",
    },
];

pub struct Copilot;

impl Backend for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn syntax(&self) -> Syntax {
        Syntax::Json
    }

    fn gap_kinds(&self) -> &'static [GapKind] {
        gap_kinds::ALL
    }

    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
        Box::new(lower::lower(cx))
    }

    fn model(&self, text: &str, scope: Scope, machine: &dyn Machine) -> Result<Model, String> {
        model::model(text, scope, machine)
    }

    fn manual(&self) -> &'static str {
        include_str!("../../../book/src/targets/copilot.md")
    }

    fn is_added_later(&self) -> bool {
        true
    }

    /// No flag names a file, so the first is the user's too.
    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Flag, Scope::User, Scope::Managed]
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

    fn usual_scope(&self, file: &Path, _: Option<&Path>) -> Scope {
        if file.ends_with("managed-settings.json") {
            Scope::Managed
        } else {
            Scope::User
        }
    }

    fn fit_artifact(&self, fitting: &mut Fitting) {
        fitting.keep_if("sandbox.enabled", true);
        fitting.keep_if("sandbox.userPolicy.network.allowOutbound", false);
        fitting.keep_if("sandbox.addCurrentWorkingDirectory", false);
    }

    fn confining_blocks(&self) -> &'static [&'static str] {
        &["sandbox", "permissions"]
    }

    fn settings_files(&self, layout: &Layout) -> Vec<SettingsFile> {
        let system = AbsPath::new(match layout.os {
            Os::Linux => "/etc/github-copilot",
            Os::Macos => "/Library/Application Support/GitHubCopilot",
        });
        vec![
            SettingsFile::new(Scope::User, users_file(layout)),
            SettingsFile::new(Scope::Managed, system.join("managed-settings.json")),
        ]
    }

    fn drops_its_sandbox_in_silence(&self) -> bool {
        true
    }

    fn answer_hook(&self, rules: &[String], call: &str) -> Result<String, String> {
        hook::answer(rules, call)
    }

    fn tool(&self) -> Tool {
        Tool {
            program: "copilot",
            versions: Some(&VERSIONS),
            needs: NEEDS,
            steered_by: &["COPILOT"],
        }
    }

    fn artifact_place(&self, layout: &Layout) -> Option<AbsPath> {
        Some(users_file(layout))
    }

    fn trial(&self, program: &AbsPath, _: &AbsPath) -> Option<Trial> {
        // `--allow-all` spares the questions, and keeps the sandbox.
        let command = [
            program.as_str(),
            "--allow-all",
            "--no-auto-update",
            "--prompt=Probe.",
        ];
        Some(Trial::Conversation(Conversation {
            command: command.map(str::to_owned).into(),
            variables: &[
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_MODEL", "probe"),
                ("COPILOT_PROVIDER_TYPE", "anthropic"),
                ("COPILOT_PROVIDER_API_KEY", "not-a-key"),
            ],
            url_variable: "COPILOT_PROVIDER_BASE_URL",
            temp_variables: &[],
            signs_of_refusal: &["sandbox is active and blocked"],
            run: |line| json!({"name": "bash", "input": {"command": line, "description": "Probe"}}),
            read: |file| json!({"name": "view", "input": {"path": file.as_str()}}),
            // `create` refuses a file that exists. Each of the scene's has one line.
            write: |file, text| {
                let input = json!({"path": file.as_str(), "old_str": "\n", "new_str": text});
                json!({"name": "edit", "input": input})
            },
        }))
    }
}

fn users_file(layout: &Layout) -> AbsPath {
    model::own_folder(layout).join("settings.json")
}
