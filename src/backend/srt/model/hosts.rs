//! Hosts. A deny wins, and what is on no list is refused.

use std::net::Ipv6Addr;

use crate::backend::lists::model::file::{Entry, File};
use crate::backend::lists::model::loopback;
use crate::bind::{Bound, Rules};
use crate::pattern::{Case, Host, HostPattern, Hosts};
use crate::policy::{Origin, Role, Rule, Verdict};

const ALLOWED: &str = "network.allowedDomains";
const DENIED: &str = "network.deniedDomains";
const LOCAL: loopback::Keys = loopback::Keys {
    binding: "network.allowLocalBinding",
    ports: "network.allowLocalPorts",
};
const LOOPBACK: Hosts = Hosts::One(Host::Loopback);

pub fn without_port(text: &str) -> &str {
    match text.rsplit_once(':') {
        Some((host, port)) if is_port(port) => host,
        _ => text,
    }
}

fn is_port(text: &str) -> bool {
    !text.starts_with(['0', '+']) && text.parse::<u16>().is_ok()
}

pub fn is_valid(text: &str) -> bool {
    let host = without_port(text);
    if let Some(address) = host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        return address.parse::<Ipv6Addr>().is_ok();
    }
    let name = host.strip_prefix("*.").unwrap_or(host);
    host == "localhost"
        || (name.contains('.') && !name.contains(['*', '/', ':']) && name.trim_matches('.') == name)
}

pub fn model(file: &File, bound: &mut Bound) {
    let mut list = loopback::model(file, &LOCAL, bound);
    let local: Vec<Entry> = file.list(ALLOWED).filter(is_loopback).collect();
    for (key, verdict) in [(DENIED, Verdict::Deny), (ALLOWED, Verdict::Allow)] {
        for entry in file.list(key) {
            match parse(entry.text) {
                Some(pattern)
                    if verdict == Verdict::Deny
                        && pattern.hosts == LOOPBACK
                        && leaves_another_name(&entry, &local) =>
                {
                    file.remark(
                        &entry.origin.field,
                        "the loopback is allowed under another of its names",
                    );
                }
                Some(pattern) => list.push(Rule::new(verdict, pattern, &entry.origin)),
                None => file.remark(
                    &entry.origin.field,
                    format!("`{}` is no host, and matches nothing", entry.text),
                ),
            }
        }
    }
    for entry in &local {
        file.remark(
            &entry.origin.field,
            "srt puts the loopback in `NO_PROXY`, so only a client that ignores that gets there",
        );
    }
    report_other_routes(file);
    let unlisted = Origin::built_in(Role::Default, "the host being on no list");
    bound.hosts = Rules::new(
        list,
        Rule::new(Verdict::Deny, HostPattern::ANY, &unlisted),
        Case::Sensitive,
    );
}

fn is_loopback(entry: &Entry) -> bool {
    parse(entry.text).is_some_and(|pattern| pattern.hosts == LOOPBACK)
}

/// To srt the names of the loopback are three hosts, so a deny of one leaves the others open.
fn leaves_another_name(deny: &Entry, allows: &[Entry]) -> bool {
    allows
        .iter()
        .any(|allow| without_port(allow.text) != without_port(deny.text))
}

pub fn parse(text: &str) -> Option<HostPattern> {
    // A policy spells every host with two stars, and srt with one.
    let parsed = if without_port(text) == "*" {
        HostPattern::parse(&format!("*{text}"))
    } else {
        HostPattern::parse(text)
    };
    parsed.ok()?.pop()
}

/// The settings that no rule on hosts can stand for.
fn report_other_routes(file: &File) {
    for key in ["network.httpProxyPort", "network.socksProxyPort"]
        .into_iter()
        .filter(|key| file.get(key).is_some())
    {
        file.bypass(
            key,
            "the proxy on this port decides which hosts are reached, and not the lists",
        );
    }
    for key in ["network.allowRead", "network.allowWrite"] {
        for (index, item) in file.items(key) {
            file.bypass(
                &format!("{key}[{index}]"),
                format!("requests to {item} pass, though its host is on no list"),
            );
        }
    }
    let narrowing = [
        "network.askRead",
        "network.askWrite",
        "network.deniedResolvedAddresses",
    ];
    for key in narrowing
        .into_iter()
        .filter(|key| file.items(key).next().is_some())
    {
        file.unknown(
            key,
            "this refuses some requests to allowed hosts, in a way that fencec does not model",
        );
    }
}
