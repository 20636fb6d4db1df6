//! Where a request wants to go.

use hyper::body::Incoming;
use hyper::header::HOST;
use hyper::{Method, Request, StatusCode, Uri};

use super::rejection::Rejection;
use crate::pattern::Endpoint;
use crate::proxy::journal::Via;

#[derive(Clone, PartialEq)]
pub struct Route {
    pub to: Endpoint,
    pub via: Via,
}

impl Route {
    /// `tunnel_to` is that of the tunnel through which the request came, if it did.
    pub fn of(request: &Request<Incoming>, tunnel_to: Option<&Self>) -> Result<Self, Rejection> {
        if request.method() == Method::TRACE {
            return Err(Rejection::bad_request(
                "TRACE is not passed on, since it would echo credentials",
            ));
        }
        match tunnel_to {
            Some(tunnel) => Self::in_tunnel(request, tunnel),
            None => Self::from_url(request),
        }
    }

    /// Every name that the request gives for its host must be the tunnel's.
    fn in_tunnel(request: &Request<Incoming>, tunnel: &Self) -> Result<Self, Rejection> {
        let to = &tunnel.to;
        let headers = request.headers().get_all(HOST).iter();
        let in_headers = headers.map(|host| host.to_str().unwrap_or(""));
        let in_url = request.uri().authority().map(|name| name.as_str());
        let names_only_own_host = in_headers
            .chain(in_url)
            .all(|name| Endpoint::parse_with_port(name, to.port).is_ok_and(|named| named == *to));
        if request.method() == Method::CONNECT || !names_only_own_host {
            return Err(Rejection::new(
                StatusCode::MISDIRECTED_REQUEST,
                format_args!("this leads only to {to}"),
            ));
        }
        Ok(tunnel.clone())
    }

    fn from_url(request: &Request<Incoming>) -> Result<Self, Rejection> {
        let is_connect = request.method() == Method::CONNECT;
        let via = match request.uri().scheme_str() {
            None if is_connect => Via::Connect,
            Some("http") if !is_connect => Via::Http,
            Some("https") if !is_connect => Via::Tls,
            _ => {
                return Err(Rejection::bad_request(
                    "this is a proxy, and takes CONNECT or a whole http or https URL",
                ));
            }
        };
        let to = Endpoint::parse_with_port(host_and_port(request.uri()), usual_port(via))
            .map_err(Rejection::bad_request)?;
        Ok(Self { to, via })
    }

    /// As a `Host` header names it.
    pub fn host(&self) -> String {
        if self.to.port == usual_port(self.via) {
            self.to.host.to_string()
        } else {
            self.to.to_string()
        }
    }
}

fn usual_port(via: Via) -> u16 {
    if via == Via::Http { 80 } else { 443 }
}

fn host_and_port(url: &Uri) -> &str {
    url.authority()
        .and_then(|authority| authority.as_str().rsplit('@').next())
        .unwrap_or("")
}
