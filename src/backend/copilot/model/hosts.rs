//! Hosts. A blocked name wins and covers those beneath it. Without a list of allows, all is open.

use std::net::Ipv6Addr;

use crate::backend::RemarkKind;
use crate::backend::lists::model::file::File;
use crate::bind::Rules;
use crate::pattern::{Case, Host, HostPattern, Hosts};
use crate::policy::{Origin, Role, Rule, Verdict};

const OUTBOUND: &str = "sandbox.userPolicy.network.allowOutbound";
const LOCAL: &str = "sandbox.userPolicy.network.allowLocalNetwork";
const ALLOWED: &str = "sandbox.userPolicy.network.allowedHosts";
const BLOCKED: &str = "sandbox.userPolicy.network.blockedHosts";

pub fn model(file: &File) -> Rules<HostPattern> {
    let all = |verdict, key| Rule::new(verdict, HostPattern::ANY, &file.origin(key));
    let loopback = every_port(Hosts::One(Host::Loopback));
    let is_local_open = file.flag(LOCAL) != Some(false);
    if is_local_open {
        let text = "unless this is false, commands reach this machine and private networks";
        file.report(RemarkKind::Opening, LOCAL, text);
    }
    if file.flag(OUTBOUND) == Some(false) {
        return Rules::new(Vec::new(), all(Verdict::Deny, OUTBOUND), Case::Sensitive);
    }

    let mut list = Vec::new();
    for entry in file.list(BLOCKED) {
        for pattern in parse(file, entry.text, &entry.origin) {
            if let Hosts::One(Host::Name(name)) = &pattern.hosts {
                let beneath = every_port(Hosts::Beneath(name.clone()));
                list.push(Rule::new(Verdict::Deny, beneath, &entry.origin));
            }
            list.push(Rule::new(Verdict::Deny, pattern, &entry.origin));
        }
    }
    let verdict = if is_local_open {
        Verdict::Allow
    } else {
        Verdict::Deny
    };
    list.push(Rule::new(verdict, loopback, &file.origin(LOCAL)));
    for entry in file.list(ALLOWED) {
        for pattern in parse(file, entry.text, &entry.origin) {
            list.push(Rule::new(Verdict::Allow, pattern, &entry.origin));
        }
    }
    let rest = if file.items(ALLOWED).next().is_none() {
        all(Verdict::Allow, ALLOWED)
    } else {
        let unlisted = Origin::built_in(Role::Default, "the host being on no list");
        Rule::new(Verdict::Deny, HostPattern::ANY, &unlisted)
    };
    Rules::new(list, rest, Case::Sensitive)
}

fn every_port(hosts: Hosts) -> HostPattern {
    HostPattern { hosts, port: None }
}

pub fn parse(file: &File, text: &str, origin: &Origin) -> Vec<HostPattern> {
    let text = match text {
        "*" => "**".to_owned(),
        _ if text.parse::<Ipv6Addr>().is_ok() => format!("[{text}]"),
        _ => text.to_owned(),
    };
    HostPattern::parse(&text).unwrap_or_else(|_| {
        file.unknown(&origin.field, "fencec cannot read this host");
        Vec::new()
    })
}
