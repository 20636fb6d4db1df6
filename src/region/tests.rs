//! The search against brute force, on seeded regions over a small universe.

use std::borrow::Borrow;
use std::fmt::Debug;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::budget::Budget;
use super::{Entry, Region, Shape};
use crate::pattern::{
    AbsPath, Case, CharSet, Endpoint, Glob, HostPattern, PathPattern, Request, RequestPattern,
    Segment, Token, Wildcard,
};

/// A region as it was put together, so that brute force does not rest on `Region` itself.
#[derive(Clone, Debug)]
enum Recipe<P> {
    /// Each pattern with its exceptions and its answer, and the answer for the rest.
    List(Vec<(P, Vec<P>, bool)>, bool),
    Or(Box<Self>, Box<Self>),
    And(Box<Self>, Box<Self>),
    Minus(Box<Self>, Box<Self>),
    /// A list's entries, with other answers or none.
    Reanswered(Vec<(P, Vec<P>, bool)>, Vec<Option<bool>>, bool),
}

impl<P: Shape> Recipe<P> {
    fn region(&self) -> Region<P> {
        match self {
            Self::List(entries, otherwise) => {
                let entries = entries
                    .iter()
                    .map(|(pattern, except, answer)| Entry::new(pattern, except, *answer));
                Region::first_match(entries.collect(), *otherwise)
            }
            Self::Reanswered(entries, answers, otherwise) => {
                let list = Self::List(entries.clone(), false).region();
                list.with_answers(answers[..entries.len()].iter().copied(), *otherwise)
            }
            Self::Or(a, b) => a.region().or(&b.region()),
            Self::And(a, b) => a.region().and(&b.region()),
            Self::Minus(a, b) => a.region().minus(&b.region()),
        }
    }

    fn holds(&self, subject: &P::Subject) -> bool {
        match self {
            Self::List(entries, otherwise) => {
                let first = entries.iter().find(|(pattern, except, _)| {
                    pattern.matches(subject) && !except.iter().any(|except| except.matches(subject))
                });
                first.map_or(*otherwise, |(.., answer)| *answer)
            }
            Self::Reanswered(entries, answers, otherwise) => {
                let kept =
                    entries
                        .iter()
                        .zip(answers)
                        .filter_map(|((pattern, except, _), answer)| {
                            Some((pattern.clone(), except.clone(), (*answer)?))
                        });
                Self::List(kept.collect(), *otherwise).holds(subject)
            }
            Self::Or(a, b) => a.holds(subject) || b.holds(subject),
            Self::And(a, b) => a.holds(subject) && b.holds(subject),
            Self::Minus(a, b) => a.holds(subject) && !b.holds(subject),
        }
    }
}

/// Any mixture of lists, or a list minus itself with one entry dropped, as in a proof.
fn recipes<P: Shape + Debug>(patterns: BoxedStrategy<P>) -> impl Strategy<Value = Recipe<P>> {
    let exceptions = prop_oneof![3 => Just(Vec::new()), 1 => vec(patterns.clone(), 1..3)];
    let entries = vec((patterns, exceptions, any::<bool>()), 1..16).boxed();
    let list =
        (entries.clone(), any::<bool>()).prop_map(|(entries, rest)| Recipe::List(entries, rest));
    let reanswered = (
        entries.clone(),
        vec(any::<Option<bool>>(), 16),
        any::<bool>(),
    )
        .prop_map(|(entries, answers, rest)| Recipe::Reanswered(entries, answers, rest));
    let mixture = prop_oneof![list, reanswered].prop_recursive(3, 6, 2, |inner| {
        let operation = select(vec![
            Recipe::Or as fn(_, _) -> _,
            Recipe::And,
            Recipe::Minus,
            Recipe::Minus,
        ]);
        (operation, inner.clone(), inner)
            .prop_map(|(operation, a, b)| operation(a.into(), b.into()))
    });
    let nearly_empty =
        (entries, any::<bool>(), 0..16_usize).prop_map(|(entries, rest, dropped)| {
            let mut fewer = entries.clone();
            fewer.remove(dropped % entries.len());
            Recipe::Minus(
                Recipe::List(fewer, rest).into(),
                Recipe::List(entries, rest).into(),
            )
        });
    prop_oneof![mixture, nearly_empty]
}

/// Each example is real, and there is one wherever brute force finds one.
fn agrees_with_brute_force<P: Shape + Debug>(patterns: BoxedStrategy<P>, universe: &[&P::Subject]) {
    const CASES: usize = 600;
    let config = Config {
        cases: CASES as u32,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let empty = std::cell::Cell::new(0);
    let result = runner.run(&recipes(patterns), |recipe| {
        let region = recipe.region();
        prop_assert!(
            universe
                .iter()
                .all(|subject| region.holds(subject) == recipe.holds(subject))
        );
        match region.example().unwrap() {
            Some(example) => prop_assert!(recipe.holds(example.borrow()), "{example:?}"),
            None => {
                empty.set(empty.get() + 1);
                prop_assert!(!universe.iter().any(|subject| recipe.holds(subject)));
            }
        }
        Ok(())
    });
    result.unwrap();
    assert!(
        (CASES / 10..CASES * 9 / 10).contains(&empty.get()),
        "{} were empty",
        empty.get()
    );
}

fn glob(text: &str, case: Case) -> Glob {
    Glob::new(
        &AbsPath::root(),
        &PathPattern::parse(text, false).unwrap()[0].segments,
        case,
    )
}

/// Every text of up to `longest` pieces.
fn sequences(pieces: &[&str], longest: usize) -> Vec<String> {
    let mut all = vec![String::new()];
    let mut latest = all.clone();
    for _ in 0..longest {
        latest = latest
            .iter()
            .flat_map(|start| pieces.iter().map(move |piece| format!("{start}{piece}")))
            .collect();
        all.extend(latest.clone());
    }
    all
}

#[test]
fn paths_agree_with_brute_force() {
    let texts = sequences(&["/a", "/x", "/ax", "/A", "/.a"], 3);
    let universe: Vec<_> = texts.iter().map(|text| AbsPath::new(text)).collect();
    for case in [Case::Sensitive, Case::Ignored] {
        let names = select(vec![
            "/a", "/a", "/x", "/ax", "/A", "/*", "/?", "/a*", "/*x", "/??*", "/.*", "/**",
        ]);
        let globs = vec(names, 1..4).prop_map(move |names| glob(&names.concat(), case));
        agrees_with_brute_force(globs.boxed(), &Vec::from_iter(&universe));
    }
}

#[test]
fn paths_in_any_case_agree_with_brute_force() {
    let texts = sequences(&["/a", "/A", "/ax", "/aX", "/é", "/É"], 3);
    let universe: Vec<_> = texts.iter().map(|text| AbsPath::new(text)).collect();
    let names = select(vec!["/a", "/A", "/ax", "/é", "/É", "/*", "/a*", "/**"]);
    let globs = (vec(names, 1..4), any::<bool>()).prop_map(|(names, is_blind)| {
        let exact = glob(&names.concat(), Case::Sensitive);
        let blind = exact.in_any_case(&AbsPath::root());
        blind.filter(|_| is_blind).unwrap_or(exact)
    });
    agrees_with_brute_force(globs.boxed(), &Vec::from_iter(&universe));
}

#[test]
fn names_agree_with_brute_force() {
    let universe = sequences(&["A", "x", "c"], 4);
    let among = Token::Among(CharSet::of(['A', 'c']));
    let tokens = select(vec![
        Token::Char('A'),
        Token::Char('x'),
        Token::Many,
        Token::One,
        among,
    ]);
    let universe: Vec<&str> = universe[1..].iter().map(String::as_str).collect();
    agrees_with_brute_force(vec(tokens, 1..5).prop_map(Wildcard::new).boxed(), &universe);
}

#[test]
fn hosts_agree_with_brute_force() {
    let mut names: Vec<_> = sequences(&["a.", "x.", "c."], 3)
        .into_iter()
        .map(|start| start + "example")
        .collect();
    names.extend(["other".to_owned(), "localhost".to_owned()]);
    let endpoints = names
        .iter()
        .flat_map(|name| [80, 443, 7].map(|port| format!("{name}:{port}")));
    let universe: Vec<_> = endpoints
        .map(|text| Endpoint::parse(&text).unwrap())
        .collect();
    let hosts = vec![
        "**",
        "example",
        "*.example",
        "a.example",
        "x.example",
        "*.a.example",
        "*.x.example",
        "x.a.example",
        "localhost",
    ];
    let patterns = (select(hosts), select(vec!["", "", ":80", ":443"])).prop_map(|(host, port)| {
        HostPattern::parse(&format!("{host}{port}"))
            .unwrap()
            .remove(0)
    });
    agrees_with_brute_force(patterns.boxed(), &Vec::from_iter(&universe));
}

#[test]
fn requests_agree_with_brute_force() {
    let mut patterns = Vec::new();
    for method in ["*", "GET", "POST"] {
        for host in ["**", "a.test", "*.test", "a.test:80"] {
            for path in ["", "/a", "/**/b", "/*/a"] {
                let pattern = RequestPattern::parse(&format!("{method} {host}{path}")).unwrap();
                patterns.extend([pattern[0].in_any_case(), pattern[0].clone()]);
            }
        }
    }
    let mut universe = Vec::new();
    for method in ["GET", "POST", "PUT"] {
        for host in ["a.test", "a.test:80", "b.test", "example.com"] {
            for path in [
                "", "/a", "/A", "/b", "/c", "/a/a", "/a/b", "/c/A", "/B/a", "/c/a/b",
            ] {
                universe.push(Request::parse(&format!("{method} {host}{path}")).unwrap().0);
            }
        }
    }
    agrees_with_brute_force(select(patterns).boxed(), &Vec::from_iter(&universe));
}

#[test]
fn a_difference_only_beyond_ascii_is_found() {
    let any = Region::of(&Wildcard::new([Token::One]));
    let ascii = Region::of(&Wildcard::new([Token::Among(CharSet::new(
        |_| true,
        false,
    ))]));
    assert!(!any.minus(&ascii).example().unwrap().unwrap().is_ascii());
}

#[test]
fn no_path_has_a_dot_for_a_name() {
    let dot_and_one = Region::of(&glob("/.?", Case::Sensitive));
    let two_dots = Region::of(&glob("/?.", Case::Sensitive));
    assert_eq!(dot_and_one.and(&two_dots).example().unwrap(), None);
}

#[test]
fn a_variable_may_be_called_a_dot() {
    let starting =
        |rest: &[Token]| Region::of(&Wildcard::new([&[Token::Char('.')], rest].concat()));
    let alone = starting(&[Token::Many]).minus(&starting(&[Token::One, Token::Many]));
    assert_eq!(alone.example().unwrap().unwrap(), ".");
}

#[test]
fn two_stars_skip_any_number_of_names() {
    let region = |text| Region::of(&glob(text, Case::Sensitive));
    let deep = region("/?/?/?/b*").minus(&region("/**/b"));
    assert!(deep.example().unwrap().is_some());
    assert_eq!(deep.minus(&region("/**/b?*")).example().unwrap(), None);
}

/// The paths whose first name is one character that fits `token`.
fn one_character(token: Token, case: Case) -> Region<Glob> {
    let name = Segment::new(Wildcard::new([token]));
    Region::of(&Glob::new(&AbsPath::root(), &[name], case))
}

#[test]
fn the_one_character_that_no_set_holds_is_found() {
    let left_over = |missing: char, case| {
        let halves: [fn(u32) -> bool; 2] = [|code| code % 2 == 0, |code| code % 2 == 1];
        let mut rest = one_character(Token::One, case);
        for is_in_half in halves {
            let set = CharSet::new(|c| c != missing && is_in_half(c.into()), true);
            rest = rest.minus(&one_character(Token::Among(set), case));
        }
        rest.example().unwrap().map(|path| path.to_string())
    };
    for missing in ('\u{1}'..='\u{7f}').filter(|c| !['.', '/'].contains(c)) {
        assert_eq!(
            left_over(missing, Case::Sensitive),
            Some(format!("/{missing}"))
        );
    }
    assert_eq!(left_over('/', Case::Sensitive), None);
    assert_eq!(left_over('A', Case::Ignored), None);
}

#[test]
fn a_letter_beyond_ascii_has_two_cases() {
    let exact = glob("/é/é", Case::Sensitive);
    let any_case = exact.in_any_case(&AbsPath::root()).unwrap();
    let named = [exact, glob("/*/É", Case::Sensitive)];
    let rest = Region::of(&any_case).minus(&Region::any_of(&named));
    assert_eq!(rest.example().unwrap(), Some(AbsPath::new("/É/é")));
}

#[test]
fn an_accent_after_a_wildcard_is_kept_apart_from_it_or_the_search_gives_up() {
    let between = |texts: &[&str]| {
        let globs = Vec::from_iter(texts.iter().map(|text| glob(text, Case::Ignored)));
        Glob::example_between(&Vec::from_iter(&globs), &[], &mut Budget::for_patterns(0)).ok()
    };
    assert_eq!(
        between(&["/?\u{307}"]),
        Some(Some(AbsPath::new("/0\u{307}")))
    );
    assert_eq!(between(&["/?\u{307}", "/n?"]), None);
}

#[test]
fn a_host_is_found_beside_the_usual_example() {
    let hosts = |text| Region::of(&HostPattern::parse(text).unwrap()[0]);
    let example = |region: Region<HostPattern>| region.example().unwrap().unwrap().to_string();
    assert_eq!(example(hosts("**:80")), "x.example:80");
    assert_eq!(
        example(hosts("**:80").minus(&hosts("*.example"))),
        "x.xexample:80"
    );
}

#[test]
fn wildcards_are_counted_so_that_the_hardest_rules_are_named() {
    assert_eq!(glob("/a/**/b*c?/d", Case::Sensitive).wildcards(), 3);
    assert_eq!(
        RequestPattern::parse("GET a.test/*/a*").unwrap()[0].wildcards(),
        2
    );
}

fn secrets(count: usize) -> Region<Glob> {
    let entries = (0..count).map(|n| {
        let except = [glob(&format!("/w/**/*word{n}*.md"), Case::Sensitive)];
        Entry::new(
            &glob(&format!("/w/**/*word{n}*"), Case::Sensitive),
            &except,
            true,
        )
    });
    Region::first_match(entries.collect(), false)
}

#[test]
fn wildcards_with_exceptions_do_not_multiply() {
    assert_eq!(secrets(60).minus(&secrets(60)).example().unwrap(), None);
    let example = secrets(10).minus(&secrets(9)).example().unwrap().unwrap();
    assert!(example.name().contains("word9"), "{example}");
}

#[test]
fn dead_ends_do_not_count_as_depth() {
    let each = |ending: &str| {
        let texts = (0..400).map(|number| format!("/{number}/a{ending}"));
        Region::any_of(&Vec::from_iter(
            texts.map(|text| glob(&text, Case::Sensitive)),
        ))
    };
    let nothing = each("*").minus(&each("")).minus(&each("?*"));
    assert_eq!(nothing.example().unwrap(), None);
}

#[test]
fn past_the_budget_it_fails_and_names_the_patterns() {
    let marks = "?".repeat(30);
    let whole = glob(&format!("/*a{marks}"), Case::Sensitive);
    let halves = [
        glob(&format!("/a{marks}"), Case::Sensitive),
        glob(&format!("/?*a{marks}"), Case::Sensitive),
    ];
    let culprits = Region::of(&whole)
        .minus(&Region::any_of(&halves))
        .example()
        .unwrap_err()
        .0;
    assert!(culprits.contains(&whole) && culprits.contains(&halves[1]));
}
