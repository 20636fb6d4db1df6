//! The environment. A command inherits all that is not masked, and that Copilot does not take itself.

use serde_json::Value;

use super::hosts;
use crate::backend::Scope;
use crate::backend::lists::model::file::{File, statement};
use crate::bind::{Bound, Rules};
use crate::diagnostic::FileId;
use crate::pattern::{Case, Wildcard};
use crate::policy::{Mask, Origin, Role, Rule, Verdict};

const MASKED: &str = "sandbox.credentials.envVars";
const DROPPED: &str = "GITHUB_TOKEN COPILOT_GITHUB_TOKEN OPENAI_API_KEY ANTHROPIC_API_KEY \
    COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BEARER_TOKEN NODE_ENV";
const REPLACED: &str = "GIT_ASKPASS SSH_ASKPASS HTTP_PROXY HTTPS_PROXY ALL_PROXY FTP_PROXY \
    http_proxy https_proxy all_proxy ftp_proxy";

pub fn model(file: &File, bound: &mut Bound) {
    let mut denies = Vec::new();
    let masked = file.get(MASKED).filter(|_| file.scope != Scope::Managed);
    for (name, entry) in masked.and_then(Value::as_object).into_iter().flatten() {
        let origin = statement(format!("{MASKED}.{name}"), format!("{MASKED} \"{name}\""));
        denies.push(Rule::new(Verdict::Deny, Wildcard::literal(name), &origin));
        let named = entry["injectHosts"].as_array().into_iter().flatten();
        // No request ever reaches a name under `.invalid`.
        let real = named
            .filter_map(Value::as_str)
            .filter(|host| !host.ends_with(".invalid"));
        let hosts = Vec::from_iter(real.flat_map(|host| hosts::parse(file, host, &origin)));
        if !hosts.is_empty() {
            file.remark(
                &origin.field,
                "requests to its hosts carry the real value, as under `mask`",
            );
            bound.masks.push(Mask {
                name: name.clone(),
                hosts,
                file: FileId::default(),
                origin,
            });
        }
    }
    let own = Origin::built_in(Role::Baseline, "Copilot's own list of variables");
    for name in DROPPED
        .split_whitespace()
        .chain(REPLACED.split_whitespace())
    {
        denies.push(Rule::new(Verdict::Deny, Wildcard::literal(name), &own));
    }
    let inherited = Origin::built_in(
        Role::Default,
        "Copilot's default, which passes variables on",
    );
    let rest = Rule::new(Verdict::Allow, Wildcard::any(), &inherited);
    bound.env = Rules::new(denies, rest, Case::Sensitive);
}
