//! The pattern algebra against brute force, over every short pattern and subject of a small alphabet.

use super::*;

/// Every sequence of `pieces` up to `longest`.
fn sequences(pieces: &[&str], separator: &str, longest: usize) -> Vec<String> {
    let mut all: Vec<String> = pieces.iter().map(|piece| (*piece).to_owned()).collect();
    let mut last = all.clone();
    for _ in 1..longest {
        last = last
            .iter()
            .flat_map(|start| {
                pieces
                    .iter()
                    .map(move |piece| format!("{start}{separator}{piece}"))
            })
            .collect();
        all.extend(last.iter().cloned());
    }
    all
}

pub fn glob(text: &str, case: Case) -> Glob {
    Glob::new(
        &AbsPath::root(),
        &PathPattern::parse(text, false).unwrap()[0].segments,
        case,
    )
}

fn wildcard(text: &str) -> Wildcard {
    Wildcard::new(text.chars().map(|c| match c {
        '*' => Token::Many,
        '?' => Token::One,
        c => Token::Char(c),
    }))
}

/// The definition of matching, without regard to time.
fn by_definition(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([], _) => name.is_empty(),
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|skip| by_definition(rest, &name[skip..])),
        ([own, rest @ ..], [next, more @ ..]) => {
            (*own == b'?' || own == next) && by_definition(rest, more)
        }
        _ => false,
    }
}

fn agree<P: Pattern>(
    patterns: &[P],
    subjects: &[&P::Subject],
    has_whole_intersection: impl Fn(&P, &P) -> bool,
) {
    let covered = |pattern: &P| {
        subjects
            .iter()
            .map(|subject| pattern.matches(subject))
            .collect::<Vec<_>>()
    };
    let sets: Vec<_> = patterns
        .iter()
        .map(|pattern| (pattern, covered(pattern)))
        .collect();
    for ((a, in_a), (b, in_b)) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
        let both: Vec<bool> = in_a.iter().zip(in_b).map(|(a, b)| *a && *b).collect();
        assert_eq!(a.overlaps(b), both.contains(&true), "{a} overlaps {b}");
        assert!(!a.contains(b) || both == *in_b, "{a} contains {b}");
        let parts = a.intersection(b);
        for (subject, both) in subjects.iter().zip(both) {
            let is_found = parts.iter().any(|part| part.matches(subject));
            assert!(
                is_found == both || (both && !has_whole_intersection(a, b)),
                "{a} and {b}"
            );
        }
    }
}

#[test]
fn wildcards_match_by_their_definition() {
    for pattern in sequences(&["a", "b", "?", "*"], "", 4) {
        for name in sequences(&["a", "b"], "", 5) {
            assert_eq!(
                wildcard(&pattern).matches(&name),
                by_definition(pattern.as_bytes(), name.as_bytes()),
                "{pattern} {name}"
            );
        }
    }
}

#[test]
fn wildcards_agree_with_brute_force() {
    let patterns: Vec<_> = sequences(&["a", "b", "?", "*"], "", 3)
        .iter()
        .map(|text| wildcard(text))
        .collect();
    let names = sequences(&["a", "b", "c"], "", 4);
    agree(
        &patterns,
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
        |_, _| true,
    );
}

#[test]
fn globs_agree_with_brute_force() {
    let texts = sequences(&["a", "*", "a*", "*b", "**"], "/", 2)
        .into_iter()
        .chain(["a/**/b".to_owned(), "**/a/*b".to_owned()]);
    let globs: Vec<_> = texts
        .map(|text| glob(&format!("/{text}"), Case::Sensitive))
        .collect();
    let paths: Vec<_> = sequences(&["a", "b", "ab", "c"], "/", 4)
        .iter()
        .map(|text| AbsPath::new(text))
        .collect();
    agree(&globs, &paths.iter().collect::<Vec<_>>(), |a, b| {
        !a.has_any_depth() && !b.has_any_depth()
    });
}

#[test]
fn hosts_agree_with_brute_force() {
    let texts = [
        "**",
        "**:80",
        "a.test",
        "a.test:80",
        "*.a.test",
        "*.a.test:443",
        "*.test",
        "x.a.test",
        "xa.test",
        "[::1]",
    ];
    let patterns: Vec<_> = texts
        .iter()
        .flat_map(|text| HostPattern::parse(text).unwrap())
        .collect();
    let hosts = [
        "a.test",
        "x.a.test",
        "y.x.a.test",
        "xa.test",
        "other",
        "127.0.0.1",
    ];
    let endpoints: Vec<_> = hosts
        .iter()
        .flat_map(|host| {
            [80, 443, 1].map(|port| Endpoint::parse(&format!("{host}:{port}")).unwrap())
        })
        .collect();
    agree(&patterns, &endpoints.iter().collect::<Vec<_>>(), |_, _| {
        true
    });
}

#[test]
fn a_moved_glob_matches_what_it_matched() {
    let (from, to) = (AbsPath::new("/a/b"), AbsPath::new("/c"));
    for text in sequences(&["a", "b", "*", "**"], "/", 4) {
        let glob = glob(&format!("/{text}"), Case::Sensitive);
        let moved = glob.moved(&from, &to);
        for rest in sequences(&["a", "b", "c"], "/", 3) {
            assert_eq!(
                moved.iter().any(|glob| glob.matches(&to.join(&rest))),
                glob.matches(&from.join(&rest)),
                "{text} {rest}"
            );
        }
    }
}

#[test]
fn many_stars_take_no_long_time() {
    assert!(!wildcard(&"*a".repeat(500)).matches(&("a".repeat(499) + &"b".repeat(2000))));
    assert!(
        !wildcard(&"*a".repeat(40))
            .intersection(&wildcard(&"*b".repeat(40)))
            .iter()
            .any(|part| part.matches("ab"))
    );
}
