//! `fencec guard`

use super::flags::Common;
use super::terminal::{Status, Terminal, line, out};
use crate::diagnostic::{Result, count};
use crate::workflow::guard::{self, Judgement, Refusal};

#[derive(clap::Args)]
pub struct Args {
    /// Also judge what was committed since HEAD left this revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let setup = common.setup()?;
    setup.refuse_portable("guard reads this repository")?;
    let session = common.load(&setup, None)?;
    let outcome = guard::judge(&session, args.base.as_deref())?;
    let Some(Judgement { changes, refusals }) = terminal.accept(&session, outcome) else {
        return Ok(Status::NotAsked);
    };
    for Refusal { path, why } in &refusals {
        out(&line(&format!("{path}: {why}")))?;
    }
    out(&format!(
        "{}, {} refused\n",
        count(changes, "change"),
        refusals.len()
    ))?;
    Ok(Status::fine_if(refusals.is_empty()))
}
