//! The environment. Settings can only mask a variable, so one that is denied is masked for no host.

use super::settings::Settings;
use crate::backend::lists::variables::{NEEDED, exactly_named, withheld};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, Loss, Scope};
use crate::bind::Provision;
use crate::pattern::Wildcard;

const TAKEN_BY_COPILOT: &str = "ANTHROPIC_API_KEY COPILOT_GITHUB_TOKEN COPILOT_PROVIDER_API_KEY \
    COPILOT_PROVIDER_BEARER_TOKEN GITHUB_TOKEN OPENAI_API_KEY NODE_ENV GIT_ASKPASS SSH_ASKPASS \
    ALL_PROXY FTP_PROXY HTTP_PROXY HTTPS_PROXY all_proxy ftp_proxy http_proxy https_proxy";

pub fn lower(cx: &mut Lowering, settings: &mut Settings) {
    let taken = exactly_named(TAKEN_BY_COPILOT.split_whitespace());
    cx.limit(
        Direction::Narrower,
        "Copilot drops some variables, such as `NODE_ENV`, its own tokens and the keys of models, \
         and sets the proxy's and some of git's",
        Loss::see(taken.clone()),
    );
    for set in &cx.bound.sets {
        let detail = "Copilot cannot set a variable";
        let value = Loss::provisions([Provision::Set {
            name: set.name.clone(),
            value: set.value.clone(),
        }]);
        cx.narrower(GapKind::ENV_SET, &set.origin, detail, value);
        if NEEDED.contains(&set.name.as_str()) {
            let detail = "Copilot cannot set a variable, and this one keeps its inherited value";
            let inherited = Loss::see(&Wildcard::literal(&set.name));
            cx.wider(GapKind::ENV_SET, &set.origin, detail, inherited);
        }
    }
    let detail = "fencec does not mask through Copilot, so no request carries the real value";
    cx.report_dropped_masks(&cx.bound.masks, detail);

    if cx.options.scope != Scope::Managed {
        cx.limits(&["a denied variable is not unset, but holds a stand-in"]);
        let variables = withheld(cx, |_| false).into_iter();
        return settings.withhold(variables.map(|variable| variable.name).collect());
    }
    let env = &cx.bound.env;
    let rules = env.list().iter().chain([env.fallback()]);
    for rule in rules.filter(|rule| rule.denies()) {
        let detail = "a managed file cannot withhold a variable; the user scope can";
        let loss = Loss::see(env.scope_of(rule).minus(&taken));
        cx.wider(GapKind::ENV_FILTER, &rule.origin, detail, loss);
    }
}
