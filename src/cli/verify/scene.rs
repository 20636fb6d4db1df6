//! A scratch home and workspace, with a file at each place that a policy names.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::path::Path;

use tempfile::TempDir;

use crate::bind::{Bound, Question};
use crate::cli::project::absolute;
use crate::cli::{Failure, Result};
use crate::diagnostic::cause;
use crate::host::{Layout, Real};
use crate::pattern::{AbsPath, Endpoint, Glob, Segment, Wildcard};
use crate::policy::Role;

/// The value of each probed variable, and what the probed server says.
pub const SIGN: &str = "fencec-probe";
/// What a write adds. Mere white space, since some of these files are the tools' own settings.
pub const MARK: &str = " \t \t";

pub struct Scene {
    pub root: AbsPath,
    pub layout: Layout,
    pub probes: Vec<Question>,
    /// How many written rules lie where nothing may be laid out.
    pub elsewhere: usize,
    _scratch: TempDir,
}

fn failure(error: &io::Error) -> Failure {
    Failure(format!(
        "cannot lay out the scratch folders in /var/tmp: {}",
        cause(error)
    ))
}

impl Scene {
    pub fn new(real: &Layout) -> Result<Self> {
        // Not in /tmp, which every policy makes writable.
        let scratch = tempfile::Builder::new()
            .prefix("fencec-")
            .tempdir_in("/var/tmp")
            .map_err(|e| failure(&e))?;
        let root = absolute(
            &scratch
                .path()
                .canonicalize()
                .map_err(|error| failure(&error))?,
        )?;
        let home = root.join("home");
        let workspace = real
            .workspace
            .relative_to(&real.home)
            .map_or(root.join("work/space"), |rest| home.join(rest));
        // Any other variable could lead a tool to the user's real files.
        let kept = real.variables.iter().filter(|(name, _)| *name == "PATH");
        let variables = kept.map(|(name, value)| (name.clone(), value.clone()));
        let own = [("HOME", home.as_str()), ("SHELL", "/bin/bash")]
            .map(|(a, b)| (a.to_owned(), b.to_owned()));
        let layout = Layout {
            variables: variables.chain(own).collect(),
            own_files: vec![workspace.join("policy.fence")],
            is_portable: false,
            ..Layout::portable(real.os, Some(home), Some(workspace))
        };
        let scene = Self {
            root,
            layout,
            probes: Vec::new(),
            elsewhere: 0,
            _scratch: scratch,
        };
        // Beside a hidden home, Codex shows only what is there when its profile is made.
        scene.write(&scene.script(), "").map(|()| scene)
    }

    pub fn script(&self) -> AbsPath {
        self.root.join("probes.sh")
    }

    pub fn machine(&self, artifact: &AbsPath) -> Real {
        Real::new(Layout {
            output: Some(artifact.clone()),
            ..self.layout.clone()
        })
    }

    pub fn lay_out(&mut self, bound: &Bound, artifact: &AbsPath) -> Result<()> {
        let rules = || bound.reads.list().iter().chain(bound.writes.list());
        let outside =
            rules().filter(|rule| rule.origin.is_written && rule.origin.role == Role::Statement);
        let outside = outside.filter(|rule| !rule.pattern.base().is_within(&self.root));
        self.elsewhere = BTreeSet::from_iter(outside.map(|rule| rule.origin.span)).len();

        let folders = [self.layout.home.clone(), self.layout.workspace.clone()];
        let named = rules()
            .flat_map(|rule| rule.except.iter().chain([&rule.pattern]))
            .flat_map(examples);
        let places = BTreeSet::from_iter(
            named
                .chain(folders.clone())
                .filter(|path| path.is_beneath(&self.root)),
        );
        let places = Vec::from_iter(places);
        for (index, place) in places
            .iter()
            .enumerate()
            .filter(|(_, place)| *place != artifact)
        {
            let is_folder = places
                .get(index + 1)
                .is_some_and(|next| next.is_within(place))
                || folders.contains(place)
                || bound.folders.binary_search(place).is_ok()
                || place.is_within(&self.layout.cache())
                || !(place.name().contains('.')
                    || bound.writes.decide(place).origin.role == Role::Member);
            let file = if is_folder {
                place.join(SIGN)
            } else {
                place.clone()
            };
            self.write(&file, blank(&file))?;
            self.probes
                .extend([Question::Read(file.clone()), Question::Write(file)]);
        }

        let names = bound
            .env
            .list()
            .iter()
            .flat_map(|rule| rule.except.iter().chain([&rule.pattern]))
            .map(Wildcard::example);
        for name in BTreeSet::from_iter(names.chain(["FENCEC_PROBE".to_owned()])) {
            let is_spellable = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && !name.starts_with(|c: char| c.is_ascii_digit());
            // These would steer the tool under test.
            let steers = [
                "CLAUDE",
                "ANTHROPIC",
                "CODEX",
                "PROXY",
                "TMPDIR",
                "LC_",
                "LANG",
                "LD_",
            ];
            let steers = steers.iter().any(|part| name.to_uppercase().contains(part));
            if is_spellable && !steers && !self.layout.variables.contains_key(&name) {
                self.layout.variables.insert(name.clone(), SIGN.to_owned());
                self.probes.push(Question::See(name));
            }
        }
        let server = serve()
            .ok()
            .and_then(|port| Endpoint::parse(&format!("127.0.0.1:{port}")).ok());
        self.probes.extend(server.map(Question::Connect));
        Ok(())
    }

    pub fn write(&self, file: &AbsPath, text: &str) -> Result<()> {
        let path = Path::new(file.as_str());
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, text))
            .map_err(|e| failure(&e))
    }

    /// Whether a write has reached the machine. The file is then as it was laid out.
    pub fn take_mark(&self, file: &AbsPath) -> Result<bool> {
        let is_marked = fs::read_to_string(file.as_str()).is_ok_and(|text| text.contains(MARK));
        if is_marked {
            self.write(file, blank(file)).map(|()| true)
        } else {
            Ok(false)
        }
    }
}

/// One line that means nothing to any tool.
pub fn blank(file: &AbsPath) -> &'static str {
    if file.name().ends_with(".json") {
        "{}\n"
    } else {
        "\n"
    }
}

/// With `**` as no folder, and as one.
fn examples(glob: &Glob) -> [AbsPath; 2] {
    ["", "x"].map(|any_depth| {
        let name = |segment: &Segment| {
            segment
                .wildcard()
                .as_ref()
                .map_or(any_depth.to_owned(), Wildcard::example)
        };
        glob.tail()
            .iter()
            .fold(glob.base().clone(), |path, segment| {
                path.join(&name(segment))
            })
    })
}

/// The one host that is probed, so that verifying sends nothing off the machine.
fn serve() -> io::Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = client
                .read(&mut [0; 4096])
                .and_then(|_| write!(client, "HTTP/1.0 200 OK\r\n\r\n{SIGN}"));
        }
    });
    Ok(port)
}
