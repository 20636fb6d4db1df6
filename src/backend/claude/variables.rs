//! The environment. Claude Code drops variables by exact name only, and sets them for itself as
//! well.

use super::settings::Settings;
use crate::backend::GapKind;
use crate::backend::Loss;
use crate::backend::lists::variables::{self, NEEDED};
use crate::backend::lowering::Lowering;
use crate::bind::Provision;
use crate::host::Layout;
use crate::pattern::{Pattern, Wildcard};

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
    for set in &cx.bound.sets {
        let value = Loss::provisions([Provision::Set {
            name: set.name.clone(),
            value: set.value.clone(),
        }]);
        if NEEDED.contains(&set.name.as_str()) {
            let detail = "Claude Code would set this variable for itself too, outside the \
                sandbox, so it keeps its inherited value";
            let inherited = Loss::see(&Wildcard::literal(&set.name));
            cx.wider(GapKind::ENV_SET, &set.origin, detail, inherited);
            cx.always_narrower(GapKind::ENV_SET, &set.origin, detail, value);
        } else if steers_the_agent(&set.name) {
            cx.narrower(
                GapKind::ENV_SET,
                &set.origin,
                "Claude Code would set this variable for itself too, outside the sandbox, so it \
                 is dropped instead",
                value,
            );
        } else if cx.layout.is_shared && is_personal(cx.layout, &set.value) {
            cx.narrower(
                GapKind::ENV_SET,
                &set.origin,
                "a shared file cannot hold a value that starts at home or `@cache`, so the \
                 variable is dropped",
                value,
            );
        } else {
            settings.env.insert(set.name.clone(), set.value.clone());
            cx.limits(&["a variable from `set` is set for Claude Code's hooks too"]);
        }
    }
    for mask in &cx.bound.masks {
        let uses = mask.hosts.iter().map(|host| Provision::Mask {
            name: mask.name.clone(),
            host: host.clone(),
        });
        cx.narrower(
            GapKind::MASK,
            &mask.origin,
            "fencec does not mask through Claude Code, so the variable is dropped",
            Loss::provisions(uses),
        );
    }
    settings.sandbox.credentials.env_vars =
        variables::withheld(cx, |name| settings.env.contains_key(name));
}

fn steers_the_agent(name: &str) -> bool {
    STEERS_THE_AGENT
        .into_iter()
        .flat_map(Wildcard::variable)
        .any(|pattern| pattern.matches(name))
}

/// Whether the value starts with a folder that differs from one user to the next.
fn is_personal(layout: &Layout, value: &str) -> bool {
    value.starts_with(layout.home.as_str()) || value.starts_with(Layout::unnameable().as_str())
}
