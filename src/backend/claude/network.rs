//! Hosts and sockets.

use super::settings::Settings;
use super::web_fetch::{self, is_loopback};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, Loss, lists};
use crate::pattern::{Host, HostPattern, Hosts};
use crate::policy::Prompts;

const LOOPBACK: HostPattern = HostPattern {
    hosts: Hosts::One(Host::Loopback),
    port: None,
};

pub fn lower(cx: &mut Lowering, settings: &mut Settings) {
    cx.close_hosts_with_request_rules();
    let hosts = cx.host_lists();
    let network = &mut settings.sandbox.network;
    network.strict_allowlist = true;
    for rule in &hosts.deny {
        network.denied_domains.extend(lists::hosts(&rule.pattern));
    }
    for rule in hosts.allow.list() {
        if is_loopback(rule) {
            cx.narrower(
                GapKind::LOOPBACK,
                &rule.origin,
                "Claude Code's sandbox cannot reach the machine's loopback",
                Loss::connect(rule).for_commands_and_tools(),
            );
        } else {
            network.allowed_domains.extend(lists::hosts(&rule.pattern));
        }
    }
    cx.limit(
        Direction::Narrower,
        "Bash reaches hosts through Claude Code's proxy, by clients that use one, and never the \
         machine's own addresses",
        Loss::connect(&LOOPBACK),
    );
    let sockets = cx.socket_list();
    network.allow_unix_sockets.extend(sockets.paths);
    network.allow_all_unix_sockets = sockets.all.then_some(true);

    let permissions = &mut settings.permissions;
    web_fetch::lower(cx, &hosts, permissions);
    // The hosted search tool is outside the host rules.
    if hosts.allow.list().is_empty() {
        permissions.deny.insert("WebSearch".to_owned());
    } else if cx.is_network_open() && cx.bound.prompts == Prompts::Never {
        permissions.allow.insert("WebSearch".to_owned());
    }
}
