//! What a filter matches. A filter that is never emitted gives none.

use std::sync::Arc;

use super::reader::Form;
use super::regex;
use crate::backend::beneath;
use crate::pattern::{AbsPath, Case, CharSet, Glob, Segment, Token, Wildcard};
use crate::policy::{Origin, Rule, Verdict};

const TERMINALS_MADE_INSIDE: &str =
    r#"(require-all (regex "^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty"))"#;

/// What one `subpath`, `literal` or `regex` matches.
struct Paths {
    glob: Glob,
    /// All beneath the matches belongs to it.
    is_tree: bool,
}

/// The first condition of a `require-all`, and the others. Any other filter is its own first.
fn conditions<'f, 'a>(filter: &'f Form<'a>) -> (&'f Form<'a>, &'f [Form<'a>]) {
    match filter.as_call() {
        Some(("require-all", [first, others @ ..])) => (first, others),
        _ => (filter, &[]),
    }
}

fn negated<'f, 'a>(filter: &'f Form<'a>) -> Option<&'f Form<'a>> {
    match filter.as_call()? {
        ("require-not", [inner]) => Some(inner),
        _ => None,
    }
}

fn name_and_text<'a>(filter: &Form<'a>) -> Option<(&'a str, String)> {
    match filter.as_call()? {
        (name, [argument]) => Some((name, argument.as_text()?)),
        _ => None,
    }
}

fn paths(filter: &Form, case: Case) -> Option<Paths> {
    let (name, text) = name_and_text(filter)?;
    let (glob, is_tree) = match name {
        "subpath" | "literal" => {
            // The kernel does not tidy the path of a rule, so an untidy one matches nothing.
            let path = Some(AbsPath::new(&text)).filter(|path| path.as_str() == text)?;
            (Glob::plain(path, case), name == "subpath")
        }
        "regex" if text == "^/dev/." => (in_dev(Wildcard::any(), case), true),
        "regex" => regex::path(&text, case)?,
        _ => return None,
    };
    Some(Paths { glob, is_tree })
}

fn in_dev(name: Wildcard, case: Case) -> Glob {
    Glob::new(&AbsPath::new("/dev"), &[Segment::Wild(name)], case)
}

pub fn path_rule(
    filter: &Form,
    verdict: Verdict,
    origin: &Arc<Origin>,
    case: Case,
) -> Option<Rule<Glob>> {
    let (first, others) = conditions(filter);
    let (pattern, except) = match paths(first, case) {
        Some(Paths { glob, is_tree }) => {
            let mut except = exceptions(others, case)?;
            if !is_tree {
                // With a wildcard, one match could lie beneath another.
                glob.as_plain()?;
                except.push(beneath(&glob));
            }
            (glob, except)
        }
        None if filter.spelling() == TERMINALS_MADE_INSIDE => terminals(case),
        None => return None,
    };
    Some(Rule {
        except: except.into_iter().collect(),
        ..Rule::new(verdict, pattern, origin)
    })
}

/// A single path is excepted only straight after its whole tree.
fn exceptions(conditions: &[Form], case: Case) -> Option<Vec<Glob>> {
    let mut trees = Vec::new();
    for condition in conditions {
        let Paths { glob, is_tree } = paths(negated(condition)?, case)?;
        if is_tree {
            trees.push(glob);
        } else if trees.last() != Some(&glob) {
            return None;
        }
    }
    Some(trees)
}

/// `ttys` and digits, as a pattern and its exceptions. A command may come to own any of them.
fn terminals(case: Case) -> (Glob, Vec<Glob>) {
    let no_digit = Token::Among(CharSet::new(|c| !c.is_ascii_digit(), true));
    let pattern = after_ttys(&[Token::One, Token::Many], case);
    let except = vec![
        after_ttys(&[Token::Many, no_digit, Token::Many], case),
        beneath(&pattern),
    ];
    (pattern, except)
}

fn after_ttys(rest: &[Token], case: Case) -> Glob {
    let tokens = [Wildcard::literal("ttys").tokens(), rest].concat();
    in_dev(Wildcard::new(tokens), case)
}

/// The pattern of a filter that matches single paths, or only folders, and nothing in them.
pub fn folders(filter: &Form, case: Case) -> Option<Glob> {
    let (first, others) = conditions(filter);
    let Paths { glob, is_tree } = paths(first, case)?;
    match others {
        [] if !is_tree => Some(glob),
        [only] if asks_for_kind(only, "DIRECTORY") => Some(glob),
        _ => None,
    }
}

/// The pattern of a filter that matches single paths, if they are of this `kind`.
pub fn only_of_kind(filter: &Form, kind: &str, case: Case) -> Option<Glob> {
    let (first, [only]) = conditions(filter) else {
        return None;
    };
    let Paths { glob, is_tree } = paths(first, case)?;
    (!is_tree && asks_for_kind(only, kind)).then_some(glob)
}

fn asks_for_kind(condition: &Form, kind: &str) -> bool {
    matches!(condition.as_call(), Some(("vnode-type", [Form::Word(own)])) if *own == kind)
}

pub fn service_rule(
    filter: &Form,
    verdict: Verdict,
    origin: &Arc<Origin>,
) -> Option<Rule<Wildcard>> {
    let (first, others) = conditions(filter);
    let except = others.iter().map(|other| service(negated(other)?));
    Some(Rule {
        except: except.collect::<Option<_>>()?,
        ..Rule::new(verdict, service(first)?, origin)
    })
}

fn service(filter: &Form) -> Option<Wildcard> {
    match name_and_text(filter)? {
        ("global-name", name) => Some(Wildcard::literal(&name)),
        ("global-name-regex", text) => regex::service(&text),
        _ => None,
    }
}

/// The port of `(SIDE ip "localhost:PORT")`. The inner option is none for every port.
pub fn local_port(filter: &Form, side: &str) -> Option<Option<u16>> {
    let (name, [Form::Word("ip"), Form::Text(address)]) = filter.as_call()? else {
        return None;
    };
    match address
        .strip_prefix("localhost:")
        .filter(|_| name == side)?
    {
        "*" => Some(None),
        port => port.parse().ok().filter(|port| *port != 0).map(Some),
    }
}
