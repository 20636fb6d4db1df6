//! What the proxy, which runs outside, needs from the sandbox's own network.

use std::fs::File;
use std::io;
use std::net::IpAddr;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};

/// Has [`NetworkResource::open`] called in the sandbox.
pub type OpenInside = Arc<dyn Fn(NetworkResource) -> io::Result<OwnedFd> + Send + Sync>;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum NetworkResource {
    SocketV4,
    SocketV6,
    /// The kernel's table of TCP sockets.
    TableV4,
    TableV6,
}

impl NetworkResource {
    pub(super) fn socket_for(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(_) => Self::SocketV4,
            IpAddr::V6(_) => Self::SocketV6,
        }
    }

    /// In the network of the calling process.
    pub fn open(self) -> io::Result<OwnedFd> {
        Ok(match self {
            Self::SocketV4 => Socket::new(Domain::IPV4, Type::STREAM, None)?.into(),
            Self::SocketV6 => Socket::new(Domain::IPV6, Type::STREAM, None)?.into(),
            Self::TableV4 => File::open("/proc/net/tcp")?.into(),
            Self::TableV6 => File::open("/proc/net/tcp6")?.into(),
        })
    }
}
