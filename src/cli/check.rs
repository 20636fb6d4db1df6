//! `fencec check`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::flags::Common;
use super::terminal::{Status, Terminal, err, fail, out, succeed};
use crate::diagnostic::{
    Failure, Report, Result, Severity, closest, count, github, json, manual, printable, sarif, tidy,
};
use crate::host::{current_folder, work_tree};
use crate::policy::resolve::Resolved;
use crate::session::{Checked, Effort, Session};
use crate::workflow::User;

#[derive(clap::Args)]
pub struct Args {
    /// The policies, each checked on its own
    #[arg(value_name = "POLICY")]
    policies: Vec<PathBuf>,
    /// Exit 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Check nothing; say what a diagnostic's code means
    #[arg(long, value_name = "CODE", conflicts_with_all = ["policies", "deny_warnings", "format"])]
    explain: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Human,
    /// The Language Server Protocol's diagnostics
    Json,
    /// A SARIF 2.1.0 log, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// What the forms for programs gather across policies, to print once.
struct Findings<'a> {
    format: Format,
    /// Review tools name files from the top of the repository.
    root: &'a Path,
    items: Vec<Value>,
    annotations: Vec<String>,
    failures: Vec<String>,
}

pub fn run(args: &Args, common: &Common, terminal: &Terminal) -> Result<Status> {
    if let Some(code) = &args.explain {
        return explain(code);
    }
    let mut sources: Vec<_> = common
        .policy
        .iter()
        .chain(&args.policies)
        .map(|path| Some(path.as_path()))
        .collect();
    if sources.is_empty() {
        sources.push(None);
    }
    let here = current_folder()?;
    let root = work_tree(here.as_ref()).unwrap_or(here.as_ref());
    let mut findings = Findings {
        format: args.format,
        root,
        items: Vec::new(),
        annotations: Vec::new(),
        failures: Vec::new(),
    };
    let mut worst = Status::Fine;
    let is_only_one = sources.len() == 1;
    for source in sources {
        let session = common
            .setup()
            .and_then(|setup| Session::load(&setup, source));
        let status = session.and_then(|session| {
            let status = check(&session, args, terminal, &mut findings);
            if is_only_one {
                // The process is about to end, which frees it sooner.
                std::mem::forget(session);
            }
            status
        });
        worst = worst.max(status.unwrap_or_else(|failure| findings.fail(failure)));
    }
    out(&findings.print())?;
    Ok(worst)
}

fn explain(code: &str) -> Result<Status> {
    if let Some(text) = manual::explain(code) {
        return succeed(&text);
    }
    let help = match closest(code, &manual::codes()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the codes are {}", manual::codes().join(", ")),
    };
    Err(Failure(format!(
        "no diagnostic has the code `{code}`; {help}"
    )))
}

fn check(
    session: &Session,
    args: &Args,
    terminal: &Terminal,
    findings: &mut Findings,
) -> Result<Status> {
    let Checked {
        mut reports,
        summaries,
    } = session.check_all(session.setup.os(), Effort::Proofs);
    reports.extend(session.selected()?.note);
    tidy(&mut reports);
    let errors = reports.iter().filter(|report| report.is_error()).count();
    let warnings = reports
        .iter()
        .filter(|report| report.severity == Severity::Warning)
        .count();
    let status = Status::fine_if(errors == 0 && !(args.deny_warnings && warnings > 0));
    if args.format != Format::Human {
        findings.add(&reports, &session.resolved);
        return Ok(status);
    }
    terminal.report(session, &reports);
    let name = printable(session.resolved.sources.name(session.resolved.main));
    let warned = if warnings > 0 {
        format!(", {}", count(warnings, "warning"))
    } else {
        String::new()
    };
    if status == Status::No {
        err(&format!("{name}: {}{warned}\n", count(errors, "error")));
        return Ok(status);
    }
    let lines: String = summaries
        .iter()
        .map(|(target, summary)| format!("  {target:9} {summary}\n"))
        .collect();
    succeed(&format!("{name}: ok{warned}\n{lines}"))
}

impl Findings<'_> {
    fn add(&mut self, reports: &[Report], Resolved { sources, main, .. }: &Resolved) {
        let (each, root) = (reports.iter(), self.root);
        match self.format {
            Format::Human => {}
            Format::Json => self.items.extend(json::publish(reports, sources, *main)),
            Format::Sarif => self
                .items
                .extend(each.map(|report| sarif::result(report, sources, *main, root))),
            Format::Github => self
                .annotations
                .extend(each.map(|report| github::annotation(report, sources, *main, root))),
        }
    }

    fn fail(&mut self, failure: Failure) -> Status {
        self.failures.push(failure.0.clone());
        // The runner reads standard error for commands too, so nothing unescaped may go there.
        if self.format == Format::Github {
            Status::NotAsked
        } else {
            fail(failure)
        }
    }

    fn print(mut self) -> String {
        // Two policies may include one faulty file.
        let mut seen = HashSet::new();
        match self.format {
            Format::Human => String::new(),
            Format::Json => format!("{:#}\n", Value::Array(self.items)),
            Format::Sarif => {
                self.items.retain(|result| seen.insert(result.to_string()));
                format!("{:#}\n", sarif::log(self.items, &self.failures, self.root))
            }
            Format::Github => {
                self.annotations
                    .extend(self.failures.iter().map(|why| github::failure(why)));
                self.annotations.retain(|line| seen.insert(line.clone()));
                self.annotations.concat()
            }
        }
    }
}
