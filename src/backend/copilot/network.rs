//! Hosts. An entry covers every port, and one that names a port costs the whole file.

use std::net::IpAddr;

use super::settings::Network;
use crate::backend::lowering::{Form, Lowering};
use crate::backend::{Direction, GapKind, Loss, lists};
use crate::pattern::{Host, HostPattern, Hosts, Pattern};
use crate::policy::Rule;
use crate::region::Region;

const LOOPBACK: HostPattern = HostPattern {
    hosts: Hosts::One(Host::Loopback),
    port: None,
};

pub fn lower(cx: &mut Lowering) -> Network {
    cx.close_hosts_with_request_rules();
    cx.limit(
        Direction::Narrower,
        "commands reach hosts through Copilot's proxy, by clients that use one, and never this \
         machine or a private network",
        lose(Region::of(&LOOPBACK)),
    );
    let hosts = cx.host_lists();
    let allows = hosts.allow.list();
    let (local, remote): (Vec<_>, Vec<_>) = allows.iter().partition(|rule| is_local(&rule.pattern));
    let (mut allowed, with_ports) = without_ports(&remote);
    let whole = Region::any_of(&allowed);
    for rule in local {
        let detail =
            "Copilot opens this machine and all private networks at once, so they stay closed";
        let loss = match rule.pattern.hosts {
            Hosts::One(Host::Loopback) => Region::from(rule),
            _ => Region::from(rule).minus(&whole),
        };
        cx.narrower(GapKind::LOOPBACK, &rule.origin, detail, lose(loss));
    }

    let (mut blocked, denies_with_ports) = without_ports(&Vec::from_iter(&hosts.deny));
    let closed = Region::any_of(&blocked);
    let widened = with_ports
        .iter()
        .filter(|rule| cx.may_widen(GapKind::HOST_PORT, &rule.origin));
    let widened = Vec::from_iter(widened.map(|rule| rule.pattern.on_every_port()));
    let open = whole.or(&Region::any_of(&widened));
    for rule in with_ports {
        let all = rule.pattern.on_every_port();
        let narrower = Form {
            detail: "an entry covers every port, so this one is left out",
            loss: lose(Region::from(rule).minus(&open)),
        };
        let wider = Form {
            detail: "every port of the host is open",
            loss: lose(Region::of(&all).minus(&closed)),
        };
        if cx.widens(GapKind::HOST_PORT, &[&rule.origin], narrower, wider) {
            allowed.push(all);
        }
    }

    // A blocked name takes those beneath it along, so only what an allow would open is listed.
    let is_needed = |deny: &HostPattern| allowed.iter().any(|allow| allow.overlaps(deny));
    blocked.retain(is_needed);
    for rule in denies_with_ports {
        let all = rule.pattern.on_every_port();
        let narrower = Form {
            detail: "an entry covers every port, so the whole host is closed",
            loss: lose(Region::of(&all)),
        };
        let wider = Form {
            detail: "the deny of one port is left out",
            loss: lose(Region::from(rule).and(&open).minus(&closed)),
        };
        if is_needed(&all) && !cx.widens(GapKind::HOST_PORT, &[&rule.origin], narrower, wider) {
            blocked.push(all);
        }
    }
    let beneath = Vec::from_iter(blocked.iter().filter_map(names_beneath));
    if !beneath.is_empty() {
        let text = "a denied name closes the names beneath it too";
        cx.limit(Direction::Narrower, text, lose(Region::any_of(&beneath)));
    }

    let allow_outbound = !allowed.is_empty();
    if allowed.contains(&HostPattern::ANY) {
        allowed.clear();
    }
    Network {
        allow_outbound,
        allow_local_network: false,
        allowed_hosts: allowed.iter().flat_map(lists::hosts).collect(),
        blocked_hosts: blocked.iter().flat_map(lists::hosts).collect(),
    }
}

fn lose(hosts: Region<HostPattern>) -> Loss {
    Loss::connect(hosts).for_commands_and_tools()
}

/// The patterns that name no port, and the rules that do.
fn without_ports<'r>(
    rules: &[&'r Rule<HostPattern>],
) -> (Vec<HostPattern>, Vec<&'r Rule<HostPattern>>) {
    let (whole, rest): (Vec<_>, Vec<_>) =
        rules.iter().partition(|rule| rule.pattern.port.is_none());
    let patterns = whole
        .iter()
        .map(|rule: &&Rule<HostPattern>| rule.pattern.clone());
    (patterns.collect(), rest)
}

fn names_beneath(pattern: &HostPattern) -> Option<HostPattern> {
    match &pattern.hosts {
        Hosts::One(Host::Name(name)) => Some(HostPattern {
            hosts: Hosts::Beneath(name.clone()),
            port: None,
        }),
        _ => None,
    }
}

fn is_local(pattern: &HostPattern) -> bool {
    match pattern.hosts {
        Hosts::One(Host::Loopback) => true,
        Hosts::One(Host::Address(IpAddr::V4(own))) => {
            own.is_private() || own.is_loopback() || own.is_link_local()
        }
        Hosts::One(Host::Address(IpAddr::V6(own))) => {
            own.is_unique_local() || own.is_unicast_link_local()
        }
        _ => false,
    }
}
