//! Hosts and sockets. Bash knows ports and WebFetch does not, and each WebFetch rule binds Bash too.

use super::settings::Settings;
use crate::backend::GapKind;
use crate::backend::lists::hosts as spell;
use crate::backend::lowering::Lowering;
use crate::pattern::{Host, Hosts, Pattern};
use crate::policy::{Prompts, Role};

pub fn lower(cx: &mut Lowering, settings: &mut Settings) {
    let lists = cx.host_lists();
    let (network, permissions) = (&mut settings.sandbox.network, &mut settings.permissions);
    network.strict_allowlist = true;
    let mut has_web_fetch = !lists.allow.list().is_empty();
    for rule in &lists.deny {
        network.denied_domains.extend(spell(&rule.pattern));
        let whole = rule.pattern.on_every_port();
        if rule.pattern.port.is_none() || !lists.overlaps_an_allow(&whole) {
            has_web_fetch &= whole.hosts != Hosts::Any;
            permissions.deny.extend(
                spell(&whole)
                    .iter()
                    .filter(|_| whole.hosts != Hosts::Any)
                    .map(|host| format!("WebFetch(domain:{host})")),
            );
        } else if lists
            .allow
            .touching(&whole)
            .any(|allow| allow.pattern.port.is_none())
        {
            let narrower =
                "WebFetch cannot be kept from one port, so the tool is removed; Bash is exact";
            has_web_fetch &= cx.widens(
                GapKind::HOST_PORT,
                &[&rule.origin],
                narrower,
                "WebFetch reaches the denied port",
            );
        }
    }
    let mut fetches = Vec::new();
    for rule in lists.allow.list() {
        if rule.pattern.hosts == Hosts::One(Host::Loopback) {
            cx.narrower(
                GapKind::LOOPBACK,
                &rule.origin,
                "Claude Code's sandbox cannot reach the machine's loopback",
            );
            continue;
        }
        network.allowed_domains.extend(spell(&rule.pattern));
        let is_covered = || {
            let whole = rule.pattern.on_every_port();
            lists
                .allow
                .touching(&whole)
                .any(|other| other.pattern.contains(&whole))
        };
        let (narrower, wider) = (
            "WebFetch cannot be limited to one port, so it gets no allow; Bash is exact",
            "Bash and WebFetch reach the host on every port",
        );
        let is_whole = rule.pattern.port.is_none()
            || (!is_covered() && cx.widens(GapKind::HOST_PORT, &[&rule.origin], narrower, wider));
        if is_whole && (rule.origin.role != Role::Default || cx.bound.prompts == Prompts::Never) {
            fetches.extend(spell(&rule.pattern.on_every_port()));
        }
    }
    if has_web_fetch {
        permissions.allow.extend(fetches.iter().map(|host| {
            if host == "*" {
                "WebFetch".to_owned()
            } else {
                format!("WebFetch(domain:{host})")
            }
        }));
    } else {
        permissions.deny.insert("WebFetch".to_owned());
    }
    // The hosted search tool is outside the host rules.
    if lists.allow.list().is_empty() {
        permissions.deny.insert("WebSearch".to_owned());
    } else if cx.is_network_open() && cx.bound.prompts == Prompts::Never {
        permissions.allow.insert("WebSearch".to_owned());
    }
    let sockets = cx.socket_list();
    network.allow_unix_sockets.extend(sockets.paths);
    network.allow_all_unix_sockets = sockets.all.then_some(true);
}
