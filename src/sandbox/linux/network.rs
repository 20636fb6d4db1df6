//! How the proxy, outside, gets into the sandbox's network: the init makes sockets there and hands them out.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use super::channel::Channel;
use crate::proxy::{Inside, Wanted};

/// In the init, once a request has come.
pub fn answer(requests: &Channel) -> io::Result<()> {
    let opened = requests.receive::<Wanted>()?.open().ok();
    requests.send_descriptors(opened.as_ref().map(AsFd::as_fd).as_slice())
}

pub fn inside(offered: &OwnedFd) -> io::Result<Inside> {
    let channel = Channel(offered.try_clone()?.into());
    Ok(Arc::new(move |wanted| {
        channel.send(&wanted)?;
        channel
            .receive_descriptors()?
            .pop()
            .ok_or(ErrorKind::Unsupported.into())
    }))
}
