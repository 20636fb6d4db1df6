//! `fencec run`

use std::ffi::OsString;
use std::path::PathBuf;

use super::flags::Common;
use super::terminal::{Terminal, err, fail};
use crate::diagnostic::{Failure, Result};
use crate::host::Os;
use crate::sandbox::{Ending, NOT_STARTED};
use crate::workflow::User;
use crate::workflow::run::{Finished, Run};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: the command's, or 128+N for signal N; 125 no sandbox; \
                  126 not executable; 127 not found."
)]
pub struct Args {
    /// The policy, as for --policy
    #[arg(value_name = "POLICY")]
    source: Option<PathBuf>,
    /// Print the posture, with every gap and limit, before the command starts
    #[arg(short, long)]
    verbose: bool,
    /// Print no hint when the command fails, and no summary of refused hosts
    #[arg(short, long)]
    quiet: bool,
    /// Use the policy without an approval, as in CI
    #[arg(long)]
    trust: bool,
    /// Append a line of JSON to this file for each connection
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// At the end, print the rules that would have allowed the refused hosts
    #[arg(long)]
    learn: bool,
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

/// Returns the exit status.
pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> u8 {
    match confine(args, common, terminal) {
        Ok(finished) => {
            sum_up(&finished, args, terminal);
            finished.ending.conclude()
        }
        Err(failure) => {
            fail(failure);
            NOT_STARTED
        }
    }
}

fn confine(args: &Args, common: &Common, terminal: &Terminal) -> Result<Finished> {
    let setup = common.setup()?;
    if setup.is_portable || setup.os() != Os::CURRENT {
        return Err(Failure::new(
            "`run` works on this machine, so it takes neither --portable nor another --os",
        ));
    }
    let mut session = common.load(&setup, args.source.as_ref())?;
    session.is_trusted = args.trust;
    let run = Run {
        session: &session,
        user: terminal,
        words: &args.words,
        log: args.log.as_deref(),
        is_verbose: args.verbose,
        started: &|_| {},
    };
    run.to_its_end()
}

fn sum_up(finished: &Finished, args: &Args, terminal: &Terminal) {
    let refusals = finished.journal.summary();
    if !args.quiet {
        refusals.iter().for_each(|line| terminal.warn(line));
    }
    if args.learn {
        err(&finished.journal.suggested_rules(finished.had_no_hosts));
    }
    let has_failed = matches!(finished.ending, Ending::Exited(1..=128));
    if has_failed && finished.was_confined && refusals.is_empty() && !args.quiet {
        terminal.warn("the command failed in the sandbox; to ask about a path: fencec explain read|write PATH");
    }
}
