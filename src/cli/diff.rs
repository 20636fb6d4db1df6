//! `fencec diff`

use std::path::PathBuf;

use super::flags::{Common, scope};
use super::terminal::{Status, Terminal, out};
use crate::backend::Scope;
use crate::diagnostic::Result;
use crate::workflow::User;
use crate::workflow::diff::{self, Side};

#[derive(clap::Args)]
pub struct Args {
    /// A policy as for --policy, or a tool's own file as claude:FILE, codex:FILE, copilot:FILE or srt:FILE
    old: PathBuf,
    new: PathBuf,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Where a tool's file is installed [default: what its name suggests]
    #[arg(long, value_parser = scope())]
    scope: Option<Scope>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Markdown,
    Json,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let setup = common.setup()?;
    let old = Side::load(&setup, &args.old, args.scope)?;
    let old_is_valid = is_valid(&old, terminal);
    let new = Side::load(&setup, &args.new, args.scope)?;
    if !is_valid(&new, terminal) || !old_is_valid {
        return Ok(Status::NotAsked);
    }
    let diff = diff::of_sides(&setup, &old, &new)?;
    out(&match args.format {
        Format::Human => diff.plain(),
        Format::Markdown => diff.markdown(),
        Format::Json => format!("{:#}\n", diff.json()),
    })?;
    Ok(Status::fine_if(!diff.opens()))
}

/// Shows the errors of a policy that has any.
fn is_valid(side: &Side, terminal: &Terminal) -> bool {
    let Side::Policy(session) = side else {
        return true;
    };
    let errors = diff::errors_of(session);
    terminal.report(session, &errors);
    errors.is_empty()
}
