//! Reads the functions that a script defines ahead of its fixed part.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::words::Word::{Bare, Quoted};
use super::words::{Command, Word, name_pattern};
use crate::bind::Rules;
use crate::pattern::{Case, Pattern, Wildcard};
use crate::policy::{Origin, Role, Rule, Verdict};

pub const ARGUMENT: &str = "\"$1\"";

pub fn unknown(command: &Command) -> String {
    format!("the line `{}` is not known", command.text)
}

pub fn origin(command: &Command) -> Arc<Origin> {
    Origin::built_in(Role::Statement, command.text)
}

/// Each function's commands, by its name.
pub fn bodies<'a, 't>(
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

pub fn take_body<'a, 't>(
    bodies: &mut BTreeMap<&str, &'a [Command<'t>]>,
    name: &str,
) -> Result<&'a [Command<'t>], String> {
    let found = bodies.remove(name);
    found.ok_or_else(|| format!("the function `{name}` is missing"))
}

pub fn each<'a, 't, T>(
    body: &'a [Command<'t>],
    read: impl Fn(&'a Command<'t>) -> Option<T>,
) -> Result<Vec<T>, String> {
    body.iter()
        .map(|command| read(command).ok_or_else(|| unknown(command)))
        .collect()
}

pub fn name_test(words: &[Word]) -> Option<Wildcard> {
    match words {
        [Bare("named"), Quoted(name), Bare(ARGUMENT)] => name_pattern(name),
        _ => None,
    }
}

/// Lines of `TEST && ! TEST … && return N`, and then a bare `return N`.
pub fn verdicts<P: Pattern>(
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

/// Fails if a function is left that nobody has taken.
pub fn none_left(bodies: &BTreeMap<&str, &[Command]>) -> Result<(), String> {
    match bodies.keys().next() {
        Some(name) => Err(format!("the function `{name}` is not known")),
        None => Ok(()),
    }
}
