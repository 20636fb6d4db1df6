//! SOCKS5, for TCP connections only (RFC 1928 and 1929).

use std::io;
use std::net::IpAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::error::ConnectError;
use super::journal::Via;
use super::shared::Shared;
use super::stream::{HANDSHAKE_WITHIN, Stream, Tunnel};
use crate::pattern::{Endpoint, Host};

pub const VERSION: u8 = 5;
const NO_LOGIN: u8 = 0;
const LOGIN: u8 = 2;
const NO_METHOD: u8 = 0xff;
const CONNECT: u8 = 1;

// The types of address.
const IPV4: u8 = 1;
const NAME: u8 = 3;
const IPV6: u8 = 4;

#[derive(Clone, Copy)]
enum Reply {
    Connected = 0,
    Malformed = 1,
    Refused = 2,
    Unreachable = 4,
    UnknownCommand = 7,
    UnknownAddressType = 8,
}

/// Returns the tunnel that the client has asked for, unless it was turned away.
pub async fn serve(mut client: Stream, shared: &Shared) -> io::Result<Option<Tunnel>> {
    let handshake = async {
        log_in(&mut client, shared).await?;
        read_request(&mut client).await
    };
    let failure = match tokio::time::timeout(HANDSHAKE_WITHIN, handshake).await?? {
        Ok(to) => match shared.egress.open(&to, Via::Socks).await {
            Ok(connection) => {
                reply(&mut client, Reply::Connected).await?;
                let server = connection.stream;
                return Ok(Some(Tunnel { client, server, to }));
            }
            Err(ConnectError::Refused(_)) => Reply::Refused,
            Err(ConnectError::Unreachable(_)) => Reply::Unreachable,
        },
        Err(failure) => failure,
    };
    reply(&mut client, failure).await?;
    Ok(None)
}

async fn log_in(client: &mut Stream, shared: &Shared) -> io::Result<()> {
    let _version = client.read_u8().await?;
    let offered = read_counted(client).await?;
    let method = match shared.password {
        Some(_) => LOGIN,
        None => NO_LOGIN,
    };
    if !offered.contains(&method) {
        client.write_all(&[VERSION, NO_METHOD]).await?;
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    client.write_all(&[VERSION, method]).await?;
    if method == LOGIN {
        check_password(client, shared).await?;
    }
    Ok(())
}

async fn check_password(client: &mut Stream, shared: &Shared) -> io::Result<()> {
    let version = client.read_u8().await?;
    let _user = read_counted(client).await?;
    let password = read_counted(client).await?;
    if shared.accepts(|| Some(password)) {
        return client.write_all(&[version, 0]).await;
    }
    client.write_all(&[version, 1]).await?;
    Err(io::ErrorKind::PermissionDenied.into())
}

async fn read_request(client: &mut Stream) -> io::Result<Result<Endpoint, Reply>> {
    let [_version, command, _reserved, address_type] = client.read_u32().await?.to_be_bytes();
    let host = match address_type {
        IPV4 => {
            let bytes = client.read_u32().await?.to_be_bytes();
            Ok(Host::of(IpAddr::from(bytes)))
        }
        IPV6 => {
            let bytes = client.read_u128().await?.to_be_bytes();
            Ok(Host::of(IpAddr::from(bytes)))
        }
        NAME => {
            let name = String::from_utf8_lossy(&read_counted(client).await?).into_owned();
            name.parse().map(Host::of).or_else(|_| Host::parse(&name))
        }
        _ => return Ok(Err(Reply::UnknownAddressType)),
    };
    let port = client.read_u16().await?;
    if command != CONNECT {
        return Ok(Err(Reply::UnknownCommand));
    }
    Ok(match host {
        Ok(host) if port != 0 => Ok(Endpoint { host, port }),
        _ => Err(Reply::Malformed),
    })
}

/// A length, and so many bytes.
async fn read_counted(client: &mut Stream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

/// The address in it is always 0.0.0.0:0.
async fn reply(client: &mut Stream, reply: Reply) -> io::Result<()> {
    client
        .write_all(&[VERSION, reply as u8, 0, IPV4, 0, 0, 0, 0, 0, 0])
        .await
}
