//! The agents that `run` knows, and where they keep their files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::fcntl::OFlag;
use serde_json::Value;

use crate::host::{Layout, Os};
use crate::pattern::AbsPath;
use crate::policy::Profile;

const LARGEST_FILE: u64 = 256 << 20;

/// Each has a preset of its program's name.
#[derive(Clone, Copy, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Opencode,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Copilot, Self::Opencode];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Opencode => "opencode",
        }
    }

    pub fn started_by(words: &[OsString]) -> Option<Self> {
        let program = Path::new(words.first()?).file_name()?;
        Self::ALL.into_iter().find(|agent| program == agent.name())
    }

    pub fn is_used_by(self, profile: &Profile) -> bool {
        profile
            .all(|block| &block.presets)
            .any(|preset| *preset == self.name())
    }

    /// Where it keeps its login and its records.
    pub fn folder(self, layout: &Layout) -> AbsPath {
        let (variable, usual, name) = match self {
            Self::Claude => ("CLAUDE_CONFIG_DIR", ".claude", ""),
            Self::Codex => ("CODEX_HOME", ".codex", ""),
            Self::Copilot => ("COPILOT_HOME", ".copilot", ""),
            Self::Opencode => ("XDG_DATA_HOME", ".local/share", "opencode"),
        };
        let start = layout.variable(variable);
        start.unwrap_or_else(|| layout.home.join(usual)).join(name)
    }

    /// The administrator's file, if that makes the agent start a sandbox of its own.
    pub fn demand_for_sandbox(self) -> Option<&'static str> {
        let (file, demands): (_, fn(&str) -> bool) = match self {
            Self::Claude => ("/etc/claude-code/managed-settings.json", enables_sandbox),
            Self::Codex => ("/etc/codex/requirements.toml", limits_sandbox_modes),
            Self::Copilot | Self::Opencode => return None,
        };
        let text = fs::read_to_string(file).ok()?;
        (Os::CURRENT == Os::Linux && demands(&text)).then_some(file)
    }
}

pub fn enables_sandbox(settings: &str) -> bool {
    serde_json::from_str(settings)
        .is_ok_and(|settings: Value| settings["sandbox"]["enabled"] == true)
}

fn limits_sandbox_modes(requirements: &str) -> bool {
    let keys = ["allowed_permission_profiles", "allowed_sandbox_modes"];
    let table = requirements.parse::<toml::Table>();
    table.is_ok_and(|table| keys.iter().any(|key| table.contains_key(*key)))
}

/// Empty unless a file stands there. A command may have left a FIFO.
pub fn text_of(path: &AbsPath) -> String {
    let mut options = File::options();
    let opened = options
        .read(true)
        .custom_flags(OFlag::O_NONBLOCK.bits())
        .open(path);
    let mut bytes = Vec::new();
    if let Ok(file) = opened
        && file.metadata().is_ok_and(|found| found.is_file())
    {
        let _ = file.take(LARGEST_FILE).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
