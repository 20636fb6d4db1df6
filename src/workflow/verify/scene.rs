//! A scratch home and workspace, with a file at each place that a policy names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::path::Path;

use tempfile::TempDir;

use crate::backend::Target;
use crate::bind::{Bound, Question};
use crate::diagnostic::{Failure, Result};
use crate::host::{Layout, Real, absolute};
use crate::pattern::{AbsPath, Endpoint, Glob, Wildcard};
use crate::policy::{Role, Rule};

/// The value of each probed variable, and what the probed server says.
pub const PROBE_VALUE: &str = "fencec-probe";
/// What a write adds. Mere white space, since some of these files are the tools' own settings.
pub const WRITE_MARK: &str = " \t \t";
/// Variables whose names hold one of these would steer any program.
const STEERING: [&str; 5] = ["PROXY", "TMPDIR", "LC_", "LANG", "LD_"];

pub struct Scene {
    root: AbsPath,
    pub layout: Layout,
    /// Where the tool will find it.
    pub artifact: AbsPath,
    pub probes: Vec<Question>,
    pub unprobed_rules: usize,
    _scratch: TempDir,
}

fn failure(error: io::Error) -> Failure {
    Failure::cannot("lay out the scratch folders in /var/tmp", &error)
}

impl Scene {
    pub fn new(real: &Layout, target: Target) -> Result<Self> {
        // Not in /tmp, which every policy makes writable.
        let scratch = tempfile::Builder::new()
            .prefix("fencec-")
            .tempdir_in("/var/tmp")
            .map_err(failure)?;
        let root = absolute(&scratch.path().canonicalize().map_err(failure)?)?;
        let layout = scratch_layout(real, &root);
        let anywhere = root.join(&format!("fence.{}", target.backend().syntax().extension()));
        let artifact = target.backend().artifact_place(&layout).unwrap_or(anywhere);
        let scene = Self {
            root,
            layout,
            artifact,
            probes: Vec::new(),
            unprobed_rules: 0,
            _scratch: scratch,
        };
        // Beside a hidden home, a tool may show only what is there when its artifact is made.
        scene.write(&scene.script(), "")?;
        Ok(scene)
    }

    pub fn script(&self) -> AbsPath {
        self.root.join("probes.sh")
    }

    pub fn machine(&self) -> Result<Real> {
        Real::open(Layout {
            output: Some(self.artifact.clone()),
            ..self.layout.clone()
        })
    }

    pub fn lay_out(&mut self, bound: &Bound) -> Result<()> {
        let statements = path_rules(bound)
            .filter(|rule| rule.origin.is_written && rule.origin.role == Role::Statement);
        let outside = statements.filter(|rule| !rule.pattern.base().is_within(&self.root));
        self.unprobed_rules = BTreeSet::from_iter(outside.map(|rule| rule.origin.span)).len();
        self.lay_out_files(bound)?;
        self.set_variables(bound);
        let server = serve()
            .ok()
            .and_then(|port| Endpoint::parse(&format!("127.0.0.1:{port}")).ok());
        self.probes.extend(server.map(Question::Connect));
        Ok(())
    }

    fn lay_out_files(&mut self, bound: &Bound) -> Result<()> {
        let mut places = BTreeSet::from([self.layout.home.clone(), self.layout.workspace.clone()]);
        for glob in path_rules(bound).flat_map(|rule| rule.except.iter().chain([&rule.pattern])) {
            places.extend([example(glob, ""), example(glob, "x")]);
        }
        places.retain(|path| path.is_beneath(&self.root));
        let mut places = places.into_iter().peekable();
        while let Some(place) = places.next() {
            if place == self.artifact {
                continue;
            }
            let holds_the_next = places.peek().is_some_and(|next| next.is_within(&place));
            let file = if holds_the_next || self.looks_like_a_folder(&place, bound) {
                place.join(PROBE_VALUE)
            } else {
                place
            };
            self.write(&file, blank(&file))?;
            self.probes
                .extend([Question::Read(file.clone()), Question::Write(file)]);
        }
        Ok(())
    }

    fn looks_like_a_folder(&self, place: &AbsPath, bound: &Bound) -> bool {
        let is_known_as_one = [&self.layout.home, &self.layout.workspace].contains(&place)
            || bound.folders.binary_search(place).is_ok()
            || place.is_within(&self.layout.cache());
        let is_in_a_class = bound.writes.decide(place).origin.role == Role::Member;
        is_known_as_one || !(place.name().contains('.') || is_in_a_class)
    }

    fn set_variables(&mut self, bound: &Bound) {
        let patterns = bound
            .env
            .list()
            .iter()
            .flat_map(|rule| rule.except.iter().chain([&rule.pattern]));
        for name in BTreeSet::from_iter(
            patterns
                .map(Wildcard::example)
                .chain(["FENCEC_PROBE".to_owned()]),
        ) {
            if is_a_shell_name(&name)
                && !steers_a_tool(&name)
                && !self.layout.variables.contains_key(&name)
            {
                self.layout
                    .variables
                    .insert(name.clone(), PROBE_VALUE.to_owned());
                self.probes.push(Question::See(name));
            }
        }
    }

    pub fn write(&self, file: &AbsPath, text: &str) -> Result<()> {
        let path: &Path = file.as_ref();
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .map_err(failure)?;
        fs::write(path, text).map_err(failure)
    }

    /// Whether a write has reached the machine. The file is then as it was laid out.
    pub fn take_mark(&self, file: &AbsPath) -> Result<bool> {
        let is_marked = fs::read_to_string(file).is_ok_and(|text| text.contains(WRITE_MARK));
        if is_marked {
            self.write(file, blank(file))?;
        }
        Ok(is_marked)
    }
}

fn scratch_layout(real: &Layout, root: &AbsPath) -> Layout {
    let home = root.join("home");
    let workspace = real
        .workspace
        .relative_to(&real.home)
        .map_or(root.join("work/space"), |rest| home.join(rest));
    // Any other variable could lead a tool to the user's real files.
    let mut variables = BTreeMap::from([
        ("HOME".to_owned(), home.to_string()),
        ("SHELL".to_owned(), "/bin/bash".to_owned()),
    ]);
    variables.extend(
        real.variables
            .get("PATH")
            .map(|path| ("PATH".to_owned(), path.clone())),
    );
    Layout {
        variables,
        own_files: vec![workspace.join("policy.fence")],
        is_portable: false,
        ..Layout::portable(real.os, Some(home), Some(workspace))
    }
}

fn path_rules(bound: &Bound) -> impl Iterator<Item = &Rule<Glob>> {
    bound.reads.list().iter().chain(bound.writes.list())
}

fn is_a_shell_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_ascii_digit())
}

fn steers_a_tool(name: &str) -> bool {
    let of_tools = Target::ALL
        .iter()
        .flat_map(|target| target.backend().tool().steered_by);
    of_tools
        .chain(&STEERING)
        .any(|part| name.to_uppercase().contains(part))
}

/// One line that means nothing to any tool.
pub fn blank(file: &AbsPath) -> &'static str {
    if file.name().ends_with(".json") {
        "{}\n"
    } else {
        "\n"
    }
}

/// A path that `glob` matches, with `any_depth` in the place of each `**`.
fn example(glob: &Glob, any_depth: &str) -> AbsPath {
    let mut path = glob.base().clone();
    for segment in glob.tail() {
        path = path.join(
            &segment
                .wildcard()
                .map_or(any_depth.to_owned(), |name| name.example()),
        );
    }
    path
}

/// The one host that is probed, so that verifying sends nothing off the machine.
fn serve() -> io::Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = client
                .read(&mut [0; 4096])
                .and_then(|_| write!(client, "HTTP/1.0 200 OK\r\n\r\n{PROBE_VALUE}"));
        }
    });
    Ok(port)
}
