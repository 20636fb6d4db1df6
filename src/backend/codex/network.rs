//! Hosts and sockets. Codex knows no ports: it would take `a.test:443` for every port of `a.test`.

use super::config::{Domains, Network};
use crate::backend::GapKind;
use crate::backend::Loss;
use crate::backend::lowering::Form;
use crate::backend::lowering::Lowering;
use crate::backend::network::HostLists;
use crate::bind::Rules;
use crate::pattern::{Host, HostPattern, Hosts, Pattern};
use crate::policy::Rule;

pub fn lower(cx: &mut Lowering) -> Network {
    let mut lists = cx.host_lists();
    let allows = allows_without_ports(cx, &lists.allow);
    let mut domains: Domains = allows
        .iter()
        .flat_map(|rule| spell(&rule.pattern.hosts))
        .map(|name| (name, "allow"))
        .collect();
    lists.allow = cx.only_allowing(allows);
    add_denies(cx, &lists, &mut domains);
    let sockets = cx.socket_list();
    Network {
        // Switching the network off would also break a server and its client on the inner loopback.
        enabled: true,
        domains,
        unix_sockets: sockets
            .paths
            .into_iter()
            .map(|path| (path, "allow"))
            .collect(),
        dangerously_allow_all_unix_sockets: sockets.all.then_some(true),
    }
}

/// An allow of one port is left out, or widened to every port if the policy tolerates that.
fn allows_without_ports(cx: &mut Lowering, allows: &Rules<HostPattern>) -> Vec<Rule<HostPattern>> {
    let narrower = "Codex cannot limit a host to one port, so the host is left out";
    let wider = "Codex allows the host on every port";
    let mut kept = Vec::new();
    for rule in allows.list() {
        let pattern = rule.pattern.on_every_port();
        if rule.pattern.port.is_some() {
            let is_covered = allows
                .touching(&pattern)
                .any(|other| other.pattern.contains(&pattern));
            if is_covered
                || !cx.widens(
                    GapKind::HOST_PORT,
                    &[&rule.origin],
                    Form {
                        detail: narrower,
                        loss: Loss::unstated(),
                    },
                    Form {
                        detail: wider,
                        loss: Loss::unstated(),
                    },
                )
            {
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

fn add_denies(cx: &mut Lowering, lists: &HostLists, domains: &mut Domains) {
    let narrower = "Codex cannot deny one port, so the host is denied on every port";
    let wider = "a deny of one port is left out";
    for rule in &lists.deny {
        if rule.pattern.port.is_some()
            && lists.overlaps_an_allow(&rule.pattern)
            && cx.widens(
                GapKind::HOST_PORT,
                &[&rule.origin],
                Form {
                    detail: narrower,
                    loss: Loss::unstated(),
                },
                Form {
                    detail: wider,
                    loss: Loss::unstated(),
                },
            )
        {
            continue;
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
