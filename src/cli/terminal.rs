//! Standard output, standard error, questions and the exit status.

use std::env;
use std::io::{self, IsTerminal, Write};

use clap::ColorChoice;

use crate::diagnostic::{Failure, Report, Result, printable};
use crate::session::{Outcome, Session};
use crate::workflow::User;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    No = 1,
    NotAsked = 2,
}

impl Status {
    pub fn fine_if(is_fine: bool) -> Self {
        if is_fine { Self::Fine } else { Self::No }
    }
}

/// A reader that has seen enough and closed the pipe is no failure.
pub fn out(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::cannot("write to standard output", &error))
        }
        _ => Ok(()),
    }
}

pub fn err(text: &str) {
    // There is nowhere left to report that this failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Prints the result of a command that went well.
pub fn succeed(text: &str) -> Result<Status> {
    out(text).map(|()| Status::Fine)
}

pub fn fail(Failure(message): Failure) -> Status {
    err(&line(&format!("error: {message}")));
    Status::NotAsked
}

/// One line, whatever characters a user's text has brought into it.
pub fn line(text: &str) -> String {
    printable(text) + "\n"
}

pub struct Terminal {
    pub has_colour: bool,
}

impl Terminal {
    pub fn new(choice: ColorChoice) -> Self {
        let has_colour = match choice {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                io::stderr().is_terminal()
                    && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
                    && env::var_os("TERM").is_none_or(|value| value != "dumb")
            }
        };
        Self { has_colour }
    }

    /// Shows the reports, and gives the value if none of them was an error.
    pub fn accept<T>(&self, session: &Session, outcome: Outcome<T>) -> Option<T> {
        self.report(session, &outcome.reports);
        outcome.value
    }
}

impl User for Terminal {
    fn tell(&self, text: &str) {
        err(text);
    }

    fn warn(&self, text: &str) {
        err(&line(&format!("fencec: {text}")));
    }

    fn report(&self, session: &Session, reports: &[Report]) {
        err(&session.render(reports, self.has_colour));
    }

    fn confirm(&self, question: &str) -> Result<Option<bool>> {
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Ok(None);
        }
        err(&format!("{question} [y/N] "));
        let mut answer = String::new();
        io::stdin()
            .read_line(&mut answer)
            .map_err(|error| Failure::cannot("read the answer", &error))?;
        Ok(Some(matches!(
            answer.trim().to_lowercase().as_str(),
            "y" | "yes"
        )))
    }
}
