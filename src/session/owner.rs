//! The machine's owner file, and what a call may do without it.

use std::fs;

use super::loaded::Session;
use super::setup::{Owner, Setup};
use super::source::{self, MACHINES_OWNER_FILE};
use crate::diagnostic::{Failure, Report, Result};
use crate::policy::resolve::Document;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("this machine's owner file, {MACHINES_OWNER_FILE}, is left out")]
#[diagnostic(code("owner-left-out"), severity(Advice))]
struct LeftOut;

impl Setup {
    /// A note, if a flag sets the machine's owner file aside.
    pub fn owner_left_out(&self) -> Option<Report> {
        let is_left_out = match &self.owner {
            Owner::OfTheMachine => false,
            Owner::Named(path) => {
                fs::canonicalize(path).ok() != fs::canonicalize(MACHINES_OWNER_FILE).ok()
            }
            Owner::None => true,
        };
        let is_there = || fs::symlink_metadata(MACHINES_OWNER_FILE).is_ok();
        (is_left_out && is_there()).then(|| Report::new(LeftOut, None))
    }

    /// Fails if a flag sets aside an owner file that says `owner required`, or that may.
    pub fn insist_on_owner(&self) -> Result<()> {
        if self.owner == Owner::OfTheMachine {
            return Ok(());
        }
        let usual = match self.usual_owner_file() {
            Ok(Some(usual)) => usual,
            Err(failure) if self.owner_left_out().is_some() => return Err(failure),
            // A user may get past their own broken file.
            Ok(None) | Err(_) => return Ok(()),
        };
        let is_named = matches!(&self.owner, Owner::Named(path)
            if fs::canonicalize(path).is_ok_and(|real| real.as_os_str() == &*usual.key));
        let name = usual.name.clone();
        if !is_named && alone(usual).policy().requires_owner {
            return Err(Failure(format!(
                "{name} says `owner required`, so it cannot be left out or replaced"
            )));
        }
        Ok(())
    }
}

/// An owner file as its own policy.
pub fn alone(owner: Document) -> Session {
    Session::new(&Setup::default(), owner, None, &source::Disk)
}

impl Session {
    /// Beyond [`Setup::insist_on_owner`]: named as the policy, the owner file would lend `--with` its authority.
    pub(crate) fn insist_on_owner(&self) -> Result<()> {
        self.setup.insist_on_owner()?;
        let is_lent = self.policy().requires_owner
            && !self.setup.with.is_empty()
            && self
                .setup
                .usual_owner_file()?
                .is_some_and(|own| self.texts.is_policy(&own));
        if is_lent {
            return Err(Failure::new(
                "the owner file says `owner required`, so it cannot be the policy that --with adds to",
            ));
        }
        Ok(())
    }
}
