//! Every artifact with its gaps, as files to review in a pull request.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::line_diff::{self, USUAL_CONTEXT};
use crate::backend::{Lowered, Options, Target};
use crate::diagnostic::{Failure, Result, printable};
use crate::host::{ORDINARY_FILE, Os, Portable, write_file};
use crate::session::{BoundAgent, Effort, Outcome, Session, has_error};

const GAPS: &str = "gaps.txt";

/// A file that is not as it should be. None stands for no file.
pub struct Stale {
    path: PathBuf,
    present: Option<String>,
    wanted: Option<String>,
}

/// With `only_checks`, a folder is not stale for lacking a target that is newer than it.
pub fn stale_files(session: &Session, folder: &Path, only_checks: bool) -> Outcome<Vec<Stale>> {
    // Not this machine's system: a team's snapshots must not depend on who made them.
    let os = session.setup.os.unwrap_or(Os::Linux);
    let reports = session.check_all(os, Effort::Proofs).reports;
    if has_error(&reports) {
        return Outcome::failed(reports);
    }
    let mut wanted: BTreeMap<_, _> = earlier_files(folder)
        .into_iter()
        .map(|path| (path, None))
        .collect();
    let mut targets = Vec::from_iter(Target::chosen_by(session.policy()));
    if only_checks
        && session.policy().targets.is_empty()
        && let Some(gaps) = read(&folder.join(GAPS))
    {
        let is_there = |target: &Target| gaps.lines().any(|line| line == target.name());
        targets.retain(|target| is_there(target) || !target.backend().is_added_later());
    }
    for (name, text) in files(session, &targets, os) {
        wanted.insert(folder.join(name), Some(text));
    }
    let all = wanted.into_iter().map(|(path, wanted)| Stale {
        present: read(&path),
        path,
        wanted,
    });
    Outcome::new(
        reports,
        all.filter(|file| file.present != file.wanted).collect(),
    )
}

impl Stale {
    pub fn difference(&self) -> String {
        let (before, after) = (
            self.present.as_deref().unwrap_or(""),
            self.wanted.as_deref().unwrap_or(""),
        );
        line_diff::unified(&self.path.to_string_lossy(), before, after, USUAL_CONTEXT)
    }

    pub fn update(&self) -> Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        if let Some(text) = &self.wanted {
            fs::create_dir_all(folder).map_err(|error| self.cannot_update(&error))?;
            return write_file(&self.path, text, ORDINARY_FILE);
        }
        fs::remove_file(&self.path).map_err(|error| self.cannot_update(&error))?;
        // The folder stays if it holds anything else.
        let _ = fs::remove_dir(folder);
        Ok(())
    }

    fn cannot_update(&self, error: &io::Error) -> Failure {
        Failure::cannot(format_args!("update {}", self.path.display()), error)
    }
}

fn read(path: &Path) -> Option<String> {
    // A link to a FIFO or a device would never end.
    if !path.is_file() {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).replace("\r\n", "\n"))
}

fn artifact_name(target: Target) -> String {
    format!("{target}.{}", target.backend().syntax().extension())
}

fn rules_name(target: Target) -> String {
    format!("{target}.rules")
}

/// The files that an earlier snapshot may have written. No others are ever touched.
fn earlier_files(folder: &Path) -> Vec<PathBuf> {
    let agents = fs::read_dir(folder.join("agents"))
        .into_iter()
        .flatten()
        .flatten();
    let mut files = Vec::new();
    for folder in agents.map(|entry| entry.path()).chain([folder.to_owned()]) {
        files.extend(
            Target::ALL
                .iter()
                .flat_map(|target| [artifact_name(*target), rules_name(*target)])
                .map(|name| folder.join(name)),
        );
        files.push(folder.join(GAPS));
    }
    files.retain(|path| path.is_file());
    files
}

fn files(session: &Session, targets: &[Target], os: Os) -> BTreeMap<PathBuf, String> {
    let policy = session.policy();
    let mut files: BTreeMap<PathBuf, String> = BTreeMap::new();
    for &target in targets {
        let machine = Portable::new(session.portable_layout(target.os_or(os)));
        for profile in &policy.profiles {
            let folder = profile
                .name()
                .map_or_else(PathBuf::new, |name| Path::new("agents").join(name));
            let agent = BoundAgent::new(policy, profile, Some(target), &machine);
            let candidate = agent.lower(target, Options::default());
            let lowered = candidate.lowered();
            let gaps = files.entry(folder.join(GAPS)).or_default();
            *gaps += &format!("{target}\n{}", gap_lines(lowered));
            if agent.bound().unconfined.is_some() {
                *gaps += "  unconfined: the policy says `sandbox none`\n";
            }
            if let Some(rules) = lowered.artifact.rules_file() {
                files.insert(folder.join(rules_name(target)), rules.to_owned());
            }
            files.insert(
                folder.join(artifact_name(target)),
                lowered.text().to_owned(),
            );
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
    let mut lines = Vec::new();
    for (direction, kind, rule, detail) in gaps {
        lines.push(format!(
            "{} {kind}, on `{rule}`: {detail}",
            direction.word()
        ));
    }
    lines.extend(
        lowered
            .baseline()
            .iter()
            .map(|limit| format!("baseline: {limit}")),
    );
    lines
        .iter()
        .map(|line| format!("  {}\n", printable(line)))
        .collect()
}
