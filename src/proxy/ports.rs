//! Plain TCP between the two loopbacks: the machine's allowed ports show inside, and `listen` ports outside.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::{JoinHandle, spawn_local};

use super::journal::Via;
use super::{Shared, tunnel};
use crate::bind::Rules;
use crate::diagnostic::cause;
use crate::pattern::{Endpoint, Host, HostPattern, Hosts};

const LOOPBACKS: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
/// At one port and at once. More wait their turn.
const MOST_CONNECTIONS: u16 = 4096;
/// Where a rule names no port, the listening ones are sought this often.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// A command must not be able to take all of the machine's ports.
const MOST_PORTS: usize = 256;

/// Something of the sandbox's own network, for IPv4 or for IPv6.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub enum Wanted {
    Socket {
        is_v6: bool,
    },
    /// The kernel's table of TCP sockets.
    Table {
        is_v6: bool,
    },
}

impl Wanted {
    /// In the network of the calling process.
    pub fn open(self) -> io::Result<OwnedFd> {
        Ok(match self {
            Self::Socket { is_v6 } => Socket::new(
                if is_v6 { Domain::IPV6 } else { Domain::IPV4 },
                Type::STREAM,
                None,
            )?
            .into(),
            Self::Table { is_v6 } => File::open(if is_v6 {
                "/proc/net/tcp6"
            } else {
                "/proc/net/tcp"
            })?
            .into(),
        })
    }
}

/// Has [`Wanted::open`] called in the sandbox.
pub type Inside = Arc<dyn Fn(Wanted) -> io::Result<OwnedFd> + Send + Sync>;

/// Where fencec listens, in the stead of a server on the other side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Sandbox,
    Machine,
}

pub struct Ports {
    inside: Inside,
    proxy_port: u16,
    /// A port is held on one side only, or a connection would go round for ever.
    named: BTreeMap<u16, Side>,
    /// The sides that stand in for whatever listens on the other.
    mirrors: Vec<Side>,
    bound: Vec<(u16, Side, Vec<TcpListener>)>,
}

fn localhost(port: u16) -> Endpoint {
    Endpoint {
        host: Host::Loopback,
        port,
    }
}

impl Ports {
    /// Also returns the proxy's own listener, on a port that nothing else needs.
    pub fn open(
        inside: Inside,
        rules: &Rules<HostPattern>,
        listens: &[Option<u16>],
        warn: &dyn Fn(&str),
    ) -> io::Result<(Self, TcpListener)> {
        let allows = rules
            .list()
            .iter()
            .chain([rules.fallback()])
            .filter(|rule| rule.allows());
        let allows = allows
            .filter(|rule| matches!(rule.pattern.hosts, Hosts::Any | Hosts::One(Host::Loopback)));
        let forwards: Vec<Option<u16>> = allows.map(|rule| rule.pattern.port).collect();
        let allowed = forwards
            .iter()
            .flatten()
            .filter(|port| rules.decide(&localhost(**port)).allows());
        let listened = listens.iter().flatten().map(|port| (*port, Side::Machine));
        let named = allowed
            .map(|port| (*port, Side::Sandbox))
            .chain(listened)
            .collect();
        let mirrors = [
            (Side::Sandbox, forwards.contains(&None)),
            (Side::Machine, listens.contains(&None)),
        ];
        let mirrors = mirrors
            .into_iter()
            .filter_map(|(side, is_on)| is_on.then_some(side))
            .collect();
        let mut ports = Self {
            inside,
            proxy_port: 0,
            named,
            mirrors,
            bound: Vec::new(),
        };

        let wanted = ports.wanted(rules, &BTreeMap::new());
        for (&port, &side) in &wanted {
            match ports.hold(side, port) {
                Ok(listeners) => ports.bound.push((port, side, listeners)),
                Err(error) => warn(&format!("port {port} is not passed on: {}", cause(&error))),
            }
        }
        loop {
            let listener = ports.listen(Side::Sandbox, (Ipv4Addr::LOCALHOST, 0).into())?;
            ports.proxy_port = listener.local_addr()?.port();
            if !wanted.contains_key(&ports.proxy_port) {
                return Ok((ports, listener));
            }
        }
    }

    fn get(&self, side: Side, wanted: Wanted) -> io::Result<OwnedFd> {
        if side == Side::Sandbox {
            (self.inside)(wanted)
        } else {
            wanted.open()
        }
    }

    fn listen(&self, side: Side, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = Socket::from(self.get(
            side,
            Wanted::Socket {
                is_v6: address.is_ipv6(),
            },
        )?);
        socket.set_reuse_address(true)?;
        socket.bind(&address.into())?;
        socket.listen(MOST_CONNECTIONS.into())?;
        Ok(socket.into())
    }

    /// On IPv6 too, where there is any.
    fn hold(&self, side: Side, port: u16) -> io::Result<Vec<TcpListener>> {
        let [v4, v6] = LOOPBACKS.map(|address| self.listen(side, (address, port).into()));
        Ok([v4?].into_iter().chain(v6).collect())
    }

    fn listening(&self, side: Side) -> BTreeSet<u16> {
        let tables = [false, true]
            .into_iter()
            .flat_map(|is_v6| self.get(side, Wanted::Table { is_v6 }));
        // The listening sockets come first.
        let port = |row: io::Result<String>| match Vec::from_iter(row.ok()?.split_whitespace())
            .as_slice()
        {
            [_, local, _, "0A", ..] => u16::from_str_radix(local.rsplit(':').next()?, 16).ok(),
            _ => None,
        };
        tables
            .flat_map(|table| {
                BufReader::new(File::from(table))
                    .lines()
                    .skip(1)
                    .map_while(port)
            })
            .collect()
    }

    /// The ports to hold now, of which fencec's own listeners, `held`, give no sign.
    fn wanted(
        &self,
        rules: &Rules<HostPattern>,
        held: &BTreeMap<u16, Side>,
    ) -> BTreeMap<u16, Side> {
        let mut wanted = BTreeMap::new();
        for &side in &self.mirrors {
            let other = if side == Side::Sandbox {
                Side::Machine
            } else {
                Side::Sandbox
            };
            let ports = self.listening(other).into_iter().filter(|port| {
                let is_allowed = side == Side::Machine || rules.decide(&localhost(*port)).allows();
                is_allowed && *port != self.proxy_port && held.get(port) != Some(&other)
            });
            wanted.extend(ports.take(MOST_PORTS).map(|port| (port, side)));
        }
        wanted.into_iter().chain(self.named.clone()).collect()
    }

    pub async fn serve(ports: Option<Self>, shared: Rc<Shared>) {
        let Some(mut ports) = ports else { return };
        let (mut fresh, mut tasks) = (
            std::mem::take(&mut ports.bound),
            BTreeMap::<u16, Vec<JoinHandle<()>>>::new(),
        );
        let mut held = BTreeMap::new();
        loop {
            for (port, side, listeners) in fresh.drain(..) {
                let pass = |listener| {
                    let (inside, shared) = (Arc::clone(&ports.inside), Rc::clone(&shared));
                    spawn_local(accept(listener, move |client| {
                        pass_on(client, side, port, inside.clone(), shared.clone())
                    }))
                };
                tasks.insert(port, listeners.into_iter().map(pass).collect());
                held.insert(port, side);
            }
            if ports.mirrors.is_empty() {
                return;
            }
            tokio::time::sleep(LOOK_EVERY).await;
            let wanted = ports.wanted(&shared.gate.rules, &held);
            for (port, _) in held.extract_if(.., |port, side| wanted.get(port) != Some(side)) {
                tasks
                    .remove(&port)
                    .into_iter()
                    .flatten()
                    .for_each(|task| task.abort());
            }
            let new = wanted
                .into_iter()
                .filter(|(port, _)| !held.contains_key(port));
            fresh.extend(
                new.filter_map(|(port, side)| Some((port, side, ports.hold(side, port).ok()?))),
            );
        }
    }
}

async fn pass_on(
    client: TcpStream,
    side: Side,
    port: u16,
    inside: Inside,
    shared: Rc<Shared>,
) -> io::Result<()> {
    if side == Side::Sandbox {
        let (to, refused) = (localhost(port), |_| io::ErrorKind::ConnectionRefused);
        let server = shared
            .gate
            .open(&to, Via::Forward)
            .await
            .map_err(refused)?
            .stream;
        return tunnel::join(Box::new(client), server, to, shared).await;
    }
    for address in LOOPBACKS {
        let socket = std::net::TcpStream::from(inside(Wanted::Socket {
            is_v6: address.is_ipv6(),
        })?);
        socket.set_nonblocking(true).and(socket.set_nodelay(true))?;
        if let Ok(server) = TcpSocket::from_std_stream(socket)
            .connect((address, port).into())
            .await
        {
            return tunnel::copy(client, server).await;
        }
    }
    Ok(())
}

/// A connection's failure is its own: it is closed, and the others go on.
pub async fn accept<F>(listener: TcpListener, serve: impl Fn(TcpStream) -> F)
where
    F: Future<Output = io::Result<()>> + 'static,
{
    let Ok(listener) = listener
        .set_nonblocking(true)
        .and_then(|()| tokio::net::TcpListener::from_std(listener))
    else {
        return;
    };
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS.into()));
    while let Ok(place) = Arc::clone(&room).acquire_owned().await {
        match listener
            .accept()
            .await
            .and_then(|(client, _)| client.set_nodelay(true).map(|()| client))
        {
            Ok(client) => {
                let served = serve(client);
                spawn_local(async move { (served.await, drop(place)) });
            }
            // Out of descriptors, until a connection ends.
            Err(_) => tokio::time::sleep(LOOK_EVERY).await,
        }
    }
}
