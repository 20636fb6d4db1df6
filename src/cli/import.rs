//! `fencec import`

use std::path::PathBuf;

use super::diff::usual_scope;
use super::flags::Common;
use super::output::out;
use super::{Failure, Result, Status, source};
use crate::backend::Scope;
use crate::host::Portable;
use crate::workflow::import::{Format, import};

#[derive(clap::Args)]
pub struct Args {
    /// The tool whose file it is
    #[arg(long, value_enum)]
    from: Format,
    file: PathBuf,
    /// Where the file is installed [default: what its name suggests]
    #[arg(long, value_enum)]
    scope: Option<Scope>,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let machine = Portable::new(common.portable_layout(common.os())?);
    let scope = args.scope.unwrap_or_else(|| usual_scope(&args.file));
    let policy = import(args.from, &source::text(&args.file)?, scope, &machine);
    out(&policy.map_err(|why| Failure(format!("{}: {why}", args.file.display())))?)
        .map(|()| Status::Fine)
}
