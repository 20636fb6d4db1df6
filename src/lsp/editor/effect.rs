//! What one rule becomes in each target: its gaps, and how the artifact differs without it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::Value;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline};

use super::{File, markdown};
use crate::backend::{Gap, Options, Syntax, Target};
use crate::diagnostic::{Span, printable};
use crate::host::{Layout, Os, Portable};
use crate::policy::resolve::Resolved;
use crate::policy::{Block, Policy, Profile, Settings};
use crate::session::BoundAgent;
use crate::syntax::{Kind, Statement};

/// Past this, a coarser difference will do.
const DIFF_TIME_LIMIT: Duration = Duration::from_millis(200);

/// What it takes to compile the policy again, with a rule and without it.
pub trait Compiler {
    fn os(&self) -> Os;
    fn layout(&self, os: Os) -> Layout;
    /// The policy, had this span of the file been blank.
    fn resolve_without(&self, span: Span) -> Option<Resolved>;
}

/// One agent of a policy, or its top level.
#[derive(Clone, Copy)]
struct Agent<'a> {
    policy: &'a Policy,
    profile: &'a Profile,
}

struct Rule {
    /// The entry, or all of a statement that has no list.
    span: Span,
    /// What must go for the rest to stay valid.
    cut: Span,
    /// The keyword of its section, or else the statement.
    anchor: Span,
}

pub(super) fn describe(file: File, token: Span, compiler: &dyn Compiler) -> Option<String> {
    let rule = rule_at(&file.tree().statements, token, None)?;
    let policy = &file.resolved.policy;
    let profile = policy
        .profiles
        .iter()
        .find(|profile| profile.blocks.iter().any(|block| has(block, rule.anchor)))?;
    let with_rule = Agent { policy, profile };
    let reduced = compiler.resolve_without(rule.cut)?.policy;
    let without_rule = Agent {
        policy: &reduced,
        profile: reduced
            .profiles
            .iter()
            .find(|other| other.name() == profile.name())?,
    };

    let mut paragraphs = Vec::new();
    if let Some(name) = profile.name() {
        paragraphs.push(format!("For agent `{name}`:"));
    }
    for target in Target::chosen_by(policy) {
        let machine = Portable::new(compiler.layout(target.os_or(compiler.os())));
        let (lines, gaps) = lower(with_rule, target, &machine);
        let (lines_without, _) = lower(without_rule, target, &machine);
        let changes = difference(&lines_without, &lines);
        if changes.is_empty() {
            paragraphs.push(format!("**{target}**: {}", no_change_remark(target)));
            paragraphs.extend(gap_items(&gaps, &rule));
        } else {
            paragraphs.push(format!("**{target}**"));
            paragraphs.extend(gap_items(&gaps, &rule));
            paragraphs.push(markdown::block("diff", &changes));
        }
    }
    Some(paragraphs.join("\n\n"))
}

fn no_change_remark(target: Target) -> &'static str {
    if target.backend().only_os().is_some() {
        "the artifact is the same without it; `fencec run` sees to hosts and variables itself"
    } else {
        "the artifact is the same without it"
    }
}

/// An item of a Markdown list for each gap of the rule.
fn gap_items(gaps: &[Gap], rule: &Rule) -> BTreeSet<String> {
    gaps.iter()
        .filter(|gap| gap.origin.span.is_some_and(|span| rule.span.holds(span)))
        .map(|gap| {
            format!(
                "- {} gap `{}`: {}",
                gap.direction.word(),
                gap.kind,
                gap.detail
            )
        })
        .collect()
}

fn rule_at(statements: &[Statement], token: Span, section: Option<Span>) -> Option<Rule> {
    let statement = statements
        .iter()
        .find(|statement| statement.whole.holds(token))?;
    let whole = Rule {
        span: statement.span,
        cut: statement.span,
        anchor: section.unwrap_or(statement.span),
    };
    match &statement.kind {
        Kind::Agent { body, .. } => rule_at(body, token, None),
        Kind::Section(body) => rule_at(body, token, Some(statement.keyword.span)),
        Kind::Setting(_) | Kind::Set { .. } | Kind::Mask { .. } | Kind::Listen(_) => Some(whole),
        Kind::Rule { entries, .. } => {
            let index = entries.iter().position(|entry| entry.span == token)?;
            let cut = match (entries[..index].last(), entries.get(index + 1)) {
                (_, Some(next)) => Span::new(token.start, next.span.start),
                (Some(previous), None) => Span::new(previous.span.end, token.end),
                (None, None) => statement.span,
            };
            Some(Rule {
                span: token,
                cut,
                ..whole
            })
        }
        _ => None,
    }
}

/// Whether the section or setting at `anchor` belongs to the block.
fn has(block: &Block, anchor: Span) -> bool {
    let Settings {
        mode,
        sandbox,
        prompts,
        ..
    } = &block.settings;
    let sections = block.sections.iter().map(|(_, origin)| origin);
    let mut origins = sections
        .chain(mode.iter().map(|setting| &setting.origin))
        .chain(sandbox.iter().map(|setting| &setting.origin))
        .chain(prompts.iter().map(|setting| &setting.origin));
    origins.any(|origin| origin.span == Some(anchor))
}

/// The artifact's lines and gaps, as `check` lowers it.
fn lower(agent: Agent, target: Target, machine: &Portable) -> (Vec<String>, Vec<Gap>) {
    let agent = BoundAgent::new(agent.policy, agent.profile, Some(target), machine);
    let candidate = agent.lower(target, Options::for_launcher());
    let lowered = candidate.lowered();
    let text = lowered.text();
    let mut lines = Vec::new();
    match target.backend().syntax() {
        Syntax::Toml => flatten("", &toml::from_str(text).unwrap_or_default(), &mut lines),
        Syntax::Json => flatten(
            "",
            &serde_json::from_str(text).unwrap_or_default(),
            &mut lines,
        ),
        // Comments number the entries, so they all shift when one goes.
        Syntax::Lines { comment, .. } => {
            lines.extend(
                text.lines()
                    .map(str::trim)
                    .filter(|line| !line.starts_with(comment))
                    .map(str::to_owned),
            );
        }
    }
    (lines, lowered.gaps.clone())
}

/// A line for each value, with all the keys above it, so that a line means something alone.
fn flatten(keys: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::Object(table) => {
            for (key, value) in table {
                let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                let key = if is_bare {
                    key.clone()
                } else {
                    Value::from(key.as_str()).to_string()
                };
                flatten(&format!("{keys}.{key}"), value, lines);
            }
        }
        Value::Array(items) => {
            for item in items {
                flatten(keys, item, lines);
            }
        }
        _ => lines.push(format!("{}: {value}", keys.trim_start_matches('.'))),
    }
}

fn difference(before: &[String], after: &[String]) -> String {
    let steps = capture_diff_slices_deadline(
        Algorithm::Myers,
        before,
        after,
        Some(Instant::now() + DIFF_TIME_LIMIT),
    );
    let changes = steps
        .iter()
        .flat_map(|step| step.iter_changes(before, after));
    let changes =
        changes.filter(|change| change.tag() != ChangeTag::Equal && !change.value().is_empty());
    changes
        .map(|change| format!("{} {}\n", change.tag(), printable(&change.value())))
        .collect()
}
