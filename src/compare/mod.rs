//! Exact comparison of two rule lists, with an example of each difference. Knows no target.
//!
//! Nothing is sampled. The subjects fall into finitely many classes that no pattern on either side
//! tells apart, and one of each class is decided. Past its budget a comparison fails, and never passes.

mod classes;
mod flat;
mod matcher;
mod paths;

use crate::bind::Rules;
use crate::diagnostic::Report;
use crate::pattern::{Glob, HostPattern, Pattern, Wildcard};
use crate::policy::{Role, Rule};

/// Where two lists disagree. There is one for each pair of deciding rules that was met.
#[derive(Debug)]
pub struct Difference<'a, P: Pattern> {
    pub example: <P::Subject as ToOwned>::Owned,
    pub left: &'a Rule<P>,
    pub right: &'a Rule<P>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("these wildcards combine in too many ways to be compared")]
#[diagnostic(
    code("too-complex"),
    help("use fewer patterns that hold several `*` or `**`, or name folders")
)]
pub struct TooComplex;

impl TooComplex {
    /// After one such report the answer is no, and each further proof could take as long again.
    pub fn is_cause_of(report: &Report) -> bool {
        report.code == "too-complex"
    }
}

pub type Compared<'a, P> = Result<Vec<Difference<'a, P>>, TooComplex>;

pub trait Compare: Pattern {
    fn compare<'a>(left: &'a Rules<Self>, right: &'a Rules<Self>) -> Compared<'a, Self>;

    /// Leaves out what a tool does whatever its settings say.
    fn compare_beyond_baseline<'a>(
        left: &'a Rules<Self>,
        right: &'a Rules<Self>,
    ) -> Compared<'a, Self> {
        let mut found = Self::compare(left, right)?;
        found.retain(|found| !is_baseline(found.left) && !is_baseline(found.right));
        Ok(found)
    }
}

fn is_baseline<P>(rule: &Rule<P>) -> bool {
    rule.origin.role == Role::Baseline
}

impl Compare for Glob {
    fn compare<'a>(left: &'a Rules<Self>, right: &'a Rules<Self>) -> Compared<'a, Self> {
        paths::compare([left, right], |_| false)
    }

    fn compare_beyond_baseline<'a>(
        left: &'a Rules<Self>,
        right: &'a Rules<Self>,
    ) -> Compared<'a, Self> {
        paths::compare([left, right], is_baseline)
    }
}

impl Compare for HostPattern {
    fn compare<'a>(left: &'a Rules<Self>, right: &'a Rules<Self>) -> Compared<'a, Self> {
        Ok(flat::hosts([left, right]))
    }
}

impl Compare for Wildcard {
    fn compare<'a>(left: &'a Rules<Self>, right: &'a Rules<Self>) -> Compared<'a, Self> {
        flat::names([left, right])
    }
}

/// Steps of work. Plain rules earn their own, so only wildcards can use it up.
struct Budget(usize);

impl Budget {
    fn for_lists<P: Pattern>(sides: [&Rules<P>; 2]) -> Self {
        Self(3_000_000 + 300 * sides.iter().map(|side| side.list().len()).sum::<usize>())
    }

    fn spend(&mut self, steps: usize) -> Result<(), TooComplex> {
        self.0 = self.0.checked_sub(steps).ok_or(TooComplex)?;
        Ok(())
    }
}

/// Each rule's pattern and then its exceptions, side by side.
fn patterns<P: Pattern>(sides: [&Rules<P>; 2]) -> impl Iterator<Item = &P> {
    sides
        .into_iter()
        .flat_map(Rules::list)
        .flat_map(|rule| [&rule.pattern].into_iter().chain(rule.except.iter()))
}

/// Numbers the rules so that neighbours with one verdict and the same exceptions share a number.
/// Which of them matches makes no difference, and that keeps many wildcards from multiplying.
fn roles<P: Pattern + PartialEq>(rules: &Rules<P>) -> Vec<usize> {
    let runs = rules.list().chunk_by(|a, b| {
        (a.verdict, is_baseline(a), &a.except) == (b.verdict, is_baseline(b), &b.except)
    });
    runs.enumerate()
        .flat_map(|(number, run)| std::iter::repeat_n(number, run.len()))
        .collect()
}
