//! `fencec lsp`

use super::flags::Common;
use super::terminal::Status;
use crate::diagnostic::Result;
use crate::lsp::{self, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// Some editors pass this; there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: &Args, common: &Common) -> Result<Status> {
    Ok(Status::fine_if(
        lsp::serve(common.setup()?)? == Exit::AfterShutdown,
    ))
}
