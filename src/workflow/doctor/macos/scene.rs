//! A scratch workspace with a policy, files and servers of its own, and the runs in it.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;

use crate::backend::private_temp_folder;
use crate::diagnostic::cause;
use crate::host::{Layout, hear};
use crate::pattern::AbsPath;

const PATIENCE: Duration = Duration::from_secs(60);
/// Of a program's complaints, and of its refusals.
const MOST_SHOWN: usize = 4;

pub struct Scene<'a> {
    fencec: &'a AbsPath,
    scratch: TempDir,
    workspace: PathBuf,
    /// It is removed with the scene.
    temp_folder: AbsPath,
    home: AbsPath,
    pub open_port: u16,
    pub closed_port: u16,
}

/// What came of one command.
pub struct Outcome {
    /// None if it did not start, or did not end.
    status: Option<ExitStatus>,
    pub complaints: String,
    pub refusals: Vec<Logged>,
}

#[derive(Deserialize)]
pub struct Logged {
    action: String,
    pub subject: String,
    verdict: String,
}

impl<'a> Scene<'a> {
    pub fn new(fencec: &'a AbsPath, layout: &Layout) -> io::Result<Self> {
        // No policy makes this place writable.
        let scratch = tempfile::Builder::new()
            .prefix("doctor-")
            .tempdir_in("/var/tmp")?;
        let workspace = scratch.path().canonicalize()?.join("workspace");
        fs::create_dir_all(workspace.join("kept"))?;
        fs::create_dir(workspace.join("free"))?;
        for file in ["shown", "hidden", "kept/file"] {
            fs::write(workspace.join(file), "text\n")?;
        }
        for name in ["open.sock", "closed.sock"] {
            let listener = UnixListener::bind(workspace.join(name))?;
            serve(move || Ok(listener.accept()?.0))?;
        }
        let (open_port, closed_port) = (serve_on_a_port()?, serve_on_a_port()?);
        let policy = format!(
            "reads {{ deny \"./hidden\" }}\n\
             writes {{ deny \"./kept/file\" }}\n\
             hosts {{ allow \"localhost:{open_port}\" }}\n\
             sockets {{ allow \"./open.sock\" }}\n"
        );
        fs::write(workspace.join("policy.fence"), policy)?;
        let inside = Layout {
            workspace: AbsPath::new(&workspace.to_string_lossy()),
            ..layout.clone()
        };
        Ok(Self {
            fencec,
            scratch,
            workspace,
            temp_folder: private_temp_folder(&inside),
            home: inside.home,
            open_port,
            closed_port,
        })
    }

    /// `more` is added to the policy.
    pub fn confined(&self, more: &str, words: &[&str]) -> Outcome {
        let log = self.scratch.path().join("log");
        let mut command = Command::new(self.fencec.as_str());
        command.args([
            "run",
            "--trust",
            "--quiet",
            "--no-owner",
            "--home",
            self.home.as_str(),
        ]);
        command
            .args(["--with", more, "--log"])
            .arg(&log)
            .arg("--")
            .args(words);
        command
            .env("XDG_CACHE_HOME", self.scratch.path().join("cache"))
            .env_remove("FENCEC_AGENT");
        let outcome = self.hear(&mut command);
        let lines = fs::read_to_string(&log).unwrap_or_default();
        let _ = fs::remove_file(&log);
        let logged = lines
            .lines()
            .filter_map(|line| serde_json::from_str::<Logged>(line).ok());
        Outcome {
            refusals: logged.filter(|logged| logged.verdict == "deny").collect(),
            ..outcome
        }
    }

    pub fn unconfined(&self, script: &str) -> Outcome {
        self.hear(Command::new("/bin/sh").args(["-c", script]))
    }

    fn hear(&self, command: &mut Command) -> Outcome {
        let (status, complaints) = match hear(command.current_dir(&self.workspace), PATIENCE) {
            Ok(printed) => (Some(printed.status), printed.err),
            Err(error) => (None, cause(&error)),
        };
        Outcome {
            status,
            complaints,
            refusals: Vec::new(),
        }
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.temp_folder);
    }
}

impl Outcome {
    pub fn has_succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Whether the command itself gave up. A greater status means that it never ran, or was killed.
    pub fn has_given_up(&self) -> bool {
        matches!(self.status.and_then(|status| status.code()), Some(1..=124))
    }

    /// On one line.
    pub fn account(&self) -> String {
        let mut parts = Vec::from_iter(self.status.map(|status| status.to_string()));
        parts.extend(self.complaints.lines().take(MOST_SHOWN).map(str::to_owned));
        let latest = self.refusals.iter().rev().take(MOST_SHOWN);
        parts.extend(latest.map(|logged| format!("refused {} {}", logged.action, logged.subject)));
        parts.join("; ")
    }
}

fn serve_on_a_port() -> io::Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    serve(move || Ok(listener.accept()?.0))?;
    Ok(port)
}

/// Answers every request with an empty page, until the process ends.
fn serve<S: Read + Write>(accept: impl Fn() -> io::Result<S> + Send + 'static) -> io::Result<()> {
    let serving = move || {
        while let Ok(mut client) = accept() {
            let lines = BufReader::new(&mut client).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            let _ = client.write_all(b"HTTP/1.0 204 No Content\r\n\r\n");
        }
    };
    std::thread::Builder::new().spawn(serving).map(drop)
}
