//! How the proxy, outside, gets into the sandbox's network: the init makes sockets there and hands them out.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use super::channel::Channel;
use crate::proxy::{Inside, Wanted};

/// In the init. Returns the end on which to ask.
pub fn offer() -> io::Result<OwnedFd> {
    let (ours, theirs) = UnixStream::pair()?;
    std::thread::Builder::new().spawn(move || -> io::Result<()> {
        let channel = Channel(ours);
        loop {
            let opened = channel.receive::<Wanted>()?.open().ok();
            channel.send_descriptors(opened.as_ref().map(AsFd::as_fd).as_slice())?;
        }
    })?;
    Ok(theirs.into())
}

pub fn inside(offered: &OwnedFd) -> io::Result<Inside> {
    let channel = Channel(offered.try_clone()?.into());
    Ok(Arc::new(move |wanted| {
        channel.send(&wanted)?;
        channel.receive_descriptors()?.pop().ok_or(ErrorKind::Unsupported.into())
    }))
}
