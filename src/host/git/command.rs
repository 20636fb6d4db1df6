//! Starts git for a question that only reads. A failure to ask is an error.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::diagnostic::{Failure, Result, cause};
use crate::host::Machine;

const SYSTEMS_GIT: &str = "/usr/bin/git";

/// The repository's own settings must not get to start a program. And an agent can write
/// replacements and the commit graph, each of which could make history look clean.
const DISTRUST: [&str; 5] = [
    "--no-replace-objects",
    "-c",
    "core.commitGraph=false",
    "-c",
    "core.fsmonitor=false",
];

/// With this status `git config` says that a key is not set.
const NOT_SET: i32 = 1;

pub struct Git {
    program: PathBuf,
    folder: PathBuf,
    /// Set where the question is about a workspace, whatever repository the caller's variables
    /// name.
    home: Option<PathBuf>,
}

struct Reply {
    status: Option<i32>,
    output: Vec<u8>,
    complaint: String,
}

impl Git {
    /// The user's own git, with the variables that fencec was given, as a hook needs.
    pub fn as_the_user(machine: &dyn Machine, folder: &Path) -> Result<Self> {
        let program = machine
            .program("git")
            .ok_or_else(|| Failure::new("git is not on the PATH"))?;
        Ok(Self {
            program: program.real.as_str().into(),
            folder: folder.to_owned(),
            home: None,
        })
    }

    /// For facts on which rules rest. No sandbox stands yet, so the system's git comes before one
    /// in a folder that a policy may have opened.
    pub fn about_workspace(machine: &dyn Machine, folder: &Path) -> Result<Self> {
        let home = Some(machine.on_disk(&machine.layout().home));
        if cfg!(target_os = "linux") && Path::new(SYSTEMS_GIT).is_file() {
            return Ok(Self {
                program: SYSTEMS_GIT.into(),
                folder: folder.to_owned(),
                home,
            });
        }
        Ok(Self {
            home,
            ..Self::as_the_user(machine, folder)?
        })
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments, usize::MAX)?).into_owned())
    }

    /// Without the last line end.
    pub fn line(&self, arguments: &[&str]) -> Result<String> {
        let text = self.text(arguments)?;
        Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
    }

    /// No more than `most` bytes of the answer.
    pub fn bytes(&self, arguments: &[&str], most: usize) -> Result<Vec<u8>> {
        let reply = self.ask(arguments, most)?;
        // Git fails too when the rest of a long answer is not wanted.
        if reply.status == Some(0) || reply.output.len() == most {
            Ok(reply.output)
        } else {
            Err(reply.failure())
        }
    }

    /// The answers of `git config`. None if the key is not set.
    pub fn settings(&self, query: &[&str]) -> Result<Vec<String>> {
        let reply = self.ask(&[&["config", "-z"], query].concat(), usize::MAX)?;
        match reply.status {
            Some(0) => {
                let text = String::from_utf8_lossy(&reply.output);
                Ok(text.split_terminator('\0').map(str::to_owned).collect())
            }
            Some(NOT_SET) => Ok(Vec::new()),
            _ => Err(reply.failure()),
        }
    }

    fn ask(&self, arguments: &[&str], most: usize) -> Result<Reply> {
        self.run(arguments, most)
            .map_err(|error| Failure(format!("git: {}", cause(&error))))
    }

    fn run(&self, arguments: &[&str], most: usize) -> std::io::Result<Reply> {
        let mut command = Command::new(&self.program);
        command
            .args(DISTRUST)
            .env("GIT_GRAFT_FILE", "/dev/null/none")
            .current_dir(&self.folder);
        if let Some(home) = &self.home {
            command.args(["-c", "safe.directory=*"]).env("HOME", home);
            command
                .env_remove("GIT_DIR")
                .env_remove("GIT_WORK_TREE")
                .env_remove("GIT_INDEX_FILE");
        }
        command
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let answer = child.stdout.take();
        // Both pipes are read at once, or git could wait for ever on the one that is full.
        std::thread::scope(|scope| {
            let ending =
                std::thread::Builder::new().spawn_scoped(scope, || child.wait_with_output())?;
            let mut output = Vec::new();
            if let Some(answer) = answer {
                answer.take(most as u64).read_to_end(&mut output)?;
            }
            let ended = ending
                .join()
                .map_err(|_| std::io::Error::other("it was lost"))??;
            let complaint = String::from_utf8_lossy(&ended.stderr).into_owned();
            Ok(Reply {
                status: ended.status.code(),
                output,
                complaint,
            })
        })
    }
}

impl Reply {
    fn failure(&self) -> Failure {
        let first = self.complaint.lines().next().unwrap_or("it failed");
        Failure(format!(
            "git: {}",
            first
                .trim_start_matches("fatal: ")
                .trim_start_matches("error: ")
        ))
    }
}
