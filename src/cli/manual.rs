//! `fencec completions` and `fencec man`

use clap::CommandFactory;

use super::output::out;
use super::{Cli, Failure, Result, Status};
use crate::diagnostic::cause;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn completions(args: &Args) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "fencec", &mut script);
    out(&String::from_utf8_lossy(&script)).map(|()| Status::Fine)
}

pub fn man() -> Result<Status> {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page).map_err(|error| Failure(cause(&error)))?;
    out(&String::from_utf8_lossy(&page)).map(|()| Status::Fine)
}
