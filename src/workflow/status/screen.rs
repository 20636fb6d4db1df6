//! The postures on one screen: the first in full, and each other by what differs from it.

use std::collections::BTreeSet;

use super::places::Place;
use super::posture::{Lists, Loss, Modes, Posture, Rails};
use crate::diagnostic::printable;

#[derive(PartialEq)]
struct Block {
    label: &'static str,
    lines: Vec<String>,
}

pub fn print(files: &[String], workspace: &str, postures: &[Posture]) -> String {
    let mut lines = vec![
        format!("files      {}", files.join(", ")),
        format!("workspace  {workspace}"),
    ];
    let first = postures.first().map(blocks).unwrap_or_default();
    for (index, posture) in postures.iter().enumerate() {
        let name = posture
            .agent
            .as_ref()
            .map_or("top level".to_owned(), |name| format!("agent {name}"));
        lines.push(String::new());
        if posture.is_unconfined {
            lines.push(format!("{name}: NO SANDBOX, everything is allowed"));
        } else if index == 0 {
            lines.push(name);
            lines.extend(first.iter().flat_map(Block::labelled));
        } else {
            lines.push(format!("{name}: as above, but for"));
            for mut block in blocks(posture)
                .into_iter()
                .filter(|block| !first.contains(block))
            {
                if block.lines.is_empty() {
                    block.lines.push("none".to_owned());
                }
                lines.extend(block.labelled());
            }
        }
    }
    lines.extend(baseline(postures));
    lines
        .iter()
        .map(|line| printable(line.trim_end()) + "\n")
        .collect()
}

impl Block {
    fn labelled(&self) -> impl Iterator<Item = String> {
        let labels = [self.label].into_iter().chain(std::iter::repeat(""));
        labels
            .zip(&self.lines)
            .map(|(label, line)| format!("  {label:9}{line}"))
    }
}

/// Each limit once, for all agents.
fn baseline(postures: &[Posture]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut seen = BTreeSet::new();
    for losses in postures
        .iter()
        .filter_map(|posture| posture.target.as_ref())
    {
        if lines.is_empty() {
            lines = vec![String::new(), format!("baseline of {}", losses.name)];
        }
        let new = losses.baseline.iter().filter(|limit| seen.insert(*limit));
        lines.extend(new.map(|limit| format!("  - {limit}")));
    }
    lines
}

fn blocks(posture: &Posture) -> Vec<Block> {
    let Modes {
        mode,
        hosts,
        env,
        prompts,
        ..
    } = posture.modes;
    let all = [
        (
            "modes",
            vec![format!(
                "mode {mode}, hosts {hosts}, env {env}, prompts {prompts}"
            )],
        ),
        ("paths", tree(&posture.paths)),
        (
            "hosts",
            [both(&posture.hosts), listing("listen ", &posture.listen)].concat(),
        ),
        (
            "env",
            [
                both(&posture.env),
                listing("set ", &posture.set),
                listing("mask ", &posture.masked),
            ]
            .concat(),
        ),
        ("sockets", both(&posture.sockets)),
        ("services", both(&posture.services)),
        ("requests", both(&posture.requests)),
        ("commands", rails(&posture.commands)),
        ("tools", rails(&posture.tools)),
        ("granted", listing("", &posture.grants)),
        ("closed", listing("", &posture.closed)),
        (
            "git",
            listing(
                "`run` records tracking branches and new remotes in ",
                posture.git_settings.as_slice(),
            ),
        ),
        (
            "gaps",
            posture
                .target
                .as_ref()
                .map(|losses| gaps(&losses.gaps))
                .unwrap_or_default(),
        ),
    ];
    all.into_iter()
        .map(|(label, lines)| Block { label, lines })
        .collect()
}

/// One line, or none if there are no names.
fn listing(start: &str, names: &[String]) -> Vec<String> {
    if names.is_empty() {
        Vec::new()
    } else {
        vec![format!("{start}{}", names.join(", "))]
    }
}

fn both(lists: &Lists) -> Vec<String> {
    [
        listing("allow ", &lists.allow),
        listing("deny ", &lists.deny),
    ]
    .concat()
}

fn rails(Rails { allow, ask, deny }: &Rails) -> Vec<String> {
    [
        listing("allow ", allow),
        listing("ask ", ask),
        listing("deny ", deny),
    ]
    .concat()
}

fn tree(places: &[Place]) -> Vec<String> {
    let shown = places.iter().filter(|place| !place.built_in);
    aligned(shown.map(|place| {
        let except = listing(" except ", &place.except).concat();
        (
            "  ".repeat(place.depth) + &place.path,
            format!("{}{except}", place.access),
        )
    }))
}

fn gaps(gaps: &[Loss]) -> Vec<String> {
    let mut rows = Vec::new();
    for gap in gaps {
        let tolerated = if gap.tolerated { ", tolerated" } else { "" };
        let cause = format!("{} {}{tolerated}: {}", gap.direction, gap.kind, gap.detail);
        match &gap.example {
            Some(example) => {
                rows.extend([(gap.rule.clone(), example.clone()), (String::new(), cause)])
            }
            None => rows.push((gap.rule.clone(), cause)),
        }
    }
    aligned(rows.into_iter())
}

/// In two columns.
fn aligned(rows: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let width = rows
        .iter()
        .map(|(left, _)| left.chars().count())
        .max()
        .unwrap_or(0);
    rows.iter()
        .map(|(left, right)| format!("{left:width$}  {right}"))
        .collect()
}
