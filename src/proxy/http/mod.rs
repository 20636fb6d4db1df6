//! HTTP: requests to the proxy itself, and those inside a tunnel that it looks into.

mod rejection;
mod route;
mod screening;
mod upstream;

use std::cell::Cell;
use std::convert::Infallible;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderMap, PROXY_AUTHORIZATION, UPGRADE};
use hyper::upgrade::OnUpgrade;
use hyper::{Request, Response, StatusCode, Version};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;

use self::rejection::{Answer, Rejection};
use self::route::Route;
use self::upstream::{LARGEST_HEAD, Upstream};
use super::egress::Connection;
use super::error::ConnectError;
use super::journal::Via;
use super::shared::Shared;
use super::stream::{HANDSHAKE_WITHIN, Stream, Tunnel, copy};
use crate::pattern::Endpoint;

/// One client's connection.
struct Session<'a> {
    shared: &'a Shared,
    /// Inside a tunnel: the one host that it leads to, and whether by TLS.
    tunnel_to: Option<Route>,
    /// Inside a tunnel: the connection to that host, until a request has used it.
    tunnel_server: Cell<Option<Stream>>,
    /// The last request's connection.
    kept: Cell<Option<Upstream>>,
    upgrade: Cell<Option<Upgrade>>,
}

/// What follows once HTTP has ended.
enum Upgrade {
    Connect {
        client: OnUpgrade,
        server: Stream,
        to: Endpoint,
    },
    /// Such as a WebSocket.
    OtherProtocol {
        client: OnUpgrade,
        server: OnUpgrade,
    },
}

/// Returns the tunnel that a CONNECT request has opened, if one has.
pub async fn serve(client: Stream, shared: &Shared) -> io::Result<Option<Tunnel>> {
    Session::new(shared).serve(client).await
}

/// With `Via::Tls`, the client's side of `tunnel` is decrypted. No CONNECT is taken here.
pub async fn serve_in_tunnel(tunnel: Tunnel, via: Via, shared: &Shared) -> io::Result<()> {
    let session = Session {
        tunnel_to: Some(Route { to: tunnel.to, via }),
        tunnel_server: Cell::new(Some(tunnel.server)),
        ..Session::new(shared)
    };
    session.serve(tunnel.client).await?;
    Ok(())
}

pub async fn say_too_slow(mut client: Stream) -> io::Result<()> {
    let answer = b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
    client.write_all(answer).await?;
    client.shutdown().await
}

impl<'a> Session<'a> {
    fn new(shared: &'a Shared) -> Self {
        Self {
            shared,
            tunnel_to: None,
            tunnel_server: Cell::new(None),
            kept: Cell::new(None),
            upgrade: Cell::new(None),
        }
    }

    async fn serve(&self, client: Stream) -> io::Result<Option<Tunnel>> {
        let service = hyper::service::service_fn(|request| async {
            let answer = self.answer(request).await;
            Ok::<_, Infallible>(answer.unwrap_or_else(Rejection::into_answer))
        });
        let mut connection = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HANDSHAKE_WITHIN)
            .max_buf_size(LARGEST_HEAD)
            .preserve_header_case(true)
            .auto_date_header(false)
            // Over TLS, a client that has finished sending has gone.
            .half_close(
                self.tunnel_to
                    .as_ref()
                    .is_none_or(|own| own.via != Via::Tls),
            )
            .serve_connection(TokioIo::new(client), service)
            .with_upgrades();
        let ended = (&mut connection).await;
        if let (Some(route), Err(error)) = (&self.tunnel_to, &ended)
            && error.is_parse()
        {
            self.shared.refuse_other_protocol(&route.to);
        }
        let has_stalled = ended.is_err_and(|error| error.is_timeout());
        // A client that is merely idle between requests is owed no answer.
        if let Some(parts) = connection.into_parts()
            && has_stalled
            && !parts.read_buf.is_empty()
        {
            say_too_slow(parts.io.into_inner()).await?;
            return Ok(None);
        }
        match self.upgrade.take() {
            Some(Upgrade::Connect { client, server, to }) => {
                let client = upgraded(client).await?;
                Ok(Some(Tunnel { client, server, to }))
            }
            Some(Upgrade::OtherProtocol { client, server }) => {
                copy(upgraded(client).await?, upgraded(server).await?).await?;
                Ok(None)
            }
            None => Ok(None),
        }
    }

    async fn answer(&self, mut request: Request<Incoming>) -> Result<Answer, Rejection> {
        if self.tunnel_to.is_none() && !self.shared.accepts(|| password(request.headers())) {
            let status = StatusCode::PROXY_AUTHENTICATION_REQUIRED;
            return Err(Rejection::new(status, "wrong password"));
        }
        let route = Route::of(&request, self.tunnel_to.as_ref())?;
        let answer = if route.via == Via::Connect {
            self.open_tunnel(request, &route.to).await
        } else {
            self.screen(&mut request, &route.to)?;
            self.forward(request, &route).await
        };
        answer.map_err(|error| Rejection::not_connected(&route.to, &error))
    }

    /// A host that is refused whole is left to `egress`, which has the better reason.
    fn screen(&self, request: &mut Request<Incoming>, to: &Endpoint) -> Result<(), Rejection> {
        let Shared {
            requests, egress, ..
        } = self.shared;
        if requests.list().is_empty() || egress.rules.decide(to).denies() {
            return Ok(());
        }
        screening::screen(request, to, requests).map_err(|refusal| {
            let rejection = Rejection::refused(&refusal);
            egress.journal.record(*refusal);
            rejection
        })
    }

    async fn open_tunnel(
        &self,
        mut request: Request<Incoming>,
        to: &Endpoint,
    ) -> Result<Answer, ConnectError> {
        let server = self.shared.egress.open(to, Via::Connect).await?;
        self.upgrade.set(Some(Upgrade::Connect {
            client: hyper::upgrade::on(&mut request),
            server: server.stream,
            to: to.clone(),
        }));
        Ok(Response::new(Either::Right(Full::default())))
    }

    async fn forward(
        &self,
        mut request: Request<Incoming>,
        route: &Route,
    ) -> Result<Answer, ConnectError> {
        let masks = &self.shared.masks;
        let mut upstream = self.upstream(route).await?;
        let client_upgrade = hyper::upgrade::on(&mut request);
        drop_hop_headers(request.headers_mut());
        if route.via == Via::Tls {
            let revealed = masks.reveal(request.headers_mut(), &route.to);
            revealed.map_err(ConnectError::Unreachable)?;
        }

        let mut response = upstream.send(request).await?;
        drop_hop_headers(response.headers_mut());
        if route.via == Via::Tls {
            masks.conceal(response.headers_mut(), &route.to);
        }
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            if self.shared.requests.first_about(&route.to).is_some() {
                return Err(ConnectError::Unreachable(
                    "it has left HTTP unasked".to_owned(),
                ));
            }
            self.upgrade.set(Some(Upgrade::OtherProtocol {
                client: client_upgrade,
                server: hyper::upgrade::on(&mut response),
            }));
        } else {
            self.kept.set(Some(upstream));
        }
        // Chunks let the client tell a whole body from one that was cut short.
        *response.version_mut() = Version::HTTP_11;
        Ok(response.map(Either::Left))
    }

    /// The last request's connection, if it leads the same way and is still open, or a new one.
    async fn upstream(&self, route: &Route) -> Result<Upstream, ConnectError> {
        if let Some(mut kept) = self.kept.take()
            && kept.can_take(route).await
        {
            return Ok(kept);
        }
        let egress = &self.shared.egress;
        let mut connection = match self.tunnel_server.take() {
            Some(stream) => Connection::to_server(stream),
            None => egress.open(&route.to, route.via).await?,
        };
        if route.via == Via::Tls {
            let name = route.to.host.to_string();
            connection.stream = egress.tls.connect(&name, connection.stream).await?;
        }
        Ok(Upstream::new(connection, route.clone()).await?)
    }
}

/// What follows the last colon of a Basic login.
fn password(headers: &HeaderMap) -> Option<Vec<u8>> {
    let value = headers.get(PROXY_AUTHORIZATION)?.as_bytes();
    let login = BASE64_STANDARD.decode(value.get(b"Basic ".len()..)?).ok()?;
    Some(login.rsplit(|byte| *byte == b':').next()?.to_vec())
}

async fn upgraded(upgrade: OnUpgrade) -> io::Result<Stream> {
    let stream = upgrade.await.map_err(io::Error::other)?;
    Ok(Box::new(TokioIo::new(stream)))
}

fn drop_hop_headers(headers: &mut HeaderMap) {
    for name in [
        "proxy-authorization",
        "proxy-authenticate",
        "proxy-connection",
        "keep-alive",
    ] {
        headers.remove(name);
    }
    if !headers.contains_key(UPGRADE) {
        headers.remove(CONNECTION);
    }
}
