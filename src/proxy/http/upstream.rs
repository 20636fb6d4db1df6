//! The connection on which requests are passed on.

use std::io;

use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;

use super::route::Route;
use crate::proxy::egress::{Connection, Peer};
use crate::proxy::error::ConnectError;

/// It also bounds what is held of a body.
pub const LARGEST_HEAD: usize = 64 << 10;

pub struct Upstream {
    route: Route,
    sender: SendRequest<Incoming>,
    peer: Peer,
}

impl Upstream {
    pub async fn new(Connection { stream, peer }: Connection, route: Route) -> io::Result<Self> {
        let handshake = Builder::new()
            .preserve_header_case(true)
            .max_buf_size(LARGEST_HEAD)
            .handshake(TokioIo::new(stream));
        let (sender, connection) = handshake.await.map_err(io::Error::other)?;
        tokio::task::spawn_local(connection.with_upgrades());
        Ok(Self {
            route,
            sender,
            peer,
        })
    }

    /// Whether it leads this way, and is still open.
    pub async fn can_take(&mut self, route: &Route) -> bool {
        self.route == *route && self.sender.ready().await.is_ok()
    }

    pub async fn send(
        &mut self,
        mut request: Request<Incoming>,
    ) -> Result<Response<Incoming>, ConnectError> {
        self.address(&mut request).map_err(not_sent)?;
        self.sender.send_request(request).await.map_err(not_sent)
    }

    /// Names the host as it was judged, whatever the client wrote.
    fn address(&self, request: &mut Request<Incoming>) -> hyper::http::Result<()> {
        let host = self.route.host();
        let path = request.uri().path_and_query();
        let path = path.map_or("/", |path| path.as_str());
        let slash = if path.starts_with('?') { "/" } else { "" };
        let target = match self.peer {
            Peer::Server => format!("{slash}{path}"),
            Peer::OuterProxy { .. } => format!("http://{host}{slash}{path}"),
        };
        *request.uri_mut() = target.parse()?;
        let headers = request.headers_mut();
        headers.insert(HOST, host.parse()?);
        if let Peer::OuterProxy { login: Some(login) } = &self.peer {
            headers.insert(PROXY_AUTHORIZATION, login.clone());
        }
        Ok(())
    }
}

fn not_sent(error: impl std::error::Error) -> ConnectError {
    ConnectError::Unreachable(error.to_string())
}
