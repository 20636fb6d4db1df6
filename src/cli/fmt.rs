//! `fencec fmt`

use std::path::{Path, PathBuf};

use super::flags::Common;
use super::terminal::{Status, Terminal, err, fail, out};
use crate::diagnostic::{Result, printable, terminal::render};
use crate::host::write_file;
use crate::session::source;
use crate::workflow::fmt::{self, Formatted};

#[derive(clap::Args)]
pub struct Args {
    /// The files to rewrite; `-` and git:REV:PATH go to standard output
    #[arg(value_name = "POLICY")]
    policies: Vec<PathBuf>,
    /// Write nothing; show the difference, and exit 1 if there is any
    #[arg(long)]
    check: bool,
}

/// A file keeps the permissions that it has.
const ANY_MODE: u32 = 0o777;

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    let mut sources: Vec<PathBuf> = common
        .policy
        .iter()
        .chain(&args.policies)
        .cloned()
        .collect();
    if sources.is_empty() {
        sources.push(source::find()?);
    }
    let statuses = sources
        .iter()
        .map(|source| format_one(source, args, terminal).unwrap_or_else(fail));
    Ok(statuses.max().unwrap_or(Status::Fine))
}

fn format_one(source: &Path, args: &Args, terminal: &Terminal) -> Result<Status> {
    let document = source::read(source)?;
    let name = printable(&document.name);
    let formatted = match fmt::format(&document)? {
        Formatted::Text(text) => text,
        Formatted::Faulty(faults, sources) => {
            err(&render(&faults, &sources, terminal.has_colour));
            err(&format!("{name}: left as it is, because of its errors\n"));
            return Ok(Status::No);
        }
    };
    let is_canonical = formatted.as_bytes() == document.bytes;
    if args.check {
        if !is_canonical {
            out(&fmt::difference(&document, &formatted))?;
            err(&format!("{name}: not formatted; run `fencec fmt`\n"));
        }
        return Ok(Status::fine_if(is_canonical));
    }
    match &document.path {
        None => out(&formatted)?,
        Some(_) if is_canonical => {}
        Some(path) => write_file(path, &formatted, ANY_MODE)?,
    }
    Ok(Status::Fine)
}
