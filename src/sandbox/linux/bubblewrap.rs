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
use crate::diagnostic::{Failure, Result};
use crate::host::Program;
use crate::pattern::AbsPath;
use crate::proxy::{ClientFile, RELAY_FILE};
use crate::sandbox::context::Context;
use crate::sandbox::job::Job;
use crate::sandbox::signals;
use crate::sandbox::sys::keep_on_exec;

/// bwrap, loading while its mounts are worked out.
pub struct Waiting {
    // It must be ended before it reads an empty list of arguments.
    bwrap: Process,
    sender: PipeWriter,
    channel: Channel,
    client_files: Vec<PassedFile>,
}

/// A file that bwrap has inherited, to copy into the sandbox.
struct PassedFile {
    name: &'static str,
    descriptor: RawFd,
}

/// bwrap, making the namespaces and the outer mounts.
pub struct Starting {
    bwrap: Process,
    channel: Channel,
}

/// A sandbox whose init is up. Dropping it ends every process inside, and waits until they are
/// gone.
pub struct Sandbox {
    pub handles: Handles,
    _bwrap: Process,
}

/// A child that does not outlive its owner.
struct Process(Child);

/// The first `bwrap` on the `PATH` that an earlier command cannot have put there.
pub fn find(job: &Job) -> Result<PathBuf> {
    let mut untrusted = None;
    for program in job.machine.programs("bwrap") {
        if is_trusted(job, &program) {
            return Ok(program.real.as_str().into());
        }
        untrusted.get_or_insert(program.named);
    }
    Err(match untrusted {
        Some(path) => Failure(format!(
            "{path} is not used, since the policy lets commands write it; install bubblewrap \
             elsewhere"
        )),
        None => Failure::new(
            "bubblewrap (bwrap) is not on the PATH; install your system's `bubblewrap` package",
        ),
    })
}

fn is_trusted(job: &Job, program: &Program) -> bool {
    // Where even /usr is writable, no program is any safer.
    if program.real.is_within(&AbsPath::new("/usr")) && program.real.name() == "bwrap" {
        return true;
    }
    let links = program.links.iter().map(|link| &link.path);
    let mut on_the_way = links.chain([&program.real]);
    !on_the_way.any(|path| job.bound.writes.decide(path).allows())
}

impl Waiting {
    pub fn start(bwrap: &Path, seccomp: &[u8], files: &[ClientFile]) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let (arguments, sender) = io::pipe()?;
        let filter = in_memory("seccomp", seccomp)?;
        // These must stay open until bwrap has inherited them.
        let mut sources = Vec::new();
        let mut client_files = Vec::new();
        for file in files {
            let source = in_memory(file.name, file.text.as_bytes())?;
            client_files.push(PassedFile {
                name: file.name,
                descriptor: source.as_raw_fd(),
            });
            sources.push(source);
        }
        // By descriptor, so that the policy may hide the place where fencec is installed.
        let own_program = rustix::fs::open(
            "/proc/self/exe",
            OFlags::PATH | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let channel_number = pass_on(&theirs)?;
        let arguments_number = pass_on(&arguments)?;
        let filter_number = pass_on(&filter)?;
        let program_number = pass_on(&own_program)?;
        for source in &sources {
            keep_on_exec(source.as_raw_fd())?;
        }

        let mut command = Command::new(bwrap);
        // The command's variables travel over the channel: none is in /proc, and none sways bwrap
        // or the init.
        command
            .env_clear()
            .args(["--args", &arguments_number, "--seccomp", &filter_number])
            .args(["--as-pid-1", "--chdir", "/"]);
        if !landlock::has_scopes() && signals::terminal().is_none() {
            command.arg("--new-session");
        }
        command
            .args(["--", &format!("/proc/self/fd/{program_number}")])
            .args([init::FLAG, &channel_number, &program_number]);
        Ok(Self {
            bwrap: Process(command.spawn()?),
            sender,
            channel: Channel(ours),
            client_files,
        })
    }

    /// Sends bwrap its arguments.
    pub fn instruct(self, setup: &Setup) -> io::Result<Starting> {
        // `bwrap` is bound last, so that after an error it is ended before `sender` is closed.
        let Self {
            mut sender,
            channel,
            client_files,
            bwrap,
        } = self;
        let for_clients = match setup.client_folder {
            Some(folder) => client_folder_arguments(folder, &client_files)?,
            None => Vec::new(),
        };
        let words = setup.arguments.iter().map(OsStr::new);
        let words = words.chain(for_clients.iter().map(OsString::as_os_str));
        let mut text = Vec::new();
        for word in words.map(OsStr::as_encoded_bytes) {
            if word.contains(&0) {
                return Err(io::Error::other("a path holds a NUL"));
            }
            text.extend_from_slice(word);
            text.push(0);
        }
        match sender.write_all(&text) {
            // A bwrap that has ended says why when it is waited for.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            written => written?,
        }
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
        Err(Failure(format!(
            "bubblewrap could not make the sandbox ({status}); `fencec doctor` looks for the \
             cause"
        )))
    }
}

/// Has bwrap inherit a descriptor, and returns its number as an argument.
fn pass_on(descriptor: &impl AsRawFd) -> io::Result<String> {
    keep_on_exec(descriptor.as_raw_fd())?;
    Ok(descriptor.as_raw_fd().to_string())
}

fn in_memory(name: &str, bytes: &[u8]) -> io::Result<File> {
    let file = File::from(rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC)?);
    file.write_all_at(bytes, 0).map(|()| file)
}

/// The arguments that put `files` and this program into `folder`.
fn client_folder_arguments(folder: &str, files: &[PassedFile]) -> io::Result<Vec<OsString>> {
    let mut words = Vec::new();
    for PassedFile { name, descriptor } in files {
        let target = format!("{folder}/{name}");
        words.extend([
            "--file".into(),
            descriptor.to_string().into(),
            target.into(),
        ]);
    }
    let own_program = std::env::current_exe()?;
    let relay = format!("{folder}/{RELAY_FILE}");
    words.extend(["--ro-bind-try".into(), own_program.into(), relay.into()]);
    words.extend(["--remount-ro".into(), folder.into()]);
    Ok(words)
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
