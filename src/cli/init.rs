//! `fencec init`

use super::flags::Common;
use super::terminal::{Status, Terminal, err, out};
use crate::diagnostic::{Failure, Result, printable};
use crate::session::Session;
use crate::workflow::User;
use crate::workflow::init::{self, Written};

pub fn run(common: &Common, terminal: &Terminal) -> Result<Status> {
    if common.portable || common.policy.is_some() {
        return Err(Failure::new(
            "init writes policy.fence for this machine; name another folder with --workspace",
        ));
    }
    let setup = common.setup()?;
    let Written { file, text } = init::write(&setup)?;
    out(&text)?;
    let session = Session::load(&setup, Some(file.as_ref()))?;
    let errors = init::approve(&session)?;
    if !errors.is_empty() {
        terminal.report(&session, &errors);
        err("the owner file forbids part of this; mend it, then `fencec approve`\n");
        return Ok(Status::No);
    }
    let file = printable(file.as_str());
    err(&format!(
        "\nwrote and approved {file}; now try: fencec run -- COMMAND\n"
    ));
    Ok(Status::Fine)
}
