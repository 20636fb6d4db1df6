//! The one way out. Decides on a host, then looks it up once, and connects to an address that it has checked.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Empty;
use hyper::body::Bytes;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Request, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::time::timeout;

use super::Stream;
use super::journal::{Journal, Via};
use super::network::Network;
use super::tls::Tls;
use crate::bind::Rules;
use crate::diagnostic::cause;
use crate::pattern::{Endpoint, Host, HostPattern, Hosts};
use crate::policy::{Origin, Rule};

/// For the look-up, the connection and a parent's answer together.
const CONNECT_WITHIN: Duration = Duration::from_secs(30);

pub enum Failure {
    Refused(Refusal),
    Unreachable(String),
}

#[derive(Clone)]
pub struct Refusal {
    pub why: String,
    /// What an `allow` would have to name, unless none could help.
    pub lacking: Option<Endpoint>,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(cause(&error))
    }
}

impl Failure {
    pub fn describe(&self, to: &Endpoint) -> String {
        match self {
            Self::Refused(refusal) => format!("fencec refused {to}: {}", refusal.why),
            Self::Unreachable(why) => format!("fencec cannot reach {to}: {why}"),
        }
    }
}

pub struct Gate {
    pub rules: Rules<HostPattern>,
    /// The company's proxy, from the outer environment.
    pub parent: Matcher,
    pub network: Box<dyn Network>,
    pub tls: Tls,
    pub journal: Arc<Journal>,
}

pub struct Passage {
    pub stream: Stream,
    /// It ends at the parent proxy, which is to get whole URLs and this header.
    pub to_parent: Option<Option<HeaderValue>>,
}

impl Gate {
    pub async fn open(&self, to: &Endpoint, via: Via) -> Result<Passage, Failure> {
        let opened = timeout(CONNECT_WITHIN, self.connect(to, via)).await;
        let opened =
            opened.unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into()));
        self.journal.record(
            to,
            via,
            &self.rules.decide(to).origin.text,
            opened.as_ref().err(),
        );
        opened
    }

    async fn connect(&self, to: &Endpoint, via: Via) -> Result<Passage, Failure> {
        let rule = self.rules.decide(to);
        if rule.denies() {
            return Err(Failure::Refused(self.refusal(rule, to)));
        }
        let addresses: Vec<IpAddr> = match (&to.host, self.parent_for(to, via)) {
            (_, Some(parent)) => return self.through(&parent, to, via).await,
            (Host::Loopback, None) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            (Host::Address(address), None) => vec![*address],
            (Host::Name(name), None) => self.network.look_up(name).await?,
        };
        let (passed, refused): (Vec<_>, Vec<_>) = addresses
            .into_iter()
            .map(|address| (address, self.judge(to, address)))
            .partition(|own| own.1.is_none());
        match refused.into_iter().find_map(|(_, refusal)| refusal) {
            Some(refusal) if passed.is_empty() => Err(Failure::Refused(refusal)),
            _ => {
                let addresses = passed.into_iter().map(|(address, _)| address).collect();
                Ok(Passage {
                    stream: self.network.dial(addresses, to.port).await?,
                    to_parent: None,
                })
            }
        }
    }

    /// Why an address may not stand for the allowed host `to`, if it may not.
    pub fn judge(&self, to: &Endpoint, address: IpAddr) -> Option<Refusal> {
        let at = |host| Endpoint {
            host,
            port: to.port,
        };
        let address = address.to_canonical();
        // To connect to the unspecified address is to connect to the loopback.
        let own = at(if address.is_unspecified() {
            Host::Loopback
        } else {
            Host::of(address)
        });
        let named_deny = |place: &Endpoint| {
            self.rules
                .candidates(place)
                .find(|rule| rule.denies() && matches!(rule.pattern.hosts, Hosts::One(_)))
        };
        // A server on `localhost` often answers on all of 127/8.
        let as_localhost = || named_deny(&at(Host::Loopback)).filter(|_| address.is_loopback());
        let if_local =
            || Some(self.rules.decide(&own)).filter(|rule| is_local(address) && rule.denies());
        let refusal = self.refusal(
            named_deny(&own).or_else(as_localhost).or_else(if_local)?,
            &own,
        );
        Some(Refusal {
            why: format!("it leads to {address}; {}", refusal.why),
            ..refusal
        })
    }

    fn refusal(&self, rule: &Rule<HostPattern>, to: &Endpoint) -> Refusal {
        let (Origin { text, because, .. }, is_unlisted) =
            (&*rule.origin, std::ptr::eq(rule, self.rules.fallback()));
        let why = match because {
            _ if is_unlisted => format!("no rule allows it ({text})"),
            Some(reason) => format!("{text} because \"{reason}\""),
            None => text.clone(),
        };
        Refusal {
            why,
            lacking: is_unlisted.then(|| to.clone()),
        }
    }

    fn parent_for(&self, to: &Endpoint, via: Via) -> Option<Intercept> {
        let is_here = match &to.host {
            Host::Loopback => true,
            Host::Address(address) => is_local(*address),
            Host::Name(name) => name.ends_with(".localhost"),
        };
        let url: Uri = format!(
            "{}://{to}/",
            if via == Via::Http { "http" } else { "https" }
        )
        .parse()
        .ok()?;
        self.parent.intercept(&url).filter(|_| !is_here)
    }

    /// The parent looks the name up, since behind one this machine often cannot.
    async fn through(
        &self,
        parent: &Intercept,
        to: &Endpoint,
        via: Via,
    ) -> Result<Passage, Failure> {
        let fault = |why: String| Failure::Unreachable(format!("the outer proxy: {why}"));
        let mut stream = self
            .reach(parent.uri())
            .await
            .map_err(|error| fault(cause(&error)))?;
        if via == Via::Http {
            return Ok(Passage {
                stream,
                to_parent: Some(parent.basic_auth().cloned()),
            });
        }
        let mut request = Request::connect(to.to_string()).header(HOST, to.to_string());
        if let Some(login) = parent.basic_auth() {
            request = request.header(PROXY_AUTHORIZATION, login);
        }
        let request = request
            .body(Empty::<Bytes>::new())
            .map_err(|error| fault(error.to_string()))?;
        let tunnel = async {
            let (mut sender, connection) =
                hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
            tokio::task::spawn_local(connection.with_upgrades());
            let response = sender.send_request(request).await?;
            hyper::Result::Ok(match response.status() {
                status if status.is_success() => Ok(hyper::upgrade::on(response).await?),
                status => Err(fault(format!("it answers {status}"))),
            })
        };
        stream = Box::new(TokioIo::new(
            tunnel.await.map_err(|error| fault(error.to_string()))??,
        ));
        Ok(Passage {
            stream,
            to_parent: None,
        })
    }

    async fn reach(&self, parent: &Uri) -> io::Result<Stream> {
        let (name, is_secure) = match (parent.host(), parent.scheme_str()) {
            (Some(name), Some(scheme @ ("http" | "https"))) => {
                (name.trim_matches(['[', ']']), scheme == "https")
            }
            _ => {
                return Err(io::Error::other(
                    "only an http or https proxy can be chained to",
                ));
            }
        };
        let port = parent
            .port_u16()
            .unwrap_or(if is_secure { 443 } else { 80 });
        let stream = self
            .network
            .dial(self.network.look_up(name).await?, port)
            .await?;
        if is_secure {
            self.tls.connect(name, stream).await
        } else {
            Ok(stream)
        }
    }
}

fn is_local(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    address.is_loopback() || address.is_unspecified() || is_link_local
}
