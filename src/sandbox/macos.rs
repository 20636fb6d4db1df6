//! macOS: the Seatbelt profile under `sandbox-exec`. The command shares `run`'s process group and
//! terminal.

use std::ffi::OsString;
use std::io::{self, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::process::Child;

use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};
use tempfile::TempDir;

use super::context::Context;
use super::ending::Ending;
use super::job::Job;
use super::launcher::{Launcher, start_proxy};
use super::program::Program;
use super::{signals, sys};
use crate::backend::parameters::{
    CLIENT_FOLDER, CLIENT_FOLDER_PARENT, CLIENT_FOLDER_PREFIX, PROXY_PORT,
};
use crate::backend::{Input, needs_proxy};
use crate::bind::Bound;
use crate::diagnostic::{Failure, Result};
use crate::host::Layout;
use crate::proxy::{Proxy, RELAY_FILE};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// Writes a byte to the descriptor `$1` before it runs the command. That tells the sandbox's own
/// failures from the command's, and the shell gives the usual 126 and 127.
const ANNOUNCE: &str = r#"printf . >&"$1" && eval "exec $1>&-" && shift && exec "$@""#;

pub struct Macos;

impl Launcher for Macos {
    fn run(&self, job: &Job) -> Result<Ending> {
        let mut program = Program::new(job.words, job.bound);
        let blocked = signals::block()?;
        let (mut announced, announcer) = io::pipe().context("make a pipe")?;
        let profile = job.prover.proved()?.text();
        // The folder is removed when this is dropped.
        let mut client_files = None;
        let mut parameters = Vec::new();
        let mut proxy = None;
        if needs_proxy(Input::new(job.bound, job.machine)) {
            let unbound = job.proxy(job.bound)?;
            let files = write_client_files(&unbound).context("write the proxy's files")?;
            let client_folder = client_files.insert(files).path().display().to_string();
            let listening = unbound.listen_with_password().context("open the proxy")?;
            program.use_proxy(&listening, &client_folder, job.bound);
            parameters.push(format!("{PROXY_PORT}={}", listening.port));
            parameters.push(format!("{CLIENT_FOLDER}={client_folder}"));
            proxy = Some(listening);
        }

        let mut child = spawn(program, profile, &parameters, announcer)?;
        if announced.read_exact(&mut [0]).is_err() {
            let status = child.wait().context("wait for the sandbox")?;
            return Err(Failure(format!(
                "sandbox-exec could not make the sandbox ({status})"
            )));
        }
        if let Some(proxy) = proxy
            && let Err(failure) = start_proxy(proxy)
        {
            let _ = child.kill();
            return Err(failure);
        }
        (job.started)(Some(child.id()));
        let command = Pid::from_raw(child.id().cast_signed());
        relay(command, &blocked).context("wait for the command")
    }

    fn limits(&self, _: &Bound) -> Vec<&'static str> {
        vec![
            "processes that the command leaves behind, or that outlive a killed `run`, go on, \
             still confined",
        ]
    }

    /// Seatbelt needs no placeholders.
    fn sweep(&self, _: &Layout) {}

    /// macOS has no process namespaces, and so no init.
    fn serve_as_init(&self) -> Option<u8> {
        None
    }
}

fn write_client_files(proxy: &Proxy) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix(CLIENT_FOLDER_PREFIX)
        .tempdir_in(CLIENT_FOLDER_PARENT)?;
    for file in proxy.client_files() {
        std::fs::write(folder.path().join(file.name), file.text)?;
    }
    std::fs::copy(std::env::current_exe()?, folder.path().join(RELAY_FILE))?;
    Ok(folder)
}

/// The profile goes as an argument, since another sandbox could rewrite a file. `announcer` is
/// closed here on return, so that the reader learns if the child dies first.
fn spawn(
    program: Program,
    profile: &str,
    parameters: &[String],
    announcer: PipeWriter,
) -> Result<Child> {
    let descriptor = announcer.as_raw_fd().to_string();
    let mut arguments = Vec::new();
    for parameter in parameters {
        arguments.extend(["-D", parameter].map(OsString::from));
    }
    arguments.extend(["-p", profile, "--"].map(OsString::from));
    arguments.extend(["/bin/sh", "-c", ANNOUNCE, "fencec", &descriptor].map(OsString::from));
    arguments.push(program.name);
    arguments.extend(program.arguments);
    let sandbox_exec = Program {
        name: SANDBOX_EXEC.into(),
        arguments,
        variables: program.variables,
    };
    let mut command = sandbox_exec.command();
    sys::keep_on_exec(announcer.as_raw_fd()).context("pass a pipe on")?;
    sys::unblock_signals(&mut command);
    command
        .spawn()
        .context(format_args!("start {SANDBOX_EXEC}"))
}

/// Passes signals on until the command has ended, and is suspended whenever the command is.
fn relay(command: Pid, blocked: &SigSet) -> nix::Result<Ending> {
    loop {
        match waitpid(command, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED))? {
            WaitStatus::Exited(_, status) => return Ok(Ending::Exited(status as u8)),
            WaitStatus::Signaled(_, signal, _) => return Ok(Ending::Killed(signal as u8)),
            WaitStatus::Stopped(_, signal) => signals::suspend(signal)?,
            _ => {}
        }
        match blocked.wait()? {
            Signal::SIGCHLD => {}
            // The terminal has sent it to the whole group.
            Signal::SIGINT | Signal::SIGQUIT | Signal::SIGTSTP | Signal::SIGWINCH
                if is_in_foreground() => {}
            signal => {
                // The command may have ended just now.
                let _ = kill(command, signal);
            }
        }
    }
}

fn is_in_foreground() -> bool {
    signals::terminal().is_some_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))
}
