//! `fencec check`

use std::path::PathBuf;

use super::flags::{Common, Format};
use super::output::{err, fail, out};
use super::project::Project;
use super::{Result, Status};
use crate::analysis::{self, Checked};
use crate::diagnostic::{Severity, count, printable};
use crate::policy::Os;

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
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let mut sources: Vec<_> = common.policy.iter().chain(&args.policies).map(Some).collect();
    if sources.is_empty() {
        sources.push(None);
    }
    let mut published = Vec::new();
    let statuses =
        sources.into_iter().map(|source| check_one(source, args, common, &mut published).unwrap_or_else(fail));
    let worst = statuses.max().unwrap_or(Status::Fine);
    if args.format == Format::Json {
        out(&format!("{:#}\n", serde_json::Value::Array(published)))?;
    }
    Ok(worst)
}

pub fn check(project: &Project, os: Os) -> Checked {
    let mut checked =
        analysis::check(&project.resolved.policy, project.is_resolved(), os, &|os| project.portable_site(os));
    checked.reports.extend(project.resolved.reports.iter().cloned());
    checked
}

fn check_one(
    source: Option<&PathBuf>,
    args: &Args,
    common: &Common,
    published: &mut Vec<serde_json::Value>,
) -> Result<Status> {
    let project = Project::load(source, common, true)?;
    let Checked { mut reports, summaries } = check(&project, common.os());
    reports.extend(project.profile()?.1);
    match args.format {
        Format::Json => published.extend(project.publish(&mut reports)),
        Format::Human => err(&project.render(&mut reports)),
    }
    let [errors, warnings] = [Severity::Error, Severity::Warning]
        .map(|severity| reports.iter().filter(|report| report.severity == severity).count());
    let fails = errors > 0 || (args.deny_warnings && warnings > 0);
    if args.format == Format::Human {
        let name = printable(project.resolved.sources.name(project.resolved.main));
        let warned = if warnings > 0 { format!(", {}", count(warnings, "warning")) } else { String::new() };
        if fails {
            err(&format!("{name}: {}{warned}\n", count(errors, "error")));
        } else {
            let lines: String = summaries.iter().map(|(target, summary)| format!("  {target:9} {summary}\n")).collect();
            out(&format!("{name}: ok{warned}\n{lines}"))?;
        }
    }
    Ok(if fails { Status::No } else { Status::Fine })
}
