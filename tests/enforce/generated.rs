//! Generated policies of nested rules, probed everywhere. bwrap must be exact. The others must
//! never be wider, and narrower only inside a reported loss.

use crate::common::World;
use crate::common::random::{how_many, samples};
use crate::enforcer::Enforcer;
use crate::policies::{Wildcards, policy, probes};
use crate::probe::{Outcome, all_succeed_without_a_sandbox, lay_out};

under_each_tool!(plain_rules, wildcard_rules);

fn compare(enforcer: Enforcer, wildcards: Wildcards) {
    let usual = match enforcer {
        Enforcer::Srt => 1,
        Enforcer::Claude(_) => 2,
        _ => 5,
    };
    let probes = probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    all_succeed_without_a_sandbox(&probes);
    let mut report = String::new();
    for policy in samples(0, how_many(usual), policy(wildcards)) {
        let faults = faults(enforcer, &policy, &probes);
        if !faults.is_empty() {
            report += &format!("{enforcer:?}: {faults:?}\n{policy}\n");
        }
    }
    assert!(report.is_empty(), "{report}");
}

fn faults(enforcer: Enforcer, policy: &str, probes: &[&str]) -> Vec<String> {
    let mut world = World::with(policy);
    lay_out(&mut world, probes);
    let allowed = world.explain(&[], probes);
    let mut lab = enforcer.install(&world, &[]);

    let of_commands = lab.observe(probes).into_iter().map(Outcome::unasked);
    let mut observed = vec![("commands", of_commands.collect())];
    if matches!(enforcer, Enforcer::Claude(_)) {
        observed.push(("tools", lab.observe_tools(probes)));
    }
    let mut faults = Vec::new();
    for (via, outcomes) in observed {
        let promised = if enforcer.is_exact() {
            allowed.clone()
        } else {
            lab.predicted(via, probes)
        };
        for (index, Outcome { succeeded, asked }) in outcomes.into_iter().enumerate() {
            let probe = probes[index];
            if succeeded && !allowed[index] {
                faults.push(format!("{via}: WIDER {probe}"));
            } else if allowed[index] && promised[index] && !(succeeded || asked) {
                faults.push(format!("{via}: lost {probe}"));
            }
        }
    }
    faults
}

fn plain_rules(enforcer: Enforcer) {
    compare(enforcer, Wildcards::Without);
}

fn wildcard_rules(enforcer: Enforcer) {
    compare(enforcer, Wildcards::With);
}
