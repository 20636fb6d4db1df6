//! Generated input that is the same on every machine and in every run.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::common::example;

/// The first `count` values for this seed. A fault is not shrunk, since most tests start slow
/// tools.
pub fn samples<S: Strategy>(seed: u64, count: usize, strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    });
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

/// How many policies to try. `FENCEC_TEST_POLICIES` asks for more.
pub fn how_many(usual: usize) -> usize {
    std::env::var("FENCEC_TEST_POLICIES").map_or(usual, |count| count.parse().unwrap())
}

/// One of `words`. A word that stands twice is twice as likely.
pub fn one_of(words: &[&'static str]) -> impl Strategy<Value = &'static str> + Clone + use<> {
    select(words.to_vec())
}

#[derive(Debug)]
pub struct Damaged {
    pub text: String,
    /// The bytes of the last piece that was put in.
    pub last_piece: std::ops::Range<usize>,
}

/// One of the examples, with up to `most` characters replaced by `pieces`.
pub fn damaged(
    examples: &[&'static str],
    pieces: &[&'static str],
    most: usize,
) -> impl Strategy<Value = Damaged> + use<> {
    let edits = vec((any::<Index>(), one_of(pieces)), 1..=most);
    (one_of(examples), edits).prop_map(|(name, edits)| {
        let mut parts: Vec<String> = example(name).chars().map(String::from).collect();
        let mut at = 0;
        for (place, piece) in edits {
            at = place.index(parts.len());
            parts[at] = piece.to_owned();
        }
        let start = parts[..at].concat().len();
        Damaged {
            text: parts.concat(),
            last_piece: start..start + parts[at].len(),
        }
    })
}
