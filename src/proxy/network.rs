//! Looks names up and dials addresses for `egress`, which alone decides on them.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::stream::Stream;

/// For the first try of each address.
const MOVE_ON_AFTER: Duration = Duration::from_secs(2);
/// At once. A name server drops what it cannot queue, and each loss costs seconds or a connection.
const MOST_LOOKUPS: usize = 32;

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + 'a>>;

/// A trait, so that the fuzzer can have one in memory.
pub trait Network {
    fn look_up<'a>(&'a self, name: &'a str) -> Pending<'a, Vec<IpAddr>>;

    /// Connects to one of `addresses`.
    fn dial(&self, addresses: Vec<IpAddr>, port: u16) -> Pending<'_, Stream>;
}

pub struct System {
    lookups: Semaphore,
}

impl System {
    pub fn new() -> Self {
        Self {
            lookups: Semaphore::new(MOST_LOOKUPS),
        }
    }
}

impl Network for System {
    fn look_up<'a>(&'a self, name: &'a str) -> Pending<'a, Vec<IpAddr>> {
        Box::pin(async move {
            let _turn = self.lookups.acquire().await.map_err(io::Error::other)?;
            let found = tokio::net::lookup_host((name, 0)).await?;
            Ok(found.map(|address| address.ip()).collect())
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
    let mut failure = None;
    let mut slow = None;
    for address in addresses {
        let address = SocketAddr::new(address, port);
        match timeout(MOVE_ON_AFTER, TcpStream::connect(address)).await {
            Ok(Ok(stream)) => return Ok(stream),
            Ok(Err(error)) => failure = failure.or(Some(error)),
            Err(_) => slow = slow.or(Some(address)),
        }
    }
    match (slow, failure) {
        (Some(address), _) => TcpStream::connect(address).await,
        (None, Some(error)) => Err(error),
        (None, None) => Err(io::Error::other("it has no address")),
    }
}
