//! macOS: the Seatbelt profile under `sandbox-exec`.

mod denial;
mod folders;
mod refusals;
mod relay;
mod system_log;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::Child;

use nix::unistd::Pid;

use self::system_log::SystemLog;
use super::context::Context;
use super::ending::Ending;
use super::job::Job;
use super::launcher::{Launcher, start_proxy};
use super::program::Program;
use super::{signals, sys};
use crate::backend::parameters::{CLIENT_FOLDER, LOG_TAG, PROXY_PORT, SANDBOX_EXEC};
use crate::backend::preparation::{Inherited, Preparation, Variable};
use crate::bind::Bound;
use crate::diagnostic::{Failure, Result};
use crate::host::Layout;
use crate::proxy::{Variables, random_word};

pub const UNREADABLE_LOG: &str = "the system log cannot be read, which takes an administrator's account; so only the proxy's \
     refusals are named";

/// Writes a byte to the descriptor `$1` before it runs the command. That tells the sandbox's own
/// failures from the command's, and the shell gives the usual 126 and 127.
const ANNOUNCE: &str = r#"printf . >&"$1" && eval "exec $1>&-" && shift && exec "$@""#;

/// The two programs of the system that the launcher starts.
pub struct Macos<'a> {
    sandbox_exec: &'a str,
    log: &'a str,
}

pub const MACOS: Macos = Macos {
    sandbox_exec: SANDBOX_EXEC,
    log: "/usr/bin/log",
};

impl Launcher for Macos<'_> {
    fn run(&self, job: &Job) -> Result<Ending> {
        let blocked = signals::block()?;
        let proved = job.prover.proved()?;
        let preparation = Preparation::of(proved.lowered())
            .ok_or_else(|| Failure::new("what was proved is no plan for Seatbelt"))?;
        folders::make(preparation, job)?;
        let mut program = Program::new(job.words, &preparation.rules);
        add_variables(&mut program, &preparation.variables);

        let tag = format!(
            "fencec-{}",
            random_word().context("make a tag for the log")?
        );
        let mut parameters = vec![format!("{LOG_TAG}={tag}")];
        // The folder is removed when this is dropped.
        let mut client_files = None;
        let mut proxy = None;
        if preparation.has_proxy {
            let unbound = job.proxy(&preparation.rules)?;
            let files = folders::for_clients(&unbound, job).context("write the proxy's files")?;
            let client_folder = client_files.insert(files).path().display().to_string();
            let listening = unbound.listen_with_password().context("open the proxy")?;
            program.use_proxy(&listening, &client_folder, &preparation.rules);
            parameters.push(format!("{PROXY_PORT}={}", listening.port));
            parameters.push(format!("{CLIENT_FOLDER}={client_folder}"));
            proxy = Some(listening);
        }
        let log = SystemLog::open(self.log, self.sandbox_exec, &tag);

        let mut child = self.start(program, proved.text(), &parameters)?;
        if let Some(proxy) = proxy
            && let Err(failure) = start_proxy(proxy)
        {
            let _ = child.kill();
            return Err(failure);
        }
        (job.started)(Some(child.id()));
        let record = |denial| refusals::record(job, &proved.model().commands, denial);
        let command = Pid::from_raw(child.id().cast_signed());
        let ending = relay::relay(command, &blocked, || {
            log.iter().flat_map(SystemLog::so_far).for_each(record);
        });
        let ending = ending.context("wait for the command")?;
        match log {
            Some(log) => log.close(record),
            None if job.records_reads || ending != Ending::Exited(0) => (job.warn)(UNREADABLE_LOG),
            None => {}
        }
        Ok(ending)
    }

    fn limits(&self, _: &Bound) -> Vec<&'static str> {
        vec![
            "processes that the command leaves behind, or that outlive a killed `run`, go on, \
             still confined",
            "refusals are read from the system log, which loses some",
        ]
    }

    /// Seatbelt needs no placeholders.
    fn sweep(&self, _: &Layout) {}

    /// macOS has no process namespaces, and so no init.
    fn serve_as_init(&self) -> Option<u8> {
        None
    }
}

impl Macos<'_> {
    /// Returns once the sandbox stands. The profile goes as an argument, since another sandbox could
    /// rewrite a file.
    fn start(&self, program: Program, profile: &str, parameters: &[String]) -> Result<Child> {
        let (mut announced, announcer) = io::pipe().context("make a pipe")?;
        let sandbox_exec = Program {
            name: self.sandbox_exec.into(),
            arguments: Vec::new(),
            variables: program.variables,
        };
        let mut command = sandbox_exec.command();
        sys::unblock_signals(&mut command);
        let descriptor = sys::hand_down(&mut command, announcer.into());
        for parameter in parameters {
            command.args(["-D", parameter]);
        }
        command.args(["-p", profile, "--"]);
        command.args(["/bin/sh", "-c", ANNOUNCE, "fencec", &descriptor.to_string()]);
        command.arg(program.name).args(program.arguments);
        let mut child = command
            .spawn()
            .context(format_args!("start {}", self.sandbox_exec))?;
        // It holds the pipe open, which would hide that the child has died.
        drop(command);
        if announced.read_exact(&mut [0]).is_err() {
            let status = child.wait().context("wait for the sandbox")?;
            return Err(Failure(format!(
                "sandbox-exec could not make the sandbox ({status}); `fencec doctor` may say why"
            )));
        }
        Ok(child)
    }
}

fn add_variables(program: &mut Program, added: &[Variable]) {
    let mut variables = Variables::from_iter(program.variables.drain(..));
    for Variable {
        name,
        value,
        inherited,
        ..
    } in added
    {
        let (name, mut value) = (OsString::from(name), OsString::from(value));
        match (inherited, variables.get(&name)) {
            (Inherited::Stays, Some(_)) => continue,
            (Inherited::Follows, Some(outside)) => {
                value.extend([" ".as_ref(), outside.as_os_str()])
            }
            _ => {}
        }
        variables.insert(name, value);
    }
    program.variables.extend(variables);
}
