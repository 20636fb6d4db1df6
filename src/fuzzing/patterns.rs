//! Patterns: their parsers, and the laws that tie the algebra and the comparison to plain matching.

use std::borrow::Borrow;
use std::sync::Arc;

use crate::bind::Rules;
use crate::host::Layout;
use crate::pattern::{Case, Endpoint, Glob, HostPattern, PathPattern, Wildcard};
use crate::policy::{Rule, Verdict};
use crate::region::Shape;

/// The input is two patterns and a subject, one a line. They are read as paths, as hosts and as
/// variables.
pub fn patterns(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let [left, right, subject] = Vec::from_iter(text.splitn(3, '\n'))[..] else {
        return;
    };

    let layout = Layout::portable(super::os(input), None, None);
    let globs = [globs(left, &layout), globs(right, &layout)];
    laws(globs, &layout.workspace.join(subject), layout.case());

    let hosts = [hosts(left), hosts(right)];
    for host in hosts.iter().flatten() {
        assert_eq!(
            HostPattern::parse(&host.to_string()).ok(),
            Some(vec![host.clone()]),
            "{host} reads back otherwise"
        );
    }
    if let Ok(to) = Endpoint::parse(subject) {
        assert_eq!(
            Endpoint::parse(&to.to_string()).ok().as_ref(),
            Some(&to),
            "{to} reads back otherwise"
        );
        laws(hosts, &to, Case::Sensitive);
    }

    if !subject.is_empty() && !subject.contains('/') {
        laws(
            [variables(left), variables(right)],
            subject,
            Case::Sensitive,
        );
    }
}

fn globs(text: &str, layout: &Layout) -> Vec<Glob> {
    let paths = PathPattern::parse(text, false).unwrap_or_default();
    paths
        .iter()
        .filter_map(|path| layout.anchor(path))
        .collect()
}

fn hosts(text: &str) -> Vec<HostPattern> {
    HostPattern::parse(text).unwrap_or_default()
}

fn variables(text: &str) -> Vec<Wildcard> {
    Vec::from_iter(Wildcard::variable(text))
}

fn laws<P: Shape>([left, right]: [Vec<P>; 2], subject: &P::Subject, case: Case) {
    let (Some(a), Some(b)) = (left.first(), right.last()) else {
        return;
    };
    laws_of_algebra(a, b, subject);
    let fallback = Rule::new(Verdict::Deny, a.clone(), &Arc::default());
    let left = checked_allowlist(&left, fallback.clone(), subject, case);
    let right = checked_allowlist(&right, fallback, subject, case);
    laws_of_comparison(&left, &right, subject);
}

fn laws_of_algebra<P: Shape>(a: &P, b: &P, subject: &P::Subject) {
    let in_a = a.matches(subject);
    let in_b = b.matches(subject);
    assert!(
        in_a || !in_b || !a.contains(b),
        "{a} is said to contain {b}"
    );
    assert!(!(in_a && in_b) || a.overlaps(b), "{a} is said to miss {b}");
    assert!(
        (in_a && in_b) || !a.intersection(b).iter().any(|part| part.matches(subject)),
        "{a} and {b} share too much"
    );
}

/// A list that allows `patterns`, and that decides on `subject` as they match it.
fn checked_allowlist<P: Shape>(
    patterns: &[P],
    fallback: Rule<P>,
    subject: &P::Subject,
    case: Case,
) -> Rules<P> {
    let allows = patterns
        .iter()
        .map(|pattern| Rule::new(Verdict::Allow, pattern.clone(), &Arc::default()));
    let rules = Rules::new(allows.collect(), fallback, case);
    let matches = patterns.iter().any(|pattern| pattern.matches(subject));
    assert_eq!(
        rules.decide(subject).allows(),
        matches,
        "the index loses a rule"
    );
    rules
}

fn differ_on<P: Shape>(left: &Rules<P>, right: &Rules<P>, subject: &P::Subject) -> bool {
    left.decide(subject).verdict != right.decide(subject).verdict
}

fn laws_of_comparison<P: Shape>(left: &Rules<P>, right: &Rules<P>, subject: &P::Subject) {
    if let Ok(found) = left.differences(right) {
        assert!(
            found
                .iter()
                .all(|found| differ_on(left, right, found.example.borrow())),
            "an example shows no difference"
        );
        assert!(
            !found.is_empty() || !differ_on(left, right, subject),
            "the comparison misses a difference"
        );
    }
}
