//! Hosts and sockets. Codex knows no ports: it would take `a.test:443` for every port of `a.test`.

use super::config::{Domains, Network};
use crate::backend::GapKind;
use crate::backend::lowering::Lowering;
use crate::pattern::{Host, Hosts, Pattern};
use crate::policy::Rule;

pub fn lower(cx: &mut Lowering) -> Network {
    let mut lists = cx.host_lists();
    let mut allows = Vec::new();
    for rule in lists.allow.list() {
        let whole = rule.pattern.on_every_port();
        let is_covered = || {
            lists
                .allow
                .touching(&whole)
                .any(|other| other.pattern.contains(&whole))
        };
        let (narrower, wider) = (
            "Codex cannot limit a host to one port, so the host is left out",
            "Codex allows the host on every port",
        );
        if rule.pattern.port.is_none()
            || (!is_covered() && cx.widens(GapKind::HOST_PORT, &[&rule.origin], narrower, wider))
        {
            allows.push(Rule {
                pattern: whole.clone(),
                ..rule.clone()
            });
        }
    }
    let mut domains: Domains = allows
        .iter()
        .flat_map(|rule| spell(&rule.pattern.hosts))
        .map(|name| (name, "allow"))
        .collect();
    lists.allow = cx.only_allowing(allows);
    for rule in &lists.deny {
        let (narrower, wider) = (
            "Codex cannot deny one port, so the host is denied on every port",
            "a deny of one port is left out",
        );
        if rule.pattern.port.is_some()
            && lists.overlaps_an_allow(&rule.pattern)
            && cx.widens(GapKind::HOST_PORT, &[&rule.origin], narrower, wider)
        {
            continue;
        }
        match &rule.pattern.hosts {
            // Codex refuses `*` as a deny.
            Hosts::Any => domains.retain(|_, verdict| *verdict == "deny"),
            hosts => domains.extend(spell(hosts).into_iter().map(|name| (name, "deny"))),
        }
    }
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

fn spell(hosts: &Hosts) -> Vec<String> {
    match hosts {
        Hosts::Any => vec!["*".to_owned()],
        Hosts::Beneath(name) => vec![format!("*.{name}")],
        Hosts::One(Host::Loopback) => ["localhost", "127.0.0.1", "::1"].map(str::to_owned).into(),
        Hosts::One(Host::Address(address)) => vec![address.to_string()],
        Hosts::One(Host::Name(name)) => vec![name.clone()],
    }
}
