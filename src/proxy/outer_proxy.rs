//! Speaks to the proxy that the environment outside names, such as a company's.

use std::io;

use http_body_util::Empty;
use hyper::body::Bytes;
use hyper::client::conn::http1::handshake;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Request, Uri};
use hyper_util::rt::TokioIo;

use super::network::Network;
use super::stream::Stream;
use super::tls::Tls;
use crate::pattern::Endpoint;

pub async fn dial(url: &Uri, network: &dyn Network, tls: &Tls) -> io::Result<Stream> {
    let (Some(name), Some(scheme @ ("http" | "https"))) = (url.host(), url.scheme_str()) else {
        return Err(io::Error::other(
            "only an http or https proxy can be chained to",
        ));
    };
    let name = name.trim_matches(['[', ']']);
    let is_secure = scheme == "https";
    let port = url.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
    let addresses = network.look_up(name).await?;
    let stream = network.dial(addresses, port).await?;
    if is_secure {
        tls.connect(name, stream).await
    } else {
        Ok(stream)
    }
}

/// Sends a CONNECT request on `stream`.
pub async fn open_tunnel(
    stream: Stream,
    to: &Endpoint,
    login: Option<HeaderValue>,
) -> Result<Stream, String> {
    let mut request = Request::connect(to.to_string()).header(HOST, to.to_string());
    if let Some(login) = login {
        request = request.header(PROXY_AUTHORIZATION, login);
    }
    let request = request.body(Empty::<Bytes>::new()).map_err(message)?;
    let (mut sender, connection) = handshake(TokioIo::new(stream)).await.map_err(message)?;
    tokio::task::spawn_local(connection.with_upgrades());
    let response = sender.send_request(request).await.map_err(message)?;
    if !response.status().is_success() {
        return Err(format!("it answers {}", response.status()));
    }
    let tunnel = hyper::upgrade::on(response).await.map_err(message)?;
    Ok(Box::new(TokioIo::new(tunnel)))
}

fn message(error: impl std::error::Error) -> String {
    error.to_string()
}
