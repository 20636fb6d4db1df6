//! Reads the functions that a script defines ahead of its fixed part.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::words::Word::{Bare, Quoted};
use super::words::{Command, Word, name_pattern, path, path_pattern};
use crate::backend::Access;
use crate::backend::bwrap::step::{Effect, IfMissing, Step};
use crate::bind::Rules;
use crate::host::Link;
use crate::pattern::{AbsPath, Case, Glob, Pattern, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

const ARGUMENT: &str = "\"$1\"";

pub struct Search {
    pub glob: Glob,
    /// Otherwise it takes access away.
    pub opens: bool,
}

pub struct Functions<'a> {
    pub steps: Vec<Step>,
    pub links: Vec<Link>,
    pub searches: Vec<Search>,
    pub may_read: Rules<Glob>,
    pub may_write: Rules<Glob>,
    pub may_connect: Rules<Glob>,
    pub may_see: Rules<Wildcard>,
    /// For bwrap.
    pub options: Vec<&'a str>,
}

impl<'a> Functions<'a> {
    pub fn parse(commands: &'a [Command]) -> Result<Self, String> {
        let mut bodies = bodies(commands)?;
        let root = Glob::plain(AbsPath::root(), Case::Sensitive);
        let (steps, links) = places(take_body(&mut bodies, "places")?)?;
        let functions = Self {
            steps,
            links,
            searches: each(take_body(&mut bodies, "searches")?, search)?,
            may_read: verdicts(take_body(&mut bodies, "may_read")?, path_test, root.clone())?,
            may_write: verdicts(
                take_body(&mut bodies, "may_write")?,
                path_test,
                root.clone(),
            )?,
            may_connect: verdicts(take_body(&mut bodies, "may_connect")?, path_test, root)?,
            may_see: verdicts(
                take_body(&mut bodies, "may_see")?,
                name_test,
                Wildcard::any(),
            )?,
            options: each(take_body(&mut bodies, "options")?, added)?.concat(),
        };
        match bodies.keys().next() {
            Some(name) => Err(format!("the function `{name}` is not known")),
            None => Ok(functions),
        }
    }
}

fn unknown(command: &Command) -> String {
    format!("the line `{}` is not known", command.text)
}

fn origin(command: &Command) -> Arc<Origin> {
    Origin::built_in(Role::Statement, command.text)
}

/// Each function's commands, by its name.
fn bodies<'a, 't>(
    mut commands: &'a [Command<'t>],
) -> Result<BTreeMap<&'t str, &'a [Command<'t>]>, String> {
    let mut bodies = BTreeMap::new();
    while let [head, rest @ ..] = commands {
        let name = match head.words[..] {
            [Bare(name), Bare("{")] => name.strip_suffix("()"),
            _ => None,
        };
        let mut halves = rest.splitn(2, |command| command.text == "}");
        let (Some(name), Some(body), Some(after)) = (name, halves.next(), halves.next()) else {
            return Err(unknown(head));
        };
        let body = match body {
            [] => return Err(format!("the function `{name}` is empty")),
            [only] if only.text == ":" => &[],
            _ => body,
        };
        if bodies.insert(name, body).is_some() {
            return Err(format!("the function `{name}` is defined twice"));
        }
        commands = after;
    }
    Ok(bodies)
}

fn take_body<'a, 't>(
    bodies: &mut BTreeMap<&str, &'a [Command<'t>]>,
    name: &str,
) -> Result<&'a [Command<'t>], String> {
    let found = bodies.remove(name);
    found.ok_or_else(|| format!("the function `{name}` is missing"))
}

fn each<'a, 't, T>(
    body: &'a [Command<'t>],
    read: impl Fn(&'a Command<'t>) -> Option<T>,
) -> Result<Vec<T>, String> {
    body.iter()
        .map(|command| read(command).ok_or_else(|| unknown(command)))
        .collect()
}

fn places(body: &[Command]) -> Result<(Vec<Step>, Vec<Link>), String> {
    let (mut steps, mut links) = (Vec::new(), Vec::new());
    for command in body {
        match &command.words[..] {
            [Bare("relink"), Quoted(path), Quoted(target)] => links.push(Link {
                path: AbsPath::new(path),
                target: AbsPath::new(target),
            }),
            // It only puts one more path to `may_connect`.
            [Bare("socket"), Quoted(_)] => {}
            _ => steps.push(step(command).ok_or_else(|| unknown(command))?),
        }
    }
    Ok((steps, links))
}

fn step(command: &Command) -> Option<Step> {
    let [Bare(verb), Bare(kind), Quoted(text), rest @ ..] = &command.words[..] else {
        return None;
    };
    let effect = match (*verb, *kind) {
        ("open", "read") => Effect::Open(Access::Read),
        ("open", "write") => Effect::Open(Access::Write),
        ("close", "read") => Effect::Close(Access::Read),
        ("close", "hide") => Effect::Close(Access::Hidden),
        ("record", "private") => Effect::Private,
        ("record", "device") => Effect::Device,
        _ => return None,
    };
    let if_missing = match (*verb, rest) {
        (_, []) => IfMissing::Skip,
        ("open", [Bare("make")]) => IfMissing::Make,
        ("close", [Bare("hold")]) => IfMissing::Hold,
        ("close", [Bare("hold-in-folder")]) => IfMissing::HoldInFolder,
        _ => return None,
    };
    Some(Step {
        path: path(text)?,
        effect,
        if_missing,
        origin: origin(command),
    })
}

fn search(command: &Command) -> Option<Search> {
    match &command.words[..] {
        [
            Bare("search"),
            Bare(kind @ ("open" | "read" | "hide")),
            Quoted(base),
            Quoted(steps),
            Quoted(_rule),
        ] => Some(Search {
            glob: path_pattern(base, steps)?,
            opens: *kind == "open",
        }),
        _ => None,
    }
}

fn added<'a>(command: &'a Command) -> Option<Vec<&'a str>> {
    let [Bare("add"), words @ ..] = &command.words[..] else {
        return None;
    };
    let texts = words.iter().map(|word| match word {
        Bare(text) => is_plain_word(text).then_some(*text),
        Quoted(text) => Some(text.as_str()),
    });
    texts.collect()
}

fn is_plain_word(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
}

fn path_test(words: &[Word]) -> Option<Glob> {
    match words {
        [Bare("covers"), Quoted(base), Quoted(steps), Bare(ARGUMENT)] => path_pattern(base, steps),
        _ => None,
    }
}

fn name_test(words: &[Word]) -> Option<Wildcard> {
    match words {
        [Bare("named"), Quoted(name), Bare(ARGUMENT)] => name_pattern(name),
        _ => None,
    }
}

/// Lines of `TEST && ! TEST … && return N`, and then a bare `return N`.
fn verdicts<P: Pattern>(
    body: &[Command],
    test: fn(&[Word]) -> Option<P>,
    everything: P,
) -> Result<Rules<P>, String> {
    let (last, others) = body.split_last().ok_or("a function gives no answer")?;
    let otherwise = returned(&last.words).ok_or_else(|| unknown(last))?;
    let fallback = Rule::new(otherwise, everything, &origin(last));
    let rules = each(others, |command| rule(command, test))?;
    Ok(Rules::new(rules, fallback, Case::Sensitive))
}

fn rule<P: Pattern>(command: &Command, test: fn(&[Word]) -> Option<P>) -> Option<Rule<P>> {
    let mut parts = command.words.split(|word| *word == Bare("&&"));
    let pattern = test(parts.next()?)?;
    let verdict = returned(parts.next_back()?)?;
    let exceptions = parts.map(|part| test(part.strip_prefix(&[Bare("!")])?));
    Some(Rule {
        except: exceptions.collect::<Option<_>>()?,
        ..Rule::new(verdict, pattern, &origin(command))
    })
}

fn returned(words: &[Word]) -> Option<Verdict> {
    match words {
        [Bare("return"), Bare("0")] => Some(Verdict::Allow),
        [Bare("return"), Bare("1")] => Some(Verdict::Deny),
        _ => None,
    }
}
