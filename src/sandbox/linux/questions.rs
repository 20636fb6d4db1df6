//! Answers `fencec explain` inside the sandbox. A question changes nothing.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use crate::sandbox::job::Oracle;

const LONGEST_QUESTION: u64 = 1 << 16;
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Questions(UnixListener);

impl Questions {
    /// From the socket that the init has bound.
    pub fn new(listener: &OwnedFd) -> io::Result<Self> {
        Ok(Self(listener.try_clone()?.into()))
    }

    /// Returns after [`Self::close`].
    pub fn serve(&self, oracle: Oracle) {
        while let Ok((client, _)) = self.0.accept() {
            // That is the client's loss alone.
            let _ = answer(client, oracle);
        }
    }

    pub fn close(&self) {
        let _ = socket2::SockRef::from(&self.0).shutdown(Shutdown::Both);
    }
}

impl AsFd for Questions {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn answer(mut client: UnixStream, oracle: Oracle) -> io::Result<()> {
    client.set_read_timeout(Some(PATIENCE))?;
    client.set_write_timeout(Some(PATIENCE))?;
    let question = io::read_to_string((&client).take(LONGEST_QUESTION))?;
    client.write_all(oracle(&question).as_bytes())
}
