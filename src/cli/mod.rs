//! The command line: flags in, one call, printing out. There is a file for each command.

mod apply;
mod approve;
mod check;
mod diff;
mod doctor;
mod emit;
mod explain;
mod flags;
mod fmt;
mod guard;
mod hook;
mod import;
mod init;
mod lsp;
mod manual;
mod proxy;
mod roles;
mod run;
mod snapshot;
mod status;
mod terminal;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use self::roles::supervise_if_asked;

use self::flags::Common;
use self::terminal::{Terminal, fail};
use crate::sandbox::NOT_STARTED;

/// Compiles one sandbox policy to Seatbelt, bubblewrap, Codex, Claude Code, sandbox-runtime and Copilot CLI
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
    Doctor(doctor::Args),
    /// Merge the artifact into a tool's own settings file
    Apply(apply::Args),
    /// Run a command confined
    Run(run::Args),
    /// Serve the policy's rules on hosts and requests on loopback, for an emitted Seatbelt profile
    Proxy(proxy::Args),
    /// Judge an agent's tool call by the given rules; an emitted hook calls this
    Hook(hook::Args),
    /// Rewrite policies in the one canonical style
    Fmt(fmt::Args),
    /// Serve an editor over the Language Server Protocol
    Lsp(lsp::Args),
    /// Print completions for a shell
    Completions(manual::Args),
    /// Print the manual page
    Man,
}

/// Runs the `fencec` command with this process's arguments.
pub fn main() -> ExitCode {
    if let Some(status) = roles::play() {
        return ExitCode::from(status);
    }
    let Cli { command, common } = Cli::try_parse().unwrap_or_else(|error| exit_with_usage(&error));
    let (common, terminal) = (&common, &Terminal::new(common.color));
    // `emit` has that among its diagnostics, which may be JSON.
    if !matches!(command, Command::Emit(_))
        && let Some(note) = common.setup().ok().and_then(|own| own.owner_left_out())
    {
        terminal::err(&format!("note: {}\n", note.message));
    }
    let result = match &command {
        Command::Run(args) => return ExitCode::from(run::run(args, common, terminal)),
        Command::Check(args) => check::run(args, common, terminal),
        Command::Emit(args) => emit::run(args, common, terminal),
        Command::Snapshot(args) => snapshot::run(args, common, terminal),
        Command::Explain(args) => explain::run(args, common, terminal),
        Command::Status(args) => status::run(args, common, terminal),
        Command::Diff(args) => diff::run(args, common, terminal),
        Command::Verify(args) => verify::run(args, common, terminal),
        Command::Guard(args) => guard::run(args, common, terminal),
        Command::Approve(args) => approve::run(args, common, terminal),
        Command::Apply(args) => apply::run(args, common, terminal),
        Command::Proxy(args) => proxy::run(args, common, terminal),
        Command::Hook(args) => hook::run(args),
        Command::Fmt(args) => fmt::run(args, common, terminal),
        Command::Doctor(args) => doctor::run(args, common),
        Command::Lsp(args) => lsp::run(args, common),
        Command::Init => init::run(common, terminal),
        Command::Import(args) => import::run(args, common),
        Command::Completions(args) => manual::completions(args, Cli::command()),
        Command::Man => manual::man(&Cli::command()),
    };
    ExitCode::from(result.unwrap_or_else(fail) as u8)
}

/// Under `run`, the usual status of a usage error could be taken for the command's.
fn exit_with_usage(error: &clap::Error) -> ! {
    let leniently = Cli::command().ignore_errors(true).try_get_matches();
    if error.use_stderr() && leniently.is_ok_and(|found| found.subcommand_name() == Some("run")) {
        let _ = error.print();
        std::process::exit(NOT_STARTED.into());
    }
    error.exit()
}
