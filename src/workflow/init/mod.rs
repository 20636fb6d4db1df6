//! Writes a first policy for a project, and approves it.

mod draft;
mod inquiry;
mod registries;
mod survey;

use self::survey::Survey;
use super::approve::Approval;
use crate::diagnostic::{Failure, Report, Result};
use crate::host::{create_file, current_folder};
use crate::pattern::AbsPath;
use crate::session::{Session, Setup, source};

pub struct Written {
    pub file: AbsPath,
    pub text: String,
}

pub fn write(setup: &Setup) -> Result<Written> {
    let folder = setup.workspace.clone().map_or_else(current_folder, Ok)?;
    if let Some(found) = source::candidates(folder.as_ref()).first() {
        let existing = folder.join(&found.to_string_lossy());
        return Err(Failure(format!(
            "{existing} exists already, and init neither overwrites nor shadows it"
        )));
    }
    let machine = Session::empty(setup).this_machine()?;
    let text = draft::policy(&Survey::of(machine.as_ref())?);
    let file = folder.join(source::DEFAULT_NAME);
    create_file(file.as_ref(), &text)?;
    Ok(Written { file, text })
}

/// Approves the policy, unless it has errors. Only the owner file can cause those.
pub fn approve(session: &Session) -> Result<Vec<Report>> {
    let machine = session.this_machine()?;
    let errors = session.errors(machine.layout());
    if errors.is_empty() {
        Approval::of(session, machine.as_ref()).grant()?;
    }
    Ok(errors)
}
