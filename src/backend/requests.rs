//! What a target does about the rules on requests that it cannot hold.

use std::borrow::Cow;
use std::sync::Arc;

use super::lowering::{Form, Lowering};
use super::{GapKind, Loss};
use crate::bind::Rules;
use crate::pattern::{Case, HostPattern, Pattern, RequestPattern, Segment};
use crate::policy::{Origin, Rule, Verdict};

impl<'a> Lowering<'a> {
    /// Those about hosts that the policy allows.
    pub fn request_denies(&self) -> Vec<&'a Rule<RequestPattern>> {
        if self.bound.requests.list().is_empty() {
            return Vec::new();
        }
        let allows = self.only_allowing(self.allowed_hosts());
        let denies = self.bound.requests.list().iter();
        denies
            .filter(|deny| allows.touching(&deny.pattern.hosts).next().is_some())
            .collect()
    }

    pub fn has_request_rules(&self, hosts: &HostPattern) -> bool {
        let mut denies = self.bound.requests.list().iter();
        denies.any(|deny| deny.pattern.hosts.overlaps(hosts))
    }

    /// For a target that tells no requests apart. It comes before all else about hosts.
    pub fn close_hosts_with_request_rules(&mut self) {
        let detail = "requests cannot be told apart, so the host is closed";
        self.close_hosts_of(&self.request_denies(), detail);
    }

    /// With a `tolerate wider`, a deny is left out instead.
    pub fn close_hosts_of(&mut self, denies: &[&Rule<RequestPattern>], detail: &'static str) {
        let mut closed = Vec::new();
        for &deny in denies {
            let hosts = deny.pattern.hosts.on_every_port();
            let narrower = Form {
                detail,
                loss: Loss::connect(&hosts).for_commands_and_tools(),
            };
            let wider = Form {
                detail: "the rule is left out, so every request reaches the host",
                loss: Loss::request(deny).for_commands_and_tools(),
            };
            let origin = as_written(&deny.origin);
            if !self.widens(GapKind::REQUESTS, &[&origin], narrower, wider) {
                closed.push(Rule::new(Verdict::Deny, hosts, &origin));
            }
        }
        if !closed.is_empty() {
            closed.extend_from_slice(self.hosts.list());
            let fallback = self.hosts.fallback().clone();
            self.hosts = Cow::Owned(Rules::new(closed, fallback, Case::Sensitive));
        }
    }
}

/// Whoever uses a preset with rules on requests must hear of their gaps, which are no baseline.
pub fn as_written(origin: &Origin) -> Arc<Origin> {
    Arc::new(Origin {
        is_written: true,
        ..origin.clone()
    })
}

/// The written path as a glob, and empty for every path. None if a name holds one of a glob's signs.
pub fn spell_path(pattern: &RequestPattern) -> Option<String> {
    let mut text = String::new();
    for segment in pattern.written_path().segments() {
        let spelt = match segment {
            Segment::Name(name) if name.contains('*') => return None,
            Segment::Name(name) => name,
            other => other.to_string(),
        };
        text.extend(["/", &spelt]);
    }
    let is_plain = |c: char| c.is_ascii_graphic() && !"[]{}?\\\"".contains(c);
    text.chars().all(is_plain).then_some(text)
}
