//! `explain --target bwrap` predicts what the script does, for generated policies with agents and
//! owners.

use crate::common::World;
use crate::common::random::{how_many, samples};
use crate::enforcer::Enforcer;
use crate::policies::{Wildcards, policy, probes, rules};
use crate::probe::{all_succeed_without_a_sandbox, lay_out};

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn generated_policies_are_predicted_under_bwrap() {
    let probes = probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    all_succeed_without_a_sandbox(&probes);
    let layers = (
        rules(Wildcards::With, 0..=2),
        policy(Wildcards::With),
        rules(Wildcards::With, 2..=2),
    );
    for (owner, top, agent) in samples(1, how_many(6), layers) {
        let text = format!("{top}agent x {{\n{agent}}}\n");
        let mut world = World::with(&text);
        world.file("~/.config/fencec/owner.fence", &owner);
        lay_out(&mut world, &probes);
        let observed = Enforcer::Script
            .install(&world, &["--agent=x"])
            .observe(&probes);
        let predicted = world.explain(&["--agent=x", "--target=bwrap"], &probes);
        assert_eq!(observed, predicted, "{owner}---\n{text}");
        let allowed = world.explain(&["--agent=x"], &probes);
        assert_eq!(observed, allowed, "{owner}---\n{text}");
    }
}
