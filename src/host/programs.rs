//! The one way to search the `PATH`, and to hear what a program says.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::{Layout, Link, Machine};
use crate::pattern::AbsPath;

/// Where programs are sought if there is no `PATH`.
const USUAL_PATH: &str = "/usr/bin:/bin";
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct Program {
    /// As the `PATH` names it. Version managers tell their programs apart by this name.
    pub named: AbsPath,
    pub real: AbsPath,
    /// On the way from the one to the other.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux searches for its sandbox")
    )]
    pub links: Vec<Link>,
}

/// The `PATH`. Its relative folders are left out, since they may be the workspace.
pub fn program_folders(layout: &Layout) -> impl Iterator<Item = AbsPath> {
    let path = layout.variables.get("PATH");
    let folders = path.map_or(USUAL_PATH, String::as_str).split(':');
    folders
        .filter(|folder| folder.starts_with('/'))
        .map(AbsPath::new)
}

/// In the order of the `PATH`.
pub fn search(machine: &dyn Machine, name: &str) -> Vec<Program> {
    let mut found = Vec::new();
    for named in program_folders(machine.layout()).map(|folder| folder.join(name)) {
        if is_executable(&machine.on_disk(&named)) {
            let (real, links) = machine.resolve(&named);
            found.push(Program { named, real, links });
        }
    }
    found
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

/// What a program printed.
pub struct Printed {
    pub status: ExitStatus,
    pub out: String,
    pub err: String,
}

/// Runs a command without input, and ends it if it takes longer than `patience`.
pub fn hear(command: &mut Command, patience: Duration) -> io::Result<Printed> {
    // Files, since a process that the program leaves behind would hold a pipe open.
    let out = tempfile::tempfile()?;
    let err = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(out.try_clone()?)
        .stderr(err.try_clone()?);
    let mut child = command.spawn()?;
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Printed {
                status,
                out: contents(out)?,
                err: contents(err)?,
            });
        }
        if start.elapsed() > patience {
            child.kill()?;
            child.wait()?;
            return Err(ErrorKind::TimedOut.into());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
