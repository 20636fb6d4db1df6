//! The launch as a POSIX shell script: the policy as a few functions, then `runtime.sh`.

use super::plan::{Effect, IfMissing, MOST_MOUNTS, Plan, Step};
use super::seccomp;
use crate::pattern::{Glob, Pattern, Segment, Wildcard};
use crate::policy::{Rule, Rules};
use crate::target::Access;
use crate::target::gaps::{Lowering, comment};

const RUNTIME: &str = include_str!("runtime.sh");
const USAGE: &str = "Use: sh FILE COMMAND [ARGUMENT...]";

pub fn unconfined(cx: &Lowering) -> String {
    format!("#!/bin/sh\n{}exec \"$@\"\n", cx.header("#", USAGE))
}

pub fn print(cx: &Lowering, plan: &Plan) -> String {
    let bound = cx.bound;
    let mut places: Vec<_> = plan.steps.iter().map(|step| (place(step), comment(&step.origin))).collect();
    places.extend(
        plan.links.iter().map(|link| {
            (format!("relink {} {}", quote(link.path.as_str()), quote(link.target.as_str())), String::new())
        }),
    );
    let mut searches = Vec::new();
    for rule in &plan.globs {
        let closes = match () {
            () if rule.allows() => "open",
            () if bound.reads.list().iter().any(|own| std::ptr::eq(own, *rule)) => "hide",
            () => "read",
        };
        let globs = [(&rule.pattern, closes)].into_iter().chain(rule.except.iter().map(|except| (except, "open")));
        let search = |(glob, closes): (&Glob, _)| {
            (format!("search {closes} {} {}", pattern(glob), quote(&comment(&rule.origin))), String::new())
        };
        searches.extend(globs.filter(|(glob, _)| !glob.is_plain()).map(search));
    }
    let wild: Vec<&Glob> = plan
        .globs
        .iter()
        .flat_map(|rule| rule.except.iter().chain([&rule.pattern]))
        .filter(|glob| !glob.is_plain())
        .collect();
    let near_a_search = |rule: &Rule<Glob>| wild.iter().any(|glob| glob.overlaps(&rule.pattern));
    let open_sockets: Vec<_> = bound.sockets.list().iter().filter(|rule| rule.allows()).collect();
    places.extend(
        open_sockets
            .iter()
            .map(|rule| (format!("socket {}", quote(rule.pattern.base().as_str())), comment(&rule.origin))),
    );
    let near_a_socket = |rule: &Rule<Glob>| open_sockets.iter().any(|allow| allow.pattern.overlaps(&rule.pattern));
    let covers = |glob: &Glob| format!("covers {} \"$1\"", pattern(glob));
    let named = |name: &Wildcard| format!("named {} \"$1\"", quote(&shell_pattern(name)));
    let sets = bound
        .sets
        .iter()
        .map(|set| (format!("add --setenv {} {}", quote(&set.name), quote(&set.value)), comment(&set.origin)));
    let options = [(format!("add {}", plan.namespaces.join(" ")), String::new())].into_iter().chain(sets);

    let parts = [
        format!("#!/bin/sh\n{}", cx.header("#", USAGE)),
        function("What is mounted where. A place that is missing is skipped, made or held.", "places", places),
        function("What is searched for at each start.", "searches", searches),
        function(
            "For what the searches find: the first rule that matches decides.",
            "may_read",
            verdicts(&bound.reads, near_a_search, covers),
        ),
        function("", "may_write", verdicts(&bound.writes, near_a_search, covers)),
        function("The machine's Unix sockets.", "may_connect", verdicts(&bound.sockets, near_a_socket, covers)),
        function("The variables that are passed on.", "may_see", verdicts(&bound.env, |_| true, named)),
        function("", "options", options.collect()),
        format!(
            "# For x86-64 and arm64. Refuses typing into a terminal, io_uring, keyrings, vsock{} and foreign calls.\n_seccomp={}\n_most_places={MOST_MOUNTS}\n",
            if plan.allows_nesting { "" } else { ", user namespaces" },
            octal(&seccomp::program(plan.allows_nesting)),
        ),
        RUNTIME.lines().filter(|line| !line.starts_with("# shellcheck")).map(|line| format!("{line}\n")).collect(),
    ];
    parts.join("\n")
}

fn place(step: &Step) -> String {
    let word = |access| match access {
        Access::Hidden => "hide",
        Access::Read => "read",
        Access::Write => "write",
    };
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

fn verdicts<P: Pattern>(
    rules: &Rules<P>,
    matters: impl Fn(&Rule<P>) -> bool,
    test: impl Fn(&P) -> String,
) -> Vec<(String, String)> {
    let answer = |rule: &Rule<P>| format!("return {}", u8::from(rule.denies()));
    let line = |rule: &Rule<P>| {
        let exceptions: String = rule.except.iter().map(|except| format!(" && ! {}", test(except))).collect();
        (format!("{}{exceptions} && {}", test(&rule.pattern), answer(rule)), comment(&rule.origin))
    };
    let fallback = (answer(rules.fallback()), comment(&rules.fallback().origin));
    rules.list().iter().filter(|rule| matters(rule)).map(line).chain([fallback]).collect()
}

/// `lines` pairs each command with its comment.
fn function(about: &str, name: &str, lines: Vec<(String, String)>) -> String {
    let mut text = if about.is_empty() { String::new() } else { format!("# {about}\n") };
    text += &format!("{name}() {{\n{}", if lines.is_empty() { "  :\n" } else { "" });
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
    let step = |segment: &Segment| segment.wildcard().map_or("**".to_owned(), |name| shell_pattern(&name)) + "/";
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
    let line = |chunk: &[u8]| format!("'{}'", chunk.iter().map(|byte| format!("\\{byte:o}")).collect::<String>());
    bytes.chunks(32).map(line).collect::<Vec<_>>().join("\\\n")
}
