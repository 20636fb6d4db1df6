//! The built-in classes and the presets, as fence text.

pub const CLASSES: &str = include_str!("builtin/classes.fence");
pub const LATER_MEMBERS: &str = include_str!("builtin/later-members.fence");
/// What reports call that text.
pub const LATER_MEMBERS_NAME: &str = "later-members";

pub struct Preset {
    pub name: &'static str,
    pub text: &'static str,
    /// It is for running that agent itself confined, and means nothing to the agent's own settings.
    pub runs_an_agent: bool,
    /// What that agent must be started with, to work inside a sandbox.
    pub agent_flags: &'static [&'static str],
}

macro_rules! preset {
    ($name:literal) => {
        Preset {
            name: $name,
            text: include_str!(concat!("builtin/presets/", $name, ".fence")),
            runs_an_agent: false,
            agent_flags: &[],
        }
    };
}

impl Preset {
    const fn for_agent(self, agent_flags: &'static [&'static str]) -> Self {
        Self {
            runs_an_agent: true,
            agent_flags,
            ..self
        }
    }
}

pub const PRESETS: &[Preset] = &[
    preset!("node"),
    preset!("python"),
    preset!("rust"),
    preset!("go"),
    preset!("java"),
    preset!("cabane"),
    preset!("claude").for_agent(&[]),
    // Inside, Codex can neither install its background server nor start a sandbox of its own.
    preset!("codex").for_agent(&["--no-daemon", "--sandbox", "danger-full-access"]),
    preset!("opencode").for_agent(&[]),
];
