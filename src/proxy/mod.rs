//! The egress proxy of `run` and `proxy`: HTTP, CONNECT and SOCKS5 on one port, forwarded ports, rules on
//! requests, and masked credentials.
//!
//! It has one thread. Everything is bound before that starts, so a command never finds a port
//! closed.

mod client;
mod clients;
mod connection;
mod egress;
mod error;
#[cfg(any(test, fuzzing))]
mod fuzzing;
mod http;
mod inside;
mod journal;
mod listener;
mod masks;
mod network;
mod outer_proxy;
mod ports;
mod relay;
mod shared;
mod socks;
mod stream;
#[cfg(test)]
mod tests;
mod tls;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::rc::Rc;
use std::sync::Arc;

use hyper_util::client::proxy::matcher::Matcher;
use tokio::task::{LocalSet, spawn_local};

#[cfg(target_os = "linux")]
pub use self::clients::MOST_CLIENT_FILES;
pub use self::clients::{ClientFile, Clients, RELAY_FILE, Variables, name_maven_repository};
use self::egress::Egress;
#[cfg(any(test, fuzzing))]
pub use self::fuzzing::InMemoryProxy;
#[cfg(target_os = "linux")]
pub use self::inside::NetworkResource;
pub use self::inside::OpenInside;
use self::masks::Masks;
pub use self::masks::random_word;
use self::network::System;
use self::ports::Ports;
pub use self::relay::serve_as_relay;
use self::shared::Shared;
use self::tls::Tls;
use crate::backend::ProxyAddress;
use crate::bind::{Bound, Rules};
use crate::journal::Journal;
use crate::pattern::{Host, HostPattern, Hosts, RequestPattern};

/// A proxy that has no ports yet.
pub struct Proxy {
    rules: Rules<HostPattern>,
    requests: Rules<RequestPattern>,
    /// The policy's `listen` ports. None stands for every port.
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

impl Proxy {
    pub fn new(bound: &Bound, journal: Arc<Journal>) -> io::Result<Self> {
        let masks = Masks::new(&bound.masks, |name| std::env::var_os(name))?;
        Ok(Self {
            rules: bound.hosts.clone(),
            requests: bound.requests.clone(),
            listens: bound.listens.iter().map(|listen| listen.port).collect(),
            tls: if masks.is_empty() && bound.requests.list().is_empty() {
                Tls::default()
            } else {
                Tls::with_authority()?
            },
            masks,
            journal,
        })
    }

    /// Such as `127.0.0.2`, which then means the machine's.
    fn allows_a_local_address(&self) -> bool {
        let mut allows = self.rules.list().iter().filter(|rule| rule.allows());
        allows.any(|rule| match &rule.pattern.hosts {
            Hosts::One(Host::Address(address)) => address.is_loopback() || address.is_unspecified(),
            _ => false,
        })
    }

    /// All that a client should trust, if the proxy ends any TLS.
    pub fn certificates(&self) -> Option<String> {
        self.tls.bundle()
    }

    /// The files that clients need in the sandbox.
    pub fn client_files(&self) -> Vec<ClientFile> {
        clients::files(self.certificates())
    }

    /// Listens in the sandbox's own network, which nobody else can reach.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has network namespaces")
    )]
    pub fn listen_inside(self, inside: OpenInside, warn: &dyn Fn(&str)) -> io::Result<Listening> {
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
    pub fn listen_with_password(self) -> io::Result<Listening> {
        self.listen_on_loopback(0, Some(random_word()?))
    }

    /// Port 0 stands for any that is free.
    pub fn listen_on_loopback(self, port: u16, password: Option<String>) -> io::Result<Listening> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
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
            address: ProxyAddress {
                port: self.port,
                password: self.password.as_deref(),
            },
            masks,
            has_bundle: tls.has_authority(),
            owns_all_of_loopback: self.ports.is_some() && !self.proxy.allows_a_local_address(),
        }
    }

    /// Its listener, if it has nothing to do until a client comes there.
    #[cfg(target_os = "linux")]
    pub fn sole_listener(&self) -> Option<std::os::fd::BorrowedFd<'_>> {
        let passes_ports_on = self.ports.as_ref().is_some_and(Ports::has_work);
        (!passes_ports_on).then(|| std::os::fd::AsFd::as_fd(&self.listener))
    }

    /// Whether the variables that name a company's proxy name this one.
    pub fn is_its_own_outer_proxy(&self) -> bool {
        let own = ["127.0.0.1", "localhost"].map(|host| format!("{host}:{}", self.port));
        let outer = Matcher::from_env();
        let urls = ["http://a.invalid/", "https://a.invalid/"].map(hyper::Uri::from_static);
        let mut named = urls.iter().filter_map(|url| outer.intercept(url));
        named.any(|proxy| {
            own.iter()
                .any(|own| proxy.uri().authority().is_some_and(|named| named == own))
        })
    }

    /// Serves until the process ends.
    pub fn serve(self) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        std::thread::Builder::new()
            .name("proxy".to_owned())
            .spawn(move || LocalSet::new().block_on(&runtime, self.accept_clients()))?;
        Ok(())
    }

    async fn accept_clients(self) {
        let egress = Egress {
            rules: self.proxy.rules,
            outer_proxy: Matcher::from_env(),
            network: Box::new(System::new()),
            tls: self.proxy.tls,
            journal: self.proxy.journal,
        };
        let shared = Rc::new(Shared {
            egress,
            masks: self.proxy.masks,
            requests: self.proxy.requests,
            password: self.password,
        });
        if let Some(ports) = self.ports {
            spawn_local(ports.serve(Rc::clone(&shared)));
        }
        listener::accept(self.listener, |client| {
            connection::serve(client, Rc::clone(&shared))
        })
        .await;
    }
}
