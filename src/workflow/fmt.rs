//! Puts one policy file into the canonical style.

use super::line_diff::{self, USUAL_CONTEXT};
use crate::diagnostic::{Failure, Report, Result, Sources, printable};
use crate::policy::resolve::Document;
use crate::syntax::{self, Unformatted};

pub const CHANGED: &str =
    "formatting would change what the policy says; this is a bug in fencec, please report it";

pub enum Formatted {
    Text(String),
    /// A text with errors is left as it is.
    Faulty(Vec<Report>, Sources),
}

pub fn format(document: &Document) -> Result<Formatted> {
    let (text, fault) = syntax::decode(&document.bytes);
    let mut sources = Sources::default();
    let (_, start) = sources.add(&document.name, None, &text);
    if let Some(fault) = fault {
        return Ok(Formatted::Faulty(vec![fault.report(start)], sources));
    }
    match syntax::format(&text, start) {
        Ok(formatted) => Ok(Formatted::Text(formatted)),
        Err(Unformatted::Faults(faults)) => Ok(Formatted::Faulty(faults, sources)),
        Err(Unformatted::Changed) => {
            Err(Failure(format!("{}: {CHANGED}", printable(&document.name))))
        }
    }
}

pub fn difference(document: &Document, formatted: &str) -> String {
    line_diff::unified(
        &document.name,
        &String::from_utf8_lossy(&document.bytes),
        formatted,
        USUAL_CONTEXT,
    )
}
