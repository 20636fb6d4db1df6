//! What `run` and the sandbox's init say to each other. The command can reach neither end.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use rustix::process::{Signal, pidfd_send_signal};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::poll::wait_for_input;
use super::terminal::Group;
use crate::sandbox::ending::Ending;
use crate::sandbox::program::{NotStarted, Program};

const MOST_DESCRIPTORS: usize = 6;

/// The init's first message: the means to look after the sandbox from outside.
pub struct Handles {
    /// A pidfd. It turns readable once every process inside is gone.
    pub init: OwnedFd,
    pub mount_namespace: OwnedFd,
    pub root: OwnedFd,
    /// Its `mountinfo`, which signals each change to the mounts.
    pub mount_table: OwnedFd,
    /// Where to ask for sockets of its network.
    pub network: OwnedFd,
    /// Where `fencec explain` connects from inside.
    pub questions: OwnedFd,
}

impl Handles {
    /// Kills every process inside, and waits until they are gone.
    pub fn end(&self) {
        // It fails only if the init is gone already.
        if pidfd_send_signal(&self.init, Signal::KILL).is_ok() {
            let _ = wait_for_input([self.init.as_fd()]);
        }
    }
}

/// `run`'s answer, once every mount is made. The init says whether it could apply them.
#[derive(Serialize, Deserialize)]
pub struct Restrictions {
    /// The machine's sockets that are allowed. None leaves sockets to the mounts alone.
    pub sockets: Option<Vec<PathBuf>>,
    pub is_supervised: bool,
    pub records_reads: bool,
    pub denies_commands: bool,
}

/// What to start, and how.
#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub program: Program,
    pub folder: PathBuf,
    pub group: Group,
    /// Standard input is a file that the command must not be able to open again for writing.
    pub pipes_input: bool,
}

/// From `run`, while the command lives.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Signal(i32),
    TakeTerminal,
}

/// From the init.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Stopped(i32),
    Ended(Ending),
    NotStarted(NotStarted),
    /// The init itself has failed, with this message.
    Failed(String),
}

pub struct Channel(pub UnixStream);

impl Channel {
    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        let body = serde_json::to_vec(message)?;
        let length = (body.len() as u64).to_ne_bytes();
        (&self.0).write_all(&[&length[..], &body].concat())
    }

    /// Reads no further than the message, so that polling stays true.
    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        let mut length = [0; size_of::<u64>()];
        let mut body = Vec::new();
        (&self.0).read_exact(&mut length)?;
        (&self.0)
            .take(u64::from_ne_bytes(length))
            .read_to_end(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }

    pub fn send_descriptors(&self, descriptors: &[BorrowedFd]) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let mut rights = SendAncillaryBuffer::new(&mut space);
        rights.push(SendAncillaryMessage::ScmRights(descriptors));
        rustix::net::sendmsg(self, &[IoSlice::new(&[0])], &mut rights, SendFlags::empty())?;
        Ok(())
    }

    pub fn receive_descriptors(&self) -> io::Result<Vec<OwnedFd>> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let mut rights = RecvAncillaryBuffer::new(&mut space);
        rustix::net::recvmsg(
            self,
            &mut [IoSliceMut::new(&mut [0])],
            &mut rights,
            RecvFlags::CMSG_CLOEXEC,
        )?;
        Ok(match rights.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(each)) => each.collect(),
            _ => Vec::new(),
        })
    }

    pub fn send_handles(&self, handles: &Handles) -> io::Result<()> {
        let Handles {
            init,
            mount_namespace,
            root,
            mount_table,
            network,
            questions,
        } = handles;
        self.send_descriptors(
            &[init, mount_namespace, root, mount_table, network, questions].map(AsFd::as_fd),
        )
    }

    /// None if the init never got that far.
    pub fn receive_handles(&self) -> Option<Handles> {
        let [init, mount_namespace, root, mount_table, network, questions] =
            self.receive_descriptors().ok()?.try_into().ok()?;
        Some(Handles {
            init,
            mount_namespace,
            root,
            mount_table,
            network,
            questions,
        })
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
