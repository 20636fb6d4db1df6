//! `fencec run`

use std::ffi::OsString;
use std::path::PathBuf;

use clap::CommandFactory;

use super::flags::Common;
use super::output::{err, fail};
use super::project::Project;
use super::status::{Posture, screen};
use super::{Cli, Failure, Result};
use crate::analysis::{self, Compiled, Subject};
use crate::diagnostic::{Report, Severity, printable};
use crate::policy::{Os, Target};
use crate::sandbox::{self, Ending, Job, NOT_STARTED};
use crate::target::{self, Lowered, Options, Scope, Survey};

const OS: Os = if cfg!(target_os = "macos") { Os::Macos } else { Os::Linux };
const TARGET: Target = if cfg!(target_os = "macos") { Target::Seatbelt } else { Target::Bwrap };

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: the command's, or 128+N for signal N; 125 no sandbox; 126 not executable; 127 not found."
)]
pub struct Args {
    /// The policy, as for --policy
    #[arg(value_name = "POLICY")]
    source: Option<PathBuf>,
    /// Print the posture, with every gap and limit, before the command starts
    #[arg(short, long)]
    verbose: bool,
    /// Print no hint when the command fails
    #[arg(short, long)]
    quiet: bool,
    /// Use the policy without an approval, as in CI
    #[arg(long)]
    trust: bool,
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

/// Returns the exit status.
pub fn run(args: &Args, common: &Common) -> u8 {
    confine(args, common).map_or_else(
        |failure| {
            fail(failure);
            NOT_STARTED
        },
        Ending::conclude,
    )
}

/// Under `run`, the usual status of a usage error could be taken for the command's.
pub fn exit_with_usage(error: &clap::Error) -> ! {
    let leniently = Cli::command().ignore_errors(true).try_get_matches();
    if error.use_stderr() && leniently.is_ok_and(|found| found.subcommand_name() == Some("run")) {
        let _ = error.print();
        std::process::exit(NOT_STARTED.into());
    }
    error.exit()
}

fn confine(args: &Args, common: &Common) -> Result<Ending> {
    if common.portable || common.os() != OS {
        return Err(Failure("`run` works on this machine, so it takes neither --portable nor another --os".to_owned()));
    }
    let project = Project::load(common.source(args.source.as_ref())?, common, true)?;
    let (policy, (profile, note)) = (&project.resolved.policy, project.profile()?);
    let machine = project.machine(OS, Scope::Flag, None)?;
    let machine = machine.as_ref();
    report(&project, project.errors(machine.site()), args)?;

    sandbox::sweep(machine.site());
    let (bound, mut reports) = analysis::examine(policy, profile, machine);
    let subject = Subject { policy, profile, bound: &bound, survey: &Survey::default(), machine };
    let Compiled { mut lowered, mut outcome, reports: unproved } =
        analysis::compile(subject, TARGET, Options { has_launcher: true, ..Options::default() });
    for gap in target::gaps_without_proxy(TARGET, &bound, machine) {
        outcome.gaps.extend(gap.origin.is_written.then(|| gap.clone()));
        if gap.origin.is_written { &mut lowered.gaps } else { &mut lowered.built_in_gaps }.push(gap);
    }
    reports.extend(note.into_iter().chain(unproved).chain(analysis::gap_reports(TARGET, &[outcome])));
    report(&project, reports, args)?;

    // The policy is compiled and bound, and nothing has been made or started: approval belongs here.
    let _ = args.trust;

    if args.verbose {
        err(&posture(&project, subject, &lowered));
    }
    let warn = |text: &str| err(&format!("fencec: {}\n", printable(text)));
    let job = Job { words: &args.words, bound: &bound, machine, artifact: lowered.artifact.as_ref(), warn: &warn };
    let ending = sandbox::run(&job).map_err(|sandbox::Error(why)| Failure(why))?;
    if matches!(ending, Ending::Exited(1..)) && !args.quiet && bound.unconfined.is_none() {
        let has_network = bound.hosts.fallback().allows() && bound.hosts.list().iter().all(|rule| rule.allows());
        let network = if has_network { "" } else { ", with no network" };
        warn(&format!(
            "the command failed in the sandbox{network}; to ask about a path: fencec explain read|write PATH"
        ));
    }
    Ok(ending)
}

/// Prints the errors and warnings, and under `--verbose` the notes. An error stops the run.
fn report(project: &Project, mut reports: Vec<Report>, args: &Args) -> Result<()> {
    reports.retain(|report| args.verbose || report.severity != Severity::Note || report.gap.is_none());
    err(&project.render(&mut reports));
    match reports.iter().any(Report::is_error) {
        true => Err(Failure("the policy has errors, so the command was not started".to_owned())),
        false => Ok(()),
    }
}

fn posture(project: &Project, subject: Subject, lowered: &Lowered) -> String {
    let sources = &project.resolved.sources;
    let files: Vec<&str> = sources.on_disk().map(|(file, _)| sources.name(file)).collect();
    let mut posture = Posture::new(subject, Some((TARGET, lowered)));
    if let Some(losses) = posture.target.as_mut().filter(|_| subject.bound.unconfined.is_none()) {
        losses.baseline.extend(sandbox::limits(subject.bound).into_iter().map(str::to_owned));
    }
    screen(&files, subject.machine.site(), &[posture])
}
