//! How the proxy, outside, gets into the sandbox's network: the init makes sockets there and hands
//! them out.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use super::channel::Channel;
use crate::proxy::{NetworkResource, OpenInside};

/// In the init, once a request has come.
pub fn answer(requests: &Channel) -> io::Result<()> {
    let opened = requests.receive::<NetworkResource>()?.open().ok();
    requests.send_descriptors(opened.as_ref().map(AsFd::as_fd).as_slice())
}

/// In `run`: asks the init over the socket that it has offered.
pub fn opener(offered: &OwnedFd) -> io::Result<OpenInside> {
    let channel = Channel(offered.try_clone()?.into());
    Ok(Arc::new(move |resource| {
        channel.send(&resource)?;
        channel
            .receive_descriptors()?
            .pop()
            .ok_or(ErrorKind::Unsupported.into())
    }))
}
