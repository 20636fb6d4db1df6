//! The course of one client's connection: HTTP or SOCKS, and then perhaps a tunnel.

use std::io;
use std::rc::Rc;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::client::Client;
use super::journal::Via;
use super::shared::Shared;
use super::stream::{HANDSHAKE_WITHIN, Stream, Tunnel, copy};
use super::{http, socks};

const TLS_HANDSHAKE: u8 = 0x16;
const FIRST_LINE: usize = 256;

pub async fn serve(client: TcpStream, shared: Rc<Shared>) -> io::Result<()> {
    let mut first = [0];
    let first_byte = match timeout(HANDSHAKE_WITHIN, client.peek(&mut first)).await {
        Ok(Ok(1)) => Some(first[0]),
        Ok(_) => None,
        Err(_) => return http::say_too_slow(Box::new(client)).await,
    };
    let client = Client::new(client);
    let greeted = greet(Box::new(client.clone()), first_byte, &shared);
    match client.unless_idle(greeted).await? {
        Some(tunnel) => client.unless_gone(join(tunnel, &shared)).await,
        None => Ok(()),
    }
}

/// Serves a client up to the tunnel that it asks for, if it does. The first byte, which is still to
/// be read, tells SOCKS from HTTP.
pub async fn greet(
    client: Stream,
    first_byte: Option<u8>,
    shared: &Shared,
) -> io::Result<Option<Tunnel>> {
    if first_byte == Some(socks::VERSION) {
        socks::serve(client, shared).await
    } else {
        http::serve(client, shared).await
    }
}

/// Joins a client to its server: byte for byte, unless the host has a rule on requests, or the client
/// speaks TLS to a mask's host.
pub async fn join(Tunnel { client, server, to }: Tunnel, shared: &Shared) -> io::Result<()> {
    let is_screened = shared.requests.first_about(&to).is_some();
    if !is_screened && !shared.masks.apply_to(&to) {
        return copy(client, server).await;
    }
    // With its first line whole, a client that speaks no HTTP is turned away at once.
    let mut client = BufReader::with_capacity(FIRST_LINE, client);
    let mut server = BufReader::with_capacity(1, server);
    // In some protocols, SSH among them, the server speaks first.
    let via = tokio::select! {
        first = client.fill_buf() => Some(if first?.starts_with(&[TLS_HANDSHAKE]) { Via::Tls } else { Via::Http }),
        first = server.fill_buf() => match first? {
            [] if is_screened => return Ok(()),
            _ => None,
        },
    };
    let (client, via): (Stream, _) = match via {
        Some(Via::Tls) => {
            let decrypted = shared.egress.tls.accept(&to.host, Box::new(client)).await?;
            (decrypted, Via::Tls)
        }
        _ if !is_screened => return copy(client, server).await,
        Some(via) => (Box::new(client), via),
        None => {
            shared.refuse_other_protocol(&to);
            return Ok(());
        }
    };
    let server = Box::new(server);
    // Boxed, so that plain tunnels do not pay for its size.
    Box::pin(http::serve_in_tunnel(
        Tunnel { client, server, to },
        via,
        shared,
    ))
    .await
}
