//! Patterns: their parsers, and the laws that tie the algebra and the comparison to plain matching.

use std::borrow::Borrow;
use std::sync::Arc;

use crate::bind::Rules;
use crate::compare::Compare;
use crate::host::Layout;
use crate::pattern::{Case, Endpoint, Glob, HostPattern, PathPattern, Wildcard};
use crate::policy::{Rule, Verdict};

/// The input is two patterns and a subject, one a line. They are read as paths, as hosts and as variables.
pub fn patterns(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let [left, right, subject] = Vec::from_iter(text.splitn(3, '\n'))[..] else {
        return;
    };

    let layout = Layout::portable(super::os(input), None, None);
    let globs = |text| -> Vec<Glob> {
        PathPattern::parse(text, false)
            .iter()
            .flatten()
            .filter_map(|pattern| layout.anchor(pattern))
            .collect()
    };
    laws(
        [left, right].map(globs),
        &layout.workspace.join(subject),
        layout.case(),
    );

    let hosts = [left, right].map(|text| HostPattern::parse(text).unwrap_or_default());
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
            [left, right].map(|text| Vec::from_iter(Wildcard::variable(text))),
            subject,
            Case::Sensitive,
        );
    }
}

fn laws<P: Compare>(sides: [Vec<P>; 2], subject: &P::Subject, case: Case) {
    let [[a, ..], [.., b]] = sides.each_ref().map(Vec::as_slice) else {
        return;
    };
    let (in_a, in_b) = (a.matches(subject), b.matches(subject));
    assert!(
        in_a || !in_b || !a.contains(b),
        "{a} is said to contain {b}"
    );
    assert!(!(in_a && in_b) || a.overlaps(b), "{a} is said to miss {b}");
    assert!(
        (in_a && in_b) || !a.intersection(b).iter().any(|part| part.matches(subject)),
        "{a} and {b} share too much"
    );

    let rule = |verdict, pattern: &P| Rule::new(verdict, pattern.clone(), &Arc::default());
    let [left, right] = sides.each_ref().map(|side| {
        let rules = Vec::from_iter(side.iter().map(|pattern| rule(Verdict::Allow, pattern)));
        let rules = Rules::new(rules, rule(Verdict::Deny, a), case);
        let matches = side.iter().any(|pattern| pattern.matches(subject));
        assert_eq!(
            rules.decide(subject).allows(),
            matches,
            "the index loses a rule"
        );
        rules
    });
    let differs =
        |subject: &P::Subject| left.decide(subject).verdict != right.decide(subject).verdict;
    if let Ok(found) = P::compare(&left, &right) {
        assert!(
            found.iter().all(|found| differs(found.example.borrow())),
            "an example shows no difference"
        );
        assert!(
            !found.is_empty() || !differs(subject),
            "the comparison misses a difference"
        );
    }
}
