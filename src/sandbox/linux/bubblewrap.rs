//! Starts bubblewrap, with this very program as the init.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::fs::{MemfdFlags, Mode, OFlags};

use super::channel::{Channel, Handles};
use super::{init, landlock};
use crate::pattern::AbsPath;
use crate::proxy::RELAY_FILE;
use crate::sandbox::sys::pass_on;
use crate::sandbox::{Context, Error, Job, Result, signals};
use crate::target::launch::Setup;

/// A sandbox whose init is up. Dropping it ends every process inside, and waits until they are gone.
pub struct Sandbox {
    bwrap: Child,
    pub handles: Handles,
}

/// The first `bwrap` on the `PATH` that an earlier command cannot have put there.
pub fn find(job: &Job) -> Result<PathBuf> {
    let path = job.machine.site().variables.get("PATH").map_or("/usr/bin:/bin", String::as_str);
    let named =
        path.split(':').filter(|folder| folder.starts_with('/')).map(|folder| AbsPath::new(folder).join("bwrap"));
    let is_program = |path: &AbsPath| {
        Path::new(path.as_str()).is_file() && rustix::fs::access(path.as_str(), rustix::fs::Access::EXEC_OK).is_ok()
    };
    let is_writable = |path: &AbsPath| job.bound.writes.decide(path).allows();
    let mut planted = None;
    for candidate in named.filter(is_program) {
        let (real, links) = job.machine.resolve(&candidate);
        // Where even /usr is writable, no program is any safer.
        let is_systems = real.is_within(&AbsPath::new("/usr")) && real.name() == "bwrap";
        if is_systems || !links.iter().map(|link| &link.path).chain([&real]).any(is_writable) {
            return Ok(real.as_str().into());
        }
        planted.get_or_insert(candidate);
    }
    Err(Error(match planted {
        Some(path) => {
            format!("{path} is not used, since the policy lets commands write it; install bubblewrap elsewhere")
        }
        None => "bubblewrap (bwrap) is not on the PATH; install your system's `bubblewrap` package".to_owned(),
    }))
}

impl Sandbox {
    pub fn start(job: &Job, bwrap: &Path, setup: &Setup, files: &[(&str, String)]) -> Result<(Self, Channel)> {
        let (channel, mut bwrap) = spawn(bwrap, setup, files).context(format_args!("start {}", bwrap.display()))?;
        let vetted = (job.vet)();
        match channel.receive_handles() {
            Some(handles) => {
                let sandbox = Self { bwrap, handles };
                vetted.map(|_| (sandbox, channel))
            }
            None => {
                drop(channel);
                let status = bwrap.wait().context("wait for bubblewrap")?;
                vetted?;
                Err(Error(format!(
                    "bubblewrap could not make the sandbox ({status}); `fencec doctor` looks for the cause"
                )))
            }
        }
    }
}

/// Has bwrap put `files` and this program into `folder`. The descriptors must stay open until it starts.
fn stock(command: &mut Command, folder: &str, files: &[(&str, String)]) -> io::Result<Vec<File>> {
    let mut sources = Vec::new();
    for (name, text) in files {
        let source = File::from(rustix::fs::memfd_create(*name, MemfdFlags::empty())?);
        source.write_all_at(text.as_bytes(), 0)?;
        command.args(["--file", &source.as_raw_fd().to_string(), &format!("{folder}/{name}")]);
        sources.push(source);
    }
    command.arg("--ro-bind-try").arg(std::env::current_exe()?).arg(format!("{folder}/{RELAY_FILE}"));
    command.args(["--remount-ro", folder]);
    Ok(sources)
}

fn spawn(bwrap: &Path, setup: &Setup, files: &[(&str, String)]) -> io::Result<(Channel, Child)> {
    let (ours, theirs) = UnixStream::pair()?;
    let (filter, mut writer) = io::pipe()?;
    writer.write_all(&setup.seccomp)?;
    drop(writer);
    // By descriptor, so that the policy may hide the place where fencec is installed.
    let own_program = rustix::fs::open("/proc/self/exe", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    let passed = [theirs.as_raw_fd(), filter.as_raw_fd(), own_program.as_raw_fd()];
    passed.iter().try_for_each(|descriptor| pass_on(*descriptor, true))?;
    let [channel, filter, own_program] = passed.map(|descriptor| descriptor.to_string());

    let mut command = Command::new(bwrap);
    // The command's variables travel over the channel: none is in /proc, and none sways bwrap or the init.
    command.env_clear().args(&setup.arguments).args(["--seccomp", &filter, "--as-pid-1", "--chdir", "/"]);
    let _sources = setup.kit.map(|folder| stock(&mut command, folder, files)).transpose()?;
    if !landlock::has_scopes() && signals::terminal().is_none() {
        command.arg("--new-session");
    }
    command.args(["--", &format!("/proc/self/fd/{own_program}"), init::FLAG, &channel, &own_program]);
    Ok((Channel(ours), command.spawn()?))
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.handles.end();
        // It fails only if there is nothing to wait for.
        let _ = self.bwrap.wait();
    }
}
