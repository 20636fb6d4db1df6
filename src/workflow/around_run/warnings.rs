//! What differs between inside and outside, where fencec may neither open nor close it unasked.

use crate::host::{Kind, Machine, Real, program_folders};
use crate::pattern::AbsPath;
use crate::session::BoundAgent;

/// Of the programs in one folder, a warning names so many.
const MOST_NAMED: usize = 3;

pub fn all(agent: &BoundAgent) -> Vec<String> {
    [gits_folders(agent), swapped_programs(agent)].concat()
}

/// A command can write the files that name these folders, so they open nothing by themselves.
fn gits_folders(agent: &BoundAgent) -> Vec<String> {
    let (bound, layout) = (agent.bound(), agent.layout());
    let git = agent.machine.git();
    let mut lines = Vec::new();
    if let Some(folder) = &git.unproven
        && bound.writes.decide(&layout.workspace).allows()
        && bound.writes.decide(&folder.join("objects")).denies()
    {
        let folder = layout.abbreviate(folder);
        lines.push(format!(
            "git cannot write its folder; if that is {folder}, add writes {{ allow \"{folder}\" }}"
        ));
    }
    for folder in &git.alternates {
        if agent.machine.kind(folder).is_some() && bound.reads.decide(folder).denies() {
            let folder = layout.abbreviate(folder);
            lines.push(format!(
                "git borrows objects from a hidden folder; if you set that up, add \
                 reads {{ allow \"{folder}\" }}"
            ));
        }
    }
    lines
}

/// For the end of a run. No rule covered them, and git outside obeys their hooks and settings.
pub fn new_repositories(agent: &BoundAgent) -> Vec<String> {
    let layout = agent.layout();
    let known = agent.machine.repositories(&layout.workspace);
    let mut now = Real::without_repository(layout.clone()).repositories(&layout.workspace);
    now.retain(|new| new.runs_programs && known.iter().all(|old| old.folder != new.folder));
    let named = now
        .iter()
        .take(MOST_NAMED)
        .map(|new| layout.abbreviate(&new.found_as));
    named
        .map(|name| {
            format!(
                "{name} is new, and has hooks or settings of its own; look before you run git there"
            )
        })
        .collect()
}

/// The names for which the `PATH` gives one program outside and another inside.
fn swapped_programs(agent: &BoundAgent) -> Vec<String> {
    let (machine, layout) = (agent.machine, agent.layout());
    let is_hidden = |path: &AbsPath| agent.bound().reads.decide(path).denies();
    let is_replaced = agent.bound().env.decide("PATH").denies();
    let mut folders = Vec::from_iter(program_folders(layout).filter(|_| !is_replaced));
    folders.sort();
    folders.dedup();
    let mut lines = Vec::new();
    for folder in folders {
        let real = machine.resolve(&folder).0;
        // In a hidden home, a folder that shows may hold links to what does not.
        let may_lead_astray = real.is_within(&layout.home)
            && !real.is_within(&layout.workspace)
            && is_hidden(&layout.home);
        if !is_hidden(&real) && !may_lead_astray {
            continue;
        }
        let lost = machine.children(&real).into_iter().filter(|file| {
            is_hidden(file)
                || (matches!(machine.kind(file), Some(Kind::Link(_)))
                    && is_hidden(&machine.resolve(file).0))
        });
        let swapped = lost.filter_map(|file| {
            let programs = machine.programs(file.name());
            let outside = programs
                .first()
                .filter(|first| first.named.parent().as_ref() == Some(&folder))?;
            let inside = programs.iter().find(|other| !is_hidden(&other.real))?;
            (inside.real != outside.real).then(|| (inside.named.to_string(), outside.real.clone()))
        });
        let (others, hidden): (Vec<_>, Vec<_>) = swapped.take(MOST_NAMED).unzip();
        if let Some(first) = hidden.first() {
            lines.push(format!(
                "{} is hidden, so inside the PATH leads to {} instead; use its preset, or allow \
                 reading it",
                layout.abbreviate(first),
                others.join(", ")
            ));
        }
    }
    lines
}
