//! The built-in classes and the presets, as fence text.

pub const CLASSES: &str = include_str!("builtin/classes.fence");
pub const LATER_MEMBERS: &str = include_str!("builtin/later-members.fence");
/// What reports call that text.
pub const LATER_MEMBERS_NAME: &str = "later-members";
/// Starts the name of each text that the first release did not have.
pub const LATER: &str = "later-";

pub struct Preset {
    pub name: &'static str,
    pub text: &'static str,
    /// It is for running that agent itself confined, and means nothing to the agent's own settings.
    pub runs_an_agent: bool,
    /// What it has gained since the first release, as names and texts. So that no older policy
    /// changes its meaning, an `allow` there only lifts `mode strict`, and a `set` gives way.
    pub later: &'static [(&'static str, &'static str)],
}

macro_rules! preset {
    ($name:literal $(+ $later:literal)*) => {
        Preset {
            name: $name,
            text: include_str!(concat!("builtin/presets/", $name, ".fence")),
            runs_an_agent: false,
            later: &[$((
                concat!("later-", $later),
                include_str!(concat!("builtin/presets/later/", $later, ".fence")),
            )),*],
        }
    };
}

impl Preset {
    const fn for_agent(self) -> Self {
        Self {
            runs_an_agent: true,
            ..self
        }
    }
}

pub const PRESETS: &[Preset] = &[
    preset!("node" + "node" + "mise"),
    preset!("python" + "python" + "mise"),
    preset!("rust"),
    preset!("go" + "mise"),
    preset!("java" + "mise"),
    preset!("cabane"),
    preset!("no-push"),
    preset!("claude").for_agent(),
    preset!("codex").for_agent(),
    preset!("copilot").for_agent(),
    preset!("opencode").for_agent(),
];
