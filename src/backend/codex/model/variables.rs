//! `[shell_environment_policy]`. Codex inherits, excludes, sets, and then keeps only what is
//! included.

use std::sync::Arc;

use super::remarks::Remarks;
use super::schema;
use super::section::{Result, Section, unset};
use crate::bind::Rules;
use crate::pattern::{Case, CharSet, Pattern, Token, Wildcard};
use crate::policy::{Origin, Rule, Set, Verdict};

const CORE: &[&str] = &[
    "HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TEMP", "TMP", "TMPDIR",
    "USER",
];
const DEFAULT_EXCLUDES: [&str; 3] = ["*KEY*", "*SECRET*", "*TOKEN*"];

pub fn model(
    policy: &Section,
    remarks: &mut Remarks,
) -> Result<(Rules<Wildcard>, Vec<Set<String>>)> {
    schema::ENVIRONMENT.check(policy, remarks);
    let (includes, mut rules): (Vec<_>, Vec<_>) =
        filters(policy)?.into_iter().partition(Rule::allows);
    if policy.flag("ignore_default_excludes")? == Some(false) {
        let origin = policy.origin("ignore_default_excludes");
        rules.extend(DEFAULT_EXCLUDES.map(|text| filter(Verdict::Deny, text, &origin)));
    }
    let unlisted = Rule::new(Verdict::Deny, Wildcard::any(), &not_included(policy));
    let includes = Rules::new(includes, unlisted, Case::Sensitive);

    let table = policy.section("set")?;
    let mut sets = Vec::new();
    for name in table.keys() {
        let value = table.string(name)?.unwrap_or("").to_owned();
        let origin = table.origin(name);
        // The inherited value does not pass.
        rules.push(Rule::new(Verdict::Deny, Wildcard::literal(name), &origin));
        if is_included(name, &includes) {
            sets.push(Set {
                name: name.to_owned(),
                value,
                origin,
            });
        } else {
            remarks.note(
                &origin.field,
                "Codex drops this variable, since it is not on the include list",
            );
        }
    }

    let (verdict, origin) = match policy.word("inherit", &["all", "core", "none"])? {
        Some("none") => (Verdict::Deny, policy.origin("inherit")),
        Some("core") => {
            let origin = policy.origin("inherit");
            for name in CORE.iter().filter(|name| is_included(name, &includes)) {
                rules.push(filter(Verdict::Allow, name, &origin));
            }
            report_includes_outside_core(&includes, &table, remarks);
            (Verdict::Deny, origin)
        }
        _ if !includes.list().is_empty() => {
            rules.extend_from_slice(includes.list());
            (Verdict::Deny, not_included(policy))
        }
        Some(_) => (Verdict::Allow, policy.origin("inherit")),
        None => {
            let text = "by default Codex passes every variable";
            (Verdict::Allow, unset("shell_environment_policy", text))
        }
    };
    let fallback = Rule::new(verdict, Wildcard::any(), &origin);
    Ok((Rules::new(rules, fallback, Case::Sensitive), sets))
}

fn not_included(policy: &Section) -> Arc<Origin> {
    unset(&policy.name, "the variable is not on the include list")
}

/// An empty list includes everything.
fn is_included(name: &str, includes: &Rules<Wildcard>) -> bool {
    includes.list().is_empty() || includes.decide(name).allows()
}

fn report_includes_outside_core(includes: &Rules<Wildcard>, set: &Section, remarks: &mut Remarks) {
    for rule in includes.list() {
        let mut remaining = CORE.iter().copied().chain(set.keys());
        if !remaining.any(|name| rule.pattern.matches(name)) {
            remarks.note(
                &rule.origin.field,
                "an include cannot restore what `inherit = \"core\"` removed",
            );
        }
    }
}

/// Each include as an allow, and each exclude as a deny.
fn filters(policy: &Section) -> Result<Vec<Rule<Wildcard>>> {
    if policy.has("filters") && (policy.has("exclude") || policy.has("include_only")) {
        return Err(format!(
            "{} cannot stand beside `exclude` or `include_only`",
            policy.field("filters")
        ));
    }
    let table = policy.section("filters")?;
    let mut rules = Vec::new();
    for key in table.keys() {
        let verdict = match table.word(key, &["include", "exclude"])? {
            Some("include") => Verdict::Allow,
            _ => Verdict::Deny,
        };
        rules.push(filter(verdict, key, &table.origin(key)));
    }
    for (key, verdict) in [("exclude", Verdict::Deny), ("include_only", Verdict::Allow)] {
        for (text, origin) in policy.items(key)? {
            rules.push(filter(verdict, text, &origin));
        }
    }
    Ok(rules)
}

fn filter(verdict: Verdict, text: &str, origin: &Arc<Origin>) -> Rule<Wildcard> {
    Rule::new(verdict, Wildcard::new(text.chars().map(token)), origin)
}

/// Filters take `*` and `?`, and ignore case.
fn token(c: char) -> Token {
    match c {
        '*' => Token::Many,
        '?' => Token::One,
        _ if c.is_ascii_alphabetic() => Token::Among(CharSet::of([
            c.to_ascii_lowercase(),
            c.to_ascii_uppercase(),
        ])),
        _ => Token::Char(c),
    }
}
