//! Collects the files that git's settings and hooks name.
//!
//! Git is asked about each file of settings by itself. So no condition of an include counts, which a
//! change of branch could flip, and a spoilt `HEAD` hides nothing.

use std::fs;

use super::command::Git;
use super::keys::{Meaning, may_name_a_file, meaning};
use super::pointers::{common_folder, short_text};
use super::scripts::started_by;
use crate::diagnostic::{Failure, Result};
use crate::host::programs::is_executable;
use crate::host::repository::GENERATED;
use crate::host::{Machine, Named, Purpose};
use crate::pattern::AbsPath;

const LARGEST_SETTINGS: u64 = 1 << 20;
/// As deep as git goes.
const DEEPEST_INCLUDE: usize = 10;
const MOST_FILES: usize = 200;

/// A word in an installed hook, and the files from which that manager takes its commands.
const MANAGERS: [(&str, &[&str]); 2] = [
    (
        "lefthook",
        &[
            ".lefthook",
            ".lefthook-local",
            ".lefthook.yml",
            ".lefthook.yaml",
            "lefthook.yaml",
            "lefthook.toml",
            "lefthook.json",
            "lefthook-local.yml",
        ],
    ),
    (
        "overcommit",
        &[".overcommit.yml", ".local-overcommit.yml", ".git-hooks"],
    ),
];

pub struct Survey<'a> {
    machine: &'a dyn Machine,
    /// Where git starts programs.
    top: &'a AbsPath,
    files_read: usize,
    /// The last `core.hooksPath`.
    pub hooks: Option<AbsPath>,
    pub named: Vec<Named>,
}

/// Where a setting stands.
#[derive(Clone)]
struct Source {
    /// The file that git reads by itself, then each include on the way.
    files: Vec<AbsPath>,
    is_users: bool,
    is_believed: bool,
}

impl Source {
    fn users() -> Self {
        Self {
            files: Vec::new(),
            is_users: true,
            is_believed: true,
        }
    }

    fn repositorys(is_believed: bool) -> Self {
        Self {
            is_users: false,
            is_believed,
            ..Self::users()
        }
    }
}

impl<'a> Survey<'a> {
    pub fn new(machine: &'a dyn Machine, top: &'a AbsPath) -> Self {
        Self {
            machine,
            top,
            files_read: 0,
            hooks: None,
            named: Vec::new(),
        }
    }

    /// The system's too.
    pub fn read_users_settings(&mut self) -> Result<()> {
        let layout = self.machine.layout();
        let source = Source::users();
        let configuration = layout.variable("XDG_CONFIG_HOME");
        if let Some(folder) = &configuration {
            self.note(folder.join("git"), Purpose::Data, &source);
        }
        let configuration = configuration.unwrap_or_else(|| layout.home.join(".config"));
        let personal = vec![
            configuration.join("git/config"),
            layout.home.join(".gitconfig"),
        ];
        for (variable, usual) in [
            ("GIT_CONFIG_SYSTEM", self.systems_files()?),
            ("GIT_CONFIG_GLOBAL", personal),
        ] {
            // A git that is started without the variable reads the usual files.
            for file in &usual {
                self.read_file(file, &source)?;
            }
            if let Some(file) = layout
                .variable(variable)
                .filter(|file| !usual.contains(file))
            {
                self.note(file.clone(), Purpose::Settings, &source);
                self.read_file(&file, &source)?;
            }
        }
        Ok(())
    }

    fn systems_files(&self) -> Result<Vec<AbsPath>> {
        let git = self.machine.program("git");
        let prefix = git.and_then(|git| git.real.parent()?.parent());
        let mut files = vec![AbsPath::new("/etc/gitconfig")];
        files.extend(prefix.iter().map(|prefix| prefix.join("etc/gitconfig")));
        // Apple's git keeps its own inside the developer tools.
        let has_repository = self.machine.kind(&self.top.join(".git")).is_some();
        if cfg!(target_os = "macos") && prefix.is_some() && has_repository {
            let rows = self.git()?.settings(&["--list", "--show-origin"])?;
            let origins = rows.iter().filter_map(|row| row.strip_prefix("file:"));
            files.extend(origins.map(AbsPath::new));
            files.dedup();
        }
        Ok(files)
    }

    /// `folder` is the git folder of one work tree.
    pub fn read_repository(&mut self, folder: &AbsPath, is_believed: bool) -> Result<()> {
        let common = common_folder(self.machine, folder);
        let source = Source::repositorys(is_believed);
        self.read_hooks(&common.join("hooks"));
        self.read_file(&common.join("config"), &source)?;
        self.read_file(&folder.join("config.worktree"), &source)
    }

    pub fn read_settings_in_variables(&mut self) -> Result<()> {
        let variables = &self.machine.layout().variables;
        if ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"]
            .iter()
            .all(|name| !variables.contains_key(*name))
        {
            return Ok(());
        }
        let query = ["--list", "--show-scope", "--no-includes"];
        let rows = self.git()?.settings(&query)?;
        for [scope, setting] in rows.as_chunks().0 {
            if scope == "command" {
                self.take(setting, &Source::users())?;
            }
        }
        Ok(())
    }

    /// For when all settings have been read.
    pub fn read_moved_hooks(&mut self) {
        let Some(folder) = self.hooks.clone() else {
            return;
        };
        // Husky's own files only start the scripts that stand beside their folder.
        match folder.parent().filter(|above| above.name() == ".husky") {
            Some(scripts) => {
                self.read_hooks(&scripts);
                self.note(scripts, Purpose::Program, &Source::repositorys(false));
            }
            None => self.read_hooks(&folder),
        }
    }

    /// Outside any repository, whose own faults are then no obstacle.
    fn git(&self) -> Result<Git> {
        Git::about_workspace(self.machine, "/".as_ref())
    }

    fn read_file(&mut self, file: &AbsPath, above: &Source) -> Result<()> {
        let place = self.machine.on_disk(file);
        let Some(found) = place.metadata().ok().filter(fs::Metadata::is_file) else {
            return Ok(());
        };
        // What cannot be read here, git cannot read either.
        let is_worth_asking = found.len() > LARGEST_SETTINGS
            || fs::read(&place).is_ok_and(|text| may_name_a_file(&String::from_utf8_lossy(&text)));
        if !is_worth_asking || above.files.len() > DEEPEST_INCLUDE || above.files.contains(file) {
            return Ok(());
        }
        self.files_read += 1;
        if self.files_read > MOST_FILES {
            return Err(Failure(format!(
                "its settings include over {MOST_FILES} files"
            )));
        }
        let mut source = above.clone();
        source.files.push(file.clone());
        // Whoever can make a commit can change a file of the work tree.
        let real = self.machine.resolve(file).0;
        source.is_believed &= !real.is_within(self.top) || real.is_within(&self.top.join(".git"));
        let place = place.to_string_lossy();
        let query = ["--file", &place, "--no-includes", "--list"];
        for setting in self.git()?.settings(&query)? {
            self.take(&setting, &source)?;
        }
        Ok(())
    }

    fn take(&mut self, setting: &str, source: &Source) -> Result<()> {
        let Some((key, value)) = setting.split_once('\n') else {
            return Ok(());
        };
        let path = self.path(self.top, value);
        match meaning(key, value) {
            Some(Meaning::Hooks) => {
                self.hooks = path.clone();
                self.note_any(path, Purpose::Program, source);
            }
            Some(Meaning::Template) => self.note_any(path, Purpose::Program, source),
            Some(Meaning::Data) => self.note_any(path, Purpose::Data, source),
            Some(Meaning::Command) => {
                for started in started_by(value.trim_start_matches('!')) {
                    self.note_any(self.script(&started.path), Purpose::Program, source);
                }
            }
            Some(Meaning::Include) => {
                let folder = source.files.last().and_then(AbsPath::parent);
                if let Some(file) = self.path(folder.as_ref().unwrap_or(self.top), value) {
                    self.note(file.clone(), Purpose::Settings, source);
                    self.read_file(&file, source)?;
                }
            }
            None => {}
        }
        Ok(())
    }

    /// The scripts of the work tree that the hooks in a folder start.
    fn read_hooks(&mut self, folder: &AbsPath) {
        let source = Source::repositorys(false);
        let mut hooks = self.machine.children(folder);
        hooks.retain(|hook| !hook.name().contains('.'));
        for hook in hooks {
            let text = short_text(self.machine, &hook).unwrap_or_default();
            for (_, files) in MANAGERS.iter().filter(|(word, _)| text.contains(word)) {
                for name in *files {
                    self.note(self.top.join(name), Purpose::Program, &source);
                }
            }
            for started in started_by(&text) {
                let script = self.script(&started.path).filter(|script| {
                    let place = self.machine.on_disk(script);
                    script.is_within(self.top)
                        && (is_executable(&place) || (started.is_interpreted && place.is_file()))
                });
                self.note_any(script, Purpose::Program, &source);
            }
        }
    }

    /// None for what a build or an install must be able to replace.
    fn script(&self, text: &str) -> Option<AbsPath> {
        let path = self.path(self.top, text)?;
        let inside = path.relative_to(self.top).unwrap_or("");
        let is_generated = inside.split('/').any(|name| GENERATED.contains(&name));
        (!is_generated && !self.machine.on_disk(&path).is_dir()).then_some(path)
    }

    /// `..` goes up from where a link leads, so only then are links followed here.
    fn path(&self, from: &AbsPath, text: &str) -> Option<AbsPath> {
        let text = text.strip_prefix(":(optional)").unwrap_or(text);
        let whole = match text.strip_prefix("~/") {
            Some(rest) => format!("{}/{rest}", self.machine.layout().home),
            None if text.is_empty() || text.starts_with("%(") => return None,
            None if text.starts_with('/') => text.to_owned(),
            None => format!("{from}/{text}"),
        };
        let path = match whole.rsplit_once("/../") {
            Some((way, rest)) => self.machine.resolve_text(&format!("{way}/..")).0.join(rest),
            None => AbsPath::new(&whole),
        };
        (!path.is_within(&AbsPath::new("/dev"))).then_some(path)
    }

    fn note_any(&mut self, path: Option<AbsPath>, purpose: Purpose, source: &Source) {
        if let Some(path) = path {
            self.note(path, purpose, source);
        }
    }

    fn note(&mut self, path: AbsPath, purpose: Purpose, source: &Source) {
        let named = Named {
            path,
            purpose,
            is_users: source.is_users,
            sources: source.is_believed.then(|| source.files.clone()),
        };
        if !self.named.contains(&named) {
            self.named.push(named);
        }
    }
}
