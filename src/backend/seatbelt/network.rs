//! Hosts, ports and Unix sockets.

use std::collections::BTreeSet;

use super::filter::Filter;
use super::profile::Profile;
use super::{files, parameters, system};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, Loss, exactly};
use crate::bind::Rules;
use crate::pattern::{AbsPath, Endpoint, Glob, Host, HostPattern, Pattern, Wildcard};
use crate::policy::Listen;

const RESOLVER_SOCKET: &str = "/private/var/run/mDNSResponder";
pub const RESOLVER_SERVICE: &str = "com.apple.dnssd.service";

const THE_PROXY: &str = "The proxy, which alone decides on hosts";

pub fn hosts(cx: &mut Lowering, profile: &mut Profile) {
    profile.heading("Network");
    let has_proxy = cx.options.has_launcher || cx.options.proxy_port.is_some();
    if (cx.is_network_open() || !has_proxy) && cx.opens_network() {
        every_host(cx, profile);
    } else if let Some(port) = cx.options.proxy_port
        && !cx.allowed_hosts().is_empty()
    {
        cx.limits(&[
            "hosts are as the proxy at --proxy-port decides; the profile only forces traffic \
             through it",
        ]);
        profile.allow(THE_PROXY, "network-outbound", [local_port(port)]);
    }
    if cx.options.has_launcher && cx.needs_proxy() {
        launchers_proxy(cx, profile);
    }
}

fn every_host(cx: &mut Lowering, profile: &mut Profile) {
    const LIMIT: &str =
        "where the network is open, so are the socket and the service that look up names";
    profile.allow(
        "Every host; a bare `network-outbound` would open Unix sockets too",
        "network-outbound",
        [Filter::raw("(remote ip)")],
    );
    let socket = cx.layout.plain(AbsPath::new(RESOLVER_SOCKET));
    if cx.bound.sockets.candidates(socket.base()).next().is_none() {
        cx.limit(Direction::Wider, LIMIT, Loss::socket(exactly(&socket)));
    }
    profile.allow(
        "Name look-ups",
        "network-outbound",
        [Filter::Exactly(socket)],
    );
    system::report_services(cx, LIMIT, &[RESOLVER_SERVICE]);
    let service = Filter::Service(Wildcard::literal(RESOLVER_SERVICE));
    profile.allow("Name look-ups", "mach-lookup", [service]);
}

fn launchers_proxy(cx: &mut Lowering, profile: &mut Profile) {
    let address = format!(
        "(string-append \"localhost:\" (param \"{}\"))",
        parameters::PROXY_PORT
    );
    let proxy = Filter::raw(format!("(remote ip {address})"));
    profile.allow(THE_PROXY, "network-outbound", [proxy]);

    let ports = allowed_local_ports(&cx.bound.hosts);
    if !ports.is_empty() {
        cx.limits(&["an allowed port of `localhost` is open on the machine's other addresses too"]);
    }
    profile.allow(
        "The ports of `localhost` that the policy names",
        "network-outbound",
        ports.into_iter().map(local_port),
    );

    let client_folder = Filter::raw(format!(
        "(subpath (param \"{}\"))",
        parameters::CLIENT_FOLDER
    ));
    profile.allow(
        "The files that lead programs to the proxy",
        "file-read*",
        [client_folder],
    );
    cx.limit(
        Direction::Wider,
        "the folder with the files that lead programs to the proxy can be read",
        Loss::read(&parameters::client_folders(cx.layout)),
    );
}

fn allowed_local_ports(hosts: &Rules<HostPattern>) -> BTreeSet<u16> {
    let named = hosts.list().iter().filter_map(|rule| rule.pattern.port);
    named
        .filter(|port| hosts.decide(&on_loopback(*port)).allows())
        .collect()
}

fn on_loopback(port: u16) -> Endpoint {
    Endpoint {
        host: Host::Loopback,
        port,
    }
}

fn local_port(port: u16) -> Filter {
    Filter::raw(format!("(remote ip \"localhost:{port}\")"))
}

pub fn listens(profile: &mut Profile, listens: &[Listen]) {
    for Listen { port, origin } in listens {
        let port = port.map_or("*".to_owned(), |port| port.to_string());
        profile.allow(
            origin,
            "network-bind network-inbound",
            [Filter::raw(format!("(local ip \"localhost:{port}\")"))],
        );
    }
}

pub fn unix_sockets(cx: &mut Lowering, profile: &mut Profile, sockets: &Rules<Glob>) {
    let resolver = AbsPath::new(RESOLVER_SOCKET);
    profile.heading("Unix sockets of the machine");
    for rule in sockets.list().iter().rev() {
        let meets_an_allow = sockets
            .overlapping(&rule.pattern)
            .any(|other| other.allows());
        if (meets_an_allow || rule.pattern.matches(&resolver))
            && let Some(spelt) = files::spell(cx, rule, Loss::socket)
        {
            let filter = files::filter(&spelt);
            profile.add(&rule.origin, rule.verdict, "network-outbound", [filter]);
        }
    }
}
