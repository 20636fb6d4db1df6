//! The proxy between a client and servers that exist only in memory. Its runtime has no sockets at
//! all.

use std::cell::RefCell;
use std::io::{self, Cursor};
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;
use std::sync::Arc;

use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::egress::Egress;
use super::journal::Via;
use super::masks::Masks;
use super::network::{Network, Pending};
use super::shared::Shared;
use super::stream::{Stream, Tunnel};
use super::tls::Tls;
use super::{connection, http};
use crate::bind::Bound;
use crate::pattern::{Endpoint, Host};

/// The only names that have an address.
const NAMES: [(&str, Ipv4Addr); 4] = [
    ("open.test", Ipv4Addr::new(192, 0, 2, 1)),
    ("masked.test", Ipv4Addr::new(192, 0, 2, 2)),
    ("denied.test", Ipv4Addr::new(192, 0, 2, 3)),
    ("local.test", Ipv4Addr::LOCALHOST),
];

/// What left the proxy.
#[derive(Default)]
pub struct Traffic {
    pub looked_up: Vec<String>,
    /// Each connection, with what its server read. On port 443 that is what TLS carried.
    pub sent: Vec<(Endpoint, Vec<u8>)>,
}

/// Every server gives the same answer to whatever it reads.
#[derive(Default)]
struct Servers {
    tls: Tls,
    answer: RefCell<Vec<u8>>,
    traffic: RefCell<Traffic>,
}

pub struct InMemoryProxy {
    shared: Shared,
    servers: Rc<Servers>,
}

impl InMemoryProxy {
    /// `secret` is the value of every masked variable.
    pub fn new(bound: &Bound, secret: &str, password: Option<&str>) -> io::Result<Self> {
        let servers = Rc::new(Servers {
            tls: Tls::with_authority()?,
            ..Servers::default()
        });
        let egress = Egress {
            rules: bound.hosts.clone(),
            outer_proxy: Matcher::builder().build(),
            network: Box::new(Rc::clone(&servers)),
            tls: Tls::trusting(&servers.tls)?,
            journal: Arc::default(),
        };
        let masks = Masks::new(&bound.masks, |_| Some(secret.into()))?;
        Ok(Self {
            shared: Shared {
                egress,
                masks,
                requests: bound.requests.clone(),
                password: password.map(str::to_owned),
            },
            servers,
        })
    }

    pub fn stand_in(&self) -> &str {
        self.shared
            .masks
            .stand_ins()
            .next()
            .map_or("", |(_, stand_in)| stand_in)
    }

    /// Serves one client. With a `tunnel`, `request` is what it says once the proxy has ended its
    /// TLS.
    pub fn serve(
        &self,
        request: &[u8],
        answer: &[u8],
        tunnel: Option<Endpoint>,
    ) -> io::Result<Traffic> {
        self.servers.answer.replace(answer.to_vec());
        let client = Box::new(tokio::io::join(
            Cursor::new(request.to_vec()),
            tokio::io::sink(),
        ));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()?;
        // To hang up on a client is no fault.
        let _ = tokio::task::LocalSet::new().block_on(&runtime, async {
            match tunnel {
                Some(to) => {
                    let addresses = self.servers.look_up(&to.host.to_string()).await?;
                    let server = self.servers.dial(addresses, to.port).await?;
                    http::serve_in_tunnel(Tunnel { client, server, to }, Via::Tls, &self.shared)
                        .await
                }
                None => {
                    match connection::greet(client, request.first().copied(), &self.shared).await? {
                        Some(tunnel) => connection::join(tunnel, &self.shared).await,
                        None => Ok(()),
                    }
                }
            }
        });
        Ok(self.servers.traffic.take())
    }
}

impl Network for Rc<Servers> {
    fn look_up<'a>(&'a self, name: &'a str) -> Pending<'a, Vec<IpAddr>> {
        self.traffic.borrow_mut().looked_up.push(name.to_owned());
        Box::pin(async move {
            let found = NAMES.iter().filter(|(known, _)| *known == name);
            Ok(found.map(|(_, address)| (*address).into()).collect())
        })
    }

    fn dial(&self, addresses: Vec<IpAddr>, port: u16) -> Pending<'_, Stream> {
        Box::pin(async move {
            let address = *addresses.first().ok_or(io::ErrorKind::NotFound)?;
            let to = Endpoint {
                host: host_at(address),
                port,
            };
            let (near, far) = tokio::io::duplex(1 << 20);
            let sent = &mut self.traffic.borrow_mut().sent;
            tokio::task::spawn_local(Rc::clone(self).answer(Box::new(far), to.clone(), sent.len()));
            sent.push((to, Vec::new()));
            Ok(Box::new(near) as Stream)
        })
    }
}

fn host_at(address: IpAddr) -> Host {
    match NAMES.iter().find(|(_, known)| *known == address) {
        Some((name, _)) if !address.is_loopback() => Host::Name((*name).to_owned()),
        _ => Host::of(address),
    }
}

impl Servers {
    /// Hangs up once the client falls silent, so that no input makes both sides wait.
    async fn answer(
        self: Rc<Self>,
        mut stream: Stream,
        to: Endpoint,
        number: usize,
    ) -> io::Result<()> {
        if to.port == 443 {
            stream = self.tls.accept(&to.host, stream).await?;
        }
        let mut bytes = Vec::new();
        loop {
            tokio::select! {
                biased;
                Ok(1..) = stream.read_buf(&mut bytes) => {}
                () = silence() => return stream.shutdown().await,
            }
            self.traffic.borrow_mut().sent[number].1.append(&mut bytes);
            let answer = self.answer.borrow().clone();
            stream.write_all(&answer).await?;
            stream.flush().await?;
        }
    }
}

/// Long enough for every other task to have its turn a few times.
async fn silence() {
    for _ in 0..16 {
        tokio::task::yield_now().await;
    }
}
