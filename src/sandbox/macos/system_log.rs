//! Listens to the system log for one run's refusals.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use super::denial::Denial;
use super::relay;
use crate::sandbox::sys;

/// `log` outlives its parent. So a shell ends it when its own input closes, as that does even if
/// `run` is killed.
const KEEPER: &str = r#""$@" & exec >&-; read -r _; kill -KILL $!; wait"#;

/// A folder that every Mac has, to be refused on purpose.
const BAIT: &str = "/private/var/empty";

const OPEN_WITHIN: Duration = Duration::from_secs(2);
const CLOSE_WITHIN: Duration = Duration::from_secs(1);
const BETWEEN_MARKS: Duration = Duration::from_millis(50);
const MOST_WAITING: usize = 1024;

pub struct SystemLog<'a> {
    keeper: Child,
    denials: Receiver<Denial>,
    sandbox_exec: &'a str,
    tag: &'a str,
}

impl<'a> SystemLog<'a> {
    /// None if it cannot be read. The stream misses its first moments, so this returns once a
    /// refusal has come through it.
    pub fn open(log: &str, sandbox_exec: &'a str, tag: &'a str) -> Option<Self> {
        let predicate = format!("sender == \"Sandbox\" AND eventMessage CONTAINS \"{tag}\"");
        let mut keeper = apart("/bin/sh")
            .args(["-c", KEEPER, "fencec", log])
            .args(["stream", "--style", "ndjson", "--predicate", &predicate])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        let stream = keeper.stdout.take()?;
        let (sender, denials) = sync_channel(MOST_WAITING);
        let log = Self {
            keeper,
            denials,
            sandbox_exec,
            tag,
        };
        std::thread::Builder::new()
            .spawn(move || pass_on(stream, &sender))
            .ok()?;
        log.wait_for_mark("start", OPEN_WITHIN, |_| {})
            .then_some(log)
    }

    /// What has arrived, without waiting. More than that comes with a wake of its own.
    pub fn so_far(&self) -> impl Iterator<Item = Denial> {
        let arrived = self.denials.try_iter().take(MOST_WAITING);
        arrived.filter(|denial| denial.tag == self.tag)
    }

    /// Gives `record` what is still on its way. Refusals arrive in order.
    pub fn close(self, record: impl Fn(Denial)) {
        self.wait_for_mark("end", CLOSE_WITHIN, record);
    }

    /// Causes refusals of its own until one arrives, and returns whether one did.
    fn wait_for_mark(&self, name: &str, patience: Duration, record: impl Fn(Denial)) -> bool {
        let mark = format!("{} {name}", self.tag);
        let (start, mut next_mark) = (Instant::now(), Instant::now());
        while start.elapsed() < patience {
            if Instant::now() >= next_mark {
                self.cause_refusal(&mark);
                next_mark = Instant::now() + BETWEEN_MARKS;
            }
            match self.denials.recv_timeout(BETWEEN_MARKS) {
                Ok(denial) if denial.tag == mark => return true,
                Ok(denial) if denial.tag == self.tag => record(denial),
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        false
    }

    fn cause_refusal(&self, mark: &str) {
        let deny = format!("(deny file-read-data (literal \"{BAIT}\") (with message \"{mark}\"))");
        let profile = format!("(version 1) (allow default) {deny}");
        // It is meant to fail.
        let _ = apart(self.sandbox_exec)
            .args(["-p", &profile, "--", "/bin/ls", BAIT])
            .status();
    }
}

impl Drop for SystemLog<'_> {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.keeper.wait();
    }
}

/// Out of reach of the terminal and its Ctrl-C.
fn apart(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().process_group(0);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    sys::unblock_signals(&mut command);
    command
}

fn pass_on(stream: ChildStdout, sender: &SyncSender<Denial>) {
    let lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
    for denial in lines.filter_map(|line| Denial::parse(&line)) {
        if sender.send(denial).is_err() {
            return;
        }
        relay::wake();
    }
}
