//! The lists of sandbox-runtime. `srt` takes them as they are, and Claude Code builds its Bash
//! sandbox on them.

mod entries;
pub mod import;
mod limits;
pub mod missing;
pub mod model;
mod open;
pub mod paths;
mod tool;
pub mod variables;
pub mod wildcards;

use std::collections::BTreeSet;

pub use self::entries::Lists;
pub use self::tool::Tool;
use super::interface::Dependency;
use super::lowering::Lowering;
use crate::backend::GapKind;
use crate::backend::Loss;
use crate::pattern::{Host, HostPattern, Hosts};
use crate::region::Region;

pub const SOCAT: Dependency = Dependency {
    program: "socat",
    package: "socat",
};

/// The entries of a host list that stand for a pattern.
pub fn hosts(pattern: &HostPattern) -> Vec<String> {
    let hosts = match &pattern.hosts {
        Hosts::Any => vec!["*".to_owned()],
        Hosts::Beneath(name) => vec![format!("*.{name}")],
        Hosts::One(Host::Loopback) => ["localhost", "127.0.0.1", "[::1]"]
            .map(str::to_owned)
            .into(),
        Hosts::One(host) => vec![host.to_string()],
    };
    let port = pattern
        .port
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    hosts.into_iter().map(|host| host + &port).collect()
}

pub fn services(cx: &mut Lowering) -> BTreeSet<String> {
    let services = &cx.bound.services;
    let allows = services.list().iter().filter(|rule| rule.allows());
    let names: BTreeSet<String> = allows
        .clone()
        .filter_map(|rule| rule.pattern.as_literal())
        .filter(|name| services.decide(name).allows())
        .collect();
    let named = variables::exactly_named(&names);
    for rule in allows.filter(|rule| !rule.pattern.is_literal()) {
        cx.narrower(
            GapKind::SERVICE,
            &rule.origin,
            "only whole names of services can be allowed",
            Loss::service(Region::from(rule).minus(&named)),
        );
    }
    names
}
