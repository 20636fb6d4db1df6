//! `fencec status`

use serde_json::json;

use super::flags::{Common, Format, scope, word};
use super::terminal::{Status, Terminal, succeed};
use crate::backend::{Scope, Target};
use crate::diagnostic::Result;
use crate::workflow::status;

#[derive(clap::Args)]
pub struct Args {
    /// Add what this target loses, and its baseline
    #[arg(short, long, value_parser = word::<Target>())]
    target: Option<Target>,
    /// For claude and codex: where the artifact is installed
    #[arg(long, value_parser = scope(), default_value = "flag", requires = "target")]
    scope: Scope,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let session = common.load(&common.setup()?, None)?;
    let outcome = status::overview(&session, args.target, args.scope)?;
    let Some(overview) = terminal.accept(&session, outcome) else {
        return Ok(Status::No);
    };
    succeed(&match args.format {
        Format::Human => overview.screen(),
        Format::Json => format!("{:#}\n", json!(overview)),
    })
}
