//! The launch as a POSIX shell script: the policy as a few functions, then `runtime.sh`.

use rustc_hash::FxHashSet;

use super::plan::Plan;
use super::runtime::fixed_part;
use super::step::{Effect, IfMissing, Step};
use super::wildcards::{Expansion, expansions};
use crate::backend::lowering::{Lowering, comment};
use crate::backend::shell::write::{
    Line, USAGE, described, function, name_test, path_pattern, quote, verdict_lines,
};
use crate::backend::{Access, Artifact};
use crate::bind::Rules;
use crate::pattern::{Glob, Wildcard};
use crate::policy::{Rule, Set};

/// One of the script's `may_…` functions. The first rule that matches decides, and the last one
/// matches everything.
type Verdicts<'a, P> = Vec<&'a Rule<P>>;

pub struct Script<'a> {
    header: String,
    /// None for `sandbox none`.
    plan: Option<Plan>,
    searches: Vec<Expansion<'a>>,
    may_read: Verdicts<'a, Glob>,
    may_write: Verdicts<'a, Glob>,
    may_connect: Verdicts<'a, Glob>,
    may_see: Verdicts<'a, Wildcard>,
    sets: &'a [Set<String>],
}

impl<'a> Script<'a> {
    pub fn new(cx: &Lowering<'a>, plan: Option<Plan>) -> Self {
        let bound = cx.bound;
        let searches = match &plan {
            Some(_) => searches(cx),
            None => Vec::new(),
        };
        let searched: Vec<&Glob> = searches.iter().map(|search| search.glob).collect();
        let open_sockets: Vec<&Glob> = bound
            .sockets
            .list()
            .iter()
            .filter(|rule| rule.allows())
            .map(|rule| &rule.pattern)
            .collect();
        Self {
            header: format!("#!/bin/sh\n{}", cx.header("#", USAGE)),
            plan,
            may_read: overlapping(&bound.reads, &searched),
            may_write: overlapping(&bound.writes, &searched),
            may_connect: overlapping(&bound.sockets, &open_sockets),
            may_see: bound
                .env
                .list()
                .iter()
                .chain([bound.env.fallback()])
                .collect(),
            sets: &bound.sets,
            searches,
        }
    }

    fn place_lines(&self, plan: &Plan) -> Vec<Line> {
        let mut lines: Vec<Line> = plan.steps.iter().map(step_line).collect();
        for link in &plan.links {
            let path = quote(link.path.as_str());
            let target = quote(link.target.as_str());
            lines.push(Line::bare(format!("relink {path} {target}")));
        }
        for rule in self.may_connect.iter().filter(|rule| rule.allows()) {
            lines.push(Line {
                command: format!("socket {}", quote(rule.pattern.base().as_str())),
                comment: comment(&rule.origin),
            });
        }
        lines
    }

    fn option_lines(&self, plan: &Plan) -> Vec<Line> {
        let mut lines = vec![Line::bare(format!("add {}", plan.namespaces.join(" ")))];
        for set in self.sets {
            lines.push(Line {
                command: format!("add --setenv {} {}", quote(&set.name), quote(&set.value)),
                comment: comment(&set.origin),
            });
        }
        lines
    }
}

impl Artifact for Script<'_> {
    fn print(&self) -> String {
        let Some(plan) = &self.plan else {
            return format!("{}exec \"$@\"\n", self.header);
        };
        let searches = self.searches.iter().map(search_line).collect();
        let parts = [
            self.header.clone(),
            described(
                "What is mounted where. A place that is missing is skipped, made or held.",
                &function("places", self.place_lines(plan)),
            ),
            described(
                "What is searched for at each start.",
                &function("searches", searches),
            ),
            described(
                "For what the searches find: the first rule that matches decides.",
                &function("may_read", verdict_lines(&self.may_read, path_test)),
            ),
            function("may_write", verdict_lines(&self.may_write, path_test)),
            described(
                "The machine's Unix sockets.",
                &function("may_connect", verdict_lines(&self.may_connect, path_test)),
            ),
            described(
                "The variables that are passed on.",
                &function("may_see", verdict_lines(&self.may_see, name_test)),
            ),
            function("options", self.option_lines(plan)),
            fixed_part(plan.allows_nesting),
        ];
        parts.join("\n")
    }
}

/// Each once, though several rules may have it.
fn searches<'a>(cx: &Lowering<'a>) -> Vec<Expansion<'a>> {
    let mut seen = FxHashSet::default();
    let mut searches = expansions(cx);
    searches.retain(|search| seen.insert((search.glob, search.closes.map(word))));
    searches
}

/// The rules that can decide a match of `globs`, in their order.
fn overlapping<'a>(rules: &'a Rules<Glob>, globs: &[&Glob]) -> Verdicts<'a, Glob> {
    let mut found: Vec<_> = globs
        .iter()
        .flat_map(|glob| rules.overlapping(glob))
        .collect();
    found.sort_by_key(|rule| rules.list().element_offset(rule));
    found.dedup_by(|a, b| std::ptr::eq(*a, *b));
    found.push(rules.fallback());
    found
}

fn word(access: Access) -> &'static str {
    match access {
        Access::Hidden => "hide",
        Access::Read => "read",
        Access::Write => "write",
    }
}

pub fn step_line(step: &Step) -> Line {
    let effect = match step.effect {
        Effect::Open(access) => format!("open {}", word(access)),
        Effect::Close(access) => format!("close {}", word(access)),
        Effect::Private => "record private".to_owned(),
        Effect::Device => "record device".to_owned(),
    };
    let if_missing = match step.if_missing {
        IfMissing::Skip => "",
        IfMissing::Make => " make",
        IfMissing::Hold => " hold",
        IfMissing::HoldInFolder => " hold-in-folder",
        IfMissing::Refuse => " refuse",
    };
    Line {
        command: format!("{effect} {}{if_missing}", quote(step.path.as_str())),
        comment: comment(&step.origin),
    }
}

fn search_line(search: &Expansion) -> Line {
    Line::bare(format!(
        "search {} {} {}",
        search.closes.map_or("open", word),
        path_pattern(search.glob),
        quote(&comment(search.origin))
    ))
}

fn path_test(glob: &Glob) -> String {
    format!("covers {} \"$1\"", path_pattern(glob))
}
