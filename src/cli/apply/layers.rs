//! Where each tool keeps its settings.

use crate::backend::Scope;
use crate::host::{Layout, Os};
use crate::pattern::AbsPath;
use crate::policy::Target;

/// From the weakest to the strongest, each with the scope that `apply` knows it by.
pub fn layers(target: Target, layout: &Layout) -> Vec<(Option<Scope>, AbsPath)> {
    let own = |variable, usual| {
        layout
            .variable(variable)
            .unwrap_or_else(|| layout.home.join(usual))
    };
    match target {
        Target::Claude => {
            let system = if layout.os == Os::Macos {
                "/Library/Application Support/ClaudeCode"
            } else {
                "/etc/claude-code"
            };
            vec![
                (
                    Some(Scope::User),
                    own("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
                ),
                (
                    Some(Scope::Project),
                    layout.workspace.join(".claude/settings.json"),
                ),
                (None, layout.workspace.join(".claude/settings.local.json")),
                (
                    Some(Scope::Managed),
                    AbsPath::new(system).join("managed-settings.json"),
                ),
            ]
        }
        Target::Codex => vec![
            (
                Some(Scope::User),
                own("CODEX_HOME", ".codex").join("config.toml"),
            ),
            (
                Some(Scope::Flag),
                own("CODEX_HOME", ".codex").join("fence.config.toml"),
            ),
            (None, layout.workspace.join(".codex/config.toml")),
            (
                Some(Scope::Managed),
                AbsPath::new("/etc/codex/requirements.toml"),
            ),
        ],
        Target::Srt => vec![(Some(Scope::User), layout.home.join(".srt-settings.json"))],
        Target::Seatbelt | Target::Bwrap => Vec::new(),
    }
}
