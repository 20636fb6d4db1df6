//! `fencec snapshot`

use std::path::PathBuf;

use super::flags::Common;
use super::terminal::{Status, Terminal, err, out, succeed};
use crate::diagnostic::{Result, count, printable};
use crate::session::Owner;
use crate::workflow::snapshot::{self, Stale};

#[derive(clap::Args)]
pub struct Args {
    /// The policy, as for --policy
    #[arg(value_name = "POLICY")]
    source: Option<PathBuf>,
    #[arg(long, default_value = "fence-snapshots")]
    dir: PathBuf,
    /// Write nothing; show the difference, and exit 1 if there is any
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let mut setup = common.setup()?;
    // A team's snapshots must not depend on who made them.
    if setup.owner == Owner::OfTheMachine {
        setup.owner = Owner::None;
    }
    let session = common.load(&setup, args.source.as_ref())?;
    let outcome = snapshot::stale_files(&session, &args.dir, args.check);
    let Some(stale) = terminal.accept(&session, outcome) else {
        return Ok(Status::No);
    };
    let (dir, files) = (
        printable(&args.dir.to_string_lossy()),
        count(stale.len(), "file"),
    );
    if stale.is_empty() {
        return succeed(&format!("{dir}: up to date\n"));
    }
    if args.check {
        out(&String::from_iter(stale.iter().map(Stale::difference)))?;
        err(&format!(
            "{dir}: {files} out of date; run `fencec snapshot`\n"
        ));
        return Ok(Status::No);
    }
    stale.iter().try_for_each(Stale::update)?;
    succeed(&format!("{dir}: updated {files}\n"))
}
