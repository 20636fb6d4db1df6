//! `fencec emit`

use std::fs;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value;

use super::flags::{Common, Format, scope, word};
use super::terminal::{Status, Terminal, err, out};
use crate::backend::{Backend, Options, Scope, Target};
use crate::diagnostic::{Failure, Result, count, json, tidy};
use crate::host::{Layout, ORDINARY_FILE, Os, PRIVATE_FILE, write_file};
use crate::session::{Outcome, Session, source};
use crate::workflow::User;
use crate::workflow::doctor::version;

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
    #[arg(long, value_parser = scope(), default_value = "flag")]
    scope: Scope,
    /// For seatbelt: a script that also filters the variables. For bwrap: the usual script, or the
    /// arguments as JSON. For codex: the second file, with the rules on commands
    #[arg(long, value_enum)]
    format: Option<Form>,
    /// For seatbelt: the port on localhost of `fencec proxy`, which enforces the hosts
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
    Rules,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    match emit(args, common, terminal) {
        Err(Failure(message)) if args.diagnostics == Format::Json => {
            err(&format!("{:#}\n", json::failure(&message)));
            Ok(Status::NotAsked)
        }
        result => result,
    }
}

fn emit(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let (target, options, setup) = (args.target, options(args)?, common.setup()?);
    setup.os_for(Some(target), args.scope)?;
    let session = common.load(&setup, args.source.as_ref())?;
    let output = args
        .output
        .as_deref()
        .filter(|path| path.as_os_str() != "-");
    if output.is_some_and(|path| is_a_policy_file(path, &session)) {
        return Err(Failure::new("the output would overwrite a policy file"));
    }
    let protected = output.map(source::protected_output).transpose()?.flatten();
    let Outcome {
        mut reports,
        value: mut artifact,
    } = session.artifact(target, options, protected)?;
    reports.extend(setup.owner_left_out());
    if let Some(artifact) = artifact
        .as_mut()
        .filter(|_| args.format == Some(Form::Rules))
    {
        artifact.text = artifact.rules.take().unwrap_or_default();
    }
    if let (Some(artifact), Some(path)) = (&artifact, output) {
        // The JSON form holds the values of the variables that pass.
        write_file(
            path,
            &artifact.text,
            if options.as_json {
                PRIVATE_FILE
            } else {
                ORDINARY_FILE
            },
        )?;
    }
    match args.diagnostics {
        Format::Human => terminal.report(&session, &reports),
        Format::Json => {
            tidy(&mut reports);
            let files = json::publish(&reports, &session.resolved.sources, session.resolved.main);
            err(&format!("{:#}\n", Value::Array(files)));
        }
    }
    let Some(artifact) = artifact else {
        return Ok(Status::No);
    };
    if args.diagnostics == Format::Human && !artifact.baseline.is_empty() {
        err(&format!(
            "note: the baseline of {target} has {} for every policy; \
             `fencec status --target {target}` lists them\n",
            count(artifact.baseline.len(), "limit")
        ));
    }
    if args.diagnostics == Format::Human
        && let Some(needed) = version::needed_by(target, &artifact.text)
    {
        err(&format!("note: {needed}\n"));
    }
    if args.diagnostics == Format::Human && artifact.rules.is_some() {
        err("note: the rules on commands are not in this file; `--format rules` prints theirs\n");
    }
    if output.is_none() {
        out(&artifact.text)?;
    }
    Ok(Status::Fine)
}

fn is_a_policy_file(path: &Path, session: &Session) -> bool {
    let Ok(real) = fs::canonicalize(path) else {
        return false;
    };
    session
        .files
        .iter()
        .any(|file| fs::canonicalize(file).is_ok_and(|own| own == real))
}

fn options(args: &Args) -> Result<Options> {
    match args.format {
        Some(Form::Json) => require("--format json", args.target, |backend| {
            backend.has_json_form()
        })?,
        // That is the usual form of a target that has JSON for its other one.
        Some(Form::Script) => require("--format script", args.target, |backend| {
            backend.has_script_form() || backend.has_json_form()
        })?,
        Some(Form::Rules) if args.scope == Scope::Managed => {
            return Err(Failure::new(
                "a managed file holds its rules on commands itself",
            ));
        }
        Some(Form::Rules) => require("--format rules", args.target, |backend| {
            let anywhere = Layout::portable(Os::CURRENT, None, None);
            backend.rules_place(&anywhere).is_some()
        })?,
        None => {}
    }
    if args.proxy_port.is_some() {
        require("--proxy-port", args.target, |backend| {
            backend.takes_proxy_port()
        })?;
    }
    Ok(Options {
        proxy_port: args.proxy_port,
        as_json: args.format == Some(Form::Json),
        as_script: args.format == Some(Form::Script),
        ..Options::for_scope(args.scope)
    })
}

fn require(flag: &str, target: Target, takes_it: fn(&dyn Backend) -> bool) -> Result<()> {
    if takes_it(target.backend()) {
        return Ok(());
    }
    Err(Failure(format!(
        "{flag} is for {} only",
        Target::names_matching(takes_it)
    )))
}
