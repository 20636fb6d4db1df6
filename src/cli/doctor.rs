//! `fencec doctor`

use serde_json::json;

use super::flags::{Common, Format};
use super::terminal::{Status, out};
use crate::diagnostic::Result;
use crate::workflow::doctor::{self, Finding, Health};
use crate::workflow::drift;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let setup = common.setup()?;
    let mut findings = doctor::examine(&setup)?;
    findings.extend(drift::examine(&setup, common.policy.as_deref()));
    let is_fine = findings.iter().all(|own| own.health != Health::Fault);
    out(&match args.format {
        Format::Human => String::from_iter(findings.iter().map(Finding::to_string)),
        Format::Json => {
            let version = env!("CARGO_PKG_VERSION");
            format!(
                "{:#}\n",
                json!({"ok": is_fine, "version": version, "findings": findings})
            )
        }
    })?;
    Ok(Status::fine_if(is_fine))
}
