//! `explain --target bwrap` predicts what the script does, for generated policies with agents and owners.
//! `FENCEC_TEST_POLICIES` asks for more of them.

use crate::common::{Dice, World};
use crate::enforcer::Enforcer;
use crate::generated::{policy, probes};
use crate::probe::lay_out;

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn generated_policies_are_predicted_under_bwrap() {
    let probes = probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    for seed in 0..std::env::var("FENCEC_TEST_POLICIES").map_or(6, |count| count.parse().unwrap()) {
        let mut dice = Dice(seed);
        let mut rules = |most| {
            policy(&mut dice, true)
                .lines()
                .skip(2)
                .take(most)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let (owner, agent) = (rules(seed as usize % 3), rules(2));
        let text = format!("{}agent x {{\n{agent}\n}}\n", policy(&mut dice, true));
        let mut world = World::with(&text);
        world.file("~/.config/fencec/owner.fence", &owner);
        lay_out(&mut world, &probes);
        if seed == 0 {
            assert!(
                Enforcer::Nothing
                    .install(&world, &[])
                    .observe(&probes)
                    .iter()
                    .all(|succeeded| *succeeded)
            );
        }
        let observed = Enforcer::Script
            .install(&world, &["--agent=x"])
            .observe(&probes);
        assert_eq!(
            observed,
            world.explain(&["--agent=x", "--target=bwrap"], &probes),
            "seed {seed}\n{owner}\n---\n{text}"
        );
        assert_eq!(
            observed,
            world.explain(&["--agent=x"], &probes),
            "seed {seed}\n{owner}\n---\n{text}"
        );
    }
}
