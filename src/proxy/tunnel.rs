//! Joins a client to its server: byte for byte, unless it speaks TLS to a mask's host.

use std::io;
use std::rc::Rc;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Duplex, Shared, Stream, http};
use crate::pattern::Endpoint;

/// For each direction. Larger is faster, but a thousand tunnels must stay small.
const BUFFER: usize = 32 << 10;
const TLS_HANDSHAKE: u8 = 0x16;

pub async fn join(
    client: Stream,
    server: Stream,
    to: Endpoint,
    shared: Rc<Shared>,
) -> io::Result<()> {
    if !shared.masks.cover(&to) {
        return copy(client, server).await;
    }
    // In some protocols, SSH among them, the server speaks first.
    let [mut client, mut server] =
        [client, server].map(|stream| BufReader::with_capacity(1, stream));
    let is_tls = tokio::select! {
        first = client.fill_buf() => first? == [TLS_HANDSHAKE],
        _ = server.fill_buf() => false,
    };
    if !is_tls {
        return copy(client, server).await;
    }
    let client = shared.gate.tls.accept(&to.host, Box::new(client)).await?;
    Box::pin(http::serve(client, shared, Some((to, Box::new(server))))).await
}

pub async fn copy(mut client: impl Duplex, mut server: impl Duplex) -> io::Result<()> {
    tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER, BUFFER)
        .await
        .map(drop)
}
