//! What a Mac's commands reach without the proxy, whatever the lists of hosts say.

use super::file::File;
use crate::bind::Bound;
use crate::host::Os;
use crate::pattern::{Host, HostPattern, Hosts};
use crate::policy::{Listen, Rule, Verdict};

/// A tool's names for the two settings.
pub struct Keys {
    pub binding: &'static str,
    pub ports: &'static str,
}

/// Adds what commands may listen on to `bound`, and returns what they may reach.
pub fn model(file: &File, keys: &Keys, bound: &mut Bound) -> Vec<Rule<HostPattern>> {
    let ports: Vec<u16> = file
        .items(keys.ports)
        .filter_map(|(_, port)| u16::try_from(port.as_u64()?).ok())
        .collect();
    let mut allows = Vec::new();
    if file.layout.os == Os::Linux {
        let text = "on Linux this is ignored: the sandbox has a loopback of its own";
        if file.is_on(keys.binding) {
            file.remark(keys.binding, text);
        }
        if !ports.is_empty() {
            file.remark(keys.ports, text);
        }
        return allows;
    }
    if file.is_on(keys.binding) {
        bound.listens.push(Listen {
            port: None,
            origin: file.origin(keys.binding),
        });
        allows.push(allow_loopback(file, keys.binding, None));
    }
    for port in ports {
        allows.push(allow_loopback(file, keys.ports, Some(port)));
    }
    allows
}

fn allow_loopback(file: &File, key: &str, port: Option<u16>) -> Rule<HostPattern> {
    let pattern = HostPattern {
        hosts: Hosts::One(Host::Loopback),
        port,
    };
    Rule::new(Verdict::Allow, pattern, &file.origin(key))
}
