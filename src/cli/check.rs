//! `fencec check`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::flags::Common;
use super::output::{err, fail, out};
use super::project::{Project, absolute};
use super::{Failure, Result, Status, source};
use crate::analysis::{self, Checked, Effort};
use crate::diagnostic::{Severity, closest, count, github, manual, printable, sarif, tidy};
use crate::host::Os;
use crate::policy::resolve::Resolved;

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

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    if let Some(code) = &args.explain {
        return explain(code);
    }
    let mut sources: Vec<_> = common
        .policy
        .iter()
        .chain(&args.policies)
        .map(Some)
        .collect();
    if sources.is_empty() {
        sources.push(None);
    }
    let current = PathBuf::from(absolute(Path::new("."))?.as_str());
    let root = source::repository(&current).unwrap_or(&current);
    let mut review = Review {
        root,
        items: Vec::new(),
        annotations: Vec::new(),
        failures: Vec::new(),
    };
    let statuses = sources.into_iter().map(|source| {
        check_one(source, args, common, &mut review)
            .unwrap_or_else(|failure| review.fail(failure, args.format))
    });
    let worst = statuses.max().unwrap_or(Status::Fine);
    out(&review.print(args.format))?;
    Ok(worst)
}

fn explain(code: &str) -> Result<Status> {
    let text = manual::explain(code).ok_or_else(|| {
        Failure(match closest(code, &manual::codes()) {
            Some(meant) => format!("no diagnostic has the code `{code}`; did you mean `{meant}`?"),
            None => format!(
                "no diagnostic has the code `{code}`; the codes are {}",
                manual::codes().join(", ")
            ),
        })
    })?;
    out(&text).map(|()| Status::Fine)
}

pub fn check(project: &Project, os: Os) -> Checked {
    check_with(project, os, Effort::Proofs)
}

pub fn check_with(project: &Project, os: Os, effort: Effort) -> Checked {
    let mut checked = analysis::check(
        &project.resolved.policy,
        project.is_resolved(),
        os,
        &|os| project.portable_layout(os),
        effort,
    );
    checked
        .reports
        .extend(project.resolved.reports.iter().cloned());
    checked
}

/// What the forms for programs gather across policies, to print once.
struct Review<'a> {
    /// Review tools name files from the top of the repository.
    root: &'a Path,
    items: Vec<Value>,
    annotations: Vec<String>,
    failures: Vec<String>,
}

impl Review<'_> {
    fn fail(&mut self, failure: Failure, format: Format) -> Status {
        self.failures.push(failure.0.clone());
        // The runner reads standard error for commands too, so nothing unescaped may go there.
        if format == Format::Github {
            Status::NotAsked
        } else {
            fail(failure)
        }
    }

    fn print(mut self, format: Format) -> String {
        // Two policies may include one faulty file.
        let mut seen = HashSet::new();
        match format {
            Format::Human => String::new(),
            Format::Json => format!("{:#}\n", Value::Array(self.items)),
            Format::Sarif => {
                self.items.retain(|result| seen.insert(result.to_string()));
                format!("{:#}\n", sarif::log(self.items, &self.failures, self.root))
            }
            Format::Github => {
                self.annotations
                    .extend(self.failures.iter().map(|why| github::failure(why)));
                self.annotations
                    .into_iter()
                    .filter(|line| seen.insert(line.clone()))
                    .collect()
            }
        }
    }
}

fn check_one(
    source: Option<&PathBuf>,
    args: &Args,
    common: &Common,
    review: &mut Review,
) -> Result<Status> {
    let project = Project::load(source, common, true)?;
    let Checked {
        mut reports,
        summaries,
    } = check(&project, common.os());
    reports.extend(project.profile()?.1);
    tidy(&mut reports);
    let (Resolved { sources, main, .. }, root) = (&project.resolved, review.root);
    match args.format {
        Format::Human => err(&project.render(&mut reports)),
        Format::Json => review.items.extend(project.publish(&mut reports)),
        Format::Sarif => review.items.extend(
            reports
                .iter()
                .map(|report| sarif::result(report, sources, *main, root)),
        ),
        Format::Github => review.annotations.extend(
            reports
                .iter()
                .map(|report| github::annotation(report, sources, *main, root)),
        ),
    }
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| {
        reports
            .iter()
            .filter(|report| report.severity == severity)
            .count()
    });
    let fails = errors > 0 || (args.deny_warnings && warnings > 0);
    if args.format == Format::Human {
        let name = printable(sources.name(*main));
        let warned = if warnings > 0 {
            format!(", {}", count(warnings, "warning"))
        } else {
            String::new()
        };
        if fails {
            err(&format!("{name}: {}{warned}\n", count(errors, "error")));
        } else {
            let lines: String = summaries
                .iter()
                .map(|(target, summary)| format!("  {target:9} {summary}\n"))
                .collect();
            out(&format!("{name}: ok{warned}\n{lines}"))?;
        }
    }
    Ok(if fails { Status::No } else { Status::Fine })
}
