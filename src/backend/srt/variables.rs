//! The environment. srt can drop a variable, and fencec has it do no more.

use std::collections::BTreeSet;

use crate::backend::lists::variables::{NEEDED, Variable, exactly_named, withheld};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, Loss};
use crate::bind::Provision;
use crate::pattern::Wildcard;
use crate::policy::{Mask, Set};

const SET_BY_SRT: [&str; 9] = [
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "TMPDIR",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

pub fn lower(cx: &mut Lowering) -> BTreeSet<Variable> {
    cx.limit(
        Direction::Narrower,
        "srt sets the proxy variables, and `TMPDIR` to /tmp/claude, which it does not make",
        Loss::see(exactly_named(SET_BY_SRT)),
    );
    for set in &cx.bound.sets {
        report_set(cx, set);
    }
    for mask in &cx.bound.masks {
        report_mask(cx, mask);
    }
    withheld(cx, |_| false)
}

fn report_set(cx: &mut Lowering, set: &Set<String>) {
    let value = Loss::provisions([Provision::Set {
        name: set.name.clone(),
        value: set.value.clone(),
    }]);
    if NEEDED.contains(&set.name.as_str()) {
        let detail = "srt cannot set a variable, and this one keeps its inherited value";
        let inherited = Loss::see(&Wildcard::literal(&set.name));
        cx.wider(GapKind::ENV_SET, &set.origin, detail, inherited);
        cx.always_narrower(GapKind::ENV_SET, &set.origin, detail, value);
    } else {
        let detail = "srt cannot set a variable, so it is dropped instead";
        cx.narrower(GapKind::ENV_SET, &set.origin, detail, value);
    }
}

fn report_mask(cx: &mut Lowering, mask: &Mask) {
    let uses = mask.hosts.iter().map(|host| Provision::Mask {
        name: mask.name.clone(),
        host: host.clone(),
    });
    cx.narrower(
        GapKind::MASK,
        &mask.origin,
        "fencec does not mask through srt, so the variable is dropped",
        Loss::provisions(uses),
    );
}
