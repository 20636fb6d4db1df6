//! Adds learnt statements to the policy, if the person agrees and then approves the result.

use std::fs;
use std::path::Path;

use super::learn::Lesson;
use crate::diagnostic::{Failure, Result};
use crate::host::{ORDINARY_FILE, write_file};
use crate::session::Session;
use crate::workflow::{User, approve};

/// `reload` reads the policy anew, as the run did.
pub fn offer(
    lesson: &Lesson,
    session: &Session,
    user: &dyn User,
    reload: &dyn Fn() -> Result<Session>,
) -> Result<()> {
    let (sources, main) = (&session.resolved.sources, session.resolved.main);
    let Some(file) = sources.path(main).filter(|_| !lesson.statements.is_empty()) else {
        return Ok(());
    };
    // A new statement goes to the top level, whichever agent has run.
    let reach = match session.policy().profiles.len() {
        1 => "",
        _ => ", for every agent",
    };
    let question = format!("Add these statements to {}{reach}?", sources.name(main));
    if user.confirm(&question)? != Some(true) {
        return Ok(());
    }
    let before = fs::read_to_string(file).map_err(|error| cannot_read(file, &error))?;
    let after = format!("{}\n\n{}", before.trim_end(), lesson.statements);
    write_file(file, after.trim_start(), ORDINARY_FILE)?;
    let approved = reload().and_then(|changed| approve_if_sound(&changed, user));
    approved.or_else(|Failure(why)| {
        write_file(file, &before, ORDINARY_FILE)?;
        Err(Failure(format!("{why}, so it stays as it was")))
    })
}

fn approve_if_sound(session: &Session, user: &dyn User) -> Result<()> {
    let machine = session.this_machine()?;
    let errors = session.errors(machine.layout());
    if !errors.is_empty() {
        user.report(session, &errors);
        return Err(Failure::new("the policy would have errors"));
    }
    approve::require(session, machine.as_ref(), user)
}

fn cannot_read(file: &Path, error: &std::io::Error) -> Failure {
    Failure::cannot(format_args!("read {}", file.display()), error)
}
