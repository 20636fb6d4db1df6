//! macOS: the Seatbelt profile under `sandbox-exec`. The command shares `run`'s process group and terminal.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::fd::AsRawFd;

use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};

use tempfile::TempDir;

use super::program::Program;
use super::{Context, Ending, Error, Job, Result, serve, signals, sys};
use crate::bind::Bound;
use crate::host::Layout;
use crate::pattern::{Endpoint, Host};
use crate::proxy::{Listening, Proxy, RELAY_FILE};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

const KIT_RULE: &str = "(allow file-read* (subpath (param \"KIT\")))\n";

/// Tells the sandbox's own failures from the command's, and gives a shell's 126 and 127.
const ANNOUNCE: &str = r#"printf . >&"$1" && eval "exec $1>&-" && shift && exec "$@""#;

/// Lets the command reach the proxy, the allowed local portsand the kit.
fn proxy_rules(job: &Job, proxy: &Listening) -> String {
    let rules = &job.bound.hosts;
    let is_allowed = |port: &u16| {
        rules
            .decide(&Endpoint {
                host: Host::Loopback,
                port: *port,
            })
            .allows()
    };
    let ports = rules
        .list()
        .iter()
        .filter_map(|rule| rule.pattern.port)
        .filter(is_allowed)
        .chain([proxy.port]);
    let outbound =
        ports.map(|port| format!("(allow network-outbound (remote ip \"localhost:{port}\"))\n"));
    outbound.chain([KIT_RULE.to_owned()]).collect()
}

/// Not in a temp folder, where another sandbox could change it.
fn stock(proxy: &Proxy) -> io::Result<TempDir> {
    let kit = tempfile::Builder::new()
        .prefix("fencec-")
        .tempdir_in("/private/var/tmp")?;
    proxy
        .files()
        .into_iter()
        .try_for_each(|(name, text)| std::fs::write(kit.path().join(name), text))?;
    std::fs::copy(std::env::current_exe()?, kit.path().join(RELAY_FILE))?;
    Ok(kit)
}

pub fn run(job: &Job, mut program: Program) -> Result<Ending> {
    let held = signals::hold_back()?;
    let (mut announced, announcer) = io::pipe().context("make a pipe")?;
    // The profile is no file, which another sandbox could rewrite.
    let (mut profile, descriptor) = (
        job.prover.proved()?.text().to_owned(),
        announcer.as_raw_fd().to_string(),
    );
    let proxy = crate::backend::needs_proxy(crate::backend::Input::new(job.bound, job.machine))
        .then(|| job.proxy())
        .transpose()?;
    let kit = proxy
        .as_ref()
        .map(stock)
        .transpose()
        .context("write the proxy's files")?;
    let folder = kit
        .as_ref()
        .map(|kit| kit.path().display().to_string())
        .unwrap_or_default();
    let proxy = proxy
        .map(Proxy::listen_with_password)
        .transpose()
        .context("open the proxy")?;
    if let Some(proxy) = &proxy {
        program.lead_to(proxy, &folder, job.bound);
        profile += &proxy_rules(job, proxy);
    }
    let start = [
        "-D",
        &format!("KIT={folder}"),
        "-p",
        &profile,
        "--",
        "/bin/sh",
        "-c",
        ANNOUNCE,
        "fencec",
        &descriptor,
    ]
    .map(OsString::from);
    let arguments = start
        .into_iter()
        .chain([program.name])
        .chain(program.arguments)
        .collect();
    let mut command = Program {
        name: SANDBOX_EXEC.into(),
        arguments,
        variables: program.variables,
    }
    .command();
    sys::pass_on(announcer.as_raw_fd(), true).context("pass a pipe on")?;
    sys::unblock_signals(&mut command);
    let mut child = command
        .spawn()
        .context(format_args!("start {SANDBOX_EXEC}"))?;
    drop(announcer);
    if announced.read_exact(&mut [0]).is_err() {
        let status = child.wait().context("wait for the sandbox")?;
        return Err(Error(format!(
            "sandbox-exec could not make the sandbox ({status})"
        )));
    }
    proxy
        .map_or(Ok(()), serve)
        .inspect_err(|_| _ = child.kill())?;
    (job.started)(Some(child.id()));
    relay(Pid::from_raw(child.id().cast_signed()), &held).context("wait for the command")
}

fn relay(command: Pid, held: &SigSet) -> nix::Result<Ending> {
    let is_in_front =
        || signals::terminal().is_some_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
    loop {
        match waitpid(command, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED))? {
            WaitStatus::Exited(_, status) => return Ok(Ending::Exited(status as u8)),
            WaitStatus::Signaled(_, signal, _) => return Ok(Ending::Killed(signal as u8)),
            WaitStatus::Stopped(_, signal) => signals::suspend(signal)?,
            _ => {}
        }
        match held.wait()? {
            Signal::SIGCHLD => {}
            // The terminal has sent it to the whole group.
            Signal::SIGINT | Signal::SIGQUIT | Signal::SIGTSTP | Signal::SIGWINCH
                if is_in_front() => {}
            // The command may have ended just now.
            signal => _ = kill(command, signal),
        }
    }
}

/// What this system leaves open.
pub fn limits(_: &Bound) -> Vec<&'static str> {
    vec![
        "processes that the command leaves behind, or that outlive a killed `run`, go on, still confined",
    ]
}

/// Seatbelt needs no placeholders.
pub fn sweep(_: &Layout) {}

/// Nor has it a process namespace.
pub fn serve_as_init() -> Option<u8> {
    None
}
