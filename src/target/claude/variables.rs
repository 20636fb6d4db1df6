//! The environment. Claude Code drops variables by exact name only, and sets them for itself as well.

use super::settings::{Settings, Variable};
use crate::machine::Site;
use crate::pattern::{Pattern, Wildcard};
use crate::policy::GapKind;
use crate::target::gaps::Lowering;

/// No shell works without these.
const NEEDED: [&str; 3] = ["PATH", "HOME", "SHELL"];

/// Setting one of these would steer Claude Code or its hooks, which run outside the sandbox.
const STEERS_THE_AGENT: [&str; 14] = [
    "ENV",
    "BASH_ENV",
    "ZDOTDIR",
    "LD_*",
    "DYLD_*",
    "NODE_OPTIONS",
    "NODE_EXTRA_CA_CERTS",
    "BUN_OPTIONS",
    "ANTHROPIC_*",
    "CLAUDE_*",
    "*_PROXY",
    "*_proxy",
    "GIT_CONFIG*",
    "GIT_SSH*",
];

pub fn lower(cx: &mut Lowering, settings: &mut Settings) {
    let env = &cx.bound.env;
    for set in &cx.bound.sets {
        let is_personal =
            [&cx.site.home, &Site::unnameable()].iter().any(|folder| set.value.starts_with(folder.as_str()));
        if NEEDED.contains(&set.name.as_str()) {
            cx.wider(GapKind::EnvSet, &set.origin, "Claude Code would set this variable for itself too, outside the sandbox, so it keeps its inherited value");
        } else if STEERS_THE_AGENT.into_iter().flat_map(Wildcard::variable).any(|name| name.matches(&set.name)) {
            cx.narrower(
                GapKind::EnvSet,
                &set.origin,
                "Claude Code would set this variable for itself too, outside the sandbox, so it is dropped instead",
            );
        } else if cx.site.is_shared && is_personal {
            cx.narrower(
                GapKind::EnvSet,
                &set.origin,
                "a shared file cannot hold a value that starts at home or `@cache`, so the variable is dropped",
            );
        } else {
            settings.env.insert(set.name.clone(), set.value.clone());
            cx.limits(&["a variable from `set` is set for Claude Code's hooks too"]);
        }
    }
    for mask in &cx.bound.masks {
        cx.narrower(
            GapKind::Mask,
            &mask.origin,
            "fencec does not mask through Claude Code, so the variable is dropped",
        );
    }
    let mut names: Vec<String> = cx.site.variables.keys().cloned().collect();
    for rule in env.list().iter().chain([env.fallback()]).filter(|rule| rule.denies()) {
        match rule.pattern.as_literal() {
            Some(name) => names.push(name),
            None if cx.site.is_shared && cx.site.is_portable => {
                cx.wider(GapKind::EnvGlob, &rule.origin, "Claude Code takes only exact names, and a managed file cannot know which are present");
            }
            None => cx.by_name(GapKind::EnvGlob, &rule.origin, "Claude Code takes only exact names, so this covers those that were present when the settings were emitted"),
        }
    }
    // A name that Claude Code does not accept makes it drop the whole file.
    let is_accepted = |name: &str| {
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let is_kept = |name: &str| NEEDED.contains(&name) && cx.bound.sets.iter().any(|set| set.name == name);
    names.retain(|name| env.decide(name).denies() && !settings.env.contains_key(name) && !is_kept(name));
    for name in names {
        match is_accepted(&name) {
            true => drop(settings.sandbox.credentials.env_vars.insert(Variable { name, mode: "deny" })),
            false => cx.wider(
                GapKind::EnvFilter,
                &env.decide(&name).origin,
                "Claude Code cannot drop a variable whose name holds more than letters, digits and `_`",
            ),
        }
    }
}
