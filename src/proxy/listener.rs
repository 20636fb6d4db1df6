//! Takes the connections at one port.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

/// At one port and at once. More wait their turn.
pub const MOST_CONNECTIONS: u16 = 4096;
const RETRY_AFTER: Duration = Duration::from_millis(250);

/// A connection's failure is its own: it is closed, and the others go on.
pub async fn accept<F>(listener: std::net::TcpListener, serve: impl Fn(TcpStream) -> F)
where
    F: Future<Output = io::Result<()>> + 'static,
{
    let Ok(listener) = for_tokio(listener) else {
        return;
    };
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS.into()));
    while let Ok(permit) = Arc::clone(&room).acquire_owned().await {
        let Ok(client) = next_client(&listener).await else {
            // Out of descriptors, until a connection ends.
            tokio::time::sleep(RETRY_AFTER).await;
            continue;
        };
        let served = serve(client);
        tokio::task::spawn_local(async move {
            let _ = served.await;
            drop(permit);
        });
    }
}

fn for_tokio(listener: std::net::TcpListener) -> io::Result<TcpListener> {
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener)
}

async fn next_client(listener: &TcpListener) -> io::Result<TcpStream> {
    let (client, _) = listener.accept().await?;
    client.set_nodelay(true)?;
    Ok(client)
}
