//! Plain TCP between the two loopbacks: the machine's allowed ports show inside, and `listen` ports
//! outside.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use socket2::Socket;
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::{JoinHandle, spawn_local};

use super::client::Client;
use super::connection;
use super::inside::{NetworkResource, OpenInside};
use super::journal::Via;
use super::listener::{MOST_CONNECTIONS, accept};
use super::shared::Shared;
use super::stream::{Tunnel, copy};
use crate::bind::Rules;
use crate::diagnostic::cause;
use crate::pattern::{Endpoint, Host, HostPattern, Hosts};

const LOOPBACKS: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
/// Where a rule names no port, the listening ones are sought this often.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// A command must not be able to take all of the machine's ports.
const MOST_PORTS: usize = 256;

/// Where fencec listens, in place of a server on the other side.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Sandbox,
    Machine,
}

impl Side {
    fn other(self) -> Self {
        match self {
            Self::Sandbox => Self::Machine,
            Self::Machine => Self::Sandbox,
        }
    }
}

/// A port is held on one side only, or a connection would go round for ever.
type Sides = BTreeMap<u16, Side>;

pub struct Ports {
    inside: OpenInside,
    proxy_port: u16,
    /// The ports that rules name.
    named: Sides,
    /// The sides that stand in for whatever listens on the other.
    mirrors: Vec<Side>,
    /// Those that are bound, and not yet served.
    pending: Vec<BoundPort>,
}

struct BoundPort {
    port: u16,
    side: Side,
    listeners: Vec<TcpListener>,
}

impl Ports {
    /// Also returns the proxy's own listener, on a port that nothing else needs.
    pub fn open(
        inside: OpenInside,
        rules: &Rules<HostPattern>,
        listens: &[Option<u16>],
        warn: &dyn Fn(&str),
    ) -> io::Result<(Self, TcpListener)> {
        let mut ports = Self::new(inside, rules, listens);
        let wanted = ports.wanted(rules, &Sides::new());
        for (&port, &side) in &wanted {
            match ports.bind(side, port) {
                Ok(bound) => ports.pending.push(bound),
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

    fn new(inside: OpenInside, rules: &Rules<HostPattern>, listens: &[Option<u16>]) -> Self {
        let forwards = local_ports_in_allows(rules);
        let mut named = Sides::new();
        for &port in forwards.iter().flatten() {
            if rules.decide(&localhost(port)).allows() {
                named.insert(port, Side::Sandbox);
            }
        }
        for &port in listens.iter().flatten() {
            named.insert(port, Side::Machine);
        }
        let mut mirrors = Vec::new();
        if forwards.contains(&None) {
            mirrors.push(Side::Sandbox);
        }
        if listens.contains(&None) {
            mirrors.push(Side::Machine);
        }
        Self {
            inside,
            proxy_port: 0,
            named,
            mirrors,
            pending: Vec::new(),
        }
    }

    #[cfg(target_os = "linux")]
    pub fn has_work(&self) -> bool {
        !self.pending.is_empty() || !self.mirrors.is_empty()
    }

    fn open_on(&self, side: Side, resource: NetworkResource) -> io::Result<OwnedFd> {
        match side {
            Side::Sandbox => (self.inside)(resource),
            Side::Machine => resource.open(),
        }
    }

    fn listen(&self, side: Side, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = Socket::from(self.open_on(side, NetworkResource::socket_for(address.ip()))?);
        socket.set_reuse_address(true)?;
        socket.bind(&address.into())?;
        socket.listen(MOST_CONNECTIONS.into())?;
        Ok(socket.into())
    }

    /// On IPv6 too, where there is any.
    fn bind(&self, side: Side, port: u16) -> io::Result<BoundPort> {
        let mut listeners = vec![self.listen(side, (Ipv4Addr::LOCALHOST, port).into())?];
        if let Ok(listener) = self.listen(side, (Ipv6Addr::LOCALHOST, port).into()) {
            listeners.push(listener);
        }
        Ok(BoundPort {
            port,
            side,
            listeners,
        })
    }

    fn listening(&self, side: Side) -> BTreeSet<u16> {
        let mut ports = BTreeSet::new();
        for table in [NetworkResource::TableV4, NetworkResource::TableV6] {
            if let Ok(table) = self.open_on(side, table) {
                let rows = BufReader::new(File::from(table)).lines().skip(1);
                // The listening sockets come first.
                ports.extend(rows.map_while(|row| listening_port(&row.ok()?)));
            }
        }
        ports
    }

    /// The ports to hold now. `held` are fencec's own listeners, which must not be mirrored back.
    fn wanted(&self, rules: &Rules<HostPattern>, held: &Sides) -> Sides {
        let mut wanted = Sides::new();
        for &side in &self.mirrors {
            let ports = self.listening(side.other()).into_iter().filter(|port| {
                let is_allowed = side == Side::Machine || rules.decide(&localhost(*port)).allows();
                is_allowed && *port != self.proxy_port && held.get(port) != Some(&side.other())
            });
            wanted.extend(ports.take(MOST_PORTS).map(|port| (port, side)));
        }
        wanted.extend(&self.named);
        wanted
    }

    pub async fn serve(mut self, shared: Rc<Shared>) {
        let mut held = Sides::new();
        let mut tasks = BTreeMap::new();
        loop {
            for bound in std::mem::take(&mut self.pending) {
                held.insert(bound.port, bound.side);
                tasks.insert(bound.port, self.spawn_tasks(bound, &shared));
            }
            if self.mirrors.is_empty() {
                return;
            }
            tokio::time::sleep(LOOK_EVERY).await;
            let wanted = self.wanted(&shared.egress.rules, &held);
            for (port, _) in held.extract_if(.., |port, side| wanted.get(port) != Some(side)) {
                for task in tasks.remove(&port).unwrap_or_default() {
                    task.abort();
                }
            }
            for (port, side) in wanted {
                if !held.contains_key(&port)
                    && let Ok(bound) = self.bind(side, port)
                {
                    self.pending.push(bound);
                }
            }
        }
    }

    fn spawn_tasks(&self, bound: BoundPort, shared: &Rc<Shared>) -> Vec<JoinHandle<()>> {
        let port = bound.port;
        let mut tasks = Vec::new();
        for listener in bound.listeners {
            tasks.push(match bound.side {
                Side::Sandbox => {
                    let shared = Rc::clone(shared);
                    spawn_local(accept(listener, move |client| {
                        pass_out(client, port, Rc::clone(&shared))
                    }))
                }
                Side::Machine => {
                    let inside = Arc::clone(&self.inside);
                    spawn_local(accept(listener, move |client| {
                        pass_in(client, port, Arc::clone(&inside))
                    }))
                }
            });
        }
        tasks
    }
}

fn localhost(port: u16) -> Endpoint {
    Endpoint {
        host: Host::Loopback,
        port,
    }
}

/// The port of each allow that takes in `localhost`. None stands for every port.
fn local_ports_in_allows(rules: &Rules<HostPattern>) -> Vec<Option<u16>> {
    let all = rules.list().iter().chain([rules.fallback()]);
    all.filter(|rule| rule.allows())
        .filter(|rule| matches!(rule.pattern.hosts, Hosts::Any | Hosts::One(Host::Loopback)))
        .map(|rule| rule.pattern.port)
        .collect()
}

/// From a row of the kernel's table, if its socket listens.
fn listening_port(row: &str) -> Option<u16> {
    const LISTENING: &str = "0A";
    match Vec::from_iter(row.split_whitespace()).as_slice() {
        [_, local, _, LISTENING, ..] => u16::from_str_radix(local.rsplit(':').next()?, 16).ok(),
        _ => None,
    }
}

/// From a client in the sandbox to a server on the machine.
async fn pass_out(client: TcpStream, port: u16, shared: Rc<Shared>) -> io::Result<()> {
    let to = localhost(port);
    let Ok(server) = shared.egress.open(&to, Via::Forward).await else {
        return Err(io::ErrorKind::ConnectionRefused.into());
    };
    let client = Client::new(client);
    let tunnel = Tunnel {
        client: Box::new(client.clone()),
        server: server.stream,
        to,
    };
    client.unless_gone(connection::join(tunnel, &shared)).await
}

/// From a client on the machine to a server in the sandbox.
async fn pass_in(client: TcpStream, port: u16, inside: OpenInside) -> io::Result<()> {
    for address in LOOPBACKS {
        let socket = std::net::TcpStream::from(inside(NetworkResource::socket_for(address))?);
        socket.set_nonblocking(true)?;
        socket.set_nodelay(true)?;
        let socket = TcpSocket::from_std_stream(socket);
        if let Ok(server) = socket.connect((address, port).into()).await {
            return copy(client, server).await;
        }
    }
    Ok(())
}
