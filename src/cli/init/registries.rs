//! The hosts from which a project fetches. fencec knows of none itself, so a company's mirror is no special case.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use url::Url;

use crate::host::Machine;
use crate::pattern::{AbsPath, Endpoint, Host};

const PATIENCE: Duration = Duration::from_secs(20);
const LARGEST_FILE: u64 = 64 << 20;

/// Files of the project, each with what marks a line that says where to fetch from.
const SOURCES: [(&str, &[&str]); 12] = [
    ("package-lock.json", &["\"resolved\":"]),
    ("yarn.lock", &["  resolved \""]),
    ("pnpm-lock.yaml", &["tarball:"]),
    (".npmrc", &["registry=", "registry ="]),
    (".yarnrc.yml", &["npmRegistryServer:"]),
    ("uv.lock", &["url = ", "registry = ", "git = "]),
    ("poetry.lock", &["url = "]),
    ("Pipfile", &["url = "]),
    ("requirements.txt", &["index-url", "-i ", "git+", " @ "]),
    ("Cargo.lock", &["source = \"sparse+", "source = \"git+"]),
    ("build.gradle", &["url ", "url="]),
    ("build.gradle.kts", &["url ", "url=", "maven("]),
];

#[derive(Default)]
pub struct Registries {
    /// Each with who named it.
    pub hosts: BTreeMap<String, String>,
    /// Where npm's registry is set only in the user's own file.
    pub npm_mirror: Option<Url>,
}

struct Inquiry<'a> {
    machine: &'a dyn Machine,
    found: Registries,
}

impl Registries {
    pub fn of(machine: &dyn Machine, presets: &[&str], files: &[AbsPath]) -> Self {
        let mut inquiry = Inquiry {
            machine,
            found: Self::default(),
        };
        for preset in presets {
            match *preset {
                "node" => inquiry.npm(),
                "python" => inquiry.pip(),
                "rust" => inquiry.cargo(),
                "go" => inquiry.go(),
                _ => inquiry.maven(files),
            }
        }
        for file in files {
            if let Some((name, marks)) = SOURCES.iter().find(|(name, _)| *name == file.name()) {
                inquiry.note_lines(&read(file), marks, &format!("named in {name}"));
            }
        }
        inquiry.git();
        inquiry.found
    }
}

impl Inquiry<'_> {
    fn npm(&mut self) {
        let own = self.ask("npm", &["config", "get", "registry"]);
        self.note(&own, "npm's registry");
        let has_file = self
            .machine
            .kind(&self.machine.layout().home.join(".npmrc"))
            .is_some();
        if has_file
            && own
                != self.ask(
                    "npm",
                    &["config", "get", "registry", "--userconfig=/dev/null"],
                )
        {
            // Without a login, and with nothing that a policy's string would have to escape.
            self.found.npm_mirror = urls(&own).next().and_then(|mut url| {
                url.set_username("").and(url.set_password(None)).ok()?;
                url.set_query(None);
                Some(url).filter(|url| !url.as_str().contains(['"', '\\']))
            });
        }
    }

    /// An index may keep its files on another host, which only a trial shows.
    fn pip(&mut self) {
        let help = self
            .ask("python3", &["-m", "pip", "install", "--help"])
            .split_whitespace()
            .collect::<String>();
        let default = help
            .split_once("--index-url<url>")
            .and_then(|(_, rest)| rest.split_once("(default"));
        self.note(
            default
                .and_then(|(_, rest)| rest.split(')').next())
                .unwrap_or(""),
            "pip's index",
        );
        self.note_lines(
            &self.ask("python3", &["-m", "pip", "config", "list"]),
            &["index-url"],
            "pip's index",
        );
        let trial = "-m pip install --dry-run --quiet --report - --no-deps --ignore-installed --retries 0 \
                     --only-binary :all: --disable-pip-version-check pip";
        let report = self.ask("python3", &Vec::from_iter(trial.split_whitespace()));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap_or_default();
        self.note(
            report["install"][0]["download_info"]["url"]
                .as_str()
                .unwrap_or(""),
            "pip's downloads",
        );
    }

    /// Cargo names a folder after each index that it has used, and keeps there where that index has its files.
    fn cargo(&mut self) {
        let layout = self.machine.layout();
        let indexes = layout
            .variable("CARGO_HOME")
            .unwrap_or_else(|| layout.home.join(".cargo"))
            .join("registry/index");
        if self.machine.children(&indexes).is_empty() {
            self.ask("cargo", &["info", "--quiet", "cfg-if"]);
        }
        for index in self.machine.children(&indexes) {
            let config: serde_json::Value =
                serde_json::from_str(&read(&index.join("config.json"))).unwrap_or_default();
            let (host, files) = (
                index.name().rsplit_once('-').map_or("", |(host, _)| host),
                config["dl"].as_str(),
            );
            let is_shared = urls(files.unwrap_or("")).any(|url| url.host_str() == Some(host));
            if files.is_some() && !is_shared {
                self.note(&format!("https://{host}"), "cargo's index");
            }
            self.note(files.unwrap_or(""), "cargo's downloads");
        }
    }

    fn go(&mut self) {
        self.note(&self.ask("go", &["env", "GOPROXY"]), "Go's module proxy");
        let sums = self.ask("go", &["env", "GOSUMDB"]);
        if let Some(host) = sums
            .split(['+', ' ', '\n'])
            .next()
            .filter(|host| host.contains('.'))
        {
            self.note(&format!("https://{host}"), "Go's checksums");
        }
    }

    /// Offline, Maven fails with the address at which it would have sought a plugin.
    fn maven(&mut self, files: &[AbsPath]) {
        let refusal = self.ask(
            "mvn",
            &[
                "--batch-mode",
                "--offline",
                "--quiet",
                "example:none:0:none",
            ],
        );
        self.note_lines(&refusal, &["in offline mode"], "Maven's default repository");
        let settings = self.machine.layout().home.join(".m2/settings.xml");
        for file in files
            .iter()
            .filter(|file| file.name() == "pom.xml")
            .chain([&settings])
        {
            let text = read(file);
            for entry in ["<mirror>", "<repository>", "<pluginRepository>"]
                .iter()
                .flat_map(|tag| text.split(tag).skip(1))
            {
                let url = entry
                    .split_once("<url>")
                    .and_then(|(_, rest)| rest.split('<').next());
                self.note(url.unwrap_or(""), "a Maven repository");
            }
        }
    }

    fn git(&mut self) {
        let config = self.machine.layout().workspace.join(".git/config");
        let remotes = self.ask(
            "git",
            &[
                "config",
                "--file",
                config.as_str(),
                "--get-regexp",
                r"^remote\..*\.url$",
            ],
        );
        for place in remotes
            .lines()
            .filter_map(|row| Some(row.split_once(' ')?.1))
        {
            match place.split_once(':') {
                Some((host, path)) if !path.starts_with("//") && !host.contains('/') => {
                    self.note(&format!("ssh://{host}"), "a git remote");
                }
                _ => self.note(place, "a git remote"),
            }
        }
    }

    fn note_lines(&mut self, text: &str, marks: &[&str], reason: &str) {
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with(['#', ';']));
        lines
            .filter(|line| marks.iter().any(|mark| line.contains(mark)))
            .for_each(|line| self.note(line, reason));
    }

    fn note(&mut self, text: &str, reason: &str) {
        for url in urls(text) {
            let usual = url.port_or_known_default().unwrap_or(22);
            let Ok(to) = Endpoint::parse_with_port(url.host_str().unwrap_or(""), usual) else {
                continue;
            };
            // Without its port, `localhost` would open every server of this machine.
            let entry = if to.host == Host::Loopback {
                to.to_string()
            } else {
                to.host.to_string()
            };
            self.found
                .hosts
                .entry(entry)
                .or_insert_with(|| reason.to_owned());
        }
    }

    /// What a program prints, or nothing. It starts in `/`, since a project's own files can make it run code.
    fn ask(&self, program: &str, arguments: &[&str]) -> String {
        let answer = || {
            // Version managers tell their programs apart by name, so the link itself is started.
            let folders = self
                .machine
                .layout()
                .variables
                .get("PATH")?
                .split(':')
                .filter(|folder| folder.starts_with('/'));
            let real = self.machine.program(program)?;
            let mut named = folders.map(|folder| AbsPath::new(folder).join(program));
            let mut command = Command::new(
                named
                    .find(|path| self.machine.resolve(path).0 == real)?
                    .as_str(),
            );
            let (output, start) = (tempfile::NamedTempFile::new().ok()?, Instant::now());
            command
                .args(arguments)
                .current_dir("/")
                .stdin(Stdio::null())
                .stderr(Stdio::null());
            let mut child = command.stdout(output.reopen().ok()?).spawn().ok()?;
            while child.try_wait().ok()?.is_none() {
                if start.elapsed() > PATIENCE {
                    child.kill().ok()?;
                }
                std::thread::sleep(Duration::from_millis(10));
            }
            fs::read_to_string(output.path()).ok()
        };
        answer().unwrap_or_default()
    }
}

fn read(file: &AbsPath) -> String {
    let (path, mut bytes) = (Path::new(file.as_str()), Vec::new());
    // What cannot be read names no host, and so allows none.
    let _ = path.is_file().then(|| {
        fs::File::open(path)?
            .take(LARGEST_FILE)
            .read_to_end(&mut bytes)
    });
    String::from_utf8_lossy(&bytes).into_owned()
}

fn urls(text: &str) -> impl Iterator<Item = Url> {
    text.match_indices("://").filter_map(move |(at, _)| {
        let (before, after) = text.split_at(at);
        let scheme = ["https", "http", "ssh"]
            .into_iter()
            .find(|scheme| before.ends_with(scheme))?;
        let rest = after
            .split(|c: char| c.is_whitespace() || "\"',|)}".contains(c))
            .next()?;
        Url::parse(&[scheme, rest].concat()).ok()
    })
}
