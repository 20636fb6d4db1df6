//! The run in whose sandbox this process is, as seen from inside.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

/// On Linux each sandbox has a `/dev` of its own, whatever its policy says.
pub const SOCKET: &str = "/dev/fencec-explain";

/// Has the run's [`super::job::Oracle`] answer. None outside a run.
pub fn ask_enclosing_run(question: &str) -> Option<io::Result<String>> {
    let mut run = UnixStream::connect(SOCKET).ok()?;
    let asked = run
        .write_all(question.as_bytes())
        .and_then(|()| run.shutdown(Shutdown::Write));
    Some(asked.and_then(|()| io::read_to_string(run)))
}
