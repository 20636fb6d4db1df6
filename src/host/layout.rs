//! Where a policy's paths start on one machine.

use std::collections::BTreeMap;

use super::{Os, own_variables};
use crate::diagnostic::digest;
use crate::pattern::{AbsPath, Anchor, Case, Glob, PathPattern};

/// The folders in which each program makes one of its own, each after the folder that holds it.
pub const SHARED_IN_HOME: [&str; 5] = [
    ".cache",
    ".config",
    ".local",
    ".local/share",
    ".local/state",
];

#[derive(Clone, Debug)]
pub struct Layout {
    pub os: Os,
    pub home: AbsPath,
    pub workspace: AbsPath,
    /// The environment in which fencec runs.
    pub variables: BTreeMap<String, String>,
    /// The policy files and the program, which no policy can make writable.
    pub own_files: Vec<AbsPath>,
    /// The artifact that is about to be written, which is protected too.
    pub output: Option<AbsPath>,
    /// The paths stand for anyone's, and nothing is known of what exists.
    pub is_portable: bool,
    /// For an artifact that people share, which can speak only of `~`, the workspace and fixed
    /// paths.
    pub is_shared: bool,
}

impl Layout {
    pub fn portable(os: Os, home: Option<AbsPath>, workspace: Option<AbsPath>) -> Self {
        let home = home.unwrap_or_else(|| {
            AbsPath::new(if os == Os::Macos {
                "/Users/user"
            } else {
                "/home/user"
            })
        });
        let workspace = workspace.unwrap_or_else(|| home.join("workspace"));
        Self {
            os,
            home: Self::spelling(os, home),
            workspace: Self::spelling(os, workspace),
            variables: BTreeMap::new(),
            own_files: Vec::new(),
            output: None,
            is_portable: true,
            is_shared: false,
        }
    }

    /// With this process's variables. Without a home folder, a portable one stands in.
    pub fn of_this_process(os: Os, home: Option<AbsPath>, workspace: AbsPath) -> Self {
        Self {
            variables: own_variables(),
            is_portable: false,
            ..Self::portable(os, home, Some(workspace))
        }
    }

    pub fn case(&self) -> Case {
        match self.os {
            Os::Linux => Case::Sensitive,
            Os::Macos => Case::Ignored,
        }
    }

    /// The name under which the system's kernel knows `path`. Every Mac has these links.
    pub fn spelling(os: Os, path: AbsPath) -> AbsPath {
        match os {
            Os::Linux => path,
            Os::Macos => spelling_on_macos(path),
        }
    }

    pub fn plain(&self, path: AbsPath) -> Glob {
        Glob::plain(Self::spelling(self.os, path), self.case())
    }

    pub fn temp(&self) -> AbsPath {
        Self::spelling(self.os, AbsPath::new("/tmp"))
    }

    /// As a policy would write it.
    pub fn abbreviate(&self, path: &AbsPath) -> String {
        let starts = [
            ("@cache", self.cache()),
            (".", self.workspace.clone()),
            ("~", self.home.clone()),
        ];
        for (start, folder) in &starts {
            match path.relative_to(folder) {
                Some("") => return start.to_string(),
                Some(rest) => return format!("{start}/{rest}"),
                None => {}
            }
        }
        path.to_string()
    }

    /// The path that a variable names.
    pub fn variable(&self, name: &str) -> Option<AbsPath> {
        if self.is_shared {
            return None;
        }
        // For the built-in rules that concern macOS alone.
        if name == "MACOS_HOME" {
            return (self.os == Os::Macos).then(|| self.home.clone());
        }
        self.path_in(self.variables.get(name)?)
    }

    fn path_in(&self, value: &str) -> Option<AbsPath> {
        // This is how people tell a tool to do without a file.
        if value == "/dev/null" {
            return None;
        }
        let in_home = value.strip_prefix("~/").map(|rest| self.home.join(rest));
        in_home.or_else(|| value.starts_with('/').then(|| AbsPath::new(value)))
    }

    /// fencec's folder in the place that an XDG variable names, else in that place's default.
    fn own_folder(&self, variable: &str, default: &str) -> AbsPath {
        self.variable(variable)
            .unwrap_or_else(|| self.home.join(default))
            .join("fencec")
    }

    /// What lies outside the workspace has no place in an artifact that people share.
    pub(super) fn may_see(&self, path: &AbsPath) -> bool {
        !self.is_shared || path.is_within(&self.workspace) || self.workspace.is_within(path)
    }

    /// Whether nothing is at `path` if the machine shows nothing there.
    pub fn shows_absence(&self, path: &AbsPath) -> bool {
        !self.is_portable && self.may_see(path)
    }

    /// Stands in for the places that a shared artifact has no way to name.
    pub fn unnameable() -> AbsPath {
        AbsPath::new("/<differs by machine>")
    }

    /// `@cache`.
    pub fn cache(&self) -> AbsPath {
        if self.is_shared {
            return Self::unnameable().join("@cache");
        }
        self.own_folder("XDG_CACHE_HOME", ".cache")
            .join(&self.workspace_key())
    }

    /// A file name for the workspace. The digest keeps two of one name apart.
    pub fn workspace_key(&self) -> String {
        let digest = digest(self.workspace.as_str());
        let name: String = self
            .workspace
            .name()
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c))
            .take(32)
            .collect();
        format!("{name}-{digest:.16}")
    }

    /// Where the owner file is sought, in order.
    pub fn owner_folders(&self) -> [AbsPath; 2] {
        [
            AbsPath::new("/etc/fencec"),
            self.own_folder("XDG_CONFIG_HOME", ".config"),
        ]
    }

    /// Where approvals and other records are kept.
    pub fn records(&self) -> AbsPath {
        self.own_folder("XDG_STATE_HOME", ".local/state")
    }

    /// As `anchor`, but for each path where the variable holds a list of them.
    pub fn anchor_each(&self, pattern: &PathPattern) -> Vec<Glob> {
        match &pattern.anchor {
            Anchor::Variable(name) if name == "KUBECONFIG" && !self.is_shared => {
                let values = self
                    .variables
                    .get(name)
                    .into_iter()
                    .flat_map(|list| list.split(':'));
                let paths = values.filter_map(|value| self.path_in(value));
                paths.map(|path| self.starting_at(&path, pattern)).collect()
            }
            _ => Vec::from_iter(self.anchor(pattern)),
        }
    }

    /// None if the pattern starts with a variable that is unset.
    pub fn anchor(&self, pattern: &PathPattern) -> Option<Glob> {
        let start = match &pattern.anchor {
            Anchor::Root => AbsPath::root(),
            Anchor::Home => self.home.clone(),
            Anchor::Cache => self.cache(),
            Anchor::Workspace { up: 1.. } if self.is_shared => Self::unnameable(),
            Anchor::Workspace { up } => self
                .workspace
                .ancestors()
                .take(*up)
                .last()
                .unwrap_or_else(|| self.workspace.clone()),
            Anchor::Variable(name) => self.variable(name)?,
        };
        Some(self.starting_at(&start, pattern))
    }

    fn starting_at(&self, start: &AbsPath, pattern: &PathPattern) -> Glob {
        let glob = Glob::new(start, &pattern.segments, self.case());
        match self.os {
            Os::Linux => glob,
            Os::Macos => glob.with_base(Self::spelling(self.os, glob.base().clone())),
        }
    }
}

fn spelling_on_macos(path: AbsPath) -> AbsPath {
    const DATA_VOLUME: &str = "/System/Volumes/Data";
    let first = path.names().next().unwrap_or("");
    if ["tmp", "var", "etc"]
        .iter()
        .any(|name| Case::Ignored.same(name, first))
    {
        return AbsPath::new(&format!("/private{path}"));
    }
    if first == "home" {
        return AbsPath::new(&format!("{DATA_VOLUME}{path}"));
    }
    if let Some(rest) = path.relative_to(&AbsPath::new(DATA_VOLUME))
        && matches!(rest.split('/').next(), Some("Users" | "private"))
    {
        return AbsPath::new(rest);
    }
    path
}
