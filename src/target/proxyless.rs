//! What `run` loses for want of a proxy.

use super::gaps::Lowering;
use super::{Gap, Options, Survey};
use crate::machine::Machine;
use crate::pattern::HostPattern;
use crate::policy::{Bound, GapKind, Target};

const NO_NETWORK: &str = "`run` has no proxy to tell hosts apart, so there is no network";

/// All are narrower: no `tolerate` makes `run` open the network for a host list.
pub fn gaps_without_proxy(target: Target, bound: &Bound, machine: &dyn Machine) -> Vec<Gap> {
    let survey = Survey::default();
    let mut cx = Lowering::new(target, bound, &survey, machine, Options::default());
    if !cx.is_network_open() {
        let allows = cx.allowed_hosts();
        if allows.iter().any(|allow| allow.pattern == HostPattern::ANY) {
            let denies = bound.hosts.list().iter().filter(|rule| rule.denies());
            denies.for_each(|deny| cx.narrower(GapKind::HostDeny, &deny.origin, NO_NETWORK));
        } else {
            allows.iter().for_each(|allow| cx.narrower(GapKind::HostList, &allow.origin, NO_NETWORK));
        }
        for listen in bound.listens.iter().filter(|_| target == Target::Bwrap) {
            cx.narrower(
                GapKind::Listen,
                &listen.origin,
                "`run` has no proxy, so the machine cannot reach a port inside",
            );
        }
    }
    for mask in &bound.masks {
        cx.narrower(GapKind::Mask, &mask.origin, "`run` has no proxy to mask a variable, so it is dropped");
    }
    cx.into_gaps()
}
