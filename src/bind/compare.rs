//! Where two lists of rules disagree, with an example for each pair of deciding rules.

use std::borrow::Borrow;
use std::ptr;

use super::decide::Rules;
use crate::diagnostic::{Report, Span};
use crate::policy::{Role, Rule};
use crate::region::{Example, Region, Shape, TooHard};

#[derive(Debug)]
pub struct Difference<'a, P: Shape> {
    pub example: Example<P>,
    pub left: &'a Rule<P>,
    pub right: &'a Rule<P>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{culprits} can combine in too many ways to be compared")]
#[diagnostic(
    code("too-complex"),
    help("use fewer `?` after a `*`, or name folders")
)]
pub struct TooComplex {
    culprits: String,
    first: Option<Span>,
    #[label("with this one")]
    second: Option<Span>,
}

impl TooComplex {
    /// Names the two rules of `lists` whose wildcards the search was at.
    pub fn new<P: Shape>(TooHard(patterns): TooHard<P>, lists: &[&Rules<P>]) -> Self {
        let mut hardest: Vec<&P> = Vec::new();
        for pattern in &patterns {
            if !hardest.contains(&pattern) {
                hardest.push(pattern);
            }
        }
        hardest.sort_by_key(|pattern| std::cmp::Reverse(pattern.wildcards()));
        let (mut names, mut spans) = (Vec::new(), Vec::new());
        for pattern in hardest.into_iter().take(2) {
            let mut rules = lists.iter().flat_map(|rules| rules.list());
            let rule = rules.find(|rule| rule.pattern == *pattern || rule.except.contains(pattern));
            names.push(format!(
                "`{}`",
                rule.map_or_else(|| pattern.to_string(), |rule| rule.origin.text.clone())
            ));
            spans.extend(rule.and_then(|rule| rule.origin.span));
        }
        names.dedup();
        spans.dedup();
        Self {
            culprits: names.join(" and "),
            first: spans.first().copied(),
            second: spans.get(1).copied(),
        }
    }

    pub fn report(self) -> Report {
        let span = self.first;
        Report::new(self, span)
    }

    /// After one such report the answer is no, and each further proof could take as long again.
    pub fn is_cause_of(report: &Report) -> bool {
        report.code == "too-complex"
    }
}

type Differences<'a, P> = Result<Vec<Difference<'a, P>>, TooComplex>;

impl<P: Shape> Rules<P> {
    pub fn differences<'a>(&'a self, right: &'a Self) -> Differences<'a, P> {
        self.differences_between(right, |_| true)
    }

    /// Leaves out what a tool does whatever its settings say.
    pub fn differences_beyond_baseline<'a>(&'a self, right: &'a Self) -> Differences<'a, P> {
        self.differences_between(right, |rule| rule.origin.role != Role::Baseline)
    }

    /// Only what this list denies and `right` allows, by rules that both pass `counts`.
    pub fn opened_by<'a>(
        &'a self,
        right: &'a Self,
        counts: fn(&Rule<P>) -> bool,
    ) -> Differences<'a, P> {
        denied_and_allowed(self, right, counts)
            .map_err(|hard| TooComplex::new(hard, &[self, right]))
    }

    fn differences_between<'a>(
        &'a self,
        right: &'a Self,
        counts: fn(&Rule<P>) -> bool,
    ) -> Differences<'a, P> {
        let mut found = denied_and_allowed(self, right, counts)
            .map_err(|hard| TooComplex::new(hard, &[self, right]))?;
        let closed = denied_and_allowed(right, self, counts)
            .map_err(|hard| TooComplex::new(hard, &[self, right]))?;
        found.extend(closed.into_iter().map(|own| Difference {
            example: own.example,
            left: own.right,
            right: own.left,
        }));
        Ok(found)
    }
}

/// What `left` denies and `right` allows.
fn denied_and_allowed<'a, P: Shape>(
    left: &'a Rules<P>,
    right: &'a Rules<P>,
    counts: fn(&Rule<P>) -> bool,
) -> Result<Vec<Difference<'a, P>>, TooHard<P>> {
    let denied = left.decided_by(|rule| rule.denies() && counts(rule));
    let differing = denied.and(&right.decided_by(|rule| rule.allows() && counts(rule)));
    let mut found = Vec::new();
    if differing.example()?.is_none() {
        return Ok(found);
    }
    for deny in left
        .list()
        .iter()
        .chain([left.fallback()])
        .filter(|rule| rule.denies() && counts(rule))
    {
        let within_deny = left.scope_of(deny).and(&differing);
        if within_deny.example()?.is_none() {
            continue;
        }
        let is_fallback = ptr::eq(deny, left.fallback());
        let near: Vec<_> = if is_fallback {
            right.list().iter().collect()
        } else {
            right.touching(&deny.pattern).collect()
        };
        for allow in near
            .into_iter()
            .chain([right.fallback()])
            .filter(|rule| rule.allows() && counts(rule))
        {
            let region = right.scope_of(allow).and(&within_deny);
            let example = example_decided_by(region, [(left, deny), (right, allow)])?;
            found.extend(example.map(|example| Difference {
                example,
                left: deny,
                right: allow,
            }));
        }
    }
    Ok(found)
}

/// An example on which just these rules decide, and no stronger one of the same verdict.
fn example_decided_by<P: Shape>(
    mut region: Region<P>,
    wanted: [(&Rules<P>, &Rule<P>); 2],
) -> Result<Option<Example<P>>, TooHard<P>> {
    while let Some(example) = region.example()? {
        let mut winners = wanted
            .iter()
            .map(|(rules, rule)| (rules.decide(example.borrow()), *rule));
        match winners.find(|(winner, rule)| !ptr::eq(*winner, *rule)) {
            Some((stronger, _)) => region = region.minus(&stronger.into()),
            None => return Ok(Some(example)),
        }
    }
    Ok(None)
}
