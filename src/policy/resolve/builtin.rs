//! The built-in classes and the presets, as fence text.

pub const CLASSES: &str = include_str!("builtin/classes.fence");

pub struct Preset {
    pub name: &'static str,
    pub text: &'static str,
    /// It is for running that agent itself confined, and means nothing to the agent's own settings.
    pub runs_an_agent: bool,
}

macro_rules! preset {
    ($name:literal, $runs_an_agent:literal) => {
        Preset {
            name: $name,
            text: include_str!(concat!("builtin/presets/", $name, ".fence")),
            runs_an_agent: $runs_an_agent,
        }
    };
}

pub const PRESETS: &[Preset] = &[
    preset!("node", false),
    preset!("python", false),
    preset!("rust", false),
    preset!("go", false),
    preset!("java", false),
    preset!("cabane", false),
    preset!("claude", true),
    preset!("codex", true),
    preset!("opencode", true),
];
