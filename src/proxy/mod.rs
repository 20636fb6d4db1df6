//! The egress proxy of `run`: HTTP, CONNECT and SOCKS5 on one port, forwarded ports, and masked credentials.
//!
//! It has one thread. Everything is bound before that starts, so a command never finds a port closed.

mod clients;
#[cfg(any(test, fuzzing))]
mod fuzzing;
mod gate;
mod http;
mod journal;
mod masks;
mod network;
mod ports;
mod relay;
mod socks;
#[cfg(test)]
mod tests;
mod tls;
mod tunnel;

use std::io;
use std::net::TcpListener;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

pub use self::clients::{Clients, RELAY_FILE, Variables, place_maven};
#[cfg(any(test, fuzzing))]
pub use self::fuzzing::Rehearsal;
pub use self::journal::{Journal, RefusedHost};
pub use self::ports::Inside;
#[cfg(target_os = "linux")]
pub use self::ports::Wanted;
pub use self::relay::serve_as_relay;

use self::gate::Gate;
use self::masks::Masks;
use self::network::System;
use self::ports::Ports;
use self::tls::Tls;
use crate::bind::{Bound, Rules};
use crate::diagnostic::digest;
use crate::pattern::HostPattern;

/// For a request's head, a SOCKS greeting or a TLS handshake.
const PATIENCE: Duration = Duration::from_secs(10);

trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

type Stream = Box<dyn Duplex>;

/// A proxy that has no ports yet.
pub struct Proxy {
    rules: Rules<HostPattern>,
    listens: Vec<Option<u16>>,
    masks: Masks,
    tls: Tls,
    journal: Arc<Journal>,
}

/// A proxy whose ports are bound.
pub struct Listening {
    proxy: Proxy,
    listener: TcpListener,
    ports: Option<Ports>,
    pub port: u16,
    /// What a client must present, where others can reach the port too.
    password: Option<String>,
}

/// What every connection needs.
struct Shared {
    gate: Gate,
    masks: Masks,
    password: Option<String>,
}

impl Proxy {
    pub fn new(bound: &Bound, journal: Arc<Journal>) -> io::Result<Self> {
        let masks = Masks::new(&bound.masks, |name| std::env::var_os(name))?;
        Ok(Self {
            rules: bound.hosts.clone(),
            listens: bound.listens.iter().map(|listen| listen.port).collect(),
            tls: if masks.is_empty() {
                Tls::default()
            } else {
                Tls::with_authority()?
            },
            masks,
            journal,
        })
    }

    /// The names and texts of the files that clients need in the sandbox.
    pub fn files(&self) -> Vec<(&'static str, String)> {
        clients::files(self.tls.bundle())
    }

    /// Listens in the sandbox's own network, which nobody else can reach.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has network namespaces")
    )]
    pub fn listen_inside(self, inside: Inside, warn: &dyn Fn(&str)) -> io::Result<Listening> {
        let (ports, listener) = Ports::open(inside, &self.rules, &self.listens, warn)?;
        Ok(Listening {
            port: listener.local_addr()?.port(),
            proxy: self,
            listener,
            ports: Some(ports),
            password: None,
        })
    }

    /// Listens on the machine's loopback, for a sandbox that has no network of its own.
    #[cfg_attr(
        all(target_os = "linux", not(test)),
        expect(dead_code, reason = "Linux has network namespaces")
    )]
    pub fn listen_with_password(self) -> io::Result<Listening> {
        let (listener, password) = (
            TcpListener::bind("127.0.0.1:0")?,
            Some(masks::random_word()?),
        );
        Ok(Listening {
            port: listener.local_addr()?.port(),
            proxy: self,
            listener,
            ports: None,
            password,
        })
    }
}

impl Listening {
    pub fn clients(&self) -> Clients<'_> {
        let Proxy { masks, tls, .. } = &self.proxy;
        Clients {
            port: self.port,
            password: self.password.as_deref(),
            masks,
            has_bundle: tls.has_authority(),
        }
    }

    /// Serves until the process ends.
    pub fn serve(self) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let Self {
            proxy:
                Proxy {
                    rules,
                    masks,
                    tls,
                    journal,
                    ..
                },
            listener,
            ports,
            password,
            ..
        } = self;
        std::thread::Builder::new()
            .name("proxy".to_owned())
            .spawn(move || {
                let gate = Gate {
                    rules,
                    parent: Matcher::from_env(),
                    network: Box::new(System),
                    tls,
                    journal,
                };
                let shared = Rc::new(Shared {
                    gate,
                    masks,
                    password,
                });
                tokio::task::LocalSet::new().block_on(&runtime, async {
                    tokio::task::spawn_local(Ports::serve(ports, Rc::clone(&shared)));
                    ports::accept(listener, |client| greet(client, Rc::clone(&shared))).await;
                });
            })?;
        Ok(())
    }
}

impl Shared {
    /// Digests are compared, so that the time taken tells nothing of the password.
    fn accepts(&self, given: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        self.password
            .as_ref()
            .is_none_or(|own| given().is_some_and(|given| digest(given) == digest(own)))
    }
}

/// The first byte tells SOCKS from HTTP.
async fn greet(client: TcpStream, shared: Rc<Shared>) -> io::Result<()> {
    let mut first = [0];
    match tokio::time::timeout(PATIENCE, client.peek(&mut first)).await {
        Ok(Ok(1)) if first == [socks::VERSION] => socks::serve(Box::new(client), shared).await,
        Ok(_) => http::serve(Box::new(client), shared, None).await,
        Err(_) => http::say_too_slow(Box::new(client)).await,
    }
}
