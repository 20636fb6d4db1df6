//! `fencec fmt`

use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::flags::Common;
use super::output::{err, fail, out, write_file};
use super::project::absolute;
use super::{Failure, Result, Status, source};
use crate::diagnostic::{Sources, printable, terminal};
use crate::syntax::{self, Unformatted};

#[derive(clap::Args)]
pub struct Args {
    /// The files to rewrite; `-` and git:REV:PATH go to standard output
    #[arg(value_name = "POLICY")]
    policies: Vec<PathBuf>,
    /// Write nothing; show the difference, and exit 1 if there is any
    #[arg(long)]
    check: bool,
}

pub const CHANGED: &str =
    "formatting would change what the policy says; this is a bug in fencec, please report it";

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let mut sources: Vec<PathBuf> = common
        .policy
        .iter()
        .chain(&args.policies)
        .cloned()
        .collect();
    if sources.is_empty() {
        sources.push(source::find(Path::new(absolute(Path::new("."))?.as_str()))?);
    }
    let statuses = sources
        .iter()
        .map(|source| format_one(source, args, common).unwrap_or_else(fail));
    Ok(statuses.max().unwrap_or(Status::Fine))
}

fn format_one(source: &Path, args: &Args, common: &Common) -> Result<Status> {
    let document = source::read(source)?;
    let (name, (text, fault)) = (printable(&document.name), syntax::decode(&document.bytes));
    let mut sources = Sources::default();
    let (_, start) = sources.add(&document.name, None, &text);
    let unread = |fault| Err(Unformatted::Faults(vec![fault]));
    let formatted = match fault.map_or_else(
        || syntax::format(&text, start),
        |fault| unread(fault(start)),
    ) {
        Ok(formatted) => formatted,
        Err(Unformatted::Changed) => return Err(Failure(format!("{name}: {CHANGED}"))),
        Err(Unformatted::Faults(faults)) => {
            err(&terminal::render(&faults, &sources, common.has_colour()));
            err(&format!("{name}: left as it is, because of its errors\n"));
            return Ok(Status::No);
        }
    };
    let is_canonical = formatted.as_bytes() == document.bytes;
    match &document.path {
        _ if args.check && !is_canonical => {
            out(&difference(
                &name,
                &String::from_utf8_lossy(&document.bytes),
                &formatted,
            ))?;
            err(&format!("{name}: not formatted; run `fencec fmt`\n"));
            return Ok(Status::No);
        }
        None if !args.check => out(&formatted)?,
        Some(path) if !is_canonical => write_file(path, &formatted, 0o777)?,
        _ => {}
    }
    Ok(Status::Fine)
}

fn difference(name: &str, before: &str, after: &str) -> String {
    // Past this, a coarser difference will do.
    let patience = std::time::Duration::from_secs(1);
    let difference = TextDiff::configure()
        .timeout(patience)
        .diff_lines(before, after);
    let text = difference.unified_diff().header(name, name).to_string();
    text.split_terminator('\n')
        .map(|line| printable(line) + "\n")
        .collect()
}
