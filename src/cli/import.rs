//! `fencec import`

use std::path::PathBuf;

use clap::builder::TypedValueParser;

use super::flags::{Common, one_of, scope};
use super::terminal::{Status, succeed};
use crate::backend::Scope;
use crate::diagnostic::{Failure, Result};
use crate::host::Portable;
use crate::session::source;
use crate::workflow::import::{Format, import};

#[derive(clap::Args)]
pub struct Args {
    /// The tool whose file it is
    #[arg(long, value_parser = formats())]
    from: Format,
    file: PathBuf,
    /// Where the file is installed [default: what its name suggests]
    #[arg(long, value_parser = scope())]
    scope: Option<Scope>,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    one_of(
        Format::all()
            .into_iter()
            .map(|format| (format.name().into(), format))
            .collect(),
    )
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let setup = common.setup()?;
    let machine = Portable::new(setup.portable_layout(setup.os()));
    let usual_scope = match args.from {
        Format::Of(target) => source::usual_scope(target, &args.file),
        Format::Cabane | Format::Agentproto => Scope::Flag,
    };
    let policy = import(
        args.from,
        &source::text(&args.file)?,
        args.scope.unwrap_or(usual_scope),
        &machine,
    );
    succeed(&policy.map_err(|why| Failure(format!("{}: {why}", args.file.display())))?)
}
