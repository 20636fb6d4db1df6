//! The postures on one screen: the first in full, and each other by what differs from it.

use std::collections::BTreeSet;

use super::posture::{Lists, Posture};
use crate::diagnostic::printable;
use crate::host::Layout;

/// Labelled blocks of lines.
type Blocks = Vec<(&'static str, Vec<String>)>;

pub fn screen(files: &[&str], layout: &Layout, postures: &[Posture]) -> String {
    let mut lines = vec![
        format!("files      {}", files.join(", ")),
        format!("workspace  {}", layout.workspace),
    ];
    let first = postures.first().map(blocks).unwrap_or_default();
    for (index, posture) in postures.iter().enumerate() {
        let name = posture
            .agent
            .as_ref()
            .map_or("top level".to_owned(), |name| format!("agent {name}"));
        lines.push(String::new());
        if posture.modes.get("sandbox") == Some(&"none") {
            lines.push(format!("{name}: NO SANDBOX, everything is allowed"));
            continue;
        }
        lines.push(if index == 0 {
            name
        } else {
            format!("{name}: as above, but for")
        });
        for (own, (label, above)) in blocks(posture).into_iter().map(|block| block.1).zip(&first) {
            let shown = if index > 0 && own == *above {
                Vec::new()
            } else if index > 0 && own.is_empty() {
                vec!["none".to_owned()]
            } else {
                own
            };
            lines.extend(
                shown
                    .iter()
                    .enumerate()
                    .map(|(at, line)| format!("  {:9}{line}", if at == 0 { label } else { "" })),
            );
        }
    }
    let targets = || {
        postures
            .iter()
            .filter_map(|posture| posture.target.as_ref())
    };
    let mut seen = BTreeSet::new();
    lines.extend(
        targets()
            .take(1)
            .flat_map(|target| [String::new(), format!("baseline of {}", target.name)]),
    );
    lines.extend(
        targets()
            .flat_map(|target| &target.baseline)
            .filter(|limit| seen.insert(*limit))
            .map(|limit| format!("  - {limit}")),
    );
    lines
        .iter()
        .map(|line| printable(line.trim_end()) + "\n")
        .collect()
}

fn blocks(posture: &Posture) -> Blocks {
    let named = |word: &str, names: &[String]| {
        (!names.is_empty()).then(|| format!("{word}{}", names.join(", ")))
    };
    let lists = |lists: &Lists| {
        named("allow ", &lists.allow)
            .into_iter()
            .chain(named("deny ", &lists.deny))
    };
    let mode = |name: &str| format!("{name} {}", posture.modes.get(name).unwrap_or(&""));
    let places: Vec<_> = posture
        .paths
        .iter()
        .filter(|place| !place.built_in)
        .collect();
    let width = places
        .iter()
        .map(|place| 2 * place.depth + place.path.chars().count())
        .max()
        .unwrap_or(0);
    let tree = places.iter().map(|place| {
        let except = named(" except ", &place.except).unwrap_or_default();
        format!(
            "{:width$}  {}{except}",
            "  ".repeat(place.depth) + &place.path,
            place.access
        )
    });
    let gaps = posture.target.iter().flat_map(|target| &target.gaps);
    let rule_width = gaps
        .clone()
        .map(|gap| gap.rule.chars().count())
        .max()
        .unwrap_or(0);
    let gaps = gaps.map(|gap| {
        format!(
            "{:rule_width$}  {} {}{}: {}",
            gap.rule,
            gap.direction,
            gap.kind,
            if gap.tolerated { ", tolerated" } else { "" },
            gap.detail
        )
    });
    vec![
        (
            "modes",
            vec![["mode", "hosts", "env", "prompts"].map(mode).join(", ")],
        ),
        ("paths", tree.collect()),
        (
            "hosts",
            lists(&posture.hosts)
                .chain(named("listen ", &posture.listen))
                .collect(),
        ),
        (
            "env",
            lists(&posture.env)
                .chain(named("set ", &posture.set))
                .chain(named("mask ", &posture.masked))
                .collect(),
        ),
        ("sockets", lists(&posture.sockets).collect()),
        ("services", lists(&posture.services).collect()),
        ("granted", named("", &posture.grants).into_iter().collect()),
        ("closed", named("", &posture.closed).into_iter().collect()),
        ("gaps", gaps.collect()),
    ]
}
