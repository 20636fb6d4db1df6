//! Strategies for policies and settings over one small tree, and the probes that cover that tree.

use std::ops::RangeInclusive;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;

use crate::common::random::one_of;

const STARTS: [&str; 2] = [".", "~"];
const NAMES: [&str; 2] = ["a", "b"];

/// The segments of paths. One that stands twice is twice as likely.
pub type Segments = &'static [&'static str];
pub const PLAIN: Segments = &NAMES;
pub const WILD: Segments = &["a", "a", "a", "b", "b", "b", "*", "?", "b*"];
pub const ANY_DEPTH: Segments = &["a", "a", "a", "a", "b", "b", "b", "b", "*", "?", "b*", "**"];
/// For a tool's own settings.
pub const GLOBS: Segments = &["a", "b", "a", "b", "?", "**/b"];

/// Reads and writes a file in each folder, down to the third level.
pub fn probes() -> Vec<String> {
    let mut probes = Vec::new();
    let mut level: Vec<String> = STARTS.map(str::to_owned).into();
    for _ in 0..=3 {
        let mut deeper = Vec::new();
        for folder in level {
            probes.extend([format!("read {folder}/f"), format!("write {folder}/f")]);
            deeper.extend(NAMES.map(|name| format!("{folder}/{name}")));
        }
        level = deeper;
    }
    probes
}

pub fn path(segments: Segments) -> impl Strategy<Value = String> {
    // A wildcard at the top of home would match the workspace and the tools' own folders.
    let top = prop_oneof![(Just("."), one_of(segments)), (Just("~"), one_of(&NAMES))];
    let deeper = vec(one_of(segments), 0..=2);
    (top, deeper, one_of(&["", "", "", "/f"])).prop_map(|((start, first), deeper, file)| {
        let path = [vec![start, first], deeper].concat().join("/");
        // Likewise a star at the top of the workspace would match .git.
        path.replace("./*", "./?") + file
    })
}

#[derive(Clone, Copy, Debug)]
pub enum Wildcards {
    Without,
    With,
}

pub fn allow(wildcards: Wildcards) -> impl Strategy<Value = String> {
    let segments = match wildcards {
        Wildcards::Without => PLAIN,
        Wildcards::With => WILD,
    };
    (one_of(&["reads", "writes"]), path(segments))
        .prop_map(|(section, path)| format!("{section} {{ allow \"{path}\" }}\n"))
}

pub fn deny(wildcards: Wildcards) -> impl Strategy<Value = String> {
    let segments = match wildcards {
        Wildcards::Without => PLAIN,
        Wildcards::With => ANY_DEPTH,
    };
    let parts = (
        one_of(&["reads", "writes"]),
        path(segments),
        weighted(0.25, one_of(&NAMES)),
    );
    parts.prop_map(|(section, path, exception)| match exception {
        Some(name) if !path.ends_with("/f") => {
            format!("{section} {{ deny \"{path}\" except \"{path}/{name}\" }}\n")
        }
        _ => format!("{section} {{ deny \"{path}\" }}\n"),
    })
}

pub fn rules(wildcards: Wildcards, count: RangeInclusive<usize>) -> impl Strategy<Value = String> {
    vec(prop_oneof![allow(wildcards), deny(wildcards)], count).prop_map(|rules| rules.concat())
}

pub fn policy(wildcards: Wildcards) -> impl Strategy<Value = String> {
    let mode = one_of(&["", "", "mode strict"]);
    let prompts = one_of(&["prompts keep", "prompts never"]);
    (mode, prompts, rules(wildcards, 2..=8))
        .prop_map(|(mode, prompts, rules)| format!("{mode}\n{prompts}\n{rules}"))
}

/// With wildcards or without.
pub fn any_policy() -> impl Strategy<Value = String> {
    prop_oneof![policy(Wildcards::Without), policy(Wildcards::With)]
}

/// A list in a tool's own settings.
pub fn paths(
    starts: Segments,
    segments: Segments,
    count: RangeInclusive<usize>,
) -> impl Strategy<Value = Vec<String>> {
    let path = (one_of(starts), vec(one_of(segments), 0..=2))
        .prop_map(|(start, deeper)| [vec![start], deeper].concat().join("/"));
    vec(path, count)
}
