//! Seeded policies of nested rules, probed everywhere. bwrap must be exact. The others must never be
//! wider, and narrower only with a gap that says so. `FENCEC_TEST_POLICIES` asks for more of them.

use crate::common::{Dice, World};
use crate::enforcer::Enforcer;
use crate::probe::lay_out;

under_each_tool!(plain_rules, wildcard_rules);

const STARTS: [&str; 2] = [".", "~"];
const NAMES: [&str; 2] = ["a", "b"];

pub fn path(dice: &mut Dice, has_wildcards: bool, may_recurse: bool) -> String {
    let mut path = dice.pick(&STARTS).to_owned();
    for _ in 0..=dice.below(3) {
        let wild: &[&str] = if may_recurse {
            &["*", "?", "b*", "**"]
        } else {
            &["*", "?", "b*"]
        };
        // A wildcard at the top of home would match the workspace and the tools' own folders.
        let is_wild = has_wildcards && path != "~" && dice.below(3) == 0;
        path = format!("{path}/{}", dice.pick(if is_wild { wild } else { &NAMES }));
    }
    // Likewise one at the top of the workspace would match .git.
    path.replace("./*", "./?") + dice.pick(&["", "", "", "/f"])
}

pub fn policy(dice: &mut Dice, has_wildcards: bool) -> String {
    let mut text = format!(
        "{}\n{}\n",
        dice.pick(&["", "", "mode strict"]),
        dice.pick(&["prompts keep", "prompts never"])
    );
    for _ in 0..2 + dice.below(7) {
        let (section, verdict) = (
            dice.pick(&["reads", "writes"]),
            dice.pick(&["allow", "deny"]),
        );
        let path = path(dice, has_wildcards, verdict == "deny");
        let has_exception = verdict == "deny" && !path.ends_with("/f") && dice.below(4) == 0;
        let except = if has_exception {
            format!(" except \"{path}/{}\"", dice.pick(&NAMES))
        } else {
            String::new()
        };
        text += &format!("{section} {{ {verdict} \"{path}\"{except} }}\n");
    }
    text
}

pub fn probes() -> Vec<String> {
    let mut folders: Vec<String> = STARTS.map(str::to_owned).into();
    for at in 0..14 {
        folders.extend(NAMES.map(|name| format!("{}/{name}", folders[at])));
    }
    folders
        .iter()
        .flat_map(|folder| ["read", "write"].map(|action| format!("{action} {folder}/f")))
        .collect()
}

fn compare(enforcer: Enforcer, has_wildcards: bool) {
    let usual = match enforcer {
        Enforcer::Srt => 1,
        Enforcer::Claude(_) => 2,
        _ => 5,
    };
    let count = std::env::var("FENCEC_TEST_POLICIES").map_or(usual, |count| count.parse().unwrap());
    let probes = probes();
    let probes: Vec<&str> = probes.iter().map(String::as_str).collect();
    let mut faults = Vec::new();
    for seed in 0..count {
        let policy = policy(&mut Dice(seed), has_wildcards);
        let mut world = World::with(&policy);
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
        let allowed = world.explain(&[], &probes);
        let mut lab = enforcer.install(&world, &[]);
        let mut observed = vec![(
            "commands",
            lab.observe(&probes)
                .into_iter()
                .map(|succeeded| (succeeded, false))
                .collect::<Vec<_>>(),
        )];
        observed.extend(
            matches!(enforcer, Enforcer::Claude(_)).then(|| ("tools", lab.observe_tools(&probes))),
        );
        let may_be_narrower = !enforcer.is_exact() && lab.has_gap("narrower");
        for (who, outcomes) in observed {
            let is_wrong =
                |((_, allowed), (succeeded, asked)): &((&&str, &bool), (bool, bool))| match allowed
                {
                    true => !(*succeeded || *asked || may_be_narrower),
                    false => *succeeded,
                };
            let wrong = probes.iter().zip(&allowed).zip(outcomes).filter(is_wrong);
            let wrong: Vec<_> = wrong
                .map(|((probe, allowed), _)| {
                    format!("{} {probe}", if *allowed { "lost" } else { "WIDER" })
                })
                .collect();
            faults.extend(
                (!wrong.is_empty())
                    .then(|| format!("seed {seed}, {enforcer:?}, {who}: {wrong:?}\n{policy}")),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn plain_rules(enforcer: Enforcer) {
    compare(enforcer, false);
}

fn wildcard_rules(enforcer: Enforcer) {
    compare(enforcer, true);
}
