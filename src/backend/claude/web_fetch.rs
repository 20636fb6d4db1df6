//! WebFetch. It knows no ports, has hosts of its own, and each of its rules binds Bash too.

use super::baseline::ASKED;
use super::built_in;
use super::settings::Permissions;
use crate::backend::lowering::{Form, Lowering};
use crate::backend::network::HostLists;
use crate::backend::{Direction, GapKind, Loss, lists};
use crate::pattern::{Host, HostPattern, Hosts, Pattern};
use crate::policy::{Prompts, Role, Rule};
use crate::region::Region;

pub fn lower(cx: &mut Lowering, hosts: &HostLists, permissions: &mut Permissions) {
    WebFetch::new(cx, hosts).lower(cx, permissions);
}

pub fn is_loopback(rule: &Rule<HostPattern>) -> bool {
    rule.pattern.hosts == Hosts::One(Host::Loopback)
}

fn is_asked_about(cx: &Lowering, allow: &Rule<HostPattern>) -> bool {
    allow.origin.role == Role::Default && cx.bound.prompts == Prompts::Keep
}

struct WebFetch<'h> {
    hosts: &'h HostLists,
    /// What is denied on every port.
    denied: Region<HostPattern>,
    /// What the tool reaches without a question, whatever becomes of the rules that name a port.
    reached: Region<HostPattern>,
}

impl<'h> WebFetch<'h> {
    fn new(cx: &Lowering, hosts: &'h HostLists) -> Self {
        let denies = hosts.deny.iter().map(|rule| &rule.pattern);
        let denied = Region::any_of(denies.filter(|pattern| pattern.port.is_none()));
        let mut reached: Vec<HostPattern> = built_in::web_fetch_hosts()
            .filter(|host| hosts.overlaps_an_allow(host))
            .collect();
        for rule in hosts.allow.list() {
            if rule.pattern.port.is_none() && !is_loopback(rule) && !is_asked_about(cx, rule) {
                reached.push(rule.pattern.clone());
            }
        }
        Self {
            hosts,
            reached: Region::any_of(&reached).minus(&denied),
            denied,
        }
    }

    fn lower(&self, cx: &mut Lowering, permissions: &mut Permissions) {
        let mut is_kept = !self.hosts.allow.list().is_empty();
        for rule in &self.hosts.deny {
            is_kept &= self.deny(cx, rule, permissions);
        }
        if !is_kept {
            permissions.deny.insert("WebFetch".to_owned());
            return;
        }
        self.deny_built_in(cx, permissions);
        let mut asked = Vec::new();
        for rule in self.hosts.allow.list() {
            if is_asked_about(cx, rule) {
                asked.push(&rule.pattern);
            } else if !is_loopback(rule) && self.opens_every_port(cx, rule) {
                let hosts = lists::hosts(&rule.pattern.on_every_port());
                permissions
                    .allow
                    .extend(hosts.iter().map(|host| web_fetch_rule(host)));
            }
        }
        if !asked.is_empty() {
            let asked = Region::any_of(asked).minus(&self.reached);
            cx.limit(Direction::Narrower, ASKED, Loss::connect(asked).for_tools());
        }
    }

    /// Returns false if only removing the tool can say this deny.
    fn deny(
        &self,
        cx: &mut Lowering,
        deny: &Rule<HostPattern>,
        permissions: &mut Permissions,
    ) -> bool {
        let every_port = deny.pattern.on_every_port();
        if deny.pattern.port.is_none() || !self.hosts.overlaps_an_allow(&every_port) {
            if every_port.hosts == Hosts::Any {
                return false;
            }
            for host in lists::hosts(&every_port) {
                permissions.deny.insert(web_fetch_rule(&host));
            }
            return true;
        }
        let mut allows = self.hosts.allow.touching(&every_port);
        if allows.all(|allow| allow.pattern.port.is_some()) {
            return true;
        }
        let narrower = Form {
            detail: "WebFetch cannot be kept from one port, so the tool is removed; Bash is exact",
            loss: Loss::connect(Region::everything()).for_tools(),
        };
        let wider = Form {
            detail: "WebFetch reaches the denied port",
            loss: Loss::connect(Region::from(deny).and(&self.reached)).for_tools(),
        };
        cx.widens(GapKind::HOST_PORT, &[&deny.origin], narrower, wider)
    }

    /// Only a deny keeps the tool from a host of its own, and that would close every port to Bash.
    fn deny_built_in(&self, cx: &mut Lowering, permissions: &mut Permissions) {
        let mut open_in_part = Vec::new();
        for host in built_in::web_fetch_hosts() {
            let mut denies = self.hosts.deny.iter();
            if denies.any(|deny| deny.pattern.contains(&host)) {
                continue;
            }
            if !self.hosts.overlaps_an_allow(&host) {
                permissions.deny.insert(web_fetch_rule(&host.to_string()));
            } else if !self.is_allowed_whole(&host) {
                open_in_part.push(host);
            }
        }
        cx.limit(
            Direction::Wider,
            "WebFetch has documentation hosts of its own: those that are known are denied unless \
             the policy allows one of their ports, and another version of Claude Code may have \
             more",
            Loss::connect(Region::any_of(&open_in_part)).for_tools(),
        );
    }

    fn is_allowed_whole(&self, hosts: &HostPattern) -> bool {
        let mut allows = self.hosts.allow.touching(hosts);
        allows.any(|allow| allow.pattern.contains(hosts))
    }

    /// Whether an allow stands for every port of its host, as a WebFetch rule must.
    fn opens_every_port(&self, cx: &mut Lowering, allow: &Rule<HostPattern>) -> bool {
        if allow.pattern.port.is_none() {
            return true;
        }
        let every_port = allow.pattern.on_every_port();
        if self.is_allowed_whole(&every_port) {
            return false;
        }
        let narrower = Form {
            detail: "WebFetch cannot be limited to one port, so it gets no allow; Bash is exact",
            loss: Loss::connect(Region::from(allow).minus(&self.reached)).for_tools(),
        };
        let wider = Form {
            detail: "Bash and WebFetch reach the host on every port",
            loss: Loss::connect(Region::of(&every_port).minus(&self.denied))
                .for_commands_and_tools(),
        };
        cx.widens(GapKind::HOST_PORT, &[&allow.origin], narrower, wider)
    }
}

fn web_fetch_rule(host: &str) -> String {
    match host {
        "*" => "WebFetch".to_owned(),
        _ => format!("WebFetch(domain:{host})"),
    }
}
