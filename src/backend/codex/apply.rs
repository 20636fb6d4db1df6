//! What stays of a configuration file's own values when the artifact is merged in.

use serde_json::{Value, json};

use crate::backend::Fitting;

const ENVIRONMENT: &str = "shell_environment_policy";
const FILTERS: &str = "shell_environment_policy.filters";
const INCLUDES: &str = "shell_environment_policy.include_only";
const MODE: &str = "sandbox_mode";
const PROXY: &str = "features.network_proxy";
const APPROVALS: &str = "allowed_approval_policies";

pub fn fit(fitting: &mut Fitting) {
    fit_environment(fitting);
    // Codex's documentation says that it beats any profile.
    if fitting.own(MODE).is_some() && fitting.wanted("default_permissions").is_some() {
        fitting.set_aside.push(MODE.to_owned());
    }
    // The table may deny hosts, which a plain `true` would drop.
    if fitting.own(PROXY).is_some_and(Value::is_object)
        && let Some(wanted) = fitting.wanted(PROXY)
    {
        *wanted = json!({"enabled": wanted});
    }
    // Joined, these lists would allow what one side forbids.
    fitting.replace("allowed_web_search_modes");
    if items(fitting.own(APPROVALS)).contains(&json!("never")) {
        fitting.replace(APPROVALS);
    } else {
        fitting.keep(APPROVALS);
    }
}

fn fit_environment(fitting: &mut Fitting) {
    fitting.keep_if("shell_environment_policy.inherit", "core");
    fitting.keep_if("shell_environment_policy.inherit", "none");
    fitting.keep_if("shell_environment_policy.ignore_default_excludes", false);

    let filters = fitting.own(FILTERS);
    let own_includes = [items(fitting.own(INCLUDES)), filtered(filters, "include")].concat();
    let Some(Value::Object(wanted)) = fitting.wanted(ENVIRONMENT) else {
        return;
    };
    let includes = items(wanted.get("include_only"));
    let excludes = [items(wanted.get("exclude")), filtered(filters, "exclude")];
    wanted.insert("exclude".to_owned(), excludes.concat().into());

    // Each name that joined the file's list would pass, but what is set has no inherited value.
    let set = wanted.get("set").and_then(Value::as_object).into_iter();
    let set = Vec::from_iter(set.flatten().map(|(name, _)| json!(name)));
    let is_stricter = !own_includes.is_empty()
        && (includes.is_empty() || includes.iter().any(|name| !own_includes.contains(name)));
    if !own_includes.is_empty() {
        wanted.insert(
            "include_only".to_owned(),
            [own_includes, set].concat().into(),
        );
    }
    if is_stricter {
        fitting.stricter.push(INCLUDES.to_owned());
    }
    // Codex refuses the table beside the lists, and its older versions ignore it.
    if filters.is_some() {
        fitting.set_aside.push(FILTERS.to_owned());
    }
}

fn items(list: Option<&Value>) -> Vec<Value> {
    list.and_then(Value::as_array).cloned().unwrap_or_default()
}

/// The patterns of a `filters` table that have this action.
fn filtered(filters: Option<&Value>, action: &str) -> Vec<Value> {
    let all = filters.and_then(Value::as_object).into_iter().flatten();
    all.filter(|(_, own)| *own == action)
        .map(|(pattern, _)| json!(pattern))
        .collect()
}
