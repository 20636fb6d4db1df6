//! `fencec emit`

use std::fs;
use std::path::PathBuf;

use clap::ValueEnum;

use super::flags::{Common, Format, word};
use super::output::{err, out, write_file};
use super::project::{Project, absolute};
use super::{Failure, Result, Status};
use crate::analysis::{self, Subject};
use crate::backend::{Options, PlaceCache, Scope};
use crate::bind::Bound;
use crate::diagnostic::{Report, cause, count, json};
use crate::host::{Layout, Machine, Os};
use crate::pattern::AbsPath;
use crate::policy::Target;

#[derive(clap::Args)]
pub struct Args {
    /// The policy, as for --policy
    #[arg(value_name = "POLICY")]
    source: Option<PathBuf>,
    #[arg(short, long, value_parser = word::<Target>())]
    target: Target,
    /// Write to this file, which the artifact then protects, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// For claude and codex: where the artifact is installed
    #[arg(long, value_enum, default_value_t)]
    scope: Scope,
    /// For bwrap: a script, or the arguments as JSON [default: script]
    #[arg(long, value_enum)]
    format: Option<Form>,
    /// For seatbelt: the port on localhost of a proxy that enforces the hosts
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    proxy_port: Option<u16>,
    /// The form of what goes to standard error
    #[arg(long, value_enum, default_value = "human")]
    diagnostics: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
    Script,
    Json,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    match emit(args, common) {
        Err(Failure(message)) if args.diagnostics == Format::Json => {
            err(&format!("{:#}\n", json::failure(&message)));
            Ok(Status::NotAsked)
        }
        result => result,
    }
}

fn emit(args: &Args, common: &Common) -> Result<Status> {
    let (target, options, os) = (
        args.target,
        options(args)?,
        common.os_for(Some(args.target), args.scope)?,
    );
    let project = Project::load(common.source(args.source.as_ref())?, common, true)?;
    let output = args
        .output
        .as_deref()
        .filter(|path| path.as_os_str() != "-");
    if output
        .and_then(|path| fs::canonicalize(path).ok())
        .is_some_and(|path| {
            project
                .resolved
                .sources
                .on_disk()
                .any(|(_, own)| fs::canonicalize(own).is_ok_and(|own| own == path))
        })
    {
        return Err(Failure(
            "the output would overwrite a policy file".to_owned(),
        ));
    }

    let sealed = output
        .filter(|path| !path.starts_with("/dev"))
        .map(absolute)
        .transpose()?;
    let (mut reports, lowered) = build(&project, target, options, os, sealed)?;
    if let (Some((artifact, _)), Some(path)) = (&lowered, output) {
        // The JSON form holds the values of the variables that pass.
        write_file(path, artifact, if options.as_json { 0o600 } else { 0o666 })?;
    }
    match args.diagnostics {
        Format::Json => err(&format!(
            "{:#}\n",
            serde_json::Value::Array(project.publish(&mut reports))
        )),
        Format::Human => {
            err(&project.render(&mut reports));
            if let Some((_, baseline)) = lowered
                .as_ref()
                .filter(|(_, baseline)| !baseline.is_empty())
            {
                err(&format!(
                    "note: the baseline of {target} has {} for every policy; `fencec status --target {target}` lists them\n",
                    count(baseline.len(), "limit")
                ));
            }
        }
    }
    match lowered {
        Some((artifact, _)) if output.is_none() => out(&artifact).map(|()| Status::Fine),
        Some(_) => Ok(Status::Fine),
        None => Ok(Status::No),
    }
}

/// The artifact's text and its baseline.
pub type Built = (String, Vec<String>);

/// No artifact if a report is an error. It protects `sealed`, the file that it is meant for.
pub fn build(
    project: &Project,
    target: Target,
    options: Options,
    os: Os,
    sealed: Option<AbsPath>,
) -> Result<(Vec<Report>, Option<Built>)> {
    let (profile, note) = project.profile()?;
    let new_machine = || project.machine(os, options.scope, sealed.clone());
    let mut machine = new_machine()?;

    let mut reports = project.errors(machine.layout());
    let mut lowered = None;
    if reports.is_empty() {
        let (policy, profile) = (
            &project.resolved.policy,
            &analysis::for_target(profile, target),
        );
        let (bound, found) = analysis::examine(policy, profile, machine.as_ref());
        if target != Target::Seatbelt
            && (target != Target::Bwrap || options.as_json)
            && make_caches(&bound, machine.as_ref())?
        {
            machine = new_machine()?;
        }
        let subject = Subject {
            policy,
            profile,
            bound: &bound,
            place_cache: &PlaceCache::default(),
            machine: machine.as_ref(),
        };
        let compiled = analysis::compile(subject, target, options);
        reports.extend(found.into_iter().chain(note).chain(compiled.reports));
        reports.extend(analysis::gap_reports(target, &[compiled.outcome]));
        lowered = (!reports.iter().any(Report::is_error)).then(|| {
            (
                compiled.lowered.artifact.print(),
                compiled.lowered.baseline(),
            )
        });
    }
    Ok((reports, lowered))
}

fn options(args: &Args) -> Result<Options> {
    match args.target {
        target if args.format.is_some() && target != Target::Bwrap => {
            Err(Failure("--format is for the bwrap target only".to_owned()))
        }
        target if args.proxy_port.is_some() && target != Target::Seatbelt => Err(Failure(
            "--proxy-port is for the seatbelt target only".to_owned(),
        )),
        _ => Ok(Options {
            scope: args.scope,
            has_launcher: false,
            proxy_port: args.proxy_port,
            as_json: args.format == Some(Form::Json),
        }),
    }
}

/// Makes the writable folders in `@cache`, which is fencec's own, for tools that ignore a missing one.
/// Returns whether there were any to make.
fn make_caches(bound: &Bound, machine: &dyn Machine) -> Result<bool> {
    let layout: &Layout = machine.layout();
    let is_here = !layout.is_portable
        && !layout.is_shared
        && std::path::Path::new(layout.home.as_str()).is_dir();
    let writable = bound
        .writes
        .list()
        .iter()
        .filter(|rule| is_here && rule.allows())
        .filter_map(|rule| rule.pattern.as_plain());
    let cache = layout.cache();
    let missing: Vec<_> = writable
        .filter(|path| path.is_within(&cache) && machine.kind(path).is_none())
        .collect();
    for folder in &missing {
        fs::create_dir_all(folder.as_str()).map_err(|error| {
            Failure(format!(
                "cannot make the cache folder {folder}: {}",
                cause(&error)
            ))
        })?;
    }
    Ok(!missing.is_empty())
}
