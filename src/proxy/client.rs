//! A client's connection, and the end of waiting on its behalf once it has gone. To TCP, a client
//! that has closed looks like one that has only finished sending.

use std::io;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Its copies share the one connection.
#[derive(Clone)]
pub struct Client(Arc<Mutex<State>>);

struct State {
    stream: TcpStream,
    was_written_to: bool,
}

impl Client {
    pub fn new(stream: TcpStream) -> Self {
        Self(Arc::new(Mutex::new(State {
            stream,
            was_written_to: false,
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For HTTP, whose server never learns that the client has finished: gives `work` up once the
    /// client has, and nothing has come for it since.
    pub async fn unless_idle<T>(&self, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        let mut had_finished = false;
        self.unless(work, |state| {
            let is_idle = had_finished && !std::mem::take(&mut state.was_written_to);
            had_finished = state.has_finished();
            is_idle
        })
        .await
    }

    /// For a tunnel, whose server does learn of that and may still take its time: gives `work` up
    /// once the client's system has forgotten the connection.
    pub async fn unless_gone<T>(&self, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        self.unless(work, |state| {
            if state.has_finished() {
                let probes = TcpKeepalive::new()
                    .with_time(LOOK_EVERY)
                    .with_interval(LOOK_EVERY);
                // Without them, the tunnel stays until its server ends it.
                let _ = SockRef::from(&state.stream).set_tcp_keepalive(&probes);
            }
            matches!(state.stream.take_error(), Ok(Some(_)))
        })
        .await
    }

    async fn unless<T>(
        &self,
        work: impl Future<Output = io::Result<T>>,
        mut is_over: impl FnMut(&mut State) -> bool,
    ) -> io::Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout(LOOK_EVERY, &mut work).await {
                Ok(done) => return done,
                Err(_) if is_over(&mut self.state()) => {
                    return Err(io::ErrorKind::BrokenPipe.into());
                }
                Err(_) => {}
            }
        }
    }
}

impl State {
    fn has_finished(&self) -> bool {
        match SockRef::from(&self.stream).peek(&mut [MaybeUninit::uninit()]) {
            Ok(waiting) => waiting == 0,
            Err(error) => error.kind() != io::ErrorKind::WouldBlock,
        }
    }
}

impl AsyncRead for Client {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.state().stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Client {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let mut state = self.state();
        state.was_written_to = true;
        Pin::new(&mut state.stream).poll_write(cx, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.state().stream).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.state().stream).poll_shutdown(cx)
    }
}
