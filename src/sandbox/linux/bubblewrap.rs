//! Starts bubblewrap, with this very program as the init.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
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
use crate::proxy::{ClientFile, MOST_CLIENT_FILES, RELAY_FILE};
use crate::sandbox::context::Context;
use crate::sandbox::job::Job;
use crate::sandbox::signals;
use crate::sandbox::sys::keep_on_exec;

/// bwrap, loading while its plan is proved.
pub struct Waiting {
    // It must be ended before it reads an empty list of arguments.
    bwrap: Process,
    sender: PipeWriter,
    channel: Channel,
    seccomp: Slot,
    client_files: Vec<Slot>,
}

/// An empty file that bwrap has inherited, and reads only once it has its arguments.
struct Slot {
    file: File,
    /// The number by which bwrap knows it.
    descriptor: String,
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
    pub fn start(bwrap: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let (arguments, sender) = io::pipe()?;
        // These must stay open until bwrap has inherited them.
        let mut inherited = Vec::new();
        let seccomp = Slot::new(&mut inherited)?;
        let client_files = (0..MOST_CLIENT_FILES).map(|_| Slot::new(&mut inherited));
        let client_files = client_files.collect::<io::Result<_>>()?;
        // By descriptor, so that the policy may hide the place where fencec is installed.
        let own_program = rustix::fs::open(
            "/proc/self/exe",
            OFlags::PATH | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let channel_number = pass_on(&theirs)?;
        let arguments_number = pass_on(&arguments)?;
        let program_number = pass_on(&own_program)?;

        let mut command = Command::new(bwrap);
        // The command's variables travel over the channel: none is in /proc, and none sways bwrap
        // or the init.
        command
            .env_clear()
            .args([
                "--args",
                &arguments_number,
                "--seccomp",
                &seccomp.descriptor,
            ])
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
            seccomp,
            client_files,
        })
    }

    /// Sends bwrap its arguments, with the files that they name.
    pub fn instruct(
        self,
        setup: &Setup,
        filter: &[u8],
        files: &[ClientFile],
    ) -> io::Result<Starting> {
        // `bwrap` is bound last, so that after an error it is ended before `sender` is closed.
        let Self {
            mut sender,
            channel,
            seccomp,
            client_files,
            bwrap,
        } = self;
        seccomp.fill(filter)?;
        let mut for_clients = Vec::new();
        if let Some(folder) = setup.client_folder {
            for_clients = client_folder_arguments(folder, files, &client_files)?;
            if !setup.inner.to_seal.contains(&AbsPath::new(folder)) {
                for_clients.extend(["--remount-ro".into(), folder.into()]);
            }
        }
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

impl Slot {
    /// Adds the descriptor that bwrap is to inherit to `inherited`.
    fn new(inherited: &mut Vec<File>) -> io::Result<Self> {
        let theirs = File::from(rustix::fs::memfd_create("fencec", MemfdFlags::CLOEXEC)?);
        let slot = Self {
            file: theirs.try_clone()?,
            descriptor: pass_on(&theirs)?,
        };
        inherited.push(theirs);
        Ok(slot)
    }

    /// Leaves the position, which bwrap shares, at the start.
    fn fill(&self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, 0)
    }
}

/// The arguments that put `files` and this program into `folder`.
fn client_folder_arguments(
    folder: &str,
    files: &[ClientFile],
    slots: &[Slot],
) -> io::Result<Vec<OsString>> {
    let mut words = Vec::new();
    let mut slots = slots.iter();
    for ClientFile { name, text } in files {
        let slot = slots.next();
        let slot = slot.ok_or_else(|| io::Error::other("the proxy has too many files"))?;
        slot.fill(text.as_bytes())?;
        let target = format!("{folder}/{name}");
        words.extend(["--file", &slot.descriptor, &target].map(OsString::from));
    }
    let own_program = std::env::current_exe()?;
    let relay = format!("{folder}/{RELAY_FILE}");
    words.extend(["--ro-bind-try".into(), own_program.into(), relay.into()]);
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
