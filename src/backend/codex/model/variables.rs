//! `[shell_environment_policy]`. Codex inherits, excludes, sets, and then keeps only what is included.

use std::sync::Arc;

use super::Result;
use super::section::{Remarks, Section, unset};
use crate::bind::Rules;
use crate::pattern::{Case, CharSet, Pattern, Token, Wildcard};
use crate::policy::{Origin, Rule, Set, Verdict};

const KEYS: &[&str] = &[
    "exclude",
    "experimental_use_profile",
    "filters",
    "ignore_default_excludes",
    "include_only",
    "inherit",
    "set",
];
const CORE: &[&str] = &[
    "HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TEMP", "TMP", "TMPDIR",
    "USER",
];
const DEFAULT_EXCLUDES: [&str; 3] = ["*KEY*", "*SECRET*", "*TOKEN*"];

pub fn model(
    policy: &Section,
    remarks: &mut Remarks,
) -> Result<(Rules<Wildcard>, Vec<Set<String>>)> {
    policy.report_unknown(KEYS, remarks);
    let (includes, mut rules): (Vec<_>, Vec<_>) =
        filters(policy)?.into_iter().partition(Rule::allows);
    if policy.flag("ignore_default_excludes")? == Some(false) {
        let origin = policy.origin("ignore_default_excludes");
        rules.extend(DEFAULT_EXCLUDES.map(|text| filter(Verdict::Deny, text, &origin)));
    }
    let unlisted = || unset(&policy.name, "the variable is not on the include list");
    let has_includes = !includes.is_empty();
    let includes = Rules::new(
        includes,
        Rule::new(Verdict::Deny, Wildcard::any(), &unlisted()),
        Case::Sensitive,
    );
    let is_included = |name: &str| !has_includes || includes.decide(name).allows();

    let (table, mut sets) = (policy.section("set")?, Vec::new());
    for name in table.keys() {
        let (value, origin) = (
            table.string(name)?.unwrap_or("").to_owned(),
            table.origin(name),
        );
        rules.push(Rule::new(Verdict::Deny, Wildcard::literal(name), &origin));
        if is_included(name) {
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
            rules.extend(
                CORE.iter()
                    .filter(|name| is_included(name))
                    .map(|name| filter(Verdict::Allow, name, &origin)),
            );
            let is_idle = |rule: &&Rule<Wildcard>| {
                !CORE
                    .iter()
                    .copied()
                    .chain(table.keys())
                    .any(|name| rule.pattern.matches(name))
            };
            for rule in includes.list().iter().filter(is_idle) {
                remarks.note(
                    &rule.origin.field,
                    "an include cannot restore what `inherit = \"core\"` removed",
                );
            }
            (Verdict::Deny, origin)
        }
        _ if has_includes => {
            rules.extend_from_slice(includes.list());
            (Verdict::Deny, unlisted())
        }
        Some(_) => (Verdict::Allow, policy.origin("inherit")),
        None => (
            Verdict::Allow,
            unset(
                "shell_environment_policy",
                "by default Codex passes every variable",
            ),
        ),
    };
    Ok((
        Rules::new(
            rules,
            Rule::new(verdict, Wildcard::any(), &origin),
            Case::Sensitive,
        ),
        sets,
    ))
}

/// Each include as an allow, and each exclude as a deny.
fn filters(policy: &Section) -> Result<Vec<Rule<Wildcard>>> {
    if policy.has("filters") && (policy.has("exclude") || policy.has("include_only")) {
        return Err(format!(
            "{} cannot stand beside `exclude` or `include_only`",
            policy.field("filters")
        ));
    }
    let (table, mut rules) = (policy.section("filters")?, Vec::new());
    for key in table.keys() {
        let is_include = table.word(key, &["include", "exclude"])? == Some("include");
        rules.push(filter(
            if is_include {
                Verdict::Allow
            } else {
                Verdict::Deny
            },
            key,
            &table.origin(key),
        ));
    }
    for (key, verdict) in [("exclude", Verdict::Deny), ("include_only", Verdict::Allow)] {
        rules.extend(
            policy
                .items(key)?
                .iter()
                .map(|(text, origin)| filter(verdict, text, origin)),
        );
    }
    Ok(rules)
}

/// Filters take `*` and `?`, and ignore case.
fn filter(verdict: Verdict, text: &str, origin: &Arc<Origin>) -> Rule<Wildcard> {
    let token = |c: char| match c {
        '*' => Token::Many,
        '?' => Token::One,
        _ if c.is_ascii_alphabetic() => Token::Among(CharSet::of([
            c.to_ascii_lowercase(),
            c.to_ascii_uppercase(),
        ])),
        _ => Token::Char(c),
    };
    Rule::new(verdict, Wildcard::new(text.chars().map(token)), origin)
}
