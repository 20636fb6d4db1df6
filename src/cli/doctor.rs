//! `fencec doctor`

use super::flags::Common;
use super::terminal::{Status, out};
use crate::diagnostic::Result;
use crate::workflow::doctor::{self, Finding, Health};

pub fn run(common: &Common) -> Result<Status> {
    let findings = doctor::examine(&common.setup()?)?;
    out(&String::from_iter(findings.iter().map(Finding::to_string)))?;
    Ok(Status::fine_if(
        findings
            .iter()
            .all(|finding| finding.health != Health::Fault),
    ))
}
