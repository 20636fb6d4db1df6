//! The comparison against brute force, on seeded lists over a small universe.

use std::borrow::Borrow;

use super::*;
use crate::pattern::{AbsPath, Case, CharSet, Endpoint, PathPattern, Token};
use crate::policy::{Origin, Role, Verdict};

/// A linear congruential generator: the same lists on every machine.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }
}

fn rule<P>(verdict: Verdict, pattern: P) -> Rule<P> {
    Rule::new(verdict, pattern, &Origin::built_in(Role::Default, ""))
}

/// A list, and either another or the same with one rule dropped or two swapped.
fn lists<P: Pattern>(
    dice: &mut Dice,
    all: &P,
    case: Case,
    pattern: impl Fn(&mut Dice) -> P,
) -> [Rules<P>; 2] {
    let mut list = || -> Vec<Rule<P>> {
        let one = |dice: &mut Dice| {
            let except: Vec<P> = (0..dice.below(6).saturating_sub(3))
                .map(|_| pattern(dice))
                .collect();
            rule(
                [Verdict::Allow, Verdict::Deny][dice.below(2)],
                pattern(dice),
            )
            .excepting(&except)
        };
        (0..2 + dice.below(5)).map(|_| one(dice)).collect()
    };
    let (left, mut right) = (list(), list());
    let at = dice.below(left.len() - 1);
    match dice.below(3) {
        0 => right = [&left[..at], &left[at + 1..]].concat(),
        1 => {
            right = [
                &left[..at],
                &[left[at + 1].clone(), left[at].clone()],
                &left[at + 2..],
            ]
            .concat()
        }
        _ => {}
    }
    [left, right].map(|list| Rules::new(list, rule(Verdict::Deny, all.clone()), case))
}

/// Each example is real, and each direction in which brute force finds a difference has one.
fn agrees<P: Compare + std::fmt::Debug>(
    [left, right]: &[Rules<P>; 2],
    universe: &[&P::Subject],
) -> bool {
    let found = P::compare(left, right).unwrap();
    for difference in &found {
        let example = difference.example.borrow();
        assert!(
            std::ptr::eq(left.decide(example), difference.left)
                && std::ptr::eq(right.decide(example), difference.right),
            "{left:?} {right:?}"
        );
    }
    for subject in universe
        .iter()
        .filter(|subject| left.decide(subject).verdict != right.decide(subject).verdict)
    {
        assert!(
            found
                .iter()
                .any(|difference| difference.left.verdict == left.decide(subject).verdict),
            "{left:?} {right:?}"
        );
    }
    found.is_empty()
}

fn glob(text: &str, case: Case) -> Glob {
    Glob::new(
        &AbsPath::root(),
        &PathPattern::parse(text, false).unwrap()[0].segments,
        case,
    )
}

fn sequences(pieces: &[&str], longest: usize) -> Vec<String> {
    let mut all = vec![String::new()];
    for at in 0..(0..longest as u32)
        .map(|length| pieces.len().pow(length))
        .sum()
    {
        all.extend(
            pieces
                .iter()
                .map(|piece| format!("{}{piece}", all[at]))
                .collect::<Vec<_>>(),
        );
    }
    all
}

#[test]
fn paths_agree_with_brute_force() {
    let universe: Vec<_> = sequences(&["/a", "/x", "/ax", "/A", "/bb"], 4)
        .iter()
        .map(|text| AbsPath::new(text))
        .collect();
    let mut equal = 0;
    for seed in 0..600 {
        let case = if seed % 4 == 0 {
            Case::Ignored
        } else {
            Case::Sensitive
        };
        let pattern = |dice: &mut Dice| {
            let names = (0..=dice.below(3)).map(|_| {
                format!(
                    "/{}",
                    dice.pick(&["a", "a", "x", "ax", "A", "*", "?", "a*", "*x", "??*", "**"])
                )
            });
            glob(&names.collect::<String>(), case)
        };
        equal += usize::from(agrees(
            &lists(&mut Dice(seed), &glob("/", case), case, pattern),
            &universe.iter().collect::<Vec<_>>(),
        ));
    }
    assert!((100..500).contains(&equal), "{equal}");
}

#[test]
fn leaving_out_the_baseline_hides_no_other_difference() {
    let universe: Vec<_> = sequences(&["/a", "/x", "/ax", "/bb"], 4)
        .iter()
        .map(|text| AbsPath::new(text))
        .collect();
    for seed in 0..1500 {
        let pattern = |dice: &mut Dice| {
            let names = (0..=dice.below(3))
                .map(|_| format!("/{}", dice.pick(&["a", "x", "ax", "*", "a*", "**", "**"])));
            glob(&names.collect::<String>(), Case::Sensitive)
        };
        let mut dice = Dice(seed);
        let [left, right] = lists(
            &mut dice,
            &glob("/", Case::Sensitive),
            Case::Sensitive,
            pattern,
        )
        .map(|rules| {
            let role = |dice: &mut Dice| {
                if dice.below(3) == 0 {
                    Role::Baseline
                } else {
                    Role::Default
                }
            };
            let list = rules.list().iter().map(|own| Rule {
                origin: Origin::built_in(role(&mut dice), ""),
                ..own.clone()
            });
            Rules::new(list.collect(), rules.fallback().clone(), rules.case())
        });
        let found = Glob::compare_beyond_baseline(&left, &right).unwrap();
        assert!(
            found
                .iter()
                .all(|found| !is_baseline(found.left) && !is_baseline(found.right))
        );
        for [a, b] in universe
            .iter()
            .map(|path| [left.decide(path), right.decide(path)])
        {
            let counts = a.verdict != b.verdict && !is_baseline(a) && !is_baseline(b);
            assert!(
                !counts || found.iter().any(|found| found.left.verdict == a.verdict),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn names_agree_with_brute_force() {
    let universe = sequences(&["A", "x", "c"], 5);
    for seed in 0..600 {
        let pattern = |dice: &mut Dice| {
            Wildcard::variable(
                &(0..=dice.below(4))
                    .map(|_| dice.pick(&["A", "x", "*"]))
                    .collect::<String>(),
            )
            .unwrap()
        };
        agrees(
            &lists(&mut Dice(seed), &Wildcard::any(), Case::Sensitive, pattern),
            &universe[1..].iter().map(String::as_str).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn hosts_agree_with_brute_force() {
    let names = sequences(&["a.", "x.", "c."], 3)
        .into_iter()
        .map(|start| start + "example")
        .chain(["other".to_owned(), "localhost".to_owned()]);
    let universe: Vec<_> = names
        .flat_map(|name| {
            [80, 443, 7].map(|port| Endpoint::parse(&format!("{name}:{port}")).unwrap())
        })
        .collect();
    for seed in 0..600 {
        let pattern = |dice: &mut Dice| {
            let host = dice.pick(&[
                "**",
                "example",
                "*.example",
                "a.example",
                "x.example",
                "*.a.example",
                "*.x.example",
                "x.a.example",
                "localhost",
            ]);
            HostPattern::parse(&format!("{host}{}", dice.pick(&["", "", ":80", ":443"])))
                .unwrap()
                .remove(0)
        };
        agrees(
            &lists(&mut Dice(seed), &HostPattern::ANY, Case::Sensitive, pattern),
            &universe.iter().collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_difference_only_beyond_ascii_is_found() {
    let [any, ascii] = [Token::One, Token::Among(CharSet::new(|_| true, false))].map(|token| {
        let deny = rule(Verdict::Deny, Wildcard::new([token]));
        Rules::new(
            vec![deny],
            rule(Verdict::Allow, Wildcard::any()),
            Case::Sensitive,
        )
    });
    let found = Wildcard::compare(&any, &ascii).unwrap();
    assert!(
        matches!(&found[..], [only] if !only.example.is_ascii()),
        "{found:?}"
    );
}

fn denying(texts: impl Iterator<Item = String>) -> Rules<Glob> {
    let denies = texts
        .map(|text| rule(Verdict::Deny, glob(&text, Case::Sensitive)))
        .collect();
    Rules::new(
        denies,
        rule(Verdict::Allow, glob("/", Case::Sensitive)),
        Case::Sensitive,
    )
}

#[test]
fn many_ordinary_wildcards_stay_within_the_budget() {
    let secrets = |count| {
        denying((0..count).flat_map(|n| {
            [
                format!("/w/**/*secret{n}-*"),
                format!("/w/**/*.k{n}"),
                format!("/w/**/d{n}/f"),
            ]
        }))
    };
    assert_eq!(Glob::compare(&secrets(20), &secrets(20)).unwrap().len(), 0);
    assert_eq!(
        Glob::compare(&secrets(20), &secrets(19))
            .unwrap()
            .iter()
            .filter(|found| found.right.allows())
            .count(),
        3
    );
}

#[test]
fn past_the_budget_it_fails_and_does_not_pass() {
    let hard = denying([format!("/*a{}", "?".repeat(30))].into_iter());
    assert!(Glob::compare(&hard, &hard).is_err());
}
