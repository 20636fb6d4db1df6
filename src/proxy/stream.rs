//! Connections of any kind, and copying between two.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional_with_sizes};

use crate::pattern::Endpoint;

/// For a request's head, a SOCKS greeting or a TLS handshake.
pub const HANDSHAKE_WITHIN: Duration = Duration::from_secs(10);
/// For each direction. Larger is faster, but a thousand tunnels must stay small.
const BUFFER: usize = 32 << 10;

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

pub type Stream = Box<dyn Duplex>;

/// A client, and its connection to a server that it may reach.
pub struct Tunnel {
    pub client: Stream,
    pub server: Stream,
    pub to: Endpoint,
}

pub async fn copy(mut client: impl Duplex, mut server: impl Duplex) -> io::Result<()> {
    copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER, BUFFER).await?;
    Ok(())
}
