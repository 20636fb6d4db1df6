//! Asks programs and reads files, and notes the hosts that they name.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use url::Url;

use crate::host::{Machine, hear};
use crate::pattern::{AbsPath, Endpoint, Host};

const PATIENCE: Duration = Duration::from_secs(20);
const LARGEST_FILE: u64 = 64 << 20;
const SSH_PORT: u16 = 22;

/// The hosts from which a project fetches.
#[derive(Default)]
pub struct Registries {
    /// Each with who named it.
    pub hosts: BTreeMap<String, String>,
    /// Where npm's registry is set only in the user's own file.
    pub npm_mirror: Option<Url>,
}

pub struct Inquiry<'a> {
    pub machine: &'a dyn Machine,
    /// The project's.
    pub files: &'a [AbsPath],
    pub found: Registries,
}

impl<'a> Inquiry<'a> {
    pub fn new(machine: &'a dyn Machine, files: &'a [AbsPath]) -> Self {
        Self {
            machine,
            files,
            found: Registries::default(),
        }
    }

    /// What a program prints, or nothing. It starts in `/`, since a project's own files can make it run code.
    pub fn ask(&self, program: &str, arguments: &str) -> String {
        let Some(program) = self.machine.program(program) else {
            return String::new();
        };
        let mut command = Command::new(program.named.as_str());
        command.args(arguments.split_whitespace()).current_dir("/");
        hear(&mut command, PATIENCE)
            .map(|printed| printed.out)
            .unwrap_or_default()
    }

    /// Notes the addresses on the lines that hold one of `marks`, other than comments.
    pub fn note_lines(&mut self, text: &str, marks: &[&str], reason: &str) {
        for line in text
            .lines()
            .filter(|line| !line.trim_start().starts_with(['#', ';']))
        {
            if marks.iter().any(|mark| line.contains(mark)) {
                self.note(line, reason);
            }
        }
    }

    /// Notes the host of every address in `text`.
    pub fn note(&mut self, text: &str, reason: &str) {
        for url in urls(text) {
            let port = url.port_or_known_default().unwrap_or(SSH_PORT);
            let Ok(to) = Endpoint::parse_with_port(url.host_str().unwrap_or(""), port) else {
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
}

/// What cannot be read names no host, and so allows none.
pub fn read(file: &AbsPath) -> String {
    let path: &Path = file.as_ref();
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn urls(text: &str) -> impl Iterator<Item = Url> {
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
