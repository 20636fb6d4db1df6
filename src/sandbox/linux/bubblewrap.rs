//! Starts bubblewrap, with this very program as the init.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::fs::{MemfdFlags, Mode, OFlags};

use super::channel::{Channel, Handles};
use super::{init, landlock};
use crate::backend::launch::Setup;
use crate::host::Program;
use crate::pattern::AbsPath;
use crate::proxy::RELAY_FILE;
use crate::sandbox::sys::pass_on;
use crate::sandbox::{Context, Error, Job, Result, signals};

/// bwrap, loading while its mounts are worked out.
pub struct Waiting {
    // It must be ended before it reads an empty list of arguments.
    bwrap: Process,
    sender: PipeWriter,
    channel: Channel,
    files: Vec<(&'static str, RawFd)>,
}

/// bwrap, making the namespaces and the outer mounts.
pub struct Starting {
    bwrap: Process,
    channel: Channel,
}

/// A sandbox whose init is up. Dropping it ends every process inside, and waits until they are gone.
pub struct Sandbox {
    pub handles: Handles,
    _bwrap: Process,
}

/// A child that does not outlive its owner.
struct Process(Child);

/// The first `bwrap` on the `PATH` that an earlier command cannot have put there.
pub fn find(job: &Job) -> Result<PathBuf> {
    let is_writable = |path: &AbsPath| job.bound.writes.decide(path).allows();
    let mut planted = None;
    for Program {
        named: candidate,
        real,
        links,
    } in job.machine.programs("bwrap")
    {
        // Where even /usr is writable, no program is any safer.
        let is_systems = real.is_within(&AbsPath::new("/usr")) && real.name() == "bwrap";
        if is_systems
            || !links
                .iter()
                .map(|link| &link.path)
                .chain([&real])
                .any(is_writable)
        {
            return Ok(real.as_str().into());
        }
        planted.get_or_insert(candidate);
    }
    Err(Error(match planted {
        Some(path) => {
            format!(
                "{path} is not used, since the policy lets commands write it; install bubblewrap elsewhere"
            )
        }
        None => "bubblewrap (bwrap) is not on the PATH; install your system's `bubblewrap` package"
            .to_owned(),
    }))
}

impl Waiting {
    /// `files` are for the proxy's clients.
    pub fn start(
        bwrap: &Path,
        seccomp: &[u8],
        files: &[(&'static str, String)],
    ) -> io::Result<Self> {
        let ((ours, theirs), (arguments, sender)) = (UnixStream::pair()?, io::pipe()?);
        let filter = in_memory("seccomp", seccomp)?;
        let sources = files
            .iter()
            .map(|(name, text)| Ok((*name, in_memory(name, text.as_bytes())?)));
        let sources = sources.collect::<io::Result<Vec<_>>>()?;
        // By descriptor, so that the policy may hide the place where fencec is installed.
        let own_program = rustix::fs::open(
            "/proc/self/exe",
            OFlags::PATH | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let passed = [
            theirs.as_raw_fd(),
            arguments.as_raw_fd(),
            filter.as_raw_fd(),
            own_program.as_raw_fd(),
        ];
        let files = Vec::from_iter(
            sources
                .iter()
                .map(|(name, source)| (*name, source.as_raw_fd())),
        );
        passed
            .iter()
            .chain(files.iter().map(|file| &file.1))
            .try_for_each(|descriptor| pass_on(*descriptor, true))?;
        let [channel, arguments, filter, own_program] =
            passed.map(|descriptor| descriptor.to_string());

        let mut command = Command::new(bwrap);
        // The command's variables travel over the channel: none is in /proc, and none sways bwrap or the init.
        command.env_clear().args([
            "--args",
            &arguments,
            "--seccomp",
            &filter,
            "--as-pid-1",
            "--chdir",
            "/",
        ]);
        if !landlock::has_scopes() && signals::terminal().is_none() {
            command.arg("--new-session");
        }
        command.args([
            "--",
            &format!("/proc/self/fd/{own_program}"),
            init::FLAG,
            &channel,
            &own_program,
        ]);
        Ok(Self {
            bwrap: Process(command.spawn()?),
            sender,
            channel: Channel(ours),
            files,
        })
    }

    pub fn instruct(self, setup: &Setup) -> io::Result<Starting> {
        let Self {
            bwrap,
            mut sender,
            channel,
            files,
        } = self;
        let kit = setup
            .client_folder
            .map(|folder| stock(folder, &files))
            .transpose()?
            .unwrap_or_default();
        let words = setup
            .arguments
            .iter()
            .map(OsStr::new)
            .chain(kit.iter().map(OsString::as_os_str));
        let mut text = Vec::new();
        for word in words.map(OsStr::as_encoded_bytes) {
            if word.contains(&0) {
                return Err(io::Error::other("a path holds a NUL"));
            }
            text.extend(word.iter().chain([&0]));
        }
        // A bwrap that has ended says why when it is waited for.
        sender.write_all(&text).or_else(|error| {
            if error.kind() == ErrorKind::BrokenPipe {
                Ok(())
            } else {
                Err(error)
            }
        })?;
        Ok(Starting { bwrap, channel })
    }
}

impl Starting {
    pub fn wait_until_up(self) -> Result<(Sandbox, Channel)> {
        let Self { mut bwrap, channel } = self;
        if let Some(handles) = channel.receive_handles() {
            return Ok((
                Sandbox {
                    handles,
                    _bwrap: bwrap,
                },
                channel,
            ));
        }
        // Workers hold a copy of this end.
        let _ = channel.0.shutdown(Shutdown::Both);
        let status = bwrap.0.wait().context("wait for bubblewrap")?;
        Err(Error(format!(
            "bubblewrap could not make the sandbox ({status}); `fencec doctor` looks for the cause"
        )))
    }
}

fn in_memory(name: &str, bytes: &[u8]) -> io::Result<File> {
    let file = File::from(rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC)?);
    file.write_all_at(bytes, 0).map(|()| file)
}

/// The arguments that put `files` and this program into `folder`.
fn stock(folder: &str, files: &[(&str, RawFd)]) -> io::Result<Vec<OsString>> {
    let inside = |name| format!("{folder}/{name}").into();
    let copies = files
        .iter()
        .flat_map(|(name, source)| ["--file".into(), source.to_string().into(), inside(*name)]);
    let relay = [
        "--ro-bind-try".into(),
        std::env::current_exe()?.into(),
        inside(RELAY_FILE),
    ];
    Ok(copies
        .chain(relay)
        .chain(["--remount-ro".into(), folder.into()])
        .collect())
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.handles.end();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
