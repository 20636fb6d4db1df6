//! The launch as a POSIX shell script: the policy as a few functions, then `runtime.sh`.

use super::plan::{Effect, IfMissing, MOST_MOUNTS, Plan, Step};
use super::seccomp;
use crate::backend::lowering::{Lowering, comment};
use crate::backend::{Access, Artifact};
use crate::backend::{Model, Scope};
use crate::bind::Rules;
use crate::host::Machine;
use crate::pattern::{Glob, Segment, Wildcard};
use crate::policy::{Origin, Rule, Set};

const RUNTIME: &str = include_str!("runtime.sh");
const USAGE: &str = "Use: sh FILE COMMAND [ARGUMENT...]";

/// A wildcard to expand at each start.
pub struct Search<'a> {
    pub glob: &'a Glob,
    /// None where its matches can only gain access.
    pub closes: Option<Access>,
    pub origin: &'a Origin,
}

/// One of the script's `may_…` functions: the first rule that matches decides, and the last matches all.
pub type Verdicts<'a, P> = Vec<&'a Rule<P>>;

pub struct Script<'a> {
    header: String,
    /// None for `sandbox none`.
    pub plan: Option<Plan<'a>>,
    pub searches: Vec<Search<'a>>,
    pub may_read: Verdicts<'a, Glob>,
    pub may_write: Verdicts<'a, Glob>,
    pub may_connect: Verdicts<'a, Glob>,
    pub may_see: Verdicts<'a, Wildcard>,
    pub sets: &'a [Set<String>],
}

impl<'a> Script<'a> {
    pub fn new(cx: &Lowering<'a>, plan: Option<Plan<'a>>) -> Self {
        let bound = cx.bound;
        let mut searches: Vec<Search> = Vec::new();
        for rule in plan.iter().flat_map(|plan| &plan.globs) {
            let hides = bound.reads.list().element_offset(rule).is_some();
            let closes = rule
                .denies()
                .then_some(if hides { Access::Hidden } else { Access::Read });
            for (glob, closes) in [(&rule.pattern, closes)]
                .into_iter()
                .chain(rule.except.iter().map(|except| (except, None)))
            {
                let is_new = !glob.is_plain()
                    && !searches
                        .iter()
                        .any(|known| (known.glob, known.closes) == (glob, closes));
                searches.extend(is_new.then_some(Search {
                    glob,
                    closes,
                    origin: &rule.origin,
                }));
            }
        }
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
            may_read: near(&bound.reads, &searched),
            may_write: near(&bound.writes, &searched),
            may_connect: near(&bound.sockets, &open_sockets),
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
}

fn near<'a>(rules: &'a Rules<Glob>, globs: &[&Glob]) -> Verdicts<'a, Glob> {
    let mut near: Vec<_> = globs
        .iter()
        .flat_map(|glob| rules.overlapping(glob))
        .collect();
    near.sort_by_key(|rule| rules.list().element_offset(rule));
    near.dedup_by(|a, b| std::ptr::eq(*a, *b));
    near.into_iter().chain([rules.fallback()]).collect()
}

impl Artifact for Script<'_> {
    fn model(&self, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        Ok(super::model::script(self, machine).into())
    }

    fn print(&self) -> String {
        let Some(plan) = &self.plan else {
            return format!("{}exec \"$@\"\n", self.header);
        };
        let bare = |command| (command, String::new());
        let mut places: Vec<_> = plan
            .steps
            .iter()
            .map(|step| (place(step), comment(&step.origin)))
            .collect();
        places.extend(plan.links.iter().map(|link| {
            bare(format!(
                "relink {} {}",
                quote(link.path.as_str()),
                quote(link.target.as_str())
            ))
        }));
        let open_sockets = self.may_connect.iter().filter(|rule| rule.allows());
        places.extend(open_sockets.map(|rule| {
            (
                format!("socket {}", quote(rule.pattern.base().as_str())),
                comment(&rule.origin),
            )
        }));
        let search = |search: &Search| {
            bare(format!(
                "search {} {} {}",
                search.closes.map_or("open", word),
                pattern(search.glob),
                quote(&comment(search.origin))
            ))
        };
        let covers = |glob: &Glob| format!("covers {} \"$1\"", pattern(glob));
        let named = |name: &Wildcard| format!("named {} \"$1\"", quote(&shell_pattern(name)));
        let sets = self.sets.iter().map(|set| {
            (
                format!("add --setenv {} {}", quote(&set.name), quote(&set.value)),
                comment(&set.origin),
            )
        });
        let options = [bare(format!("add {}", plan.namespaces.join(" ")))]
            .into_iter()
            .chain(sets);
        let parts = [
            self.header.clone(),
            function(
                "What is mounted where. A place that is missing is skipped, made or held.",
                "places",
                places,
            ),
            function(
                "What is searched for at each start.",
                "searches",
                self.searches.iter().map(search).collect(),
            ),
            function(
                "For what the searches find: the first rule that matches decides.",
                "may_read",
                verdicts(&self.may_read, covers),
            ),
            function("", "may_write", verdicts(&self.may_write, covers)),
            function(
                "The machine's Unix sockets.",
                "may_connect",
                verdicts(&self.may_connect, covers),
            ),
            function(
                "The variables that are passed on.",
                "may_see",
                verdicts(&self.may_see, named),
            ),
            function("", "options", options.collect()),
            format!(
                "# For x86-64 and arm64. Refuses typing into a terminal, io_uring, keyrings, vsock{} and foreign calls.\n_seccomp={}\n_most_places={MOST_MOUNTS}\n",
                if plan.allows_nesting {
                    ""
                } else {
                    ", user namespaces"
                },
                octal(&seccomp::program(plan.allows_nesting)),
            ),
            RUNTIME
                .lines()
                .filter(|line| !line.starts_with("# shellcheck"))
                .map(|line| format!("{line}\n"))
                .collect(),
        ];
        parts.join("\n")
    }
}

fn word(access: Access) -> &'static str {
    match access {
        Access::Hidden => "hide",
        Access::Read => "read",
        Access::Write => "write",
    }
}

fn place(step: &Step) -> String {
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
    };
    format!("{effect} {}{if_missing}", quote(step.path.as_str()))
}

fn verdicts<P>(rules: &Verdicts<P>, test: impl Fn(&P) -> String) -> Vec<(String, String)> {
    let line = |(index, rule): (usize, &&Rule<P>)| {
        let exceptions: String = rule
            .except
            .iter()
            .map(|except| format!(" && ! {}", test(except)))
            .collect();
        let condition = if index + 1 == rules.len() {
            String::new()
        } else {
            format!("{}{exceptions} && ", test(&rule.pattern))
        };
        (
            format!("{condition}return {}", u8::from(rule.denies())),
            comment(&rule.origin),
        )
    };
    rules.iter().enumerate().map(line).collect()
}

/// `lines` pairs each command with its comment.
fn function(about: &str, name: &str, lines: Vec<(String, String)>) -> String {
    let mut text = if about.is_empty() {
        String::new()
    } else {
        format!("# {about}\n")
    };
    text += &format!(
        "{name}() {{\n{}",
        if lines.is_empty() { "  :\n" } else { "" }
    );
    let mut last = String::new();
    for (command, comment) in lines {
        if !comment.is_empty() && comment != last {
            text += &format!("  # {comment}\n");
        }
        text += &format!("  {command}\n");
        last = comment;
    }
    text + "}\n"
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Two words: the base without a last slash, and the wildcards with a slash after each.
fn pattern(glob: &Glob) -> String {
    let step = |segment: &Segment| {
        segment
            .wildcard()
            .map_or("**".to_owned(), |name| shell_pattern(&name))
            + "/"
    };
    format!(
        "{} {}",
        quote(glob.base().as_str().trim_end_matches('/')),
        quote(&glob.tail().iter().map(step).collect::<String>())
    )
}

fn shell_pattern(name: &Wildcard) -> String {
    name.spell("*", "?", |c| match c {
        '*' | '?' | '[' | '\\' => format!("[\\{c}]"),
        _ => c.into(),
    })
}

fn octal(bytes: &[u8]) -> String {
    let line = |chunk: &[u8]| {
        format!(
            "'{}'",
            chunk
                .iter()
                .map(|byte| format!("\\{byte:o}"))
                .collect::<String>()
        )
    };
    bytes.chunks(32).map(line).collect::<Vec<_>>().join("\\\n")
}
