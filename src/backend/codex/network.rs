//! Hosts and sockets. Codex knows no ports: it would take `a.test:443` for every port of `a.test`.

use super::config::{Domains, Network};
use super::requests;
use crate::backend::lowering::{Form, Lowering};
use crate::backend::network::HostLists;
use crate::backend::{Direction, GapKind, Loss};
use crate::bind::Rules;
use crate::pattern::{Host, HostPattern, Hosts, Pattern};
use crate::policy::Rule;
use crate::region::Region;

pub fn lower(cx: &mut Lowering) -> Network {
    let mitm = requests::lower(cx);
    let mut lists = cx.host_lists();
    let denies = lists.deny.iter().map(|rule| &rule.pattern);
    let closed = Region::any_of(denies.filter(|pattern| pattern.port.is_none()));
    let allows = allows_without_ports(cx, &lists.allow, &closed);
    let mut domains: Domains = allows
        .iter()
        .flat_map(|rule| spell(&rule.pattern.hosts))
        .map(|name| (name, "allow"))
        .collect();
    lists.allow = cx.only_allowing(allows);
    add_denies(cx, &lists, &closed, &mut domains);
    report_proxy(cx, &domains);
    let sockets = cx.socket_list();
    Network {
        // Switching the network off would also break a server and its client on the inner loopback.
        enabled: true,
        domains,
        mitm,
        unix_sockets: sockets
            .paths
            .into_iter()
            .map(|path| (path, "allow"))
            .collect(),
        dangerously_allow_all_unix_sockets: sockets.all.then_some(true),
    }
}

/// To Codex `*` is every host but the machine itself.
fn report_proxy(cx: &mut Lowering, domains: &Domains) {
    let text = "hosts are reached through Codex's proxy, by clients that use one; names that \
                resolve to private addresses are refused";
    let loopback = HostPattern {
        hosts: Hosts::One(Host::Loopback),
        port: None,
    };
    if domains.contains_key("*") && !domains.contains_key("localhost") {
        cx.limit(Direction::Narrower, text, Loss::connect(&loopback));
    } else {
        cx.limits(&[text]);
    }
}

/// An allow of one port is left out, or widened to every port if the policy tolerates that.
/// `closed` are the hosts that the profile denies whole.
fn allows_without_ports(
    cx: &mut Lowering,
    allows: &Rules<HostPattern>,
    closed: &Region<HostPattern>,
) -> Vec<Rule<HostPattern>> {
    let mut kept = Vec::new();
    for rule in allows.list() {
        let pattern = rule.pattern.on_every_port();
        if rule.pattern.port.is_some() {
            let is_covered = allows
                .touching(&pattern)
                .any(|other| other.pattern.contains(&pattern));
            let narrower = Form {
                detail: "Codex cannot limit a host to one port, so the host is left out",
                loss: Loss::connect(&rule.pattern),
            };
            let wider = Form {
                detail: "Codex allows the host on every port",
                loss: Loss::connect(Region::of(&pattern).minus(closed)),
            };
            if is_covered || !cx.widens(GapKind::HOST_PORT, &[&rule.origin], narrower, wider) {
                continue;
            }
        }
        kept.push(Rule {
            pattern,
            ..rule.clone()
        });
    }
    kept
}

fn add_denies(
    cx: &mut Lowering,
    lists: &HostLists,
    closed: &Region<HostPattern>,
    domains: &mut Domains,
) {
    for rule in &lists.deny {
        if rule.pattern.port.is_some() && lists.overlaps_an_allow(&rule.pattern) {
            let listed = lists.allow.allowed();
            let narrower = Form {
                detail: "Codex cannot deny one port, so the host is denied on every port",
                loss: Loss::connect(&rule.pattern.on_every_port()),
            };
            let wider = Form {
                detail: "a deny of one port is left out",
                loss: Loss::connect(Region::from(rule).and(listed).minus(closed)),
            };
            if cx.widens(GapKind::HOST_PORT, &[&rule.origin], narrower, wider) {
                continue;
            }
        }
        match &rule.pattern.hosts {
            // Codex refuses `*` as a deny.
            Hosts::Any => domains.retain(|_, verdict| *verdict == "deny"),
            hosts => domains.extend(spell(hosts).into_iter().map(|name| (name, "deny"))),
        }
    }
}

fn spell(hosts: &Hosts) -> Vec<String> {
    match hosts {
        Hosts::Any => vec!["*".to_owned()],
        Hosts::Beneath(name) => vec![format!("*.{name}")],
        Hosts::One(Host::Loopback) => ["localhost", "127.0.0.1", "::1"].map(str::to_owned).into(),
        Hosts::One(Host::Address(address)) => vec![address.to_string()],
        Hosts::One(Host::Name(name)) => vec![name.clone()],
    }
}
