//! `fencec approve`

use super::flags::Common;
use super::terminal::{Status, Terminal, line, out, succeed};
use crate::diagnostic::{Failure, Result};
use crate::workflow::User;
use crate::workflow::approve::{Approval, QUESTION};

#[derive(clap::Args)]
pub struct Args {
    /// Approve without being asked
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let setup = common.setup()?;
    setup.refuse_portable("an approval is for this machine")?;
    let session = common.load(&setup, None)?;
    session.insist_on_owner()?;
    let machine = session.this_machine()?;
    let errors = session.errors(machine.layout());
    if !errors.is_empty() {
        terminal.report(&session, &errors);
        return Ok(Status::No);
    }
    let approval = Approval::of(&session, machine.as_ref());
    if approval.is_unchanged() {
        approval.search_for_repositories()?;
        return succeed("this policy is already approved\n");
    }
    out(&approval.review().text)?;
    let answer = if args.yes {
        Some(true)
    } else {
        terminal.confirm(QUESTION)?
    };
    if !answer.ok_or_else(|| Failure::new("there is no terminal to ask on; pass --yes"))? {
        return Ok(Status::No);
    }
    approval.grant()?;
    succeed(&line(&format!(
        "approved for {}",
        machine.layout().workspace
    )))
}
