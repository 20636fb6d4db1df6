//! Hosts, ports and Unix sockets.

use std::collections::BTreeSet;

use super::filter::Filter;
use super::profile::Profile;
use super::{files, parameters, services};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, Loss, exactly};
use crate::bind::Rules;
use crate::pattern::{AbsPath, Glob, Host, HostPattern, Hosts, Pattern, Wildcard};
use crate::policy::{Listen, Role, Rule};
use crate::region::Region;

const RESOLVER_SOCKET: &str = "/private/var/run/mDNSResponder";

const THE_PROXY: &str = "The proxy, which alone decides on hosts";
const NO_PROXY: &str = "hosts cannot be told apart without a proxy, so there is no network; start \
                        `fencec proxy`, and name its port with --proxy-port";
const OTHER_ADDRESSES: &str =
    "an allowed port of `localhost` is open on the machine's other addresses too";
const ONLY_BY_PROXY: &str = "a port of `localhost` with a rule on requests is reached only by a \
                             client that ignores `NO_PROXY`";

/// The operations of a socket's two ends.
const SERVE_AND_CONNECT: &str = "network-bind network-inbound network-outbound";

/// How a command reaches other machines.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Nothing,
    EveryHost,
    ProxyAt(u16),
    LaunchersProxy,
}

pub fn hosts(cx: &mut Lowering, profile: &mut Profile) -> Reach {
    profile.heading("Network");
    let mut reach = Reach::Nothing;
    let has_proxy = cx.options.has_launcher || cx.options.proxy_port.is_some();
    if !has_proxy {
        cx.close_hosts_with_request_rules();
    }
    if (cx.is_network_open() || !has_proxy) && cx.opens_network(NO_PROXY) {
        every_host(cx, profile);
        reach = Reach::EveryHost;
    } else if let Some(port) = cx.options.proxy_port
        && !cx.allowed_hosts().is_empty()
    {
        users_proxy(cx, profile, port);
        reach = Reach::ProxyAt(port);
    }
    if cx.options.has_launcher && cx.needs_proxy() {
        launchers_proxy(cx, profile);
        reach = Reach::LaunchersProxy;
    }
    reach
}

fn users_proxy(cx: &mut Lowering, profile: &mut Profile, port: u16) {
    cx.limits(&[
        "hosts are as the proxy at --proxy-port decides; the profile only forces traffic \
         through it",
    ]);
    profile.allow(
        THE_PROXY,
        "network-outbound",
        [local_port("remote", Some(port))],
    );
    if cx.options.as_script {
        allowed_local_ports(cx, profile);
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
    services::report_unasked(cx, LIMIT, &[services::RESOLVER]);
    let service = Filter::Service(Wildcard::literal(services::RESOLVER));
    profile.allow("Name look-ups", "mach-lookup", [service]);
}

fn launchers_proxy(cx: &mut Lowering, profile: &mut Profile) {
    let address = format!(
        "(string-append \"localhost:\" (param \"{}\"))",
        parameters::PROXY_PORT
    );
    let proxy = Filter::raw(format!("(remote ip {address})"));
    profile.allow(THE_PROXY, "network-outbound", [proxy]);
    cx.limits(&["Java's own HTTP clients do not give the proxy its password; Maven and Gradle do"]);
    allowed_local_ports(cx, profile);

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

/// The variables that name the proxy send `localhost` past it.
fn allowed_local_ports(cx: &mut Lowering, profile: &mut Profile) {
    let hosts = &cx.bound.hosts;
    if cx.has_request_rules(&on_loopback(None)) {
        cx.limits(&[ONLY_BY_PROXY]);
    }
    let is_allowed = |port: &Option<u16>| {
        let denied = Region::of(&on_loopback(*port)).minus(hosts.allowed());
        matches!(denied.example(), Ok(None)) && !cx.has_request_rules(&on_loopback(*port))
    };
    let mut ports = BTreeSet::from([None]);
    if !is_allowed(&None) {
        ports = hosts
            .overlapping(&on_loopback(None))
            .map(|rule| rule.pattern.port)
            .collect();
        ports.retain(is_allowed);
    }
    if !ports.is_empty() {
        cx.limits(&[OTHER_ADDRESSES]);
    }
    profile.allow(
        "The ports of `localhost` that the policy allows",
        "network-outbound",
        ports.into_iter().map(|port| local_port("remote", port)),
    );
}

/// None stands for every port.
fn on_loopback(port: Option<u16>) -> HostPattern {
    HostPattern {
        hosts: Hosts::One(Host::Loopback),
        port,
    }
}

fn local_port(side: &str, port: Option<u16>) -> Filter {
    let port = port.map_or("*".to_owned(), |port| port.to_string());
    Filter::raw(format!("({side} ip \"localhost:{port}\")"))
}

pub fn listens(cx: &mut Lowering, profile: &mut Profile, listens: &[Listen], reach: Reach) {
    for listen in listens {
        let Listen { port, origin } = listen;
        profile.allow(
            origin,
            "network-bind network-inbound",
            [local_port("local", *port)],
        );
        if reach != Reach::EveryHost && opens_own_server(cx, listen) {
            cx.limits(&[OTHER_ADDRESSES]);
            profile.allow(origin, "network-outbound", [local_port("remote", *port)]);
        }
    }
}

/// Whether a command may connect where it listens. No filter tells whose server is there.
fn opens_own_server(cx: &mut Lowering, Listen { port, origin }: &Listen) -> bool {
    let ports = on_loopback(*port);
    let forbids = |rule: &Rule<HostPattern>| rule.denies() && rule.touches(&ports);
    if cx.bound.hosts.overlapping(&ports).any(forbids)
        || cx.is_held_to(&cx.bound.expected.hosts, forbids)
        || cx.has_request_rules(&ports)
    {
        return false;
    }
    let loss = Loss::connect(&ports);
    if port.is_some() {
        let text = "a command can connect to a port in `listen`, whoever's server is there";
        cx.limit(Direction::Wider, text, loss);
    } else if cx.may_widen(GapKind::LOOPBACK, origin) {
        let detail = "for a command to reach its own servers on random ports, every server of this \
                      machine is open to it: databases, debuggers and proxies too";
        cx.wider(GapKind::LOOPBACK, origin, detail, loss);
    } else {
        return false;
    }
    true
}

pub fn unix_sockets(
    cx: &mut Lowering,
    profile: &mut Profile,
    sockets: &Rules<Glob>,
    temp_folder: Option<&AbsPath>,
) {
    profile.heading("Unix sockets");
    let mut opened_unasked = vec![cx.layout.plain(AbsPath::new(RESOLVER_SOCKET))];
    if let Some(folder) = temp_folder.map(|folder| cx.layout.plain(folder.clone())) {
        const LIMIT: &str = "the sockets in the private temp folder can be made and reached";
        let undecided = Region::of(&folder).minus(&Region::union(&Vec::from_iter(
            sockets.list().iter().map(Region::from),
        )));
        cx.limit(Direction::Wider, LIMIT, Loss::socket(undecided));
        profile.allow(LIMIT, SERVE_AND_CONNECT, [Filter::Tree(folder.clone())]);
        opened_unasked.push(folder);
    }
    for rule in sockets.list().iter().rev() {
        let meets_an_allow = sockets.overlapping(&rule.pattern).any(Rule::allows)
            || opened_unasked
                .iter()
                .any(|open| open.overlaps(&rule.pattern));
        if meets_an_allow && let Some(spelt) = files::spell(cx, rule, Loss::socket) {
            let operations = socket_operations(cx, rule);
            profile.add(
                &rule.origin,
                rule.verdict,
                operations,
                [files::filter(&spelt)],
            );
        }
    }
}

/// A command does not get to take the place of a class's socket, such as the SSH agent's.
fn socket_operations(cx: &mut Lowering, rule: &Rule<Glob>) -> &'static str {
    if rule.denies() {
        return SERVE_AND_CONNECT;
    }
    if rule.origin.role == Role::Grant || !cx.lies_in_writable(rule) {
        return "network-outbound";
    }
    cx.limits(&["a socket that an `allow` names can be made too, where its path is writable"]);
    SERVE_AND_CONNECT
}
