//! `fencec proxy`

use std::path::PathBuf;

use super::flags::Common;
use super::terminal::{Status, Terminal, out};
use crate::diagnostic::Result;
use crate::workflow::proxy;

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1, or 0 for any that is free
    #[arg(long, value_name = "N", default_value_t = 3128)]
    port: u16,
    /// Append a line of JSON to this file for each connection
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// With rules on requests: write the certificates that clients must trust to this file
    #[arg(long, value_name = "FILE")]
    certificates: Option<PathBuf>,
}

/// Once it serves, only a signal ends it.
pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let session = common.load(&common.setup()?, None)?;
    let (log, certificates) = (args.log.as_deref(), args.certificates.as_deref());
    let Some(port) = proxy::start(&session, terminal, args.port, log, certificates)? else {
        return Ok(Status::No);
    };
    out(&format!("listening on 127.0.0.1:{port}\n"))?;
    loop {
        std::thread::park();
    }
}
