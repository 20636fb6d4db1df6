//! HTTP: requests to the proxy itself, and those inside a tunnel whose TLS it has ended.

use std::cell::Cell;
use std::convert::Infallible;
use std::io;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self as client, SendRequest};
use hyper::ext::ReasonPhrase;
use hyper::header::{
    CONNECTION, HOST, HeaderMap, HeaderValue, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION, UPGRADE,
};
use hyper::{Method, Request, Response, StatusCode, Uri, Version};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::task::spawn_local;

use super::gate::{Failure, Passage};
use super::journal::Via;
use super::network::Pending;
use super::{PATIENCE, Shared, Stream, tunnel};
use crate::diagnostic::printable;
use crate::pattern::Endpoint;

/// It also bounds what is held of a body.
const LARGEST_HEAD: usize = 64 << 10;

type Answer = Response<Either<Incoming, Full<Bytes>>>;

/// The proxy's own answer.
struct Objection(StatusCode, String);

/// One client's connection.
struct Session {
    shared: Rc<Shared>,
    /// Inside a tunnel: the one host that it leads to, and the connection to it until that is used.
    tunnel: Option<(Endpoint, Cell<Option<Stream>>)>,
    kept: Cell<Option<Upstream>>,
    /// What follows once HTTP has ended.
    sequel: Cell<Option<Pending<'static, ()>>>,
}

struct Upstream {
    route: (Endpoint, Via),
    sender: SendRequest<Incoming>,
    to_parent: Option<Option<HeaderValue>>,
}

pub async fn serve(
    client: Stream,
    shared: Rc<Shared>,
    tunnel: Option<(Endpoint, Stream)>,
) -> io::Result<()> {
    let tunnel = tunnel.map(|(to, stream)| (to, Cell::new(Some(stream))));
    let session = &Session {
        shared,
        tunnel,
        kept: Cell::new(None),
        sequel: Cell::new(None),
    };
    let service = hyper::service::service_fn(|request| async {
        Ok::<_, Infallible>(
            session
                .answer(request)
                .await
                .unwrap_or_else(Objection::into_answer),
        )
    });
    let mut server = hyper::server::conn::http1::Builder::new();
    server
        .timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_buf_size(LARGEST_HEAD);
    server
        .preserve_header_case(true)
        .auto_date_header(false)
        .half_close(true);
    let mut connection = server
        .serve_connection(TokioIo::new(client), service)
        .with_upgrades();
    let has_stalled = (&mut connection)
        .await
        .is_err_and(|error| error.is_timeout());
    if let Some(parts) = connection
        .into_parts()
        .filter(|parts| has_stalled && !parts.read_buf.is_empty())
    {
        return say_too_slow(parts.io.into_inner()).await;
    }
    session
        .sequel
        .take()
        .ok_or(io::ErrorKind::UnexpectedEof)?
        .await
}

pub async fn say_too_slow(mut client: Stream) -> io::Result<()> {
    client
        .write_all(
            b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
        )
        .await?;
    client.shutdown().await
}

impl Session {
    async fn answer(&self, mut request: Request<Incoming>) -> Result<Answer, Objection> {
        if self.tunnel.is_none() && !self.has_password(request.headers()) {
            return Err(Objection(
                StatusCode::PROXY_AUTHENTICATION_REQUIRED,
                "fencec: wrong password".to_owned(),
            ));
        }
        let (to, via) = self.route(&request)?;
        if via != Via::Connect {
            return self.forward(request, to, via).await;
        }
        let server = self
            .shared
            .gate
            .open(&to, via)
            .await
            .map_err(|failure| Objection::to(&to, &failure))?
            .stream;
        let (upgrade, shared) = (hyper::upgrade::on(&mut request), Rc::clone(&self.shared));
        self.sequel.set(Some(Box::pin(async move {
            tunnel::join(upgraded(upgrade).await?, server, to, shared).await
        })));
        Ok(Response::new(Either::Right(Full::default())))
    }

    fn has_password(&self, headers: &HeaderMap) -> bool {
        let given = || {
            BASE64_STANDARD
                .decode(
                    headers
                        .get(PROXY_AUTHORIZATION)?
                        .as_bytes()
                        .get(b"Basic ".len()..)?,
                )
                .ok()
        };
        self.shared
            .accepts(|| Some(given()?.rsplit(|byte| *byte == b':').next()?.to_vec()))
    }

    fn route(&self, request: &Request<Incoming>) -> Result<(Endpoint, Via), Objection> {
        let bad = |why: &str| Objection(StatusCode::BAD_REQUEST, format!("fencec: {why}"));
        let (url, method) = (request.uri(), request.method());
        if method == Method::TRACE {
            return Err(bad(
                "TRACE is not passed on, since it would echo credentials",
            ));
        }
        if let Some((to, _)) = &self.tunnel {
            let hosts = request
                .headers()
                .get_all(HOST)
                .iter()
                .map(|host| host.to_str().unwrap_or(""));
            let mut named = hosts.chain(url.authority().map(|authority| authority.as_str()));
            let is_own = |name: &str| {
                Endpoint::parse_with_port(name, to.port).is_ok_and(|named| named == *to)
            };
            return match method != Method::CONNECT && named.all(is_own) {
                true => Ok((to.clone(), Via::Tls)),
                false => Err(Objection(
                    StatusCode::MISDIRECTED_REQUEST,
                    format!("fencec: this leads only to {to}"),
                )),
            };
        }
        let (via, port) = match url.scheme_str() {
            None if method == Method::CONNECT => (Via::Connect, 443),
            Some("http") if method != Method::CONNECT => (Via::Http, 80),
            Some("https") if method != Method::CONNECT => (Via::Tls, 443),
            _ => {
                return Err(bad(
                    "this is a proxy, and takes CONNECT or a whole http or https URL",
                ));
            }
        };
        let to = Endpoint::parse_with_port(host_and_port(url), port)
            .map_err(|error| bad(&error.to_string()))?;
        Ok((to, via))
    }

    async fn forward(
        &self,
        mut request: Request<Incoming>,
        to: Endpoint,
        via: Via,
    ) -> Result<Answer, Objection> {
        let unreachable = |why: String| Objection::to(&to, &Failure::Unreachable(why));
        let mut upstream = self
            .upstream((to.clone(), via))
            .await
            .map_err(|failure| Objection::to(&to, &failure))?;
        let client_upgrade = hyper::upgrade::on(&mut request);
        drop_hop_headers(request.headers_mut());
        if via == Via::Tls {
            self.shared
                .masks
                .reveal(request.headers_mut(), &to)
                .map_err(unreachable)?;
        }
        address(&mut request, &upstream).map_err(|error| unreachable(error.to_string()))?;

        let mut response = upstream
            .sender
            .send_request(request)
            .await
            .map_err(|error| unreachable(error.to_string()))?;
        drop_hop_headers(response.headers_mut());
        if via == Via::Tls {
            self.shared.masks.conceal(response.headers_mut(), &to);
        }
        match response.status() {
            StatusCode::SWITCHING_PROTOCOLS => {
                let server_upgrade = hyper::upgrade::on(&mut response);
                let sequel = async {
                    tunnel::copy(
                        upgraded(client_upgrade).await?,
                        upgraded(server_upgrade).await?,
                    )
                    .await
                };
                self.sequel.set(Some(Box::pin(sequel)));
            }
            _ => self.kept.set(Some(upstream)),
        }
        // Chunks let the client tell a whole body from one that was cut short.
        *response.version_mut() = Version::HTTP_11;
        Ok(response.map(Either::Left))
    }

    /// The last request's connection, if it leads the same way and is still open.
    async fn upstream(&self, route: (Endpoint, Via)) -> Result<Upstream, Failure> {
        if let Some(mut kept) = self.kept.take().filter(|kept| kept.route == route)
            && kept.sender.ready().await.is_ok()
        {
            return Ok(kept);
        }
        let (gate, (to, via)) = (&self.shared.gate, &route);
        let Passage {
            mut stream,
            to_parent,
        } = match self.tunnel.as_ref().and_then(|(_, unused)| unused.take()) {
            Some(stream) => Passage {
                stream,
                to_parent: None,
            },
            None => gate.open(to, *via).await?,
        };
        if *via == Via::Tls {
            stream = gate.tls.connect(&to.host.to_string(), stream).await?;
        }
        let mut builder = client::Builder::new();
        let handshake = builder
            .preserve_header_case(true)
            .max_buf_size(LARGEST_HEAD)
            .handshake(TokioIo::new(stream));
        let (sender, connection) = handshake.await.map_err(io::Error::other)?;
        spawn_local(connection.with_upgrades());
        Ok(Upstream {
            route,
            sender,
            to_parent,
        })
    }
}

async fn upgraded(upgrade: hyper::upgrade::OnUpgrade) -> io::Result<Stream> {
    Ok(Box::new(TokioIo::new(
        upgrade.await.map_err(io::Error::other)?,
    )))
}

fn host_and_port(url: &Uri) -> &str {
    url.authority()
        .and_then(|authority| authority.as_str().rsplit('@').next())
        .unwrap_or("")
}

/// Names the host as it was judged, whatever the client wrote.
fn address(request: &mut Request<Incoming>, upstream: &Upstream) -> hyper::http::Result<()> {
    let (to, via) = &upstream.route;
    let is_usual_port = to.port == if *via == Via::Http { 80 } else { 443 };
    let host = if is_usual_port {
        to.host.to_string()
    } else {
        to.to_string()
    };
    let path = request
        .uri()
        .path_and_query()
        .map_or("/", |path| path.as_str());
    let start = if upstream.to_parent.is_some() {
        format!("http://{host}")
    } else {
        String::new()
    };
    *request.uri_mut() = format!(
        "{start}{}{path}",
        if path.starts_with('?') { "/" } else { "" }
    )
    .parse()?;
    request.headers_mut().insert(HOST, host.parse()?);
    request.headers_mut().extend(
        upstream
            .to_parent
            .clone()
            .flatten()
            .map(|login| (PROXY_AUTHORIZATION, login)),
    );
    Ok(())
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

impl Objection {
    fn to(endpoint: &Endpoint, failure: &Failure) -> Self {
        let status = if matches!(failure, Failure::Refused(_)) {
            StatusCode::FORBIDDEN
        } else {
            StatusCode::BAD_GATEWAY
        };
        Self(status, failure.describe(endpoint))
    }

    /// The text is the status line's too, which is all that most clients show of a failed CONNECT.
    fn into_answer(self) -> Answer {
        let (status, text) = (self.0, printable(&self.1));
        let mut answer = Response::new(Either::Right(Full::from(format!("{text}\n"))));
        *answer.status_mut() = status;
        if let Ok(phrase) = ReasonPhrase::try_from(text.replace(|c: char| !c.is_ascii(), "?")) {
            answer.extensions_mut().insert(phrase);
        }
        answer.headers_mut().insert(
            "content-type",
            HeaderValue::from_static("text/plain; charset=utf-8"),
        );
        if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            answer.headers_mut().insert(
                PROXY_AUTHENTICATE,
                HeaderValue::from_static("Basic realm=\"fencec\""),
            );
        }
        answer
    }
}
