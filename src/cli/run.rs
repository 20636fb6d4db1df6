//! `fencec run`

use std::cell::LazyCell;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::CommandFactory;
use nix::fcntl::OFlag;

use super::flags::Common;
use super::output::{err, fail};
use super::project::{Project, absolute};
use super::status::{Posture, screen};
use super::{Cli, Failure, Result, approve};
use crate::analysis::{self, Compiled, Subject};
use crate::backend::{Lowered, Options, PlaceCache, Scope};
use crate::diagnostic::{Report, Severity, cause, printable};
use crate::host::Os;
use crate::policy::{HostsMode, Target};
use crate::proxy::Journal;
use crate::sandbox::{self, Ending, Job, NOT_STARTED};

const OS: Os = if cfg!(target_os = "macos") {
    Os::Macos
} else {
    Os::Linux
};
const TARGET: Target = if cfg!(target_os = "macos") {
    Target::Seatbelt
} else {
    Target::Bwrap
};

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
        return Err(Failure(
            "`run` works on this machine, so it takes neither --portable nor another --os"
                .to_owned(),
        ));
    }
    let project = Project::load(common.source(args.source.as_ref())?, common, true)?;
    let (policy, (profile, note)) = (&project.resolved.policy, project.profile()?);
    let sealed_log = args
        .log
        .as_deref()
        .filter(|path| !path.starts_with("/dev"))
        .map(absolute)
        .transpose()?;
    let machine = project.machine(OS, Scope::Flag, sealed_log)?;
    let machine = machine.as_ref();
    // The one profile of a sound policy is examined below.
    if policy.profiles.len() > 1 || !project.is_resolved() {
        report(&project, project.errors(machine.layout()), args)?;
    }
    sandbox::sweep(machine.layout());
    let (bound, mut reports) = analysis::examine(policy, profile, machine);
    reports.extend(
        analysis::conflicts_with_classes(policy, machine.layout())
            .into_iter()
            .filter(Report::is_error)
            .chain(note),
    );
    report(&project, reports, args)?;
    if !args.trust {
        approve::require(&project, machine)?;
    }
    let journal = &Arc::new(Journal::new(args.log.as_deref().map(open_log).transpose()?));

    let subject = Subject {
        policy,
        profile,
        bound: &bound,
        place_cache: &PlaceCache::default(),
        machine,
    };
    let lowered = LazyCell::new(|| {
        let Compiled {
            lowered,
            outcome,
            reports: unproved,
        } = analysis::compile(
            subject,
            TARGET,
            Options {
                has_launcher: true,
                ..Options::default()
            },
        );
        report(
            &project,
            [unproved, analysis::gap_reports(TARGET, &[outcome])].concat(),
            args,
        )?;
        if args.verbose {
            err(&posture(&project, subject, &lowered));
        }
        Ok(lowered)
    });
    let vet = || match &*lowered {
        Ok(lowered) => Ok(if TARGET == Target::Seatbelt {
            lowered.artifact.print()
        } else {
            String::new()
        }),
        Err(Failure(why)) => Err(sandbox::Error(why.clone())),
    };
    let warn = |text: &str| err(&format!("fencec: {}\n", printable(text)));
    let job = Job {
        words: &args.words,
        bound: &bound,
        machine,
        vet: &vet,
        warn: &warn,
        journal,
    };
    let ending = sandbox::run(&job).map_err(|sandbox::Error(why)| Failure(why))?;
    let refusals = if args.quiet {
        Vec::new()
    } else {
        journal.summary()
    };
    refusals.iter().for_each(|line| warn(line));
    if args.learn {
        let mode = profile.stated(|settings| &settings.hosts_mode);
        err(&journal.lessons(mode.is_some_and(|mode| mode.value == HostsMode::None)));
    }
    if matches!(ending, Ending::Exited(1..=128))
        && !args.quiet
        && refusals.is_empty()
        && bound.unconfined.is_none()
    {
        warn(
            "the command failed in the sandbox; to ask about a path: fencec explain read|write PATH",
        );
    }
    Ok(ending)
}

/// An earlier command may have left a link or a FIFO at this name.
fn open_log(path: &Path) -> Result<File> {
    let flags = if path.starts_with("/dev") {
        OFlag::empty()
    } else {
        OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK
    };
    let opened = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .custom_flags(flags.bits())
        .open(path);
    opened.map_err(|error| {
        let why = if path.is_symlink() {
            "it is a link".to_owned()
        } else {
            cause(&error)
        };
        Failure(format!("cannot open the log {}: {why}", path.display()))
    })
}

/// Prints the errors and warnings, and under `--verbose` the notes. An error stops the run.
fn report(project: &Project, mut reports: Vec<Report>, args: &Args) -> Result<()> {
    reports
        .retain(|report| args.verbose || report.severity != Severity::Note || report.gap.is_none());
    err(&project.render(&mut reports));
    match reports.iter().any(Report::is_error) {
        true => Err(Failure(
            "the policy has errors, so the command was not started".to_owned(),
        )),
        false => Ok(()),
    }
}

fn posture(project: &Project, subject: Subject, lowered: &Lowered) -> String {
    let sources = &project.resolved.sources;
    let files: Vec<&str> = sources
        .on_disk()
        .map(|(file, _)| sources.name(file))
        .collect();
    let mut posture = Posture::new(subject, Some((TARGET, lowered)));
    if let Some(losses) = posture
        .target
        .as_mut()
        .filter(|_| subject.bound.unconfined.is_none())
    {
        losses.baseline.extend(
            sandbox::limits(subject.bound)
                .into_iter()
                .map(str::to_owned),
        );
    }
    screen(&files, subject.machine.layout(), &[posture])
}
