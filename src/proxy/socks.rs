//! SOCKS5, for TCP connections only (RFC 1928 and 1929).

use std::io;
use std::net::IpAddr;
use std::rc::Rc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::gate::Failure;
use super::journal::Via;
use super::{PATIENCE, Shared, Stream, tunnel};
use crate::pattern::{Endpoint, Host};

pub const VERSION: u8 = 5;
const NO_LOGIN: u8 = 0;
const LOGIN: u8 = 2;
const NO_METHOD: u8 = 0xff;
const CONNECT: u8 = 1;

#[derive(Clone, Copy)]
enum Reply {
    Connected = 0,
    Malformed = 1,
    Refused = 2,
    Unreachable = 4,
    UnknownCommand = 7,
    UnknownAddressType = 8,
}

pub async fn serve(mut client: Stream, shared: Rc<Shared>) -> io::Result<()> {
    let asked = async {
        log_in(&mut client, &shared).await?;
        request(&mut client).await
    };
    let to = match tokio::time::timeout(PATIENCE, asked).await?? {
        Ok(to) => to,
        Err(objection) => return reply(&mut client, objection).await,
    };
    match shared.gate.open(&to, Via::Socks).await {
        Ok(passage) => {
            reply(&mut client, Reply::Connected).await?;
            tunnel::join(client, passage.stream, to, shared).await
        }
        Err(Failure::Refused(_)) => reply(&mut client, Reply::Refused).await,
        Err(Failure::Unreachable(_)) => reply(&mut client, Reply::Unreachable).await,
    }
}

async fn log_in(client: &mut Stream, shared: &Shared) -> io::Result<()> {
    client.read_u8().await?;
    let (offered, wanted) = (
        counted(client).await?,
        if shared.password.is_some() {
            LOGIN
        } else {
            NO_LOGIN
        },
    );
    let mut is_in = offered.contains(&wanted);
    client
        .write_all(&[VERSION, if is_in { wanted } else { NO_METHOD }])
        .await?;
    if is_in && wanted == LOGIN {
        let (version, _user, password) = (
            client.read_u8().await?,
            counted(client).await?,
            counted(client).await?,
        );
        is_in = shared.accepts(|| Some(password));
        client.write_all(&[version, u8::from(!is_in)]).await?;
    }
    if is_in {
        Ok(())
    } else {
        Err(io::ErrorKind::PermissionDenied.into())
    }
}

async fn request(client: &mut Stream) -> io::Result<Result<Endpoint, Reply>> {
    let [_, command, _, address_type] = client.read_u32().await?.to_be_bytes();
    let host = match address_type {
        1 => Ok(Host::of(IpAddr::from(
            client.read_u32().await?.to_be_bytes(),
        ))),
        4 => Ok(Host::of(IpAddr::from(
            client.read_u128().await?.to_be_bytes(),
        ))),
        3 => {
            let name = String::from_utf8_lossy(&counted(client).await?).into_owned();
            name.parse().map(Host::of).or_else(|_| Host::parse(&name))
        }
        _ => return Ok(Err(Reply::UnknownAddressType)),
    };
    Ok(match (host, client.read_u16().await?) {
        _ if command != CONNECT => Err(Reply::UnknownCommand),
        (Ok(host), port @ 1..) => Ok(Endpoint { host, port }),
        _ => Err(Reply::Malformed),
    })
}

/// A length, and so many bytes.
async fn counted(client: &mut Stream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

async fn reply(client: &mut Stream, reply: Reply) -> io::Result<()> {
    client
        .write_all(&[VERSION, reply as u8, 0, 1, 0, 0, 0, 0, 0, 0])
        .await
}
