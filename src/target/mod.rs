//! The backends. Each turns a [`Bound`] policy into its tool's artifact, and says what was lost.
//!
//! A backend takes `Bound` apart field by field, so that a new kind of rule does not compile until
//! every target has said what it does with it. The files beside the backends are what they share.

mod bwrap;
mod claude;
mod codex;
mod complement;
mod gaps;
mod network;
mod places;
mod seatbelt;

pub use gaps::{Direction, Gap, tolerance};
pub use places::Access;

use self::gaps::Lowering;
use crate::machine::Machine;
use crate::policy::{Bound, Os, Target};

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

pub struct Lowered {
    pub artifact: String,
    /// On the rules that the user wrote.
    pub gaps: Vec<Gap>,
    /// What holds for every policy, and the gaps of defaults, presets and built-in classes.
    pub baseline: Vec<String>,
}

pub fn lower(target: Target, bound: &Bound, machine: &dyn Machine, options: Options) -> Lowered {
    let mut lowering = Lowering::new(target, bound, machine, options);
    let artifact = match target {
        Target::Seatbelt => seatbelt::lower(&mut lowering),
        Target::Bwrap => bwrap::lower(&mut lowering),
        Target::Codex => codex::lower(&mut lowering),
        Target::Claude => claude::lower(&mut lowering),
    };
    lowering.finish(artifact)
}

/// The one system on which a target runs, if it has one.
pub fn only_os(target: Target) -> Option<Os> {
    match target {
        Target::Seatbelt => Some(Os::Macos),
        Target::Bwrap => Some(Os::Linux),
        Target::Codex | Target::Claude => None,
    }
}

pub fn scopes(target: Target) -> &'static [Scope] {
    match target {
        Target::Seatbelt | Target::Bwrap => &[Scope::Flag],
        Target::Codex => &[Scope::Flag, Scope::User, Scope::Managed],
        Target::Claude => &[Scope::Flag, Scope::User, Scope::Project, Scope::Managed],
    }
}

/// Whether the target confines an agent's commands, and not the agent.
pub fn confines_commands_only(target: Target) -> bool {
    match target {
        Target::Seatbelt | Target::Bwrap => false,
        Target::Codex | Target::Claude => true,
    }
}

pub fn extension(target: Target) -> &'static str {
    match target {
        Target::Seatbelt => "sb",
        Target::Bwrap => "sh",
        Target::Codex => "toml",
        Target::Claude => "json",
    }
}
