//! The price of holding a descriptor for each placeholder.

use std::fs::File;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const SPARE: u64 = 128;
const MOST_IN_A_MESSAGE: usize = 253;

/// Raises the limit on open files only if it must, since a bwrap that starts later passes it on to
/// the command.
pub fn make_room(held: usize) {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = held as u64 + SPARE;
    if current.is_some_and(|current| current < wanted) {
        let current = Some(wanted.min(maximum.unwrap_or(wanted)));
        // Past the hard limit, opening fails and says so.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}

/// The last close of a removed folder frees its block, and some disks take milliseconds over each.
/// Sent to a socket that only its own queue holds, the descriptors are closed by the kernel's
/// collector instead.
pub fn close_later(files: Vec<File>) -> io::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let (sender, receiver) = UnixStream::pair()?;
    let all = [receiver.as_fd()]
        .into_iter()
        .chain(files.iter().map(File::as_fd));
    let descriptors: Vec<_> = all.take(MOST_IN_A_MESSAGE).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_IN_A_MESSAGE))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(
        sender,
        &[IoSlice::new(&[0])],
        &mut rights,
        SendFlags::empty(),
    )?;
    // Before the socket, or the collector may come first.
    drop(files);
    Ok(())
}
