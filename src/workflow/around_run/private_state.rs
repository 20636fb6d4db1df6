//! Gives each workspace transcripts, memory and caches of its own, at the places where an agent
//! looks for them. The login and the settings stay the machine's.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use super::known::Agent;
use crate::diagnostic::{Failure, Result};
use crate::host::{Kind, Layout, Machine, Os, PRIVATE_FILE, create_file, write_file};
use crate::pattern::AbsPath;
use crate::sandbox::PrivateState;
use crate::session::BoundAgent;

/// In the agent's folder. A name with a slash is a folder.
fn private_names(agent: Agent) -> &'static [&'static str] {
    match agent {
        Agent::Claude => &[
            "projects/",
            "history.jsonl",
            "agent-memory/",
            "debug/",
            "file-history/",
            "paste-cache/",
            "plans/",
            "session-env/",
            "sessions/",
            "shell-snapshots/",
            "tasks/",
            "todos/",
        ],
        Agent::Codex => &[
            "sessions/",
            "archived_sessions/",
            "history.jsonl",
            "session_index.jsonl",
            "log/",
            "memories/",
            "shell_snapshots/",
            "sqlite/",
            "tmp/",
            ".tmp/",
        ],
        Agent::Copilot => &["session-state/", "logs/"],
        Agent::Opencode => &[
            "storage/",
            "bin/",
            "log/",
            "repos/",
            "snapshot/",
            "tool-output/",
        ],
    }
}

struct Builder<'a> {
    bound: &'a BoundAgent<'a>,
    state: PrivateState,
}

pub fn prepare(bound: &BoundAgent) -> Result<PrivateState> {
    let mut builder = Builder {
        bound,
        state: PrivateState::default(),
    };
    for agent in Agent::ALL {
        if !agent.is_used_by(&bound.profile) {
            continue;
        }
        if agent == Agent::Opencode {
            make_opencodes_settings(bound.machine);
        }
        if agent == Agent::Copilot {
            make_copilots_state(&agent.folder(bound.layout()));
        }
        // Only a mount can put one folder in another's place.
        if Os::CURRENT == Os::Linux {
            builder.add(agent).map_err(|error| {
                Failure::cannot(
                    format_args!("make this workspace's state for {}", agent.name()),
                    &error,
                )
            })?;
        }
    }
    Ok(builder.state)
}

impl Builder<'_> {
    fn add(&mut self, agent: Agent) -> io::Result<()> {
        let (machine, layout) = (self.bound.machine, self.bound.layout());
        let folder = machine.resolve(&agent.folder(layout)).0;
        let stores = layout.records().join("agents");
        let store = stores.join(&layout.workspace_key()).join(agent.name());
        for name in private_names(agent) {
            self.replace(folder.join(name), store.join(name), name.ends_with('/'))?;
        }
        // A database makes files beside itself, so it moves to a folder, and the machine's is covered.
        for file in machine.children(&folder) {
            let name = file.name();
            if [".sqlite", ".db"].iter().any(|end| name.contains(end))
                && machine.kind(&file) == Some(Kind::File)
            {
                self.replace(file.clone(), store.join("covers").join(name), false)?;
            }
        }
        match agent {
            Agent::Claude => self.share_own_project(&folder.join("projects"), &store)?,
            Agent::Codex => self.set("CODEX_SQLITE_HOME", &folder.join("sqlite")),
            Agent::Copilot => {}
            Agent::Opencode => {
                self.set("OPENCODE_DB", &folder.join("storage/opencode.db"));
                // It runs the programs in its cache.
                for (variable, usual, name) in [
                    ("XDG_CACHE_HOME", ".cache", "cache"),
                    ("XDG_STATE_HOME", ".local/state", "state"),
                ] {
                    let place = own_folder(layout, variable, usual);
                    self.replace(machine.resolve(&place).0, store.join(name), true)?;
                }
            }
        }
        let stores = machine.resolve(&stores).0;
        if !self.state.places.is_empty() && self.bound.bound().reads.decide(&stores).allows() {
            self.state.stores = Some(stores);
        }
        Ok(())
    }

    /// Whether all of `place` is writable, and the policy says nothing of its own about it.
    fn is_plainly_writable(&self, place: &AbsPath) -> bool {
        let (bound, layout) = (self.bound.bound(), self.bound.layout());
        let glob = layout.plain(place.clone());
        let mut rules = bound
            .reads
            .overlapping(&glob)
            .chain(bound.writes.overlapping(&glob));
        self.bound.machine.is_real(place)
            && bound.writes.decide(place).allows()
            && !layout.workspace.is_within(place)
            && !bound.matches.iter().any(|path| path.is_within(place))
            && !rules.any(|rule| {
                rule.pattern.base().is_within(place) && (rule.origin.is_written || rule.denies())
            })
    }

    fn replace(&mut self, place: AbsPath, own: AbsPath, is_folder: bool) -> io::Result<()> {
        let kind = if is_folder { Kind::Folder } else { Kind::File };
        let found = self.bound.machine.kind(&place);
        if self.is_plainly_writable(&place) && found.is_none_or(|found| found == kind) {
            make(&place, is_folder)?;
            make(&own, is_folder)?;
            self.state.places.push((own, place));
        }
        Ok(())
    }

    /// Claude Code keeps a folder for each project, so this one's is the same inside and outside.
    fn share_own_project(&mut self, projects: &AbsPath, store: &AbsPath) -> io::Result<()> {
        const LONGEST_NAME: usize = 200;
        let workspace = self.bound.layout().workspace.as_str();
        let units = workspace
            .encode_utf16()
            .map(|unit| match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
                _ => '-',
            });
        let name: String = units.collect();
        let is_replaced = self.state.places.iter().any(|(_, place)| place == projects);
        if !is_replaced || name.len() > LONGEST_NAME {
            return Ok(());
        }
        let mount_point = store.join("projects").join(&name);
        make(&mount_point, true)?;
        if Path::new(mount_point.as_str()).is_symlink() {
            return Ok(());
        }
        self.replace(projects.join(&name), projects.join(&name), true)
    }

    fn set(&mut self, name: &'static str, path: &AbsPath) {
        let bound = self.bound.bound();
        let is_chosen = self.bound.layout().variables.contains_key(name)
            || bound.sets.iter().any(|set| set.name == name);
        let mut places = self.state.places.iter();
        if !is_chosen && places.any(|(_, place)| path.is_within(place)) {
            self.state.variables.push((name, path.clone()));
        }
    }
}

fn own_folder(layout: &Layout, variable: &str, usual: &str) -> AbsPath {
    let start = layout.variable(variable);
    start
        .unwrap_or_else(|| layout.home.join(usual))
        .join("opencode")
}

fn make(path: &AbsPath, is_folder: bool) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok() {
        return Ok(());
    }
    let folder = path.parent().filter(|_| !is_folder);
    let mut builder = DirBuilder::new();
    builder
        .recursive(true)
        .mode(0o700)
        .create(folder.as_ref().unwrap_or(path))?;
    if !is_folder {
        File::options()
            .append(true)
            .create(true)
            .mode(PRIVATE_FILE)
            .open(path)?;
    }
    Ok(())
}

/// opencode writes this into each of its folders of settings, and it stops if it cannot.
fn make_opencodes_settings(machine: &dyn Machine) {
    const IGNORED: &str = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n";
    let layout = machine.layout();
    let mut folders = Vec::from([&layout.home, &layout.workspace].map(|at| at.join(".opencode")));
    folders.retain(|folder| machine.kind(folder) == Some(Kind::Folder));
    folders.push(own_folder(layout, "XDG_CONFIG_HOME", ".config"));
    for folder in folders {
        let file = folder.join(".gitignore");
        // If this fails, opencode says so itself.
        if fs::symlink_metadata(&file).is_err() && fs::create_dir_all(&folder).is_ok() {
            let _ = create_file(file.as_ref(), IGNORED);
        }
    }
}

/// Both are read-only inside. Copilot stops if it cannot note its first start, and says nothing.
fn make_copilots_state(folder: &AbsPath) {
    const STARTED: &str = "{\"firstLaunchAt\": \"2026-01-01T00:00:00.000Z\"}\n";
    let file = folder.join("config.json");
    // If this fails, the refused write is named at the end.
    if make(&folder.join("installed-plugins"), true).is_ok() && fs::symlink_metadata(&file).is_err()
    {
        let _ = write_file(file.as_ref(), STARTED, PRIVATE_FILE);
    }
}
