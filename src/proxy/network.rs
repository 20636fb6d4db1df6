//! Looks names up and dials addresses for the gate, which alone decides on them.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Stream;

/// For the first try of each address.
const MOVE_ON_AFTER: Duration = Duration::from_secs(2);

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + 'a>>;

/// A trait, so that the fuzzer can have one in memory.
pub trait Network {
    fn look_up<'a>(&self, name: &'a str) -> Pending<'a, Vec<IpAddr>>;

    /// Connects to one of `addresses`.
    fn dial(&self, addresses: Vec<IpAddr>, port: u16) -> Pending<'_, Stream>;
}

pub struct System;

impl Network for System {
    fn look_up<'a>(&self, name: &'a str) -> Pending<'a, Vec<IpAddr>> {
        Box::pin(async move {
            Ok(tokio::net::lookup_host((name, 0))
                .await?
                .map(|found| found.ip())
                .collect())
        })
    }

    fn dial(&self, addresses: Vec<IpAddr>, port: u16) -> Pending<'_, Stream> {
        Box::pin(async move {
            let stream = first_to_answer(addresses, port).await?;
            stream.set_nodelay(true)?;
            Ok(Box::new(stream) as Stream)
        })
    }
}

/// If none answers soon, the first slow one gets as long as the caller allows.
async fn first_to_answer(addresses: Vec<IpAddr>, port: u16) -> io::Result<TcpStream> {
    let (mut failure, mut slow) = (None, None);
    for address in addresses
        .into_iter()
        .map(|address| SocketAddr::new(address, port))
    {
        match timeout(MOVE_ON_AFTER, TcpStream::connect(address)).await {
            Ok(Ok(stream)) => return Ok(stream),
            Ok(Err(error)) => failure = failure.or(Some(error)),
            Err(_) => slow = slow.or(Some(address)),
        }
    }
    TcpStream::connect(
        slow.ok_or_else(|| failure.unwrap_or_else(|| io::Error::other("it has no address")))?,
    )
    .await
}
