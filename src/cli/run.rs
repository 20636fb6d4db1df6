//! `fencec run`

use std::ffi::OsString;
use std::path::PathBuf;

use super::flags::Common;
use super::terminal::{Terminal, err, fail};
use crate::diagnostic::{Failure, Result};
use crate::host::Os;
use crate::sandbox::NOT_STARTED;
use crate::workflow::refusals::{self, LessonFile};
use crate::workflow::run::{Finished, Run};
use crate::workflow::{User, around_run};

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
    /// Print no hint when the command fails, and no summary of refusals
    #[arg(short, long)]
    quiet: bool,
    /// Use the policy without an approval, as in CI
    #[arg(long)]
    trust: bool,
    /// Append a line of JSON to this file for each connection and each refusal
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// At the end, print the statements that would allow what was refused, or write them to FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    learn: Option<Option<PathBuf>>,
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

/// What a shell makes of SIGSYS, by which Linux ends a program of another architecture.
const BAD_SYSTEM_CALL: u8 = 128 + 31;

/// Returns the exit status.
pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> u8 {
    confine(args, common, terminal).unwrap_or_else(|failure| {
        fail(failure);
        NOT_STARTED
    })
}

fn confine(args: &Args, common: &Common, terminal: &Terminal) -> Result<u8> {
    let setup = common.setup()?;
    if setup.is_portable || setup.os() != Os::CURRENT {
        return Err(Failure::new(
            "`run` works on this machine, so it takes neither --portable nor another --os",
        ));
    }
    let load = || common.load(&setup, args.source.as_ref());
    let mut session = load()?;
    session.insist_on_owner()?;
    if let Some(setup) = around_run::adapt_setup(&session, &args.words, terminal) {
        session = common.load(&setup, args.source.as_ref())?;
    }
    session.is_trusted = args.trust;
    let lesson_file = args.learn.as_ref().and_then(Option::as_deref);
    let lesson_file = lesson_file.map(LessonFile::choose).transpose()?;
    let run = Run {
        session: &session,
        user: terminal,
        words: &args.words,
        log: args.log.as_deref(),
        learns: args.learn.is_some(),
        is_verbose: args.verbose,
        started: &|_| {},
    };
    let finished = run.to_its_end()?;
    if !args.quiet {
        sum_up(&finished, args, terminal);
    }
    if args.learn.is_some() {
        let lesson = finished.narrator.lesson(&finished.journal);
        let taught = match lesson_file {
            Some(file) => file.write(&lesson),
            None => {
                err(&lesson.text());
                refusals::offer(&lesson, &session, terminal, &load)
            }
        };
        // The exit status stays the command's.
        let _ = taught.map_err(fail);
    }
    // The process is about to end, which frees it sooner.
    std::mem::forget(session);
    Ok(finished.ending.conclude())
}

fn sum_up(finished: &Finished, args: &Args, terminal: &Terminal) {
    let Finished {
        narrator, journal, ..
    } = finished;
    let refusals = narrator.summary(journal, args.learn.is_none());
    refusals.iter().for_each(|line| terminal.warn(line));
    if !finished.was_confined {
        return;
    }
    match finished.ending.status() {
        BAD_SYSTEM_CALL if Os::CURRENT == Os::Linux => terminal.warn(
            "the command ended on a bad system call; a 32-bit program cannot run in the sandbox",
        ),
        // The statuses above these say that a program was not found or not started.
        1..=125 if refusals.is_empty() && args.learn.is_none() => terminal.warn(
            "the command failed in the sandbox; --learn names refused reads too, and \
             `fencec explain read|write PATH` answers for one path",
        ),
        _ => {}
    }
}
