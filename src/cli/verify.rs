//! `fencec verify`

use super::flags::{Common, word};
use super::terminal::{Status, Terminal, err, line, out};
use crate::backend::Target;
use crate::diagnostic::{Result, count};
use crate::workflow::verify::{self, Verified};

#[derive(clap::Args)]
pub struct Args {
    #[arg(short, long, value_parser = word::<Target>())]
    target: Target,
    /// Also print the probes that went as the policy says
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let setup = common.setup()?;
    verify::check_setup(&setup, args.target)?;
    let session = common.load(&setup, None)?;
    let outcome = verify::verify(&session, args.target)?;
    let Some(Verified {
        table,
        unprobed_rules,
        note,
    }) = terminal.accept(&session, outcome)
    else {
        return Ok(Status::No);
    };
    out(&table.print(args.all))?;
    if let Some(note) = note {
        err(&line(&format!("note: {note}")));
    }
    if unprobed_rules > 0 {
        let rules = count(unprobed_rules, "rule");
        err(&format!(
            "note: {rules} outside home and the workspace went unprobed\n"
        ));
    }
    Ok(Status::fine_if(table.uncovered() == 0))
}
