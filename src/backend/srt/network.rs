//! Hosts, sockets and services.

use super::requests;
use super::settings::Network;
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::{GapKind, lists};
use crate::host::Os;
use crate::pattern::{Host, HostPattern, Hosts, Pattern};
use crate::region::Region;

pub fn lower(cx: &mut Lowering) -> Network {
    let mut network = Network {
        strict_allowlist: true,
        ..Network::default()
    };
    requests::lower(cx, &mut network);
    let hosts = cx.host_lists();
    let allows = hosts.allow.list().iter().map(|rule| &rule.pattern);
    let listed = Region::any_of(
        allows.filter(|allow| is_listable(allow) && allow.hosts != Hosts::One(Host::Loopback)),
    );
    for rule in hosts.allow.list() {
        if rule.pattern.hosts == Hosts::One(Host::Loopback) {
            cx.narrower(
                GapKind::LOOPBACK,
                &rule.origin,
                "inside srt's sandbox, `localhost` is the sandbox itself",
                Loss::connect(&rule.pattern),
            );
        } else if is_listable(&rule.pattern) {
            network.allowed_domains.extend(lists::hosts(&rule.pattern));
        } else {
            let detail =
                "srt takes only names with a dot and wildcards beneath them, so this is left out";
            let loss = Loss::connect(Region::of(&rule.pattern).minus(&listed));
            cx.narrower(GapKind::HOST_LIST, &rule.origin, detail, loss);
        }
    }
    for deny in hosts.deny.iter().map(|rule| &rule.pattern) {
        if is_listable(deny) || deny.hosts == Hosts::Any {
            network.denied_domains.extend(lists::hosts(deny));
        } else {
            // What it takes from each allow can be listed, and the rest is refused anyway.
            let taken = hosts
                .allow
                .touching(deny)
                .flat_map(|allow| allow.pattern.intersection(deny));
            network.denied_domains.extend(
                taken
                    .filter(is_listable)
                    .flat_map(|part| lists::hosts(&part)),
            );
        }
    }
    let temp = cx.bound.reads.decide(&cx.layout.temp());
    if temp.denies() && cx.layout.os == Os::Linux && !network.allowed_domains.is_empty() {
        let detail = "the way to srt's proxy leads through the temp folder, so start srt with a \
            `TMPDIR` that is not hidden";
        // What is lost turns on how srt is started, and not on its settings.
        cx.narrower(
            GapKind::HOST_LIST,
            &temp.origin,
            detail,
            Loss::side_effect(),
        );
    }
    let sockets = cx.socket_list();
    network.allow_unix_sockets.extend(sockets.paths);
    network.allow_all_unix_sockets = sockets.all;
    if cx.layout.os == Os::Macos {
        network.allow_mach_lookup = lists::services(cx);
    }
    network
}

/// One entry that srt finds too broad makes it refuse the file.
fn is_listable(pattern: &HostPattern) -> bool {
    match &pattern.hosts {
        Hosts::Any => false,
        Hosts::Beneath(name) | Hosts::One(Host::Name(name)) => name.contains('.'),
        Hosts::One(Host::Address(_) | Host::Loopback) => true,
    }
}
