//! The command line, with one file for each command.

mod apply;
mod approve;
pub mod check;
mod diff;
mod doctor;
mod emit;
mod explain;
pub mod flags;
pub mod fmt;
mod guard;
mod import;
mod init;
mod library;
mod manual;
pub mod output;
pub mod project;
mod run;
mod snapshot;
pub mod source;
mod status;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use self::library::{Error, Fence};

use self::flags::Common;
use super::lsp;

/// Compiles one sandbox policy to Seatbelt, bubblewrap, Codex, Claude Code and sandbox-runtime
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Common options")]
    common: Common,
}

const EXAMPLES: &str = "\
Examples:
  fencec init && fencec run -- make test
  fencec check
  fencec explain read ~/.ssh/id_ed25519
  fencec run -- make test
  fencec import --from claude ~/.claude/settings.json > policy.fence
  fencec apply --target codex --scope user

Exit status: 0 fine; 1 the answer is no; 2 the question could not be asked.";

// Every start pays for the flags of one command only.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Write and approve a first policy for this project
    Init,
    /// Print a policy that is no wider than another tool's settings
    Import(import::Args),
    /// Report every error, warning and gap of a policy
    Check(check::Args),
    /// Print the artifact for one target
    Emit(emit::Args),
    /// Write every artifact with its gaps, for review in a pull request
    Snapshot(snapshot::Args),
    /// Say whether an action is allowed, and by which rule
    Explain(explain::Args),
    /// Show what each agent can do, and what a target loses
    Status(status::Args),
    /// Compare the meaning of two policies, or of tools' own files
    Diff(diff::Args),
    /// Probe a policy under a target's real tool, in scratch folders
    Verify(verify::Args),
    /// Refuse changes to hooks, to policies, and to what the agent may not write
    Guard(guard::Args),
    /// Show what a policy opens, and approve it for this workspace
    Approve(approve::Args),
    /// Say what this machine can enforce, and how to mend what it cannot
    Doctor,
    /// Merge the artifact into a tool's own settings file
    Apply(apply::Args),
    /// Run a command confined
    Run(run::Args),
    /// Rewrite policies in the one canonical style
    Fmt(fmt::Args),
    /// Serve an editor over the Language Server Protocol
    Lsp(lsp::Args),
    /// Print completions for a shell
    Completions(manual::Args),
    /// Print the manual page
    Man,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    No = 1,
    NotAsked = 2,
}

/// Why a question could not be asked.
pub struct Failure(pub String);

pub type Result<T> = std::result::Result<T, Failure>;

/// Runs the `fencec` command with this process's arguments.
pub fn main() -> ExitCode {
    if let Some(relayed) = crate::proxy::serve_as_relay() {
        return ExitCode::from(
            relayed.map_or_else(|why| output::fail(Failure(why)), |()| Status::Fine) as u8,
        );
    }
    if let Some(status) = crate::sandbox::serve_as_init() {
        return ExitCode::from(status);
    }
    let Cli { command, common } =
        Cli::try_parse().unwrap_or_else(|error| run::exit_with_usage(&error));
    let result = match command {
        Command::Run(args) => return ExitCode::from(run::run(&args, &common)),
        Command::Check(args) => check::run(&args, &common),
        Command::Emit(args) => emit::run(&args, &common),
        Command::Snapshot(args) => snapshot::run(&args, &common),
        Command::Explain(args) => explain::run(&args, &common),
        Command::Status(args) => status::run(&args, &common),
        Command::Diff(args) => diff::run(&args, &common),
        Command::Verify(args) => verify::run(&args, &common),
        Command::Guard(args) => guard::run(&args, &common),
        Command::Approve(args) => approve::run(&args, &common),
        Command::Apply(args) => apply::run(&args, &common),
        Command::Doctor => doctor::run(&common),
        Command::Fmt(args) => fmt::run(&args, &common),
        Command::Lsp(args) => lsp::run(&args, &common),
        Command::Init => init::run(&common),
        Command::Import(args) => import::run(&args, &common),
        Command::Completions(args) => manual::completions(&args),
        Command::Man => manual::man(),
    };
    ExitCode::from(result.unwrap_or_else(output::fail) as u8)
}
