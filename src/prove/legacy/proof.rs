//! Proves that an artifact, read back, equals its policy but for the reported gaps and the baseline.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::error::{Finding, OUR_BUG};
use crate::backend::Target;
use crate::backend::{Direction, Gap, Lowered, Model, Options};
use crate::bind::{Bound, Rules};
use crate::compare::{Compare, Difference};
use crate::diagnostic::Report;
use crate::host::{Kind, Layout, Machine, Os};
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Prompts, Role, Rule, RuleId, Word};

const OF_MOUNTS: [&str; 3] = ["devices", "glob", "missing-path"];

/// The gaps that reach further than the rule on which they are reported.
fn spreading(action: &str, is_wider: bool) -> &'static [&'static str] {
    match (action, is_wider) {
        ("read" | "write", false) => &["link", "missing-path", "path-text", "tool-reads"],
        ("connect", _) => &["host-deny", "host-list", "host-port"],
        ("see", false) => &["env-case"],
        ("connect to the socket", _) => &["socket"],
        _ => &[],
    }
}

fn never<T: ?Sized>(_: &T, _: bool) -> bool {
    false
}

pub struct Proof<'a> {
    target: Target,
    policy: &'a Bound,
    lowered: &'a Lowered<'a>,
    machine: &'a dyn Machine,
    options: Options,
    gaps: FxHashMap<RuleId, Vec<&'a Gap>>,
    kinds: BTreeSet<(Direction, &'static str)>,
}

impl<'a> Proof<'a> {
    pub fn new(
        target: Target,
        policy: &'a Bound,
        lowered: &'a Lowered,
        machine: &'a dyn Machine,
        options: Options,
    ) -> Self {
        let mut gaps: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for gap in lowered.gaps.iter().chain(&lowered.built_in_gaps) {
            gaps.entry(gap.origin.id).or_default().push(gap);
        }
        let kinds = gaps
            .values()
            .flatten()
            .map(|gap| (gap.direction, gap.kind.name))
            .collect();
        Self {
            target,
            policy,
            lowered,
            machine,
            options,
            gaps,
            kinds,
        }
    }

    /// The first difference that nothing accounts for.
    pub fn failure(&self, model: &Model) -> Option<Report> {
        let (policy, commands) = (self.policy, &model.commands);
        if policy.unconfined.is_some() {
            return None;
        }
        // A launcher or the user's proxy enforces these from the policy itself.
        let is_launched = self.target.backend().only_os().is_some() && self.options.has_launcher;
        let has_proxy = is_launched || self.options.proxy_port.is_some();
        let is_macos = self.machine.layout().os == Os::Macos;
        self.files(commands, "commands", false)
            .or_else(|| {
                (!has_proxy).then(|| {
                    self.all("connect", "commands", &policy.hosts, &commands.hosts, never)
                })?
            })
            .or_else(|| {
                self.all(
                    "see",
                    "commands",
                    &policy.env,
                    &commands.env,
                    |name, is_wider| self.is_moot(name, is_wider, is_launched),
                )
            })
            .or_else(|| {
                self.all(
                    "connect to the socket",
                    "commands",
                    &policy.sockets,
                    &commands.sockets,
                    |path, _| self.is_unreal(path),
                )
            })
            .or_else(|| {
                is_macos.then(|| {
                    self.all(
                        "look up the service",
                        "commands",
                        &policy.services,
                        &commands.services,
                        never,
                    )
                })?
            })
            .or_else(|| {
                // What the tools ask the user about counts as denied.
                let (tools, asks) = (model.tools.as_ref()?, policy.prompts == Prompts::Keep);
                self.files(tools, "tools", asks).or_else(|| {
                    self.all(
                        "connect",
                        "tools",
                        &policy.hosts,
                        &tools.hosts,
                        |_, is_wider| asks && !is_wider,
                    )
                })
            })
    }

    fn files(&self, model: &Bound, who: &'static str, asks: bool) -> Option<Report> {
        // Where nothing is, nothing can be read; but then the examples may miss what is there.
        let is_absent = |path: &AbsPath| {
            !self.machine.layout().is_portable && self.machine.kind(path).is_none()
        };
        let is_always_listed = |path: &AbsPath| {
            self.target.backend().has_agent_tools()
                && *path == self.machine.layout().workspace
                && self.policy.reads.decide(path).denies()
        };
        let is_the_tool = |path: &AbsPath| {
            self.lowered
                .own_program
                .as_ref()
                .is_some_and(|program| path.is_within(program))
        };
        let is_moot = |path: &AbsPath, is_wider: bool| {
            self.is_unreal(path)
                || (asks && !is_wider)
                || (who == "tools" && self.is_a_matter_of_case(path, is_wider))
        };
        self.all(
            "read",
            who,
            &self.policy.reads,
            &model.reads,
            |path, is_wider| {
                is_moot(path, is_wider)
                    || is_absent(path)
                    || is_always_listed(path)
                    || is_the_tool(path)
            },
        )
        .or_else(|| self.all("write", who, &self.policy.writes, &model.writes, is_moot))
        .or_else(|| {
            let lists = [
                ("read", &self.policy.reads, &model.reads),
                ("write", &self.policy.writes, &model.writes),
            ];
            let cases = lists
                .into_iter()
                .flat_map(|list| self.policy.matches.iter().map(move |path| (list, path)));
            cases.into_iter().find_map(|((action, own, theirs), path)| {
                let found = Difference::<Glob> {
                    example: path.clone(),
                    left: own.decide(path),
                    right: theirs.decide(path),
                };
                let differs = found.left.verdict != found.right.verdict
                    && !is_moot(path, found.right.allows());
                (differs && !self.is_accounted_for(action, who, own, &found, true))
                    .then(|| self.report(action, who, &found))
            })
        })
    }

    /// The tools' rules ignore letter case, as the baseline says. A path that the policy spells out has no such excuse.
    fn is_a_matter_of_case(&self, path: &AbsPath, is_wider: bool) -> bool {
        path.name().contains(|c: char| c.is_ascii_uppercase())
            && !(is_wider && self.policy.writes.decide(path).pattern.is_plain())
    }

    /// A name through a link or beneath a file is none that a command can use.
    fn is_unreal(&self, path: &AbsPath) -> bool {
        let is_beneath_a_file = path
            .ancestors()
            .any(|above| self.machine.kind(&above) == Some(Kind::File));
        is_beneath_a_file || !self.machine.is_real(path) || path.is_within(&Layout::unnameable())
    }

    fn is_moot(&self, name: &str, is_wider: bool, is_launched: bool) -> bool {
        let is_present = self.machine.layout().variables.contains_key(name);
        let differs_by_case = || {
            self.policy.env.list().iter().any(|rule| {
                rule.pattern
                    .folded(crate::pattern::Case::Ignored)
                    .matches(&name.to_lowercase())
            })
        };
        // The temp folder's variable follows the temp folder.
        (is_launched && self.target.backend().only_os() == Some(Os::Macos))
            || (!is_wider && (name == "TMPDIR" || (!is_present && differs_by_case())))
    }

    fn all<P: Compare>(
        &self,
        action: &'static str,
        who: &'static str,
        own: &Rules<P>,
        theirs: &Rules<P>,
        is_moot: impl Fn(&P::Subject, bool) -> bool,
    ) -> Option<Report>
    where
        P::Subject: Display,
    {
        match P::compare_beyond_baseline(own, theirs) {
            Err(too_complex) => Some(Report::new(too_complex, None)),
            Ok(found) => {
                let is_unexplained = |found: &&Difference<P>| {
                    !self.is_accounted_for(action, who, own, found, false)
                        && !is_moot(found.example.borrow(), found.right.allows())
                };
                found
                    .iter()
                    .find(is_unexplained)
                    .map(|found| self.report(action, who, found))
            }
        }
    }

    fn is_accounted_for<P: Pattern>(
        &self,
        action: &str,
        who: &str,
        own: &Rules<P>,
        found: &Difference<P>,
        exists: bool,
    ) -> bool {
        let (example, is_wider) = (found.example.borrow(), found.right.allows());
        let direction = if is_wider {
            Direction::Wider
        } else {
            Direction::Narrower
        };
        // The tools take patterns and need no mounts, so what only commands lose excuses nothing there.
        let applies = |gap: &&&Gap| {
            !(is_wider && who == "tools" && (gap.is_by_name || OF_MOUNTS.contains(&gap.kind.name)))
        };
        let has_gap = |rule: &Rule<P>, counts: &dyn Fn(&Gap) -> bool| {
            self.gaps
                .get(&rule.origin.id)
                .is_some_and(|gaps| gaps.iter().filter(applies).any(|gap| counts(gap)))
        };
        let is_by_name = |gap: &Gap| gap.is_by_name && !exists;
        // An exception or an opening is lost through the rule around it.
        let around = || {
            own.above(example)
                .filter(|rule| rule.pattern.matches(example))
        };
        let mut blamed = [found.left]
            .into_iter()
            .chain(around().chain([own.fallback()]).filter(|_| !is_wider));
        found.right.origin.role == Role::Baseline
            || (!is_wider && self.lowered.narrows_broadly && matches!(action, "read" | "write"))
            || spreading(action, is_wider).iter().any(|kind| self.kinds.contains(&(direction, *kind)))
            || blamed.any(|rule| has_gap(rule, &|gap| gap.direction == direction || is_by_name(gap)))
            // What lies beneath a match that is not there yet is not there either.
            || own.candidates(example).any(|rule| rule.denies() && has_gap(rule, &is_by_name))
    }

    /// The backends that list places take two spellings of a folder for two folders, which on macOS they are not.
    fn two_spellings(&self, example: &str) -> Option<String> {
        let (Bound { reads, writes, .. }, layout) = (self.policy, self.machine.layout());
        let bases = reads
            .list()
            .iter()
            .chain(writes.list())
            .map(|rule| rule.pattern.base());
        let folders =
            BTreeSet::from_iter(bases.flat_map(|base| base.ancestors().chain([base.clone()])));
        let above = Vec::from_iter(
            folders
                .into_iter()
                .filter(|path| layout.plain(path.clone()).matches(&AbsPath::new(example))),
        );
        let (one, other) = above.iter().enumerate().find_map(|(at, one)| {
            Some((
                one,
                above[at + 1..]
                    .iter()
                    .find(|other| layout.case().same(one.as_str(), other.as_str()))?,
            ))
        })?;
        Some(format!(
            "on macOS {one} and {other} are one path; spell it one way in every rule"
        ))
    }

    fn report<P: Pattern>(
        &self,
        action: &'static str,
        who: &'static str,
        found: &Difference<P>,
    ) -> Report
    where
        P::Subject: Display,
    {
        let example: &P::Subject = found.example.borrow();
        let (verdict, by) = (found.right.verdict.word(), found.right.origin.text.clone());
        found.left.origin.report(Finding::Mismatch {
            help: self
                .two_spellings(&example.to_string())
                .unwrap_or_else(|| OUR_BUG.to_owned()),
            target: self.target.word(),
            difference: format!("would {verdict} {who} to {action} {example}, by `{by}`"),
        })
    }
}
