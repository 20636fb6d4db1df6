//! The backends. Each turns a [`Bound`] policy into its tool's artifact, and says what was lost.
//!
//! A backend takes `Bound` apart field by field, so that a new kind of rule does not compile until
//! every target has said what it does with it. The files beside the backends are what they share.

mod bwrap;
mod claude;
mod codex;
mod complement;
mod gaps;
mod lists;
mod network;
mod places;
mod seatbelt;
mod shared_gaps;
mod srt;

#[cfg(target_os = "linux")]
pub use bwrap::launch;
pub use gaps::{Direction, Gap, tolerance};
pub use places::{Access, PlaceCache};

use self::gaps::Lowering;
use crate::bind::Bound;
use crate::host::{Machine, Os};
use crate::pattern::AbsPath;
use crate::policy::Target;

/// Where an artifact for Codex or Claude Code is installed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// A file named on the tool's command line
    #[default]
    Flag,
    /// The user's own settings
    User,
    /// Settings that are committed with the project
    Project,
    /// An administrator's settings for the whole machine
    Managed,
}

impl Scope {
    pub fn is_shared(self) -> bool {
        matches!(self, Scope::Project | Scope::Managed)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub scope: Scope,
    /// A launcher filters the environment and carries an egress proxy.
    pub has_launcher: bool,
    /// For seatbelt: where the user's own proxy listens.
    pub proxy_port: Option<u16>,
    /// For bwrap: arguments as JSON instead of a script.
    pub as_json: bool,
}

pub trait Artifact {
    fn print(&self) -> String;

    /// What the real tool does with it. The error says why the tool would refuse it.
    fn model(&self, scope: Scope, machine: &dyn Machine) -> Result<Model, String>;
}

pub struct Lowered<'a> {
    pub artifact: Box<dyn Artifact + 'a>,
    /// On the rules that the user wrote.
    pub gaps: Vec<Gap>,
    pub built_in_gaps: Vec<Gap>,
    /// The baseline denies some of what the policy allows, beyond any one rule.
    pub narrows_broadly: bool,
    /// The tool's program, where the baseline shows it although the policy hides it.
    pub own_program: Option<AbsPath>,
    limits: Vec<&'static str>,
}

/// One `place_cache` may serve every target, for as long as the policy and the machine stay the same.
pub fn lower<'a>(
    target: Target,
    bound: &'a Bound,
    place_cache: &'a PlaceCache<'a>,
    machine: &'a dyn Machine,
    options: Options,
) -> Lowered<'a> {
    let mut lowering = Lowering::new(target, bound, place_cache, machine, options);
    let artifact = match target {
        Target::Seatbelt => seatbelt::lower(&mut lowering),
        Target::Bwrap => bwrap::lower(&mut lowering),
        Target::Codex => codex::lower(&mut lowering),
        Target::Claude => claude::lower(&mut lowering),
        Target::Srt => srt::lower(&mut lowering),
    };
    lowering.finish(artifact)
}

/// An artifact, or anyone's file for the same tool, read back as what the tool would enforce.
///
/// It answers for the files that exist on the machine. A wildcard that the tool expands afresh for
/// each command stays a pattern; what the tool ignores is left out.
#[derive(Clone)]
pub struct Model {
    pub commands: Bound,
    /// Claude Code's file and web tools. What they would ask the user about counts as denied.
    pub tools: Option<Bound>,
    pub remarks: Vec<Remark>,
}

impl From<Bound> for Model {
    fn from(commands: Bound) -> Self {
        Self {
            commands,
            tools: None,
            remarks: Vec::new(),
        }
    }
}

/// Something in a tool's file that its author should know.
#[derive(Clone)]
pub struct Remark {
    /// Such as `sandbox.filesystem.denyWrite[2]`.
    pub key: String,
    pub text: String,
    /// It lets commands run outside the sandbox, or a default stand that the file meant to change.
    pub is_bypass: bool,
}

/// Reads anyone's file. The error says why the tool itself would refuse the file.
pub fn model(
    target: Target,
    text: &str,
    scope: Scope,
    machine: &dyn Machine,
) -> Result<Model, String> {
    match target {
        Target::Codex => codex::model::model(text, scope, machine),
        Target::Claude => claude::model::model(text, scope, machine),
        Target::Srt => srt::model::model(text, machine),
        Target::Seatbelt | Target::Bwrap => Err(format!(
            "only files of claude, codex and srt can be read, not of {target}"
        )),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn needs_proxy(bound: &Bound, machine: &dyn Machine) -> bool {
    Lowering::new(
        Target::Seatbelt,
        bound,
        &PlaceCache::default(),
        machine,
        Options::default(),
    )
    .needs_proxy()
}

/// The one system on which a target runs, if it has one.
pub fn only_os(target: Target) -> Option<Os> {
    match target {
        Target::Seatbelt => Some(Os::Macos),
        Target::Bwrap => Some(Os::Linux),
        Target::Codex | Target::Claude | Target::Srt => None,
    }
}

pub fn scopes(target: Target) -> &'static [Scope] {
    match target {
        Target::Seatbelt | Target::Bwrap | Target::Srt => &[Scope::Flag],
        Target::Codex => &[Scope::Flag, Scope::User, Scope::Managed],
        Target::Claude => &[Scope::Flag, Scope::User, Scope::Project, Scope::Managed],
    }
}

/// Whether the target confines an agent's commands, and not the agent.
pub fn confines_commands_only(target: Target) -> bool {
    match target {
        Target::Seatbelt | Target::Bwrap | Target::Srt => false,
        Target::Codex | Target::Claude => true,
    }
}

pub fn extension(target: Target) -> &'static str {
    match target {
        Target::Seatbelt => "sb",
        Target::Bwrap => "sh",
        Target::Codex => "toml",
        Target::Claude | Target::Srt => "json",
    }
}
