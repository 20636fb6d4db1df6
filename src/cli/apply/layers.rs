//! Where each tool keeps its settings.

use crate::machine::Site;
use crate::pattern::AbsPath;
use crate::policy::{Os, Target};
use crate::target::Scope;

/// From the weakest to the strongest, each with the scope that `apply` knows it by.
pub fn layers(target: Target, site: &Site) -> Vec<(Option<Scope>, AbsPath)> {
    let own = |variable, usual| site.variable(variable).unwrap_or_else(|| site.home.join(usual));
    match target {
        Target::Claude => {
            let system =
                if site.os == Os::Macos { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
            vec![
                (Some(Scope::User), own("CLAUDE_CONFIG_DIR", ".claude").join("settings.json")),
                (Some(Scope::Project), site.workspace.join(".claude/settings.json")),
                (None, site.workspace.join(".claude/settings.local.json")),
                (Some(Scope::Managed), AbsPath::new(system).join("managed-settings.json")),
            ]
        }
        Target::Codex => vec![
            (Some(Scope::User), own("CODEX_HOME", ".codex").join("config.toml")),
            (Some(Scope::Flag), own("CODEX_HOME", ".codex").join("fence.config.toml")),
            (None, site.workspace.join(".codex/config.toml")),
            (Some(Scope::Managed), AbsPath::new("/etc/codex/requirements.toml")),
        ],
        Target::Srt => vec![(Some(Scope::User), site.home.join(".srt-settings.json"))],
        Target::Seatbelt | Target::Bwrap => Vec::new(),
    }
}
