//! What the supervisor has seen a command try, held against the policy.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};

use nix::libc;

use crate::journal::Subject;
use crate::pattern::{AbsPath, Glob};
use crate::policy::Rule;
use crate::sandbox::job::Job;

/// As much of a script as a kernel reads to find its interpreter.
const FIRST_LINE: u64 = 256;

/// Each of these records nothing where the policy allows the attempt, so the supervisor may report more
/// than was refused.
impl Job<'_> {
    /// A path that is missing on the machine too was not refused.
    pub(super) fn tried_to_read(&self, path: &AbsPath) {
        let Ok(found) = fs::metadata(path) else {
            return;
        };
        let real = fs::canonicalize(path).ok();
        let real = real.and_then(|real| self.machine.named(&real));
        let behind_link = real.filter(|real| real != path);
        for path in behind_link.into_iter().chain([path.clone()]) {
            let rule = self.bound.reads.decide(&path);
            self.record_if_denied(Subject::Read(path), rule, found.is_dir());
        }
    }

    /// The kernel opens a script's interpreter by itself, unseen.
    pub(super) fn tried_to_start(&self, program: &AbsPath) {
        self.tried_to_read(program);
        if let Some(interpreter) = interpreter(program) {
            self.tried_to_read(&interpreter);
        }
    }

    pub(super) fn tried_to_write(&self, path: &AbsPath, is_folder: bool) {
        let rule = self.bound.writes.decide(path);
        self.record_if_denied(Subject::Write(path.clone()), rule, is_folder);
    }

    pub(super) fn tried_to_connect(&self, socket: &AbsPath) {
        if fs::metadata(socket).is_ok_and(|found| found.file_type().is_socket()) {
            let rule = self.bound.sockets.decide(socket);
            self.record_if_denied(Subject::Socket(socket.clone()), rule, false);
        }
    }

    fn record_if_denied(&self, subject: Subject, rule: &Rule<Glob>, is_folder: bool) {
        if rule.denies() {
            self.refused_by(&rule.origin, subject, is_folder);
        }
    }
}

/// The command chooses the file, so no device or FIFO is opened, and nothing is waited for.
fn interpreter(script: &AbsPath) -> Option<AbsPath> {
    fs::metadata(script).ok().filter(fs::Metadata::is_file)?;
    let mut options = File::options();
    options.read(true).custom_flags(libc::O_NONBLOCK);
    let mut start = Vec::new();
    let file = options.open(script).ok()?;
    file.take(FIRST_LINE).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let program = line.split_whitespace().next()?;
    program.starts_with('/').then(|| AbsPath::new(program))
}
