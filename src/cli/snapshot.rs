//! `fencec snapshot`

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::flags::Common;
use super::output::{err, out, write_file};
use super::project::Project;
use super::{Failure, Result, Status, check};
use crate::analysis;
use crate::backend::{self, Lowered, Options};
use crate::bind::bind;
use crate::diagnostic::{Report, cause, count, printable};
use crate::host::{Os, Portable};
use crate::policy::{Target, Word};

const GAPS: &str = "gaps.txt";

#[derive(clap::Args)]
pub struct Args {
    /// The policy, as for --policy
    #[arg(value_name = "POLICY")]
    source: Option<PathBuf>,
    #[arg(long, default_value = "fence-snapshots")]
    dir: PathBuf,
    /// Write nothing; show the difference, and exit 1 if there is any
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<Status> {
    let project = Project::load(common.source(args.source.as_ref())?, common, false)?;
    // Not this machine's system: a team's snapshots must not depend on who made them.
    let os = common.os.unwrap_or(Os::Linux);
    let mut reports = check::check(&project, os).reports;
    err(&project.render(&mut reports));
    if reports.iter().any(Report::is_error) {
        return Ok(Status::No);
    }
    let mut wanted: BTreeMap<PathBuf, Option<String>> =
        present(&args.dir).map(|path| (path, None)).collect();
    wanted.extend(
        files(&project, os)
            .into_iter()
            .map(|(path, text)| (args.dir.join(path), Some(text))),
    );
    // A link to a FIFO or a device would never end.
    let read = |path: &Path| path.is_file().then(|| fs::read(path).ok())?;
    let old =
        |path: &Path| read(path).map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n"));
    wanted.retain(|path, text| old(path) != *text);

    for (path, text) in &wanted {
        let failed = |error| {
            Failure(format!(
                "cannot update {}: {}",
                path.display(),
                cause(&error)
            ))
        };
        match text {
            _ if args.check => {
                let (name, before) = (
                    printable(&path.to_string_lossy()),
                    old(path).unwrap_or_default(),
                );
                let difference =
                    TextDiff::from_lines(before.as_str(), text.as_deref().unwrap_or(""))
                        .unified_diff()
                        .header(&name, &name)
                        .to_string();
                out(&difference
                    .lines()
                    .map(|line| printable(line) + "\n")
                    .collect::<String>())?;
            }
            Some(text) => {
                path.parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .map_err(failed)?;
                write_file(path, text, 0o666)?;
            }
            None => {
                fs::remove_file(path).map_err(failed)?;
                // The folder stays if it holds anything else.
                let _ = path.parent().map(fs::remove_dir);
            }
        }
    }
    let (dir, changed) = (
        printable(&args.dir.to_string_lossy()),
        count(wanted.len(), "file"),
    );
    match (args.check, wanted.is_empty()) {
        (_, true) => out(&format!("{dir}: up to date\n"))?,
        (false, false) => out(&format!("{dir}: updated {changed}\n"))?,
        (true, false) => err(&format!(
            "{dir}: {changed} out of date; run `fencec snapshot`\n"
        )),
    }
    Ok(if args.check && !wanted.is_empty() {
        Status::No
    } else {
        Status::Fine
    })
}

fn artifact_name(target: Target) -> String {
    format!("{target}.{}", backend::extension(target))
}

/// The files that an earlier snapshot may have written. No others are ever touched.
fn present(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let agents = fs::read_dir(dir.join("agents"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let names = || {
        Target::ALL
            .iter()
            .map(|target| artifact_name(*target))
            .chain([GAPS.to_owned()])
    };
    agents
        .chain([dir.to_owned()])
        .flat_map(move |folder| names().map(move |name| folder.join(name)))
        .filter(|path| path.is_file())
}

fn files(project: &Project, os: Os) -> BTreeMap<PathBuf, String> {
    let policy = &project.resolved.policy;
    let mut files: BTreeMap<PathBuf, String> = BTreeMap::new();
    for &target in Target::ALL
        .iter()
        .filter(|target| policy.targets.is_empty() || policy.targets.contains(target))
    {
        let machine =
            Portable::new(project.portable_layout(backend::only_os(target).unwrap_or(os)));
        for profile in &policy.profiles {
            let folder = profile
                .name()
                .map_or_else(PathBuf::new, |name| Path::new("agents").join(name));
            let bound = bind(policy, &analysis::for_target(profile, target), &machine).bound;
            let place_cache = backend::PlaceCache::default();
            let lowered =
                backend::lower(target, &bound, &place_cache, &machine, Options::default());
            let mut gaps = format!("{target}\n{}", gap_lines(&lowered));
            gaps.extend(
                bound
                    .unconfined
                    .iter()
                    .map(|_| "  unconfined: the policy says `sandbox none`\n"),
            );
            files.entry(folder.join(GAPS)).or_default().push_str(&gaps);
            files.insert(folder.join(artifact_name(target)), lowered.artifact.print());
        }
    }
    files
}

/// Without line numbers, so that moving a rule is no drift.
fn gap_lines(lowered: &Lowered) -> String {
    let mut gaps: Vec<_> = lowered
        .gaps
        .iter()
        .map(|gap| (gap.direction, gap.kind, &gap.origin.text, gap.detail))
        .collect();
    gaps.sort();
    gaps.dedup();
    let gaps = gaps.into_iter().map(|(direction, kind, rule, detail)| {
        format!("{} {kind}, on `{rule}`: {detail}", direction.word())
    });
    gaps.chain(
        lowered
            .baseline()
            .iter()
            .map(|limit| format!("baseline: {limit}")),
    )
    .map(|line| format!("  {}\n", printable(&line)))
    .collect()
}
