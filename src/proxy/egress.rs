//! The one way out. Decides on a host, then looks it up once, and connects to an address that it
//! has checked.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use hyper::Uri;
use hyper::header::HeaderValue;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::time::timeout;

use super::error::{ConnectError, Refusal};
use super::journal::{Via, record};
use super::network::Network;
use super::outer_proxy;
use super::stream::Stream;
use super::tls::Tls;
use crate::bind::Rules;
use crate::diagnostic::cause;
use crate::journal::{Cause, Journal};
use crate::pattern::{Endpoint, Host, HostPattern, Hosts};
use crate::policy::Rule;

/// For the look-up, the connection and an outer proxy's answer together.
const CONNECT_WITHIN: Duration = Duration::from_secs(30);

pub struct Egress {
    pub rules: Rules<HostPattern>,
    /// The company's proxy, from the outer environment.
    pub outer_proxy: Matcher,
    pub network: Box<dyn Network>,
    pub tls: Tls,
    pub journal: Arc<Journal>,
}

/// What is at the other end of a connection.
pub enum Peer {
    /// Perhaps at the end of a tunnel.
    Server,
    /// It is to get whole URLs, and `login` as `Proxy-Authorization`.
    OuterProxy { login: Option<HeaderValue> },
}

pub struct Connection {
    pub stream: Stream,
    pub peer: Peer,
}

impl Connection {
    pub fn to_server(stream: Stream) -> Self {
        Self {
            stream,
            peer: Peer::Server,
        }
    }
}

impl Egress {
    pub async fn open(&self, to: &Endpoint, via: Via) -> Result<Connection, ConnectError> {
        let opened = match timeout(CONNECT_WITHIN, self.connect(to, via)).await {
            Ok(opened) => opened,
            Err(_) => Err(io::Error::from(io::ErrorKind::TimedOut).into()),
        };
        let rule = &self.rules.decide(to).origin.text;
        record(&self.journal, to, via, rule, opened.as_ref().err());
        opened
    }

    async fn connect(&self, to: &Endpoint, via: Via) -> Result<Connection, ConnectError> {
        let rule = self.rules.decide(to);
        if rule.denies() {
            return Err(ConnectError::Refused(self.refusal(rule, to)));
        }
        if let Some(outer) = self.outer_proxy_for(to, via) {
            let connected = self.connect_through(&outer, to, via).await;
            return connected
                .map_err(|why| ConnectError::Unreachable(format!("the outer proxy: {why}")));
        }
        let addresses: Vec<IpAddr> = match &to.host {
            Host::Loopback => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            Host::Address(address) => vec![*address],
            Host::Name(name) => self.network.look_up(name).await?,
        };
        let allowed = self.allowed_addresses(to, addresses)?;
        let stream = self.network.dial(allowed, to.port).await?;
        Ok(Connection::to_server(stream))
    }

    /// If every address is refused, the error is the first one's.
    fn allowed_addresses(
        &self,
        to: &Endpoint,
        addresses: Vec<IpAddr>,
    ) -> Result<Vec<IpAddr>, ConnectError> {
        let mut allowed = Vec::new();
        let mut first_refusal = None;
        for address in addresses {
            match self.address_refusal(to, address) {
                None => allowed.push(address),
                Some(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        match first_refusal {
            Some(refusal) if allowed.is_empty() => Err(ConnectError::Refused(refusal)),
            _ => Ok(allowed),
        }
    }

    /// Why an address may not stand for the allowed host `to`, if it may not.
    pub fn address_refusal(&self, to: &Endpoint, address: IpAddr) -> Option<Refusal> {
        let address = address.to_canonical();
        // To connect to the unspecified address is to connect to the loopback.
        let host = if address.is_unspecified() {
            Host::Loopback
        } else {
            Host::of(address)
        };
        let reached = Endpoint {
            host,
            port: to.port,
        };
        let refusal = self.refusal(self.deny_of_address(address, &reached)?, &reached);
        Some(Refusal {
            why: format!("it leads to {address}; {}", refusal.why),
            ..refusal
        })
    }

    /// A deny that names the address always counts. Any other counts for a local address only.
    fn deny_of_address(&self, address: IpAddr, reached: &Endpoint) -> Option<&Rule<HostPattern>> {
        if let Some(deny) = self.deny_naming(reached) {
            return Some(deny);
        }
        // A server on `localhost` often answers on all of 127/8.
        let localhost = Endpoint {
            host: Host::Loopback,
            port: reached.port,
        };
        if address.is_loopback()
            && let Some(deny) = self.deny_naming(&localhost)
        {
            return Some(deny);
        }
        let rule = self.rules.decide(reached);
        (is_local(address) && rule.denies()).then_some(rule)
    }

    fn deny_naming(&self, endpoint: &Endpoint) -> Option<&Rule<HostPattern>> {
        let mut rules = self.rules.candidates(endpoint);
        rules.find(|rule| rule.denies() && matches!(rule.pattern.hosts, Hosts::One(_)))
    }

    fn refusal(&self, rule: &Rule<HostPattern>, to: &Endpoint) -> Refusal {
        let text = &rule.origin.text;
        if std::ptr::eq(rule, self.rules.fallback()) {
            return Refusal {
                why: format!("no rule allows it ({text})"),
                cause: Cause::UnlistedHost(to.clone()),
            };
        }
        Refusal {
            why: rule.origin.with_reason(),
            cause: Cause::Closed(Arc::clone(&rule.origin)),
        }
    }

    fn outer_proxy_for(&self, to: &Endpoint, via: Via) -> Option<Intercept> {
        let is_here = match &to.host {
            Host::Loopback => true,
            Host::Address(address) => is_local(*address),
            Host::Name(name) => name.ends_with(".localhost"),
        };
        if is_here {
            return None;
        }
        let scheme = if via == Via::Http { "http" } else { "https" };
        let url: Uri = format!("{scheme}://{to}/").parse().ok()?;
        self.outer_proxy.intercept(&url)
    }

    /// The outer proxy looks the name up, since behind one this machine often cannot.
    async fn connect_through(
        &self,
        outer: &Intercept,
        to: &Endpoint,
        via: Via,
    ) -> Result<Connection, String> {
        let dialled = outer_proxy::dial(outer.uri(), &*self.network, &self.tls).await;
        let stream = dialled.map_err(|error| cause(&error))?;
        let login = outer.basic_auth().cloned();
        if via == Via::Http {
            let peer = Peer::OuterProxy { login };
            return Ok(Connection { stream, peer });
        }
        let tunnel = outer_proxy::open_tunnel(stream, to, login).await?;
        Ok(Connection::to_server(tunnel))
    }
}

fn is_local(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    address.is_loopback() || address.is_unspecified() || is_link_local
}
