//! Hosts and sockets. Bash knows ports and WebFetch does not, and each WebFetch rule binds Bash
//! too.

use super::settings::{Permissions, Settings};
use crate::backend::Loss;
use crate::backend::lowering::Form;
use crate::backend::lowering::Lowering;
use crate::backend::network::HostLists;
use crate::backend::{GapKind, lists};
use crate::pattern::{Host, HostPattern, Hosts, Pattern};
use crate::policy::{Prompts, Role, Rule};

pub fn lower(cx: &mut Lowering, settings: &mut Settings) {
    let hosts = cx.host_lists();
    let network = &mut settings.sandbox.network;
    let permissions = &mut settings.permissions;
    network.strict_allowlist = true;

    let mut has_web_fetch = !hosts.allow.list().is_empty();
    for rule in &hosts.deny {
        network.denied_domains.extend(lists::hosts(&rule.pattern));
        has_web_fetch &= deny_for_web_fetch(cx, &hosts, rule, permissions);
    }
    let mut fetchable = Vec::new();
    for rule in hosts.allow.list() {
        if rule.pattern.hosts == Hosts::One(Host::Loopback) {
            cx.narrower(
                GapKind::LOOPBACK,
                &rule.origin,
                "Claude Code's sandbox cannot reach the machine's loopback",
                Loss::unstated(),
            );
            continue;
        }
        network.allowed_domains.extend(lists::hosts(&rule.pattern));
        if opens_every_port(cx, &hosts, rule)
            && (rule.origin.role != Role::Default || cx.bound.prompts == Prompts::Never)
        {
            fetchable.extend(lists::hosts(&rule.pattern.on_every_port()));
        }
    }
    if has_web_fetch {
        permissions
            .allow
            .extend(fetchable.iter().map(|host| web_fetch_rule(host)));
    } else {
        permissions.deny.insert("WebFetch".to_owned());
    }
    // The hosted search tool is outside the host rules.
    if hosts.allow.list().is_empty() {
        permissions.deny.insert("WebSearch".to_owned());
    } else if cx.is_network_open() && cx.bound.prompts == Prompts::Never {
        permissions.allow.insert("WebSearch".to_owned());
    }
    let sockets = cx.socket_list();
    network.allow_unix_sockets.extend(sockets.paths);
    network.allow_all_unix_sockets = sockets.all.then_some(true);
}

/// Says a deny to WebFetch. Returns false if only removing the tool can do that.
fn deny_for_web_fetch(
    cx: &mut Lowering,
    hosts: &HostLists,
    deny: &Rule<HostPattern>,
    permissions: &mut Permissions,
) -> bool {
    let every_port = deny.pattern.on_every_port();
    if deny.pattern.port.is_none() || !hosts.overlaps_an_allow(&every_port) {
        if every_port.hosts == Hosts::Any {
            return false;
        }
        for host in lists::hosts(&every_port) {
            permissions.deny.insert(web_fetch_rule(&host));
        }
        return true;
    }
    let mut allows = hosts.allow.touching(&every_port);
    if allows.all(|allow| allow.pattern.port.is_some()) {
        return true;
    }
    cx.widens(
        GapKind::HOST_PORT,
        &[&deny.origin],
        Form {
            detail: "WebFetch cannot be kept from one port, so the tool is removed; Bash is exact",
            loss: Loss::unstated(),
        },
        Form {
            detail: "WebFetch reaches the denied port",
            loss: Loss::unstated(),
        },
    )
}

/// Whether an allow stands for every port of its host, as a WebFetch rule must.
fn opens_every_port(cx: &mut Lowering, hosts: &HostLists, allow: &Rule<HostPattern>) -> bool {
    if allow.pattern.port.is_none() {
        return true;
    }
    let every_port = allow.pattern.on_every_port();
    let is_covered = hosts
        .allow
        .touching(&every_port)
        .any(|other| other.pattern.contains(&every_port));
    !is_covered
        && cx.widens(GapKind::HOST_PORT, &[&allow.origin], Form { detail: "WebFetch cannot be limited to one port, so it gets no allow; Bash is exact", loss: Loss::unstated() }, Form { detail: "Bash and WebFetch reach the host on every port", loss: Loss::unstated() })
}

fn web_fetch_rule(host: &str) -> String {
    match host {
        "*" => "WebFetch".to_owned(),
        _ => format!("WebFetch(domain:{host})"),
    }
}
